#include "study/simulate.h"

#include <math.h>
#include <string.h>

#include "active/loop.h"
#include "active/setting.h"
#include "base/context.h"
#include "base/fail.h"
#include "nn/accuracy.h"
#include "store/fold.h"
#include "store/unfinished.h"
#include "study/examples.h"
#include "study/rehearsal.h"
#include "study/split.h"

#define ROUNDS ((size_t)20)
#define DAS_ROUNDS ((size_t)100)
#define DAS_VALIDATION 0.04 /* 2,000 of CIFAR-10 */
#define RUNS ((size_t)3)

typedef struct {
    const handful_simulate_options *options;
    const handful_context *context;
    handful_arena *arena, scratch;
    handful_simulation *result;
    const handful_strategy **strategies;
    handful_setting setting;
    handful_train_settings settings;
    handful_split split;
    handful_stock stock;
    handful_inputs own, test;
    const char *folder; /* for a network's runs; else NULL */
    handful_digest key; /* of all that they share */
    size_t rounds_done;
} study;

static void add_strategy(study *s, const handful_strategy *strategy)
{
    for (size_t i = 0; i < s->result->curve_count; i++)
        if (s->strategies[i] == strategy)
            return;
    s->strategies[s->result->curve_count++] = strategy;
}

static handful_status list_strategies(study *s, handful_error *err)
{
    const handful_simulate_options *options = s->options;
    const size_t count = HANDFUL_MAX(options->strategy_count, 1);
    s->strategies = handful_arena_alloc(&s->scratch, count + 1, sizeof(const handful_strategy *));
    if (!s->strategies)
        return handful_fail_memory(err, "the strategies");
    bool timed = false;
    for (size_t i = 0; i < count; i++) {
        const handful_strategy *strategy = NULL;
        HANDFUL_CHECK(handful_strategy_find(options->strategy_count ? options->strategies[i] : NULL,
                                            options->train.training.recipe, &strategy, err));
        timed |= strategy->info.timed;
        if (strategy != &handful_strategy_random)
            add_strategy(s, strategy);
    }
    add_strategy(s, &handful_strategy_random);
    return handful_check_time_limit(options->time_limit, timed, err);
}

static handful_status plan_rounds(const study *s, size_t samples, handful_error *err)
{
    const handful_simulate_options *options = s->options;
    handful_simulation *result = s->result;
    const bool das = options->train.training.recipe == HANDFUL_RECIPE_DAS;
    result->runs = options->runs ? options->runs : RUNS;
    result->count = options->count ? options->count : HANDFUL_DEFAULT_BATCH;
    const size_t most = samples / result->count;
    result->rounds =
        options->rounds ? options->rounds : HANDFUL_MIN(das ? DAS_ROUNDS : ROUNDS, most);
    if (result->rounds == 0 || result->rounds > most)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "there are %zu distinct samples to label, which is %zu rounds of %zu: "
                            "give a smaller -n%s",
                            samples, most, result->count, most ? " or fewer --rounds" : "");
    return HANDFUL_OK;
}

static handful_status plan(study *s, const handful_data *data, const handful_data *test,
                           handful_error *err)
{
    handful_train_settings *settings = &s->settings;
    *settings = s->options->train;
    HANDFUL_CHECK(list_strategies(s, err));
    HANDFUL_CHECK(handful_setting_resolve(s->context->device, data, &settings->training,
                                          settings->side, s->arena, &s->setting, err));
    if (settings->training.recipe == HANDFUL_RECIPE_DAS && !settings->validation.count &&
        !settings->validation.share)
        settings->validation.share = DAS_VALIDATION;
    s->result->setup.net = s->setting.regimen.options.net;
    s->result->setup.regimen = s->setting.text;
    s->split = (handful_split){.data = data,
                               .test_data = test,
                               .settings = settings,
                               .regimen = &s->setting.regimen,
                               .embed = s->options->embed,
                               .context = s->context,
                               .arena = s->arena,
                               .scratch = &s->scratch,
                               .setup = &s->result->setup};
    HANDFUL_CHECK(handful_split_plan(&s->split, err));
    return plan_rounds(s, s->split.candidates.count, err);
}

static void fold_examples(handful_digest *key, const handful_inputs *inputs,
                          const handful_examples *examples)
{
    const char *samples = handful_samples_of(inputs, NULL, 0).samples;
    const size_t size =
        inputs->pixels ? inputs->side * inputs->side * 3 : inputs->features.columns * sizeof(float);
    for (size_t i = 0; i < examples->count; i++) {
        const size_t row = examples->rows[i], pair[] = {row, (size_t)examples->labels[row]};
        handful_digest_fold(key, samples + row * size, size);
        handful_digest_fold(key, pair, sizeof pair);
    }
}

