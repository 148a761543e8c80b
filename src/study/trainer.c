#include "study/trainer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/files.h"
#include "data/selection.h"
#include "features/hub.h"
#include "nn/accuracy.h"
#include "nn/ask.h"
#include "nn/train.h"
#include "store/fold.h"
#include "store/unfinished.h"
#include "study/examples.h"

#define TIMED_BATCHES ((size_t)4)

handful_status handful_trainer_open(handful_trainer *t, handful_error *err)
{
    handful_split *split = &t->split;
    handful_training_options options = split->settings->training;
    if (!options.net && handful_data_describe(split->data)->features.values)
        options.net = "linear";
    HANDFUL_CHECK(handful_regimen_resolve_on(split->context->device, &options, &t->regimen, err));
    split->regimen = &t->regimen;
    split->thesis |= options.recipe == HANDFUL_RECIPE_THESIS;
    split->setup->net = t->regimen.options.net;
    split->setup->regimen = handful_arena_format(split->arena, "%s%s%s", t->regimen.text,
                                                 options.weights ? ", from " : "",
                                                 options.weights ? options.weights : "");
    return split->setup->regimen ? handful_split_plan(split, err)
                                 : handful_fail_memory(err, "the result");
}

void handful_trainer_close(handful_trainer *t)
{
    handful_history_close(t->history);
}

static size_t input_of(const handful_split *split)
{
    return split->own.pixels ? split->setup->side : split->own.features.columns;
}

static handful_samples samples_of(const handful_split_source *source, const size_t *rows,
                                  size_t count)
{
    const void *features = source->features.values;
    return (handful_samples){source->pixels ? source->pixels : features, source->labels, rows,
                             count};
}

static handful_samples validation_of(const handful_split *split)
{
    return samples_of(&split->own, split->validation.rows, split->validation.count);
}

static handful_samples test_of(const handful_split *split)
{
    return samples_of(split->test_data ? &split->other : &split->own, split->test.rows,
                      split->test.count);
}

/* Of what the network sees, in order: names and places do not count. */
static handful_digest digest_samples(const handful_split *split, handful_samples samples)
{
    const size_t input = input_of(split);
    const size_t size = split->own.pixels ? input * input * 3 : input * sizeof(float);
    handful_digest digest = {0};
    for (size_t i = 0; i < samples.count; i++) {
        handful_digest_fold(&digest, (const char *)samples.samples + samples.rows[i] * size, size);
        handful_digest_fold(&digest, &samples.labels[samples.rows[i]], sizeof *samples.labels);
    }
    return digest;
}

static handful_status fetch_weights(handful_trainer *t, handful_error *err)
{
    handful_training_options *options = &t->regimen.options;
    if (strcmp(options->weights, "imagenet") == 0)
        HANDFUL_CHECK(handful_hub_weights(options->net, t->split.context, t->split.scratch,
                                          &options->weights, err));
    handful_mapping file;
    HANDFUL_CHECK(handful_file_map(options->weights, &file, err));
    handful_digest_fold(&t->weights_key, file.bytes, file.size);
    handful_file_unmap(&file);
    return HANDFUL_OK;
}

static void name_parts(handful_trainer *t)
{
    t->test_key = digest_samples(&t->split, test_of(&t->split));
    t->validation_key = digest_samples(&t->split, validation_of(&t->split));
}

handful_status handful_trainer_load(handful_trainer *t, handful_error *err)
{
    const handful_split *split = &t->split;
    const handful_training_options *options = &t->regimen.options;
    HANDFUL_CHECK(handful_history_open(&t->history, err));
    if (t->regimen.net->body)
        HANDFUL_CHECK(handful_unfinished_folder(split->scratch, &t->state_folder, err));
    if (options->weights)
        HANDFUL_CHECK(fetch_weights(t, err));
    HANDFUL_CHECK(handful_split_load(&t->split, err));
    name_parts(t);
    return HANDFUL_OK;
}

