#include "study/trainer_ranks.h"

#include <stdlib.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "store/unfinished.h"

/* All that a run reads of a trainer. */
typedef struct {
    handful_split split;
    handful_train_setup setup;
    handful_training_options training;
    const char *regimen;
    size_t samples[2]; /* of the data, and of the test data */
    handful_device device;
    int threads; /* a run repeats only with as many */
} briefing;

typedef struct {
    handful_history_entry entry;
    size_t count; /* of its rows, which follow; 0 ends the task */
} order;

typedef struct {
    const handful_trainer *trainer;
    const handful_errand *errands;
    size_t count, next, busy;
    const handful_errand **at; /* for each rank */
    size_t done, total;
    handful_status status;
    handful_error *err;
} foreman;

static handful_status tell_source(const handful_context *context, handful_split_source *source,
                                  size_t samples, size_t side, handful_arena *arena,
                                  handful_error *err)
{
    HANDFUL_CHECK(handful_ranks_tell_array(context, &source->labels, samples,
                                           sizeof *source->labels, arena, err));
    return source->pixels
               ? handful_ranks_tell_array(context, &source->pixels, samples, side * side * 3, arena,
                                          err)
               : handful_ranks_tell_array(context, &source->features.values, samples,
                                          source->features.columns * sizeof(float), arena, err);
}

static handful_status tell_part(const handful_context *context, handful_examples *part,
                                const handful_split_source *source, handful_arena *arena,
                                handful_error *err)
{
    *part = (handful_examples){source->features, source->labels, part->classes, part->rows,
                               part->count};
    return handful_ranks_tell_array(context, &part->rows, part->count, sizeof *part->rows, arena,
                                    err);
}

