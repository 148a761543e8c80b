#include "study/compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "study/arms.h"
#include "study/trainer_ranks.h"

#define DEFAULT_RUNS 3

typedef struct {
    const handful_compare_options *options;
    handful_comparison *result;
    handful_trainer trainer;
    handful_arm *arms;
    handful_history_entry *entries; /* arms by runs */
    bool *fresh;                    /* likewise: the ranks have just made it */

    /* Progress, in samples of the runs that the history lacked. */
    size_t run_number, run_size, done, planned;
} study;

static handful_trial trial_of(const study *s, size_t number)
{
    const handful_arm *arm = &s->arms[number / s->result->runs];
    return (handful_trial){arm->rows[number % s->result->runs], arm->outcome.size,
                           arm->outcome.method, arm->parameters};
}

static handful_status plan_runs(study *s, handful_error *err)
{
    const handful_split *split = &s->trainer.split;
    const size_t runs = s->result->runs, count = s->result->count * runs;
    s->entries = handful_arena_alloc(split->scratch, count, sizeof *s->entries);
    s->fresh = handful_arena_alloc(split->scratch, count, sizeof *s->fresh);
    if (!s->entries || !s->fresh)
        return handful_fail_memory(err, "the comparison");
    for (size_t i = 0; i < count; i++) {
        HANDFUL_CHECK(handful_progress(split->context, "reading the history", i, count, err));
        const handful_trial trial = trial_of(s, i);
        s->entries[i] = handful_trainer_name(&s->trainer, &trial, split->context->seed + i % runs);
        handful_run run;
        bool found = false;
        HANDFUL_CHECK(handful_history_find(s->trainer.history, &s->entries[i].key, split->scratch,
                                           &run, &found, err));
        s->planned += found ? 0 : trial.count;
        s->fresh[i] = !found && handful_has_ranks(split->context);
    }
    return HANDFUL_OK;
}

/* Puts every missing run in the history, where measuring then finds it. Two arms may share one. */
static handful_status spread_runs(const study *s, handful_error *err)
{
    const size_t all = s->result->count * s->result->runs;
    handful_errand *errands = handful_arena_alloc(s->trainer.split.scratch, all, sizeof *errands);
    if (!errands)
        return handful_fail_memory(err, "the comparison");
    size_t count = 0;
    for (size_t i = 0; i < all; i++) {
        for (size_t j = 0; s->fresh[i] && j < count; j++)
            s->fresh[i] =
                memcmp(&errands[j].entry->key, &s->entries[i].key, sizeof(handful_digest)) != 0;
        if (s->fresh[i])
            errands[count++] = (handful_errand){trial_of(s, i), &s->entries[i]};
    }
    return count ? handful_trainer_spread(&s->trainer, errands, count, err) : HANDFUL_OK;
}

/* Stands in for the stages of each run, so that the whole study has one estimate of time left. */
static bool report_runs(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage;
    const study *s = user;
    char name[64];
    snprintf(name, sizeof name, "run %zu of %zu", s->run_number + 1,
             s->result->count * s->result->runs);
    /* The linear fitter's count is a bound, and may start again. */
    const size_t within = s->trainer.regimen.net->body ? s->run_size * done / total : 0;
    return handful_progress(s->trainer.split.context, name, s->done + within, s->planned, NULL) ==
           HANDFUL_OK;
}

static handful_status run_once(study *s, size_t number, handful_run *run, bool *reused,
                               handful_error *err)
{
    const handful_trial trial = trial_of(s, number);
    const handful_context context =
        handful_context_within(s->trainer.split.context, 0, report_runs, s);
    s->run_number = number;
    s->run_size = trial.count;
    const handful_status status = handful_trainer_recall(&s->trainer, &trial, &s->entries[number],
                                                         &context, run, reused, err);
    s->done += *reused ? 0 : trial.count;
    return status == HANDFUL_ERR_DIVERGED ? HANDFUL_OK : status;
}

static void take_mean(handful_outcome *outcome, size_t runs)
{
    const double finished = (double)(runs - outcome->diverged);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < runs; i++)
        sum += isnan(outcome->runs[i]) ? 0 : outcome->runs[i];
    outcome->accuracy = finished > 0 ? sum / finished : NAN;
    for (size_t i = 0; i < runs; i++)
        squares += isnan(outcome->runs[i]) ? 0 : pow(outcome->runs[i] - outcome->accuracy, 2);
    outcome->spread = finished > 1 ? sqrt(squares / (finished - 1)) : NAN;
    outcome->relative_accuracy = NAN;
}