handful_status handful_trainer_next_fold(handful_trainer *t, bool *moved, handful_error *err)
{
    HANDFUL_CHECK(handful_split_next_fold(&t->split, moved, err));
    name_parts(t);
    return HANDFUL_OK;
}

handful_status handful_trainer_hold_out_test(handful_trainer *t, handful_error *err)
{
    t->split.untested = false;
    HANDFUL_CHECK(handful_split_part(&t->split, err));
    name_parts(t);
    return HANDFUL_OK;
}

/* The key that this trainer would give a run with the entry's samples, metric and seed. */
static handful_digest key_of(const handful_trainer *t, const handful_history_entry *entry)
{
    const handful_split *split = &t->split;
    const handful_training_options *options = &t->regimen.options;
    /* The regimen's text rounds the rate and the decay. */
    const double figures[] = {HANDFUL_TRAINING_VERSION,     options->rate, options->decay,
                              (double)input_of(split),      split->skewed, entry->setup->balanced,
                              (double)split->setup->classes};
    const handful_digest parts[] = {entry->test_key, t->validation_key};
    handful_digest key = t->weights_key;
    handful_digest_fold(&key, t->regimen.text, strlen(t->regimen.text));
    handful_digest_fold(&key, figures, sizeof figures);
    handful_digest_fold(&key, parts, sizeof parts);
    handful_digest_fold(&key, &entry->train_key, sizeof entry->train_key);
    handful_digest_fold(&key, &entry->seed, sizeof entry->seed);
    return key;
}

static bool is_kin(const void *trainer, const handful_history_entry *entry)
{
    const handful_digest key = key_of(trainer, entry);
    return memcmp(&key, &entry->key, sizeof key) == 0;
}

handful_status handful_trainer_list_kin(const handful_trainer *t, handful_past_run **runs,
                                        size_t *count, handful_error *err)
{
    return handful_history_list(t->history,
                                &(handful_history_query){t->split.setup->net, is_kin, t},
                                t->split.scratch, runs, count, err);
}

handful_status handful_trainer_read_subset(const handful_trainer *t, const char *path,
                                           bool **chosen, size_t *count, handful_error *err)
{
    const handful_split *split = &t->split;
    handful_sample_list list;
    HANDFUL_CHECK(handful_read_samples(split->data, path, split->scratch, &list, err));
    if (list.unknown > 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s names %zu samples that the data lacks: select again from this data",
                            path, list.unknown);
    const size_t samples = handful_data_describe(split->data)->samples;
    *chosen = handful_arena_alloc(split->scratch, samples, sizeof **chosen);
    if (!*chosen)
        return handful_fail_memory(err, "the subset");
    for (size_t i = 0; i < list.count; i++)
        (*chosen)[list.samples[i]] = true;
    *count = list.count;
    return HANDFUL_OK;
}

handful_status handful_trainer_list(const handful_trainer *t, const bool *chosen,
                                    handful_trial *trial, handful_error *err)
{
    const handful_split *split = &t->split;
    const handful_examples *candidates = &split->candidates;
    size_t *rows = handful_arena_alloc(split->scratch, candidates->count, sizeof *rows);
    if (!rows)
        return handful_fail_memory(err, "the subset");
    trial->rows = rows;
    trial->count = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (!chosen || chosen[candidates->rows[i]])
            rows[trial->count++] = candidates->rows[i];
    if (trial->count < 2)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "training needs 2 labelled samples that are not held out, not %zu",
                            trial->count);
    return HANDFUL_OK;
}

