#include "handful/active.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "active/loop.h"
#include "active/setting.h"
#include "base/context.h"
#include "base/fail.h"
#include "base/floats.h"
#include "data/dataset.h"
#include "data/numbers.h"
#include "data/paths.h"
#include "data/selection.h"
#include "features/embed.h"
#include "jobs/answers.h"
#include "jobs/estimate.h"
#include "jobs/job.h"
#include "select/ranking.h"
#include "store/fold.h"
#include "study/examples.h"

#define FINGERPRINT_SIDE ((size_t)32)

struct handful_active {
    handful_arena arena;
    const handful_data *data;
    uint64_t seed;
    handful_active_info info;
    handful_setting setting;
    handful_stock stock;
    handful_loop loop;
    handful_predictor predictor; /* behind the guesses; no strategy consults it */
    handful_digest predicted;    /* the labels that it was fitted on */
};

static const char *own_figures(const handful_active_options *options)
{
    return options->scores ? options->scores : options->probabilities;
}

static handful_status check_options(handful_active *a, const handful_active_options *options,
                                    handful_device device, handful_error *err)
{
    HANDFUL_CHECK(
        handful_strategy_find(options->strategy, options->training.recipe, &a->loop.strategy, err));
    const handful_strategy_info *strategy = &a->loop.strategy->info;
    HANDFUL_CHECK(handful_check_time_limit(options->time_limit, strategy->timed, err));
    if (options->scores && options->probabilities)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "give --scores or --probs, not both");
    const bool serves = strategy->asks == HANDFUL_ASKS_DOUBT ||
                        (strategy->asks == HANDFUL_ASKS_PROBABILITIES && options->probabilities);
    if (own_figures(options) && !serves)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "%s uses no %s, so %s would be ignored",
                            strategy->name, options->scores ? "scores" : "probabilities",
                            own_figures(options));
    HANDFUL_CHECK(handful_setting_resolve(device, a->data, &options->training, options->side,
                                          &a->arena, &a->setting, err));
    if (own_figures(options) && a->setting.regimen.net->body)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "%s takes the classifier's place: drop --net and --recipe",
                            own_figures(options));
    return HANDFUL_OK;
}

static handful_status read_exclusions(handful_active *a, const handful_active_options *options,
                                      handful_error *err)
{
    handful_sample_list list = {0};
    if (options->exclude)
        HANDFUL_CHECK(handful_read_exclusions(a->data, options->exclude, &a->arena, &list, err));
    bool *excluded = handful_arena_alloc(&a->arena, a->stock.samples, sizeof *excluded);
    if (!excluded)
        return handful_fail_memory(err, "the list of samples");
    if (options->excluded)
        memcpy(excluded, options->excluded, a->stock.samples * sizeof *excluded);
    for (size_t i = 0; i < list.count; i++)
        excluded[list.samples[i]] = true;
    a->stock.excluded = excluded;
    a->info.excluded = list.count;
    a->info.unknown_exclusions = list.unknown;
    return HANDFUL_OK;
}

/* The samples that could be read, and whose features are finite. */
static handful_status list_stock(handful_active *a, handful_error *err)
{
    const handful_matrix *features = &a->loop.classifier.inputs.features;
    const handful_embed_report *report = &a->info.embedding;
    size_t *rows = handful_arena_alloc(&a->arena, a->stock.samples, sizeof *rows);
    if (!rows)
        return handful_fail_memory(err, "the list of samples");
    for (size_t sample = 0, skips = 0; sample < a->stock.samples; sample++) {
        if (skips < report->skipped_count && report->skipped[skips].sample == sample)
            skips++;
        else if (features->values &&
                 !handful_all_finite(features->values + sample * features->columns,
                                     features->columns))
            a->info.not_finite++;
        else
            rows[a->stock.count++] = sample;
    }
    a->stock.rows = rows;
    return HANDFUL_OK;
}