static handful_status load(study *s, handful_error *err)
{
    handful_split *split = &s->split;
    const handful_simulation *result = s->result;
    HANDFUL_CHECK(handful_setting_load(split->data, s->context, &s->scratch, &s->setting, err));
    const size_t side = s->settings.side = s->setting.side;
    HANDFUL_CHECK(handful_split_load(split, err));
    const handful_split_source *tested = split->test_data ? &split->other : &split->own;
    s->own = (handful_inputs){split->own.features, split->own.pixels, side};
    s->test = (handful_inputs){tested->features, tested->pixels, side};

    s->stock = (handful_stock){handful_data_describe(split->data)->samples, split->candidates.rows,
                               split->candidates.count};
    const handful_matrix content =
        side ? handful_fingerprints(s->own.pixels, s->stock.samples, side, &s->scratch)
             : s->own.features;
    HANDFUL_CHECK(handful_stock_find_copies(&s->stock, &content, &s->scratch, err));
    HANDFUL_CHECK(plan_rounds(s, s->stock.distinct, err));
    if (!s->setting.regimen.net->body)
        return HANDFUL_OK;

    const size_t figures[] = {result->count, result->rounds, result->setup.classes,
                              result->setup.balanced};
    s->key = s->setting.key;
    handful_digest_fold(&s->key, figures, sizeof figures);
    fold_examples(&s->key, &s->own, &split->candidates);
    fold_examples(&s->key, &s->test, &split->test);
    return handful_unfinished_folder(&s->scratch, &s->folder, err);
}

/* The caller hears of rounds, whatever the stage within one. */
static bool watch(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage, (void)done, (void)total;
    const study *s = user;
    const size_t rounds = s->result->curve_count * s->result->runs * s->result->rounds;
    return handful_progress(s->context, "simulating", s->rounds_done, rounds, NULL) == HANDFUL_OK;
}

typedef struct {
    handful_loop loop;
    handful_context context;
    handful_rehearsal *record;
    const char *path;
    int32_t *answered; /* the only labels that the loop is given */
    int32_t *guesses;
} player;

/* Reveals the labels of the picks so far, and no others. */
static handful_status learn(const study *s, player *p, handful_error *err)
{
    handful_rehearsal *record = p->record;
    for (size_t i = 0; i < record->chosen * record->count; i++)
        p->answered[record->picks[i]] = record->pool->labels[record->picks[i]];
    const handful_answers answers = {p->answered, s->result->setup.classes};
    const double started = handful_seconds();
    HANDFUL_CHECK(handful_loop_learn(&p->loop, &answers, &p->context, err));
    record->fit_seconds += handful_seconds() - started;
    return HANDFUL_OK;
}

static handful_status test(const study *s, player *p, handful_error *err)
{
    const handful_examples *examples = &s->split.test;
    const handful_classifier *classifier = &p->loop.classifier;
    handful_rehearsal *record = p->record;
    handful_belief *beliefs = NULL;
    if (classifier->informed)
        HANDFUL_CHECK(handful_classifier_beliefs(classifier, &s->test, examples->rows,
                                                 examples->count, false, &p->context,
                                                 &p->loop.arena, &beliefs, err));
    /* With one class so far, that is the guess. */
    for (size_t i = 0; i < examples->count; i++)
        p->guesses[i] = beliefs ? beliefs[i].guess : p->answered[record->picks[0]];
    const handful_samples samples = {NULL, examples->labels, examples->rows, examples->count};
    HANDFUL_CHECK(handful_recalls(&samples, p->guesses, examples->classes, record->recall, err));
    return handful_accuracy(&samples, p->guesses, examples->classes, s->result->setup.balanced,
                            &record->accuracy[record->tested++], err);
}

/* The picks are saved before the networks learn them, so no network is ever ahead of the file. */
static handful_status play_round(const study *s, player *p, handful_error *err)
{
    handful_rehearsal *record = p->record;
    if (record->chosen == record->tested) {
        const double started = handful_seconds();
        HANDFUL_CHECK(handful_loop_choose(&p->loop, record->count, &p->context,
                                          record->picks + record->chosen++ * record->count, err));
        record->choose_seconds += handful_seconds() - started;
        HANDFUL_CHECK(handful_rehearsal_save(record, p->path, err));
        HANDFUL_CHECK(learn(s, p, err));
    }
    HANDFUL_CHECK(test(s, p, err));
    return handful_rehearsal_save(record, p->path, err);
}