handful_status handful_trainer_pace(const handful_trainer *t, double *seconds, handful_error *err)
{
    const handful_split *split = &t->split;
    handful_regimen brief = t->regimen;
    brief.options.epochs = 1;
    brief.options.rate *= 1e-3; /* so short a rise to the real one might diverge */
    const handful_context silent = handful_context_within(split->context, 0, NULL, NULL);
    double loss = 0, accuracy = 0;
    handful_training_record record = {&loss, &accuracy};
    handful_network network;
    handful_status status = handful_network_create(&brief, input_of(split), split->setup->classes,
                                                   &silent, &network, err);
    /* The first lesson only warms up. */
    for (size_t batches = 1; batches <= TIMED_BATCHES && status == HANDFUL_OK;
         batches += TIMED_BATCHES - 1) {
        const size_t count = HANDFUL_MIN(batches * brief.options.batch, split->candidates.count);
        const handful_lesson lesson = {samples_of(&split->own, split->candidates.rows, count)};
        status = handful_network_train(&network, &lesson, &silent, &record, err);
        *seconds = record.seconds * (double)t->regimen.options.epochs / (double)count;
    }
    handful_network_destroy(&network);
    return status;
}

handful_history_entry handful_trainer_name(const handful_trainer *t, const handful_trial *trial,
                                           uint64_t seed)
{
    const handful_split *split = &t->split;
    handful_history_entry entry = {
        .data = handful_data_describe(split->data)->path,
        .test_key = t->test_key,
        .train_key = digest_samples(split, samples_of(&split->own, trial->rows, trial->count)),
        .method = trial->method,
        .parameters = trial->parameters,
        .size = trial->count,
        .share = (double)trial->count / (double)split->setup->candidates,
        .setup = split->setup,
        .seed = seed};
    entry.key = key_of(t, &entry);
    if (trial->first_epochs)
        handful_digest_fold(&entry.key, &trial->first_epochs, sizeof trial->first_epochs);
    return entry;
}

typedef struct {
    const handful_trainer *trainer;
    const handful_trial *trial;
    const handful_history_entry *entry;
    const handful_context *caller;
    handful_context context; /* the caller's, with the run's seed */
    handful_run *run;
    int32_t *guesses;
    bool started;
} attempt;

static handful_status fit_linear(attempt *a, handful_error *err)
{
    const handful_split *split = &a->trainer->split;
    handful_examples subset = split->candidates;
    subset.rows = a->trial->rows;
    subset.count = a->trial->count;
    const double started = handful_seconds();
    const handful_status status = handful_probe(
        &subset, &split->test, &a->context, &(handful_head_outputs){.guesses = a->guesses}, err);
    a->run->seconds = handful_seconds() - started;
    return status;
}

static bool has_enough(const attempt *a)
{
    return a->trial->first_epochs && a->run->epochs >= a->trial->first_epochs;
}

/* Turns the training loop's count of steps into news of epochs. */
static bool watch_steps(void *user, const char *stage, size_t step, size_t steps)
{
    attempt *a = user;
    const handful_split *split = &a->trainer->split;
    const handful_train_watcher *watcher = &split->settings->watcher;
    const size_t epochs = split->regimen->options.epochs, ended = step / (steps / epochs);
    const bool ends_epoch = a->started && ended > a->run->epochs;
    a->run->epochs = ended;
    if (!a->started && step > 0 && watcher->resumed)
        watcher->resumed(split->context->user, ended, epochs);
    if (ends_epoch && watcher->epoch_ended)
        watcher->epoch_ended(split->context->user, a->run, epochs);
    a->started = true;
    const size_t last = a->trial->first_epochs ? a->trial->first_epochs * (steps / epochs) : steps;
    return handful_progress(a->caller, stage, step, last, NULL) == HANDFUL_OK && !has_enough(a);
}

static handful_status train_network(attempt *a, const handful_network *network,
                                    handful_arena *scratch, handful_error *err)
{
    const handful_split *split = &a->trainer->split;
    const size_t epochs = split->regimen->options.epochs;
    const handful_lesson lesson = {
        samples_of(&split->own, a->trial->rows, a->trial->count), validation_of(split),
        split->skewed, handful_unfinished_path(a->trainer->state_folder, &a->entry->key, scratch)};
    handful_training_record record = {handful_arena_alloc(split->arena, epochs, sizeof(double)),
                                      handful_arena_alloc(split->arena, epochs, sizeof(double))};
    if (!lesson.state_path || split->arena->failed)
        return handful_fail_memory(err, "training");
    a->run->loss = record.loss;
    a->run->validation_accuracy = lesson.validation.count ? record.validation_accuracy : NULL;

    const handful_context watched =
        handful_context_within(&a->context, a->context.seed, watch_steps, a);
    const handful_status status = handful_network_train(network, &lesson, &watched, &record, err);
    a->run->best_epoch = record.best_epoch;
    a->run->seconds = record.seconds;
    if (status == HANDFUL_OK)
        watch_steps(a, "training", epochs, epochs);
    if (!has_enough(a) || (status != HANDFUL_OK && status != HANDFUL_ERR_INTERRUPTED))
        return status;
    a->run->accuracy = record.validation_accuracy[a->trial->first_epochs - 1];
    unlink(lesson.state_path);
    return HANDFUL_OK;
}