/* Features, or a network's images; where neither is needed, small pictures tell the copies. */
static handful_status read_samples(handful_active *a, const handful_active_options *options,
                                   const handful_context *context, handful_arena *scratch,
                                   handful_error *err)
{
    const size_t samples = a->stock.samples, side = a->setting.side;
    const bool only_copies = own_figures(options) && !a->loop.strategy->info.needs_features &&
                             !handful_data_describe(a->data)->features.values;
    handful_embed_task task = {a->data, options->embed, .decode_only = side || only_copies,
                               .side = side ? side : FINGERPRINT_SIDE};
    if (task.decode_only) {
        task.pixels =
            handful_arena_alloc(side ? &a->arena : scratch, samples, task.side * task.side * 3);
        if (!task.pixels)
            return handful_fail_memory(err, "the images");
    }
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, context, &a->arena, &embedding, err));
    a->info.embedding = embedding.report;
    a->loop.classifier.inputs =
        (handful_inputs){embedding.features, side ? task.pixels : NULL, side};
    HANDFUL_CHECK(list_stock(a, err));
    const handful_matrix content =
        task.pixels ? handful_fingerprints(task.pixels, samples, task.side, scratch)
                    : embedding.features;
    return handful_stock_find_copies(&a->stock, &content, &a->arena, err);
}

/* A network follows its data set's path, so that adding images does not make it start afresh. */
static handful_status name_network(handful_active *a, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(a->data);
    const handful_matrix *features = &a->loop.classifier.inputs.features;
    handful_digest key = a->setting.key;
    handful_pool pool = {0};
    const char *name = handful_pool_format(
        &pool, "%s\n%s\n%s\n%zu %zu", info->path ? handful_path_real(&pool, info->path) : "",
        info->split ? info->split : "", a->info.embedding.model ? a->info.embedding.model : "",
        a->info.embedding.size, features->columns);
    handful_digest_fold(&key, name, strlen(name));
    handful_digest_fold(&key, &a->seed, sizeof a->seed);
    /* Given features may be another model's, under the same name. */
    if (info->features.values)
        handful_digest_fold(&key, features->values,
                            features->rows * features->columns * sizeof(float));
    a->loop.classifier.key = key;
    return handful_pool_close(&pool, HANDFUL_OK, err);
}

/* Equal scores get equal ranks. */
static handful_status rank_scores(const handful_stock *stock, float *scores, handful_arena *scratch,
                                  handful_error *err)
{
    handful_ranked *ranking = handful_arena_alloc(scratch, stock->count, sizeof *ranking);
    if (!ranking)
        return handful_fail_memory(err, "ranking the scores");
    size_t count = 0;
    for (size_t i = 0; i < stock->count; i++)
        if (!isnan(scores[stock->rows[i]]))
            ranking[count++] = (handful_ranked){-scores[stock->rows[i]], stock->rows[i]};
    handful_sort_to_ranks(ranking, count);
    for (size_t i = 0; i < count; i++)
        scores[ranking[i].index] = (float)(ranking[i].key / (double)count);
    return HANDFUL_OK;
}

static handful_status open_learner(handful_active *a, const handful_active_options *options,
                                   const handful_context *context, handful_arena *scratch,
                                   handful_error *err)
{
    handful_classifier *classifier = &a->loop.classifier;
    float *scores = NULL, *probabilities = NULL;
    HANDFUL_CHECK(check_options(a, options, context->device, err));
    HANDFUL_CHECK(read_exclusions(a, options, err));
    if (options->scores)
        HANDFUL_CHECK(handful_read_scores(a->data, options->scores, &a->arena, &scores, err));
    if (options->probabilities)
        HANDFUL_CHECK(handful_read_probabilities(a->data, options->probabilities, &a->arena,
                                                 &probabilities, err));
    HANDFUL_CHECK(handful_setting_load(a->data, context, &a->arena, &a->setting, err));
    HANDFUL_CHECK(read_samples(a, options, context, scratch, err));
    classifier->ease = scores;
    classifier->probabilities = probabilities;
    if (own_figures(options))
        return scores ? rank_scores(&a->stock, scores, scratch, err) : HANDFUL_OK;
    a->info.net = a->setting.regimen.options.net;
    a->info.regimen = a->setting.text;
    a->info.side = a->setting.side;
    return a->setting.regimen.net->body ? name_network(a, err) : HANDFUL_OK;
}

