#include "label/desk.h"

#include "base/fail.h"
#include "jobs/answers.h"
#include "jobs/job.h"
#include "label/worker.h"

#define DEFAULT_BATCH ((size_t)50)
#define TRAYS 3 /* whose thumbnails are kept */

static bool holds(const handful_tray *tray, size_t sample)
{
    for (size_t i = 0; i < tray->count; i++)
        if (tray->samples[i] == sample)
            return true;
    return false;
}

/* An import may have answered some of the batch since it was chosen. */
static void take_upcoming(handful_desk *desk)
{
    desk->current.count = 0;
    for (size_t i = 0; i < desk->upcoming.count; i++)
        if (handful_sheet_is_open(&desk->sheet, desk->upcoming.samples[i]))
            desk->current.samples[desk->current.count++] = desk->upcoming.samples[i];
    desk->upcoming.count = 0;
    desk->chosen = false;
    handful_worker_call(desk);
}

const handful_tray *handful_desk_show(handful_desk *desk)
{
    if (!handful_desk_has_open(desk, &desk->returned))
        handful_worker_await(desk);
    if (handful_desk_has_open(desk, &desk->returned))
        return &desk->returned;
    desk->returned.count = 0;
    if (!handful_desk_has_open(desk, &desk->current) && desk->upcoming.count > 0)
        take_upcoming(desk);
    return handful_desk_has_open(desk, &desk->current) ? &desk->current : NULL;
}

handful_status handful_desk_update(handful_desk *desk, handful_error *err)
{
    bool read = false;
    HANDFUL_CHECK(handful_sheet_update(&desk->sheet, &read, err));
    if (read)
        handful_worker_call(desk);
    return HANDFUL_OK;
}

handful_status handful_desk_answer(handful_desk *desk, const handful_answer *answers, size_t count,
                                   handful_error *err)
{
    HANDFUL_CHECK(handful_sheet_answer(&desk->sheet, answers, count, err));
    handful_worker_call(desk);
    return handful_desk_update(desk, err);
}

handful_status handful_desk_undo(handful_desk *desk, handful_undone *undone, handful_error *err)
{
    HANDFUL_CHECK(handful_project_undo(desk->sheet.project, HANDFUL_STEP_ANSWER, undone, err));
    desk->sheet.behind = true;
    HANDFUL_CHECK(handful_desk_update(desk, err));
    handful_tray *returned = &desk->returned;
    bool on_show = returned->count == 0;
    for (size_t i = 0; i < undone->count; i++)
        on_show &= holds(&desk->current, undone->samples[i]);
    for (size_t i = 0; i < undone->count && !on_show; i++)
        if (returned->count < HANDFUL_MOST_ON_A_PAGE && !holds(returned, undone->samples[i]))
            returned->samples[returned->count++] = undone->samples[i];
    return HANDFUL_OK;
}

static handful_status guess_all(handful_desk *desk, const handful_answers *answers,
                                handful_arena *arena, handful_guesses **guesses, handful_error *err)
{
    const size_t count = handful_data_describe(desk->data)->samples;
    size_t *samples = handful_arena_alloc(arena, count, sizeof *samples);
    if (!samples)
        return handful_fail_memory(err, "the guesses");
    for (size_t sample = 0; sample < count; sample++)
        samples[sample] = sample;
    pthread_mutex_lock(&desk->learner_lock);
    const handful_status status =
        handful_active_guess(desk->learner, answers, samples, count, &desk->context, guesses, err);
    pthread_mutex_unlock(&desk->learner_lock);
    return status;
}

handful_status handful_desk_export(handful_desk *desk, bool guesses, FILE *stream,
                                   handful_error *err)
{
    handful_arena arena = {0};
    handful_answers answers;
    handful_guesses *guessed = NULL;
    pthread_mutex_lock(&desk->lock);
    handful_status status = handful_desk_update(desk, err);
    if (status == HANDFUL_OK)
        status = handful_sheet_copy(&desk->sheet, &arena, &answers, err);
    pthread_mutex_unlock(&desk->lock);
    if (status == HANDFUL_OK && guesses)
        status = guess_all(desk, &answers, &arena, &guessed, err);
    if (status == HANDFUL_OK)
        status = handful_answers_write(stream, desk->data, &answers, guessed, err);
    handful_guesses_free(guessed);
    handful_arena_release(&arena);
    return status;
}