static handful_status fit_network(attempt *a, handful_arena *scratch, handful_error *err)
{
    const handful_split *split = &a->trainer->split;
    const handful_samples test = test_of(split);
    handful_status status;
    handful_network network;
    HANDFUL_TRY(handful_network_create(split->regimen, input_of(split), split->setup->classes,
                                       &a->context, &network, err));
    HANDFUL_TRY(train_network(a, &network, scratch, err));
    if (a->trial->first_epochs)
        goto done;
    /* The state file is gone, so from here on a stop would lose the run. */
    if (a->trial->checkpoint)
        HANDFUL_TRY(
            handful_network_save(&network, split->setup->class_names, a->trial->checkpoint, err));
    const handful_context silent = handful_context_within(&a->context, 0, NULL, NULL);
    status = handful_network_guess(&network, &test, &silent, a->guesses, err);
done:
    handful_network_destroy(&network);
    return status;
}

static handful_status mark_guesses(const attempt *a, handful_error *err)
{
    const handful_split *split = &a->trainer->split;
    const handful_samples test = test_of(split);
    const size_t classes = split->setup->classes;
    double *recall = handful_arena_alloc(split->arena, classes, sizeof *recall);
    if (!recall)
        return handful_fail_memory(err, "the accuracy");
    a->run->recall = recall;
    HANDFUL_CHECK(handful_recalls(&test, a->guesses, classes, recall, err));
    return handful_accuracy(&test, a->guesses, classes, split->setup->balanced, &a->run->accuracy,
                            err);
}

handful_status handful_trainer_run(const handful_trainer *t, const handful_trial *trial,
                                   const handful_history_entry *entry,
                                   const handful_context *context, handful_run *run,
                                   handful_error *err)
{
    handful_arena scratch = {0};
    attempt a = {t,
                 trial,
                 entry,
                 context,
                 *context,
                 run,
                 handful_arena_alloc(&scratch, t->split.test.count, sizeof *a.guesses)};
    a.context.seed = entry->seed;
    *run = (handful_run){NAN};

    handful_status status = !a.guesses             ? handful_fail_memory(err, "the guesses")
                            : t->regimen.net->body ? fit_network(&a, &scratch, err)
                                                   : fit_linear(&a, err);
    if (status == HANDFUL_OK && !trial->first_epochs)
        status = mark_guesses(&a, err);
    handful_arena_release(&scratch);
    if (t->history && (status == HANDFUL_OK || status == HANDFUL_ERR_DIVERGED))
        HANDFUL_CHECK(handful_history_add(t->history, entry, run, err));
    return status;
}

handful_status handful_trainer_recall(const handful_trainer *t, const handful_trial *trial,
                                      const handful_history_entry *entry,
                                      const handful_context *context, handful_run *run,
                                      bool *reused, handful_error *err)
{
    HANDFUL_CHECK(
        handful_history_find(t->history, &entry->key, t->split.scratch, run, reused, err));
    if (!*reused)
        return handful_trainer_run(t, trial, entry, context, run, err);
    return isnan(run->accuracy)
               ? handful_fail(err, HANDFUL_ERR_DIVERGED,
                              "training on %zu samples diverged before: try a --rate below %g",
                              trial->count, t->regimen.options.rate)
               : HANDFUL_OK;
}