static handful_status play(study *s, const handful_strategy *strategy, size_t run,
                           handful_rehearsal *record, handful_error *err)
{
    const handful_simulate_options *options = s->options;
    handful_arena arena = {0};
    player p = {{strategy, &s->stock, strategy->info.timed ? options->time_limit : 0,
                 .classifier = {s->own, &s->setting.regimen, s->key}},
                handful_context_within(s->context, s->context->seed + run, watch, s),
                record,
                .answered = handful_arena_alloc(&arena, s->stock.samples, sizeof(int32_t)),
                .guesses = handful_arena_alloc(&arena, s->split.test.count, sizeof(int32_t))};
    handful_digest *key = &p.loop.classifier.key;
    handful_digest_fold(key, strategy->info.name, strlen(strategy->info.name));
    handful_digest_fold(key, &p.context.seed, sizeof p.context.seed);
    handful_digest_fold(key, &p.loop.time_limit, sizeof p.loop.time_limit);
    p.path = s->folder ? handful_unfinished_path(s->folder, key, &arena) : NULL;

    handful_status status;
    HANDFUL_TRY(arena.failed ? handful_fail_memory(err, "the simulation") : HANDFUL_OK);
    for (size_t i = 0; i < s->stock.samples; i++)
        p.answered[i] = HANDFUL_UNLABELLED;
    HANDFUL_TRY(handful_rehearsal_load(record, p.path, err));
    s->result->reused += record->tested;
    s->rounds_done += record->tested;
    if (record->tested < record->rounds)
        HANDFUL_TRY(learn(s, &p, err));
    while (record->tested < record->rounds) {
        HANDFUL_TRY(play_round(s, &p, err));
        s->rounds_done++;
        if (p.path && options->measured)
            options->measured(s->context->user, strategy->info.name, run,
                              record->tested * record->count, record->accuracy[record->tested - 1]);
    }
done:
    handful_loop_close(&p.loop, status == HANDFUL_OK);
    handful_arena_release(&arena);
    return status;
}

static void sum_up_round(const double *runs, size_t count, double *mean, double *spread)
{
    double squares = 0;
    for (size_t run = 0; run < count; run++)
        *mean += runs[run];
    *mean /= (double)count;
    for (size_t run = 0; run < count; run++)
        squares += pow(runs[run] - *mean, 2);
    *spread = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

static handful_status draw_curve(study *s, const handful_strategy *strategy, handful_curve *curve,
                                 handful_error *err)
{
    const size_t rounds = s->result->rounds, runs = s->result->runs;
    const size_t labels = rounds * s->result->count, classes = s->result->setup.classes;
    double *figures = handful_arena_alloc(s->arena, rounds, runs * sizeof *figures);
    double *mean = handful_arena_alloc(s->arena, rounds, sizeof *mean);
    double *spread = handful_arena_alloc(s->arena, rounds, sizeof *spread);
    size_t *picks = handful_arena_alloc(s->arena, runs, labels * sizeof *picks);
    double *class_picks = handful_arena_alloc(s->arena, classes, sizeof *class_picks);
    double *class_accuracy = handful_arena_alloc(s->arena, classes, sizeof *class_accuracy);
    double *accuracy = handful_arena_alloc(&s->scratch, rounds, sizeof *accuracy);
    double *recall = handful_arena_alloc(&s->scratch, classes, sizeof *recall);
    if (s->arena->failed || s->scratch.failed)
        return handful_fail_memory(err, "the results");
    *curve = (handful_curve){strategy->info.name, figures,       mean, spread, picks,
                             class_picks,         class_accuracy};

    const double share = 1 / (double)runs;
    for (size_t run = 0; run < runs; run++) {
        handful_rehearsal record = {s->result->count,     rounds,
                                    &s->split.candidates, picks + run * labels,
                                    .accuracy = accuracy, .recall = recall};
        HANDFUL_CHECK(play(s, strategy, run, &record, err));
        for (size_t round = 0; round < rounds; round++)
            figures[round * runs + run] = accuracy[round];
        for (size_t i = 0; i < labels; i++)
            class_picks[record.pool->labels[record.picks[i]]] += share;
        for (size_t c = 0; c < classes; c++)
            class_accuracy[c] += recall[c] * share;
        curve->fit_seconds += record.fit_seconds * share;
        curve->choose_seconds += record.choose_seconds * share;
    }
    for (size_t round = 0; round < rounds; round++)
        sum_up_round(figures + round * runs, runs, &mean[round], &spread[round]);
    return HANDFUL_OK;
}

static handful_status draw_curves(study *s, handful_error *err)
{
    handful_simulation *result = s->result;
    handful_curve *curves = handful_arena_alloc(s->arena, result->curve_count, sizeof *curves);
    if (!curves)
        return handful_fail_memory(err, "the results");
    result->curves = curves;
    for (size_t i = 0; i < result->curve_count; i++)
        HANDFUL_CHECK(draw_curve(s, s->strategies[i], &curves[i], err));
    const double mark = curves[result->curve_count - 1].accuracy[result->rounds - 1];
    for (size_t i = 0; i < result->curve_count; i++)
        for (size_t round = result->rounds; round > 0; round--)
            if (curves[i].accuracy[round - 1] >= mark)
                curves[i].labels_to_match = round * result->count;
    return HANDFUL_OK;
}

handful_status handful_study_simulate(const handful_data *data, const handful_data *test,
                                      const handful_simulate_options *options,
                                      const handful_context *context, handful_arena *arena,
                                      handful_simulation *simulation, handful_error *err)
{
    handful_status status;
    study s = {options, context, arena, .result = simulation};
    HANDFUL_TRY(plan(&s, data, test, err));
    HANDFUL_TRY(load(&s, err));
    status = draw_curves(&s, err);
done:
    handful_arena_release(&s.scratch);
    return status;
}