static handful_status check_options(const handful_project *project,
                                    const handful_label_options *options, handful_error *err)
{
    if (options->count > HANDFUL_MOST_ON_A_PAGE)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "a page holds at most %d images, not %zu",
                            HANDFUL_MOST_ON_A_PAGE, options->count);
    if (options->shard > options->shards || (options->shards && !options->shard))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "there is no shard %zu of %zu: they count from 1", options->shard,
                            options->shards);
    for (size_t i = 0; i < options->class_count; i++)
        if (!options->classes[i] || !*options->classes[i])
            return handful_fail(err, HANDFUL_ERR_ARGUMENT, "class %zu of the list has no name",
                                i + 1);
    if (handful_data_describe(project->data)->features.values)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the data holds features, so there is nothing to show: give the "
                            "images, or use `handful next`");
    handful_error cause;
    if (project->ledger ||
        handful_job_check_place(project->data, NULL, project->path, &cause) == HANDFUL_OK)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_IO, "%s (--project FILE says where the labels go)",
                        cause.message);
}

/* A shard goes by content, so colleagues agree however their files are named or ordered. */
static handful_status lay_out(handful_desk *desk, const handful_contents *contents,
                              handful_error *err)
{
    desk->elsewhere = handful_arena_alloc(&desk->arena, contents->count, sizeof(bool));
    desk->guesses = handful_arena_alloc(&desk->arena, contents->count, sizeof(int32_t));
    desk->confidences = handful_arena_alloc(&desk->arena, contents->count, sizeof(float));
    if (desk->arena.failed)
        return handful_fail_memory(err, "the guesses");
    for (size_t sample = 0; sample < contents->count; sample++) {
        uint64_t number = 0;
        for (size_t i = 0; i < sizeof number; i++)
            number = number << 8 | contents->digests[sample].bytes[i];
        desk->elsewhere[sample] = desk->shards && number % desk->shards != desk->shard - 1;
        desk->samples += !desk->elsewhere[sample];
        desk->guesses[sample] = HANDFUL_UNLABELLED;
    }
    return HANDFUL_OK;
}

static handful_status show_first_batch(handful_desk *desk, const handful_context *context,
                                       handful_error *err)
{
    pthread_mutex_lock(&desk->lock);
    handful_status status;
    HANDFUL_TRY(handful_desk_update(desk, err));
    HANDFUL_TRY(handful_worker_start(desk, context, err));
    handful_desk_show(desk);
done:
    pthread_mutex_unlock(&desk->lock);
    return status;
}

handful_status handful_desk_open(handful_desk *desk, handful_project *project,
                                 const handful_label_options *options,
                                 const handful_context *context, handful_error *err)
{
    *desk = (handful_desk){.data = project->data,
                           .batch_size = options->count ? options->count : DEFAULT_BATCH,
                           .shard = options->shard,
                           .shards = options->shards,
                           .learner_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    HANDFUL_CHECK(check_options(project, options, err));
    HANDFUL_CHECK(
        handful_sheet_open(&desk->sheet, project, options->classes, options->class_count, err));
    HANDFUL_CHECK(lay_out(desk, &project->contents, err));
    HANDFUL_CHECK(
        handful_pictures_open(desk->data, TRAYS * desk->batch_size, &desk->pictures, err));
    const handful_active_options learning = {options->strategy, options->embed,
                                             .excluded = desk->elsewhere};
    HANDFUL_CHECK(handful_active_open(desk->data, &learning, context, &desk->learner, err));
    HANDFUL_CHECK(handful_sheet_declare(&desk->sheet, options->classes, options->class_count, err));
    return show_first_batch(desk, context, err);
}

void handful_desk_close(handful_desk *desk)
{
    if (!desk->data)
        return;
    handful_worker_stop(desk);
    handful_active_close(desk->learner);
    handful_pictures_close(desk->pictures);
    handful_sheet_close(&desk->sheet);
    handful_arena_release(&desk->arena);
    pthread_cond_destroy(&desk->changed);
    pthread_mutex_destroy(&desk->lock);
    pthread_mutex_destroy(&desk->learner_lock);
}