handful_status handful_active_open(const handful_data *data, const handful_active_options *options,
                                   const handful_context *context, handful_active **learner,
                                   handful_error *err)
{
    handful_active *a = *learner = calloc(1, sizeof *a);
    if (!a)
        return handful_fail_memory(err, "the learner");
    *a = (handful_active){.data = data,
                          .seed = context->seed,
                          .stock = {handful_data_describe(data)->samples},
                          .loop = {.stock = &a->stock,
                                   .time_limit = options->time_limit,
                                   .classifier.regimen = &a->setting.regimen}};
    handful_arena scratch = {0};
    const handful_status status = open_learner(a, options, context, &scratch, err);
    handful_arena_release(&scratch);
    if (status != HANDFUL_OK) {
        handful_active_close(a);
        *learner = NULL;
    }
    return status;
}

void handful_active_close(handful_active *learner)
{
    if (!learner)
        return;
    handful_loop_close(&learner->loop, false);
    handful_head_destroy(learner->predictor.head);
    handful_arena_release(&learner->arena);
    free(learner);
}

const handful_active_info *handful_active_describe(const handful_active *learner)
{
    return &learner->info;
}

/* The user's model need say nothing of a sample that has a label, or cannot be offered. */
static handful_status check_own_figures(const handful_active *a, handful_error *err)
{
    const handful_classifier *classifier = &a->loop.classifier;
    const float *figures = classifier->ease ? classifier->ease : classifier->probabilities;
    const size_t width = classifier->ease ? 1 : handful_data_describe(a->data)->classes;
    if (classifier->probabilities && classifier->taught.classes != width)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the probabilities are for %zu classes, but the labels have %zu", width,
                            classifier->taught.classes);
    handful_id_buffer buffer;
    for (size_t i = 0; figures && i < a->loop.open_count; i++)
        if (isnan(figures[a->loop.open[i] * width]))
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "the %s have nothing for %s: list every unlabelled sample, or "
                                "--exclude it",
                                classifier->ease ? "scores" : "probabilities",
                                handful_data_id(a->data, a->loop.open[i], &buffer));
    return HANDFUL_OK;
}

static handful_status fit_predictor(handful_active *a, const handful_answers *answers,
                                    const handful_context *context, handful_error *err)
{
    handful_digest lesson =
        handful_digest_of(answers->labels, a->stock.samples * sizeof *answers->labels);
    handful_digest_fold(&lesson, &answers->classes, sizeof answers->classes);
    if (memcmp(&lesson, &a->predicted, sizeof lesson) == 0)
        return HANDFUL_OK;
    handful_head_destroy(a->predictor.head);
    a->predicted = (handful_digest){0};
    const handful_examples all = {a->loop.classifier.inputs.features, answers->labels,
                                  answers->classes,
                                  .groups = handful_data_describe(a->data)->groups};
    HANDFUL_CHECK(handful_predictor_fit(&all, context, &a->predictor, err));
    a->predicted = lesson;
    return HANDFUL_OK;
}

static handful_status guess(handful_active *a, const handful_answers *answers,
                            const handful_context *context, handful_arena *arena,
                            handful_questions *questions, handful_error *err)
{
    const handful_classifier *classifier = &a->loop.classifier;
    int32_t *guesses = handful_arena_alloc(arena, questions->count, sizeof *guesses);
    float *confidences = handful_arena_alloc(arena, questions->count, sizeof *confidences);
    if (!guesses || !confidences)
        return handful_fail_memory(err, "the guesses");
    questions->guesses = guesses;
    questions->confidences = confidences;
    if (classifier->head) {
        HANDFUL_CHECK(fit_predictor(a, answers, context, err));
        return handful_predictor_apply(&a->predictor, &classifier->inputs.features,
                                       questions->samples, questions->count, context, guesses,
                                       confidences, err);
    }
    handful_belief *beliefs = NULL;
    HANDFUL_CHECK(handful_classifier_beliefs(classifier, &classifier->inputs, questions->samples,
                                             questions->count, false, context, arena, &beliefs,
                                             err));
    for (size_t i = 0; i < questions->count; i++) {
        guesses[i] = beliefs[i].guess;
        confidences[i] = beliefs[i].first;
    }
    return HANDFUL_OK;
}