static handful_status brief(const handful_context *context, briefing *b, handful_arena *arena,
                            handful_error *err)
{
    handful_split *s = &b->split;
    HANDFUL_CHECK(handful_ranks_tell(context, b, sizeof *b, NULL, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_text(context, &b->training.net, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_text(context, &b->training.weights, arena, err));
    HANDFUL_CHECK(handful_ranks_check_file(context, b->training.weights, err));
    HANDFUL_CHECK(handful_ranks_tell_text(context, &b->regimen, arena, err));
    HANDFUL_CHECK(tell_source(context, &s->own, b->samples[0], b->setup.side, arena, err));
    if (s->test_data)
        HANDFUL_CHECK(tell_source(context, &s->other, b->samples[1], b->setup.side, arena, err));
    HANDFUL_CHECK(tell_part(context, &s->candidates, &s->own, arena, err));
    HANDFUL_CHECK(tell_part(context, &s->validation, &s->own, arena, err));
    return tell_part(context, &s->test, s->test_data ? &s->other : &s->own, arena, err);
}

static void give_next(foreman *f, int rank)
{
    const handful_ranks *ranks = f->trainer->split.context->ranks;
    if (f->next == f->count) {
        ranks->send(rank, &(order){0}, sizeof(order));
        return;
    }
    const handful_errand *errand = f->at[rank] = &f->errands[f->next++];
    ranks->send(rank, &(order){*errand->entry, errand->trial.count}, sizeof(order));
    ranks->send(rank, errand->trial.rows, errand->trial.count * sizeof *errand->trial.rows);
    f->busy++;
}

/* A run goes as its struct, and then each array that it has. */
static void list_arrays(handful_run *run, size_t classes, const double **arrays[3], size_t sizes[3])
{
    arrays[0] = &run->loss;
    arrays[1] = &run->validation_accuracy;
    arrays[2] = &run->recall;
    sizes[0] = sizes[1] = run->epochs * sizeof(double);
    sizes[2] = classes * sizeof(double);
}

static handful_status take_result(foreman *f, int rank)
{
    const handful_split *split = &f->trainer->split;
    const handful_ranks *ranks = split->context->ranks;
    handful_run run;
    const double **arrays[3];
    size_t sizes[3];
    ranks->receive(rank, &run, sizeof run);
    list_arrays(&run, split->setup->classes, arrays, sizes);
    for (size_t i = 0; i < 3; i++) {
        if (!*arrays[i])
            continue;
        double *values = handful_arena_alloc(split->scratch, sizes[i], 1);
        if (!values)
            return handful_fail_memory(f->err, "another rank's run");
        ranks->receive(rank, values, sizes[i]);
        *arrays[i] = values;
    }
    f->busy--;
    f->done += f->at[rank]->trial.count;
    HANDFUL_CHECK(handful_history_add(f->trainer->history, f->at[rank]->entry, &run, f->err));
    give_next(f, rank);
    return HANDFUL_OK;
}

/* Rank 0 sees to the others between the steps of its own run. */
static bool attend(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage, (void)done, (void)total;
    foreman *f = user;
    const handful_context *context = f->trainer->split.context;
    for (int rank; f->status == HANDFUL_OK && (rank = context->ranks->sender(false));)
        f->status = take_result(f, rank);
    if (f->status == HANDFUL_OK)
        f->status = handful_progress(context, "runs", f->done, f->total, f->err);
    return f->status == HANDFUL_OK;
}

static handful_status oversee(foreman *f)
{
    const handful_context *context = f->trainer->split.context;
    const handful_context attentive = handful_context_within(context, 0, attend, f);
    for (int rank = 1; rank < context->ranks->count; rank++)
        give_next(f, rank);
    while (f->next < f->count) {
        const handful_errand *errand = &f->errands[f->next++];
        handful_run run;
        handful_error own;
        const handful_status status =
            handful_trainer_run(f->trainer, &errand->trial, errand->entry, &attentive, &run, &own);
        HANDFUL_CHECK(f->status);
        if (status != HANDFUL_OK && status != HANDFUL_ERR_DIVERGED)
            return handful_fail(f->err, status, "%s", own.message);
        f->done += errand->trial.count;
    }
    while (f->busy > 0) {
        HANDFUL_CHECK(handful_progress(context, "runs", f->done, f->total, f->err));
        const int rank = context->ranks->sender(true);
        if (rank)
            HANDFUL_CHECK(take_result(f, rank));
    }
    return HANDFUL_OK;
}

static int largest_first(const void *a, const void *b)
{
    const handful_errand *x = a, *y = b;
    if (x->trial.count != y->trial.count)
        return x->trial.count > y->trial.count ? -1 : 1;
    return (x->entry > y->entry) - (x->entry < y->entry);
}

handful_status handful_trainer_spread(const handful_trainer *t, handful_errand *errands,
                                      size_t count, handful_error *err)
{
    const handful_split *split = &t->split;
    const handful_context *context = split->context;
    foreman f = {t, errands, count, .err = err};
    f.at = handful_arena_alloc(split->scratch, context->ranks->count, sizeof(handful_errand *));
    if (!f.at)
        return handful_fail_memory(err, "the runs");
    qsort(errands, count, sizeof *errands, largest_first);
    for (size_t i = 0; i < count; i++)
        f.total += errands[i].trial.count;

    briefing b = {*split,
                  *split->setup,
                  split->settings->training,
                  t->regimen.text,
                  {handful_data_describe(split->data)->samples,
                   split->test_data ? handful_data_describe(split->test_data)->samples : 0},
                  context->device,
                  handful_threads(context)};
    b.training.net = t->regimen.options.net;
    b.training.weights = t->regimen.options.weights;
    handful_ranks_begin(context, HANDFUL_TASK_RUNS);
    HANDFUL_CHECK(brief(context, &b, split->scratch, err));
    HANDFUL_CHECK(oversee(&f));
    handful_ranks_end(context);
    return HANDFUL_OK;
}

static handful_status serve_run(const handful_trainer *t, const handful_ranks *ranks,
                                const order *o, handful_error *err)
{
    size_t *rows = handful_arena_alloc(t->split.arena, o->count, sizeof *rows);
    if (!rows)
        return handful_fail_memory(err, "the subset");
    ranks->receive(0, rows, o->count * sizeof *rows);
    handful_run run;
    const handful_status status = handful_trainer_run(t, &(handful_trial){rows, o->count},
                                                      &o->entry, t->split.context, &run, err);
    if (status != HANDFUL_OK && status != HANDFUL_ERR_DIVERGED)
        return status;
    const double **arrays[3];
    size_t sizes[3];
    list_arrays(&run, t->split.setup->classes, arrays, sizes);
    ranks->send(0, &run, sizeof run);
    for (size_t i = 0; i < 3; i++)
        if (*arrays[i])
            ranks->send(0, *arrays[i], sizes[i]);
    return HANDFUL_OK;
}

handful_status handful_trainer_serve(const handful_context *context, handful_arena *arena,
                                     handful_error *err)
{
    briefing b = {0};
    HANDFUL_CHECK(brief(context, &b, arena, err));
    handful_arena one_run = {0};
    const handful_context alone = {b.threads, 0, context->progress, context->user, b.device};
    handful_trainer t = {b.split};
    t.split.settings = &(handful_train_settings){0};
    t.split.regimen = &t.regimen;
    t.split.context = &alone;
    t.split.arena = t.split.scratch = &one_run;
    t.split.setup = &b.setup;
    HANDFUL_CHECK(handful_regimen_resolve_on(b.device, &b.training, &t.regimen, err));
    HANDFUL_CHECK(handful_ranks_check_alike(b.regimen, t.regimen.text, err));
    if (t.regimen.net->body)
        HANDFUL_CHECK(handful_unfinished_folder(arena, &t.state_folder, err));
    for (;;) {
        order o;
        context->ranks->receive(0, &o, sizeof o);
        if (o.count == 0)
            return HANDFUL_OK;
        const handful_status status = serve_run(&t, context->ranks, &o, err);
        handful_arena_release(&one_run);
        HANDFUL_CHECK(status);
    }
}
