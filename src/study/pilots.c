#include "study/pilots.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"

/* A network's pilots: rungs down from a quarter of the set, which add up to 44% of it. */
#define TOP_RUNG 0.25
#define RUNG_RATIO 2.2
#define RUNGS ((size_t)4)
#define SMALLEST_RUNG ((size_t)8)
#define TIME_SLACK 1.25 /* over the training steps alone, for judging and a busy machine */

/*
 * A linear head's: all the way up, in as many folds as give enough judges. A method's larger
 * subsets may contain its smaller ones, and then only a second fold shows how much they owe to
 * luck.
 */
#define ENOUGH_JUDGES 7000
#define LEAST_FOLDS ((size_t)2)
#define MOST_FOLDS ((size_t)4)
#define IN_A_FOLD ((size_t)8)
#define TOP_SHARE 0.7
#define MOST_PILOTS (MOST_FOLDS * (IN_A_FOLD + 1))

/* With fewer, some classes have twice the samples of others, and the curve is a saw. */
#define LEAST_OF_A_CLASS 2

#define FEW_JUDGES_ONE_IN 4

typedef struct {
    const handful_pilot_brief *brief;
    handful_split *split;
    handful_pilot_set *set;
    handful_planned *plan;
    handful_arena fold_arena;
    handful_selector selector;
    size_t fold;
    double started;
    size_t planned;          /* pilots */
    size_t work, done, size; /* for progress: in samples for a network, else in pilots */
    bool late;               /* the time limit has stopped them */
} flight;

static bool is_late(flight *f)
{
    const double limit = f->brief->options->seconds;
    return f->late |= limit > 0 && handful_seconds() - f->started > limit;
}

/* Stands in for the stages of each pilot, so that they have one estimate of the time left. */
static bool report(void *user, const char *stage, size_t done, size_t total)
{
    flight *f = user;
    char name[64];
    snprintf(name, sizeof name, "pilot %zu of %zu", f->set->count + 1, f->planned);
    const size_t within = strcmp(stage, "training") == 0 ? f->size * done / total : 0;
    /* The job goes on after a late pilot, so it must not leave other ranks at a task. */
    const bool can_stop = handful_share_of(f->split->context).count == 1;
    return handful_progress(f->split->context, name, f->done + within, f->work, NULL) ==
               HANDFUL_OK &&
           !(can_stop && is_late(f));
}

static handful_status judge(flight *f, const handful_trial *trial, const handful_context *context,
                            handful_error *err)
{
    const handful_trainer *trainer = f->brief->trainer;
    const handful_history_entry entry =
        handful_trainer_name(trainer, trial, f->split->context->seed);
    handful_run run;
    bool reused = false;
    HANDFUL_CHECK(handful_trainer_recall(trainer, trial, &entry, context, &run, &reused, err));
    handful_pilot *pilot = &f->set->pilots[f->set->count++];
    *pilot = (handful_pilot){trial->count, run.accuracy, NAN, run.seconds, f->fold, reused};
    if (f->brief->options->watcher.measured)
        f->brief->options->watcher.measured(f->split->context->user, pilot);
    return HANDFUL_OK;
}

/* Does nothing once the time is up. A pilot that it stops resumes in a later call. */
static handful_status fly(flight *f, size_t size, handful_error *err)
{
    if (is_late(f))
        return HANDFUL_OK;
    const handful_examples *pool = &f->split->candidates;
    const handful_context context =
        handful_context_within(f->split->context, f->split->context->seed + f->fold, report, f);
    handful_status status;
    handful_arena scratch = {0};
    handful_selection selection = {"all", pool->count, pool->rows};
    f->size = f->set->spanning ? 1 : size;
    if (size < pool->count)
        HANDFUL_TRY(handful_selector_run(&f->selector, f->brief->method, size, &context, &scratch,
                                         &selection, err));
    status =
        judge(f, &(handful_trial){selection.samples, selection.count, selection.method, "pilot"},
              &context, err);
    f->done += f->size;
done:
    handful_arena_release(&scratch);
    return status == HANDFUL_ERR_INTERRUPTED && f->late ? HANDFUL_OK : status;
}

handful_status handful_pilots_prepare(const handful_pilot_brief *brief,
                                      const handful_examples *pool, bool hasty,
                                      handful_arena *arena, handful_selector *selector,
                                      handful_error *err)
{
    handful_split *split = &brief->trainer->split;
    handful_selector_needs needs = {.own_scores = brief->own_scores, .hasty = hasty};
    handful_selector_need(&needs, brief->method, split->data);
    if (needs.features || (needs.scores && !needs.own_scores))
        HANDFUL_CHECK(handful_split_embed(split, err));
    HANDFUL_CHECK(
        handful_selector_open(pool, &split->validation, &brief->settings, arena, selector, err));
    return handful_selector_score(selector, &needs, split->context, arena, err);
}

/*
 * Embedding and inspecting are the selection's cost, not the pilots': the clock stops for them. A
 * pupil for each pilot would take their cost past half a run.
 */
static handful_status prepare_fold(flight *f, handful_error *err)
{
    const double started = handful_seconds();
    handful_arena_release(&f->fold_arena);
    HANDFUL_CHECK(handful_pilots_prepare(f->brief, &f->split->candidates, true, &f->fold_arena,
                                         &f->selector, err));
    f->started += handful_seconds() - started;
    return HANDFUL_OK;
}