static handful_status ask(handful_active *a, const handful_answers *answers, size_t count,
                          const handful_context *context, handful_arena *arena,
                          handful_questions *questions, handful_error *err)
{
    handful_loop *loop = &a->loop;
    const double started = handful_seconds();
    HANDFUL_CHECK(handful_loop_learn(loop, answers, context, err));
    HANDFUL_CHECK(check_own_figures(a, err));
    const double fitted = handful_seconds();
    count = HANDFUL_MIN(count, loop->open_count);
    size_t *samples = handful_arena_alloc(arena, count, sizeof *samples);
    if (!samples)
        return handful_fail_memory(err, "the batch");
    HANDFUL_CHECK(handful_loop_choose(loop, count, context, samples, err));
    const double chosen = handful_seconds();

    *questions =
        (handful_questions){loop->strategy->info.name,
                            loop->chooser == loop->strategy ? NULL : loop->chooser->info.name,
                            count,
                            samples,
                            .labelled = loop->classifier.taught.count,
                            .candidates = loop->open_count,
                            .fit_seconds = fitted - started,
                            .choose_seconds = chosen - fitted};
    if (count > 0 && loop->classifier.informed && !loop->classifier.ease)
        HANDFUL_CHECK(guess(a, answers, context, arena, questions, err));
    questions->guess_seconds = handful_seconds() - chosen;
    return HANDFUL_OK;
}

handful_status handful_active_ask(handful_active *learner, const handful_answers *answers,
                                  size_t count, const handful_context *context,
                                  handful_questions **questions, handful_error *err)
{
    handful_context seeded = *context;
    seeded.seed = learner->seed;
    handful_arena *arena = NULL;
    handful_questions *result = handful_result_create(sizeof *result, &arena);
    const handful_status status = result ? ask(learner, answers, count, &seeded, arena, result, err)
                                         : handful_fail_memory(err, "the result");
    *questions = handful_result_if_ok(result, status);
    return status;
}

void handful_questions_free(handful_questions *questions)
{
    handful_result_free(questions);
}

static handful_status predict(handful_active *a, const handful_answers *answers,
                              const size_t *samples, size_t count, const handful_context *context,
                              handful_arena *arena, handful_guesses *guesses, handful_error *err)
{
    const handful_matrix *features = &a->loop.classifier.inputs.features;
    if (!features->values)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "this learner has no features to guess from: use handful_predict");
    HANDFUL_CHECK(handful_answers_check(a->data, answers, err));
    for (size_t i = 0; i < count; i++)
        if (samples[i] >= a->stock.samples)
            return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                                "there is no sample %zu: the data has %zu", samples[i],
                                a->stock.samples);
    HANDFUL_CHECK(fit_predictor(a, answers, context, err));
    if (!a->predictor.head)
        return HANDFUL_OK;
    int32_t *labels = handful_arena_alloc(arena, count, sizeof *labels);
    float *confidences = handful_arena_alloc(arena, count, sizeof *confidences);
    if (!labels || !confidences)
        return handful_fail_memory(err, "the guesses");
    *guesses = (handful_guesses){labels, confidences};
    HANDFUL_CHECK(handful_predictor_apply(&a->predictor, features, samples, count, context, labels,
                                          confidences, err));
    return handful_estimate_with(&a->predictor, a->data, features, answers, context,
                                 &guesses->estimate, err);
}

handful_status handful_active_guess(handful_active *learner, const handful_answers *answers,
                                    const size_t *samples, size_t count,
                                    const handful_context *context, handful_guesses **guesses,
                                    handful_error *err)
{
    handful_context seeded = *context;
    seeded.seed = learner->seed;
    handful_arena *arena = NULL;
    handful_guesses *result = handful_result_create(sizeof *result, &arena);
    const handful_status status =
        result ? predict(learner, answers, samples, count, &seeded, arena, result, err)
               : handful_fail_memory(err, "the result");
    *guesses = handful_result_if_ok(result, status);
    return status;
}

void handful_guesses_free(handful_guesses *guesses)
{
    handful_result_free(guesses);
}