/* The mean of the runs' figures, one for each class or epoch. */
typedef struct {
    double *values;
    size_t count, runs;
} means;

static void add_run(means *m, const double *figures)
{
    m->runs += figures != NULL;
    for (size_t i = 0; figures && i < m->count; i++)
        m->values[i] += (figures[i] - m->values[i]) / (double)m->runs;
}

static handful_status measure(study *s, size_t arm, handful_outcome *outcome, handful_error *err)
{
    handful_arena *arena = s->trainer.split.arena;
    const size_t runs = s->result->runs, classes = s->result->setup.classes;
    const size_t epochs = s->trainer.regimen.options.epochs;
    means recalls = {handful_arena_alloc(arena, classes, sizeof(double)), classes};
    means curve = {handful_arena_alloc(arena, epochs, sizeof(double)), epochs};
    double *accuracies = handful_arena_alloc(arena, runs, sizeof *accuracies);
    if (!accuracies || !recalls.values || !curve.values)
        return handful_fail_memory(err, "the comparison");
    *outcome = s->arms[arm].outcome;
    outcome->runs = accuracies;
    outcome->recall = recalls.values;
    for (size_t i = 0; i < runs; i++) {
        handful_run run;
        bool reused = false;
        HANDFUL_CHECK(run_once(s, arm * runs + i, &run, &reused, err));
        accuracies[i] = run.accuracy;
        outcome->reused += reused && !s->fresh[arm * runs + i];
        outcome->diverged += isnan(run.accuracy) != 0;
        outcome->train_seconds += run.seconds / (double)runs;
        add_run(&recalls, run.recall);
        if (epochs && run.epochs == epochs && !isnan(run.accuracy))
            add_run(&curve, run.validation_accuracy);
    }
    for (size_t c = 0; !recalls.runs && c < classes; c++)
        recalls.values[c] = NAN;
    outcome->validation_accuracy = curve.runs ? curve.values : NULL;
    outcome->epochs = curve.runs ? epochs : 0;
    take_mean(outcome, runs);
    if (s->options->measured)
        s->options->measured(s->trainer.split.context->user, outcome);
    return HANDFUL_OK;
}

static handful_status conduct(study *s, handful_error *err)
{
    handful_split *split = &s->trainer.split;
    HANDFUL_CHECK(handful_trainer_open(&s->trainer, err));
    HANDFUL_CHECK(handful_arms_check(split, s->options, err));
    HANDFUL_CHECK(handful_trainer_load(&s->trainer, err));
    HANDFUL_CHECK(handful_arms_select(split, s->options, s->result, &s->arms, err));
    HANDFUL_CHECK(plan_runs(s, err));
    HANDFUL_CHECK(spread_runs(s, err));

    const size_t count = s->result->count;
    handful_outcome *outcomes = handful_arena_alloc(split->arena, count, sizeof *outcomes);
    if (!outcomes)
        return handful_fail_memory(err, "the comparison");
    for (size_t i = 0; i < count; i++)
        HANDFUL_CHECK(measure(s, i, &outcomes[i], err));
    const double whole = outcomes[count - 1].accuracy;
    for (size_t i = 0; whole > 0 && i < count; i++)
        outcomes[i].relative_accuracy = outcomes[i].accuracy / whole;
    s->result->outcomes = outcomes;
    return HANDFUL_OK;
}

handful_status handful_study_compare(const handful_data *data, const handful_data *test,
                                     const handful_compare_options *options,
                                     const handful_context *context, handful_arena *arena,
                                     handful_comparison *comparison, handful_error *err)
{
    handful_arena scratch = {0};
    study s = {options, comparison,
               .trainer.split = {data, test, &options->train, .embed = options->settings.embed,
                                 .thesis = options->settings.recipe == HANDFUL_RECIPE_THESIS,
                                 .validates = true, .context = context, .arena = arena,
                                 .scratch = &scratch, .setup = &comparison->setup}};
    comparison->runs = options->runs ? options->runs : DEFAULT_RUNS;
    const handful_status status = conduct(&s, err);
    handful_trainer_close(&s.trainer);
    handful_arena_release(&scratch);
    return status;
}