static void announce(const flight *f, double seconds)
{
    const handful_plan_options *options = f->brief->options;
    if (options->watcher.starting)
        options->watcher.starting(f->split->context->user, f->split->setup, f->planned,
                                  options->seconds > 0 ? fmin(seconds, options->seconds) : seconds);
}

/* Smallest first. A time limit moves them down the one ladder, so that limits share pilots. */
static void choose_rungs(flight *f, size_t skipped, size_t sizes[RUNGS])
{
    const size_t least = HANDFUL_MAX(LEAST_OF_A_CLASS * f->set->classes, SMALLEST_RUNG);
    f->planned = f->work = 0;
    for (size_t rung = skipped + RUNGS; rung-- > skipped;) {
        const size_t size =
            (size_t)(TOP_RUNG * (double)f->plan->samples / pow(RUNG_RATIO, (double)rung));
        if (size >= least && size < f->split->candidates.count)
            f->work += sizes[f->planned++] = size;
    }
}

static handful_status fly_network(flight *f, handful_error *err)
{
    const double limit = f->brief->options->seconds;
    double pace = 0;
    HANDFUL_CHECK(handful_trainer_pace(f->brief->trainer, &pace, err));
    size_t sizes[RUNGS];
    choose_rungs(f, 0, sizes);
    for (size_t skipped = 1; limit > 0 && TIME_SLACK * pace * (double)f->work > limit; skipped++) {
        f->plan->cut_short = true;
        choose_rungs(f, skipped, sizes);
    }
    if (f->planned < HANDFUL_LEAST_PILOTS)
        return HANDFUL_OK;
    announce(f, pace * (double)f->work);
    HANDFUL_CHECK(prepare_fold(f, err));
    f->started = handful_seconds();
    for (size_t i = 0; i < f->planned; i++)
        HANDFUL_CHECK(fly(f, sizes[i], err));
    return HANDFUL_OK;
}

/* Reverses the bits of `turn`, so that any first few turns are spread over the places. */
static size_t spread_out(size_t turn, size_t places)
{
    size_t place = 0;
    for (; places > 1; places /= 2, turn /= 2)
        place = 2 * place + turn % 2;
    return place;
}

/* The folds take turns along one geometric ladder. */
static handful_status fly_fold(flight *f, size_t folds, handful_error *err)
{
    const double least = (double)(LEAST_OF_A_CLASS * f->set->classes);
    const double pool = (double)f->split->candidates.count;
    const size_t first = f->set->count;
    HANDFUL_CHECK(prepare_fold(f, err));
    for (size_t turn = 0; turn < IN_A_FOLD; turn++) {
        const double rung = (double)(spread_out(turn, IN_A_FOLD) * folds + f->fold);
        const size_t size = (size_t)lround(
            least * pow(TOP_SHARE * pool / least, rung / (double)(IN_A_FOLD * folds - 1)));
        bool fresh = (double)size >= least && (double)size < pool;
        for (size_t i = first; i < f->set->count; i++)
            fresh &= f->set->pilots[i].size != size;
        if (!fresh)
            continue;
        const double started = handful_seconds();
        HANDFUL_CHECK(fly(f, size, err));
        /* The first selection shows what they all cost: their size matters little. */
        if (f->set->count == 2 && !f->late)
            announce(f, (handful_seconds() - started + f->set->pilots->seconds / 2) *
                            (double)f->planned);
    }
    return HANDFUL_OK;
}

static handful_status fly_linear(flight *f, handful_error *err)
{
    const size_t wanted = (size_t)ceil(ENOUGH_JUDGES / f->set->judges);
    const size_t folds = HANDFUL_MIN(HANDFUL_MAX(wanted, LEAST_FOLDS), MOST_FOLDS);
    f->work = f->planned = folds * (IN_A_FOLD + 1);
    for (bool more = true; more;) {
        HANDFUL_CHECK(fly(f, f->split->candidates.count, err));
        if (f->late)
            break;
        if (f->fold > 0)
            f->set->judges +=
                handful_count_judges(&f->split->test, f->split->setup->balanced, &f->fold_arena);
        HANDFUL_CHECK(fly_fold(f, folds, err));
        more = ++f->fold < folds;
        if (more)
            HANDFUL_CHECK(handful_trainer_next_fold(f->brief->trainer, &more, err));
    }
    return HANDFUL_OK;
}

handful_status handful_pilots_run(const handful_pilot_brief *brief, handful_pilot_set *set,
                                  handful_planned *plan, handful_error *err)
{
    handful_split *split = &brief->trainer->split;
    *set = (handful_pilot_set){
        handful_arena_alloc(split->arena, MOST_PILOTS, sizeof *set->pilots),
        .classes = handful_count_filled(&split->candidates, split->scratch),
        handful_count_judges(&split->test, split->setup->balanced, split->scratch),
        !brief->trainer->regimen.net->body};
    if (FEW_JUDGES_ONE_IN * set->judges < (double)split->test.count)
        plan->few_judges = (size_t)lround(set->judges);
    plan->unjudged_classes = set->classes - handful_count_filled(&split->test, split->scratch);
    if (!set->pilots || split->scratch->failed)
        return handful_fail_memory(err, "the pilots");
    if (set->classes < 2)
        return handful_fail(err, HANDFUL_ERR_DATA, "a plan needs two classes, and there is one");
    flight f = {brief, split, set, plan, .started = handful_seconds()};
    const handful_status status = set->spanning ? fly_linear(&f, err) : fly_network(&f, err);
    handful_arena_release(&f.fold_arena);
    plan->pilot_seconds = handful_seconds() - f.started;
    plan->cut_short |= f.late;
    return status;
}
