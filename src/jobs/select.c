#include "handful/select.h"

#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/annotations/sheets.h"
#include "data/export.h"
#include "data/numbers.h"
#include "data/paths.h"
#include "data/selection.h"
#include "data/write.h"
#include "features/embed.h"
#include "jobs/job.h"
#include "jobs/picks.h"
#include "study/glance.h"
#include "study/plan.h"
#include "study/scores.h"
#include "study/selector.h"

#define FINGERPRINT_SIDE ((size_t)32)

typedef struct {
    const handful_data *data;
    const handful_data_info *info;
    const handful_select_options *options;
    const handful_context *context;
    const handful_method_info *method;
    const char *score_file; /* of either kind */
    handful_arena *arena;   /* the result's */
    handful_matrix content; /* tells copies, once the images are read */
    int32_t *wanted;        /* HANDFUL_UNLABELLED for a sample that cannot be selected */
    handful_selector selector;
    handful_selector_needs needs;
    bool ready; /* the selector has what it needs */
    handful_selection *selection;
    size_t size;
    handful_sample_list earlier; /* from `have` */
    size_t had;                  /* how many of those are candidates */
    handful_plan_options plan;
} select_job;

static handful_status check_plan(select_job *job, handful_error *err)
{
    const handful_select_options *options = job->options;
    job->plan = *options->plan;
    job->plan.method = options->method;
    job->plan.settings = options->settings;
    if (options->keep.count != 0 || options->keep.share != 0)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "give --keep or --target, not both");
    if (job->plan.accuracy != 0 || job->plan.import || job->plan.train.classes)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "a selection plans only a target, by pilots on all the classes");
    return handful_plan_check(&job->plan, &job->method, err);
}

static handful_status check_options(select_job *job, handful_error *err)
{
    const handful_select_options *options = job->options;
    const bool has_budget = options->keep.count != 0 || options->keep.share != 0 || options->plan;
    HANDFUL_CHECK(options->plan ? check_plan(job, err)
                                : handful_method_find(options->method, &job->method, err));
    HANDFUL_CHECK(
        handful_method_check(job->method, &options->settings.parameters, has_budget, err));
    if (options->scores && options->probabilities)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "give --scores or --probs, not both");
    if (job->score_file && !job->method->needs_scores)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "%s uses no scores, so %s would be ignored",
                            job->method->name, job->score_file);
    if (options->have && options->settings.recipe == HANDFUL_RECIPE_THESIS)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "the thesis's recipe would hold out some of what --have keeps: give "
                            "only one of them");
    if (options->probabilities && job->info->labelled == 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "--probs needs labels, to know which class counts: give --scores");
    if (job->method->needs_labels && job->info->labelled == 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s needs labels, and %s has none: give --labels FILE or use class "
                            "folders; --method auto, cover, kcenter and random work without",
                            job->method->name, job->info->path ? job->info->path : "the data");
    return HANDFUL_OK;
}

static handful_status check_outputs(const select_job *job, handful_error *err)
{
    const handful_select_options *options = job->options;
    const handful_pick_input inputs[] = {{job->score_file, "holds the scores"},
                                         {options->exclude, "lists what to exclude"},
                                         {options->have, "is the earlier selection"},
                                         {job->plan.train.training.weights, "holds the weights"}};
    const handful_pick_outputs outputs = {options->output, options->export_folder,
                                          options->copy,   options->settings.embed.model,
                                          inputs,          HANDFUL_COUNT(inputs)};
    HANDFUL_CHECK(handful_check_pick_outputs(job->data, &outputs, err));
    HANDFUL_CHECK(handful_sheet_check_spared(job->data, options->output, err));
    return handful_job_check_name(options->output, ".csv .txt .npy",
                                  "a CSV (.csv), or indices (.npy)", err);
}

/* Where only some picks could lack an index, writing them finds out. */
static handful_status check_indices(const select_job *job, handful_error *err)
{
    const handful_examples *candidates = &job->selector.candidates;
    if (!job->options->output || !handful_output_is_npy(job->options->output))
        return HANDFUL_OK;
    size_t indexed = 0;
    for (size_t i = 0; i < candidates->count; i++)
        indexed += handful_data_index(job->data, candidates->rows[i]) != HANDFUL_NO_INDEX;
    if (indexed < HANDFUL_MAX(job->size, 1))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%zu of the %zu files have no index, since ImageFolder does not list "
                            "them: write a .csv in place of a .npy",
                            candidates->count - indexed, candidates->count);
    return HANDFUL_OK;
}

static handful_status mark_wanted(select_job *job, handful_error *err)
{
    handful_selection *selection = job->selection;
    const handful_data_info *info = job->info;
    job->wanted = handful_arena_alloc(job->arena, info->samples, sizeof *job->wanted);
    if (!job->wanted)
        return handful_fail_memory(err, "the list of samples");
    if (info->labelled > 0)
        memcpy(job->wanted, info->labels, info->samples * sizeof *job->wanted);
    if (job->options->have)
        HANDFUL_CHECK(
            handful_read_samples(job->data, job->options->have, job->arena, &job->earlier, err));
    if (!job->options->exclude)
        return HANDFUL_OK;
    handful_sample_list list;
    HANDFUL_CHECK(
        handful_read_exclusions(job->data, job->options->exclude, job->arena, &list, err));
    for (size_t i = 0; i < list.count; i++) {
        selection->excluded += job->wanted[list.samples[i]] != HANDFUL_UNLABELLED;
        job->wanted[list.samples[i]] = HANDFUL_UNLABELLED;
    }
    selection->unknown_exclusions = list.unknown;
    return HANDFUL_OK;
}

static handful_status mark_earlier(select_job *job, handful_error *err)
{
    const handful_examples *candidates = &job->selector.candidates;
    bool *listed = handful_arena_alloc(job->arena, job->info->samples, sizeof *listed);
    for (size_t i = 0; listed && i < job->earlier.count; i++)
        listed[job->earlier.samples[i]] = true;
    const bool *have = job->selector.input.have =
        handful_gather(listed, sizeof *listed, candidates->rows, candidates->count, job->arena);
    if (!have)
        return handful_fail_memory(err, "the earlier selection");
    job->had = 0;
    for (size_t i = 0; i < candidates->count; i++)
        job->had += have[i];
    if (job->size && job->size < job->had)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s already has %zu of these samples: --keep is the new total, so it "
                            "cannot be %zu",
                            job->options->have, job->had, job->size);
    return HANDFUL_OK;
}

static handful_status open_selector(select_job *job, const handful_embedding *embedding,
                                    handful_error *err)
{
    const handful_select_settings *settings = &job->options->settings;
    handful_examples examples, validation = {0};
    HANDFUL_CHECK(
        handful_usable_examples(job->data, embedding, job->wanted, job->arena, &examples, err));
    if (examples.count == 0 && job->options->exclude)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s excludes every sample that could be selected",
                            job->options->exclude);
    if (settings->recipe == HANDFUL_RECIPE_THESIS)
        HANDFUL_CHECK(handful_hold_out(&examples, &job->content, HANDFUL_A_FIFTH, "validation",
                                       job->context->seed, job->arena, &validation, err));
    HANDFUL_CHECK(
        handful_selector_open(&examples, &validation, settings, job->arena, &job->selector, err));
    HANDFUL_CHECK(handful_selector_size(&job->selector, job->options->keep, &job->size, err));
    if (job->options->have)
        HANDFUL_CHECK(mark_earlier(job, err));
    return check_indices(job, err);
}

/* A sample's score is the probability of its own class. */
static handful_status read_own_scores(const select_job *job, float **scores, handful_error *err)
{
    if (job->options->scores)
        return handful_read_scores(job->data, job->score_file, job->arena, scores, err);
    HANDFUL_CHECK(handful_read_probabilities(job->data, job->score_file, job->arena, scores, err));
    const handful_data_info *info = job->info;
    for (size_t i = 0; i < info->samples; i++)
        if (info->labels[i] != HANDFUL_UNLABELLED)
            (*scores)[i] = (*scores)[i * info->classes + (size_t)info->labels[i]];
    return HANDFUL_OK;
}

static handful_status follow_plan(select_job *job, const handful_planned *plan, handful_error *err)
{
    const size_t size = HANDFUL_MAX(plan->size, job->selector.filled_classes);
    job->size = HANDFUL_MIN(size, job->selector.candidates.count);
    return check_indices(job, err);
}

/* A plan holds for the method's own subset, so all of that joins an earlier selection. */
static handful_status add_planned(select_job *job, handful_error *err)
{
    handful_selector *selector = &job->selector;
    const handful_examples *candidates = &selector->candidates;
    const bool *had = selector->input.have;
    bool *both = handful_arena_alloc(job->arena, candidates->count, sizeof *both);
    if (!both)
        return handful_fail_memory(err, "the earlier selection");
    handful_selection own;
    selector->input.have = NULL;
    HANDFUL_CHECK(handful_selector_run(selector, job->method, job->size, job->context, job->arena,
                                       &own, err));
    job->size = 0;
    for (size_t i = 0, at = 0; i < candidates->count; i++) {
        const bool planned = at < own.count && own.samples[at] == candidates->rows[i];
        at += planned;
        job->size += both[i] = planned || had[i];
    }
    selector->input.have = both;
    return HANDFUL_OK;
}

/* Where samples are held out and no features are made, small pictures tell the copies. */
static handful_status read_images(select_job *job, bool decode_only, handful_embedding *embedding,
                                  handful_error *err)
{
    const size_t samples = job->info->samples;
    handful_arena scratch = {0};
    handful_embed_task task = {job->data, job->options->settings.embed, job->wanted, decode_only,
                               .side = FINGERPRINT_SIDE};
    if (decode_only && job->selector.validation.count && !job->info->features.values)
        task.pixels = handful_arena_alloc(&scratch, samples, task.side * task.side * 3);
    const handful_status status =
        scratch.failed ? handful_fail_memory(err, "the images")
                       : handful_embed_all(&task, job->context, job->arena, embedding, err);
    job->content = task.pixels && status == HANDFUL_OK
                       ? handful_fingerprints(task.pixels, samples, task.side, job->arena)
                       : embedding->features;
    handful_arena_release(&scratch);
    return status;
}

/* The long work: features, and what the method makes of them. Does nothing a second time. */
static handful_status ready_selector(select_job *job, handful_error *err)
{
    if (job->ready)
        return HANDFUL_OK;
    job->ready = true;
    handful_selection *selection = job->selection;
    const handful_selector_needs *needs = &job->needs;
    const bool decode_only = !needs->features && (!needs->scores || needs->own_scores);
    handful_embedding embedding = {0};
    HANDFUL_CHECK(read_images(job, decode_only, &embedding, err));
    selection->embedding = embedding.report;
    HANDFUL_CHECK(open_selector(job, &embedding, err));
    /* Only now, since the user's model had nothing to say of an unreadable image either. */
    HANDFUL_CHECK(handful_check_scores(job->data, &job->selector.candidates, needs->own_scores,
                                       job->score_file, err));
    if (selection->plan)
        job->selector.input.parameters.aim = selection->plan->aim;

    const double started = handful_seconds();
    HANDFUL_CHECK(handful_selector_score(&job->selector, needs, job->context, job->arena, err));
    selection->head_seconds = handful_seconds() - started;
    if (job->selector.inspection)
        selection->inspection = job->selector.inspection->report;
    return HANDFUL_OK;
}

static handful_status lend_selector(void *owner, handful_selector *selector, handful_error *err)
{
    select_job *job = owner;
    HANDFUL_CHECK(ready_selector(job, err));
    *selector = job->selector;
    selector->input.have = NULL;
    return HANDFUL_OK;
}

static handful_status make_plan(select_job *job, handful_error *err)
{
    handful_planned *plan = handful_arena_alloc(job->arena, 1, sizeof *plan);
    if (!plan)
        return handful_fail_memory(err, "the plan");
    job->selection->plan = plan;
    const handful_plan_task task = {
        job->data, &job->plan, job->wanted, job->needs.own_scores, {lend_selector, job}};
    return handful_study_plan(&task, job->context, job->arena, plan, err);
}

static handful_status choose(select_job *job, handful_error *err)
{
    handful_selection *selection = job->selection;
    /* Tries the budget before the long work, as if every image were readable. */
    HANDFUL_CHECK(open_selector(job, &(handful_embedding){0}, err));
    float *own_scores = NULL;
    if (job->score_file)
        HANDFUL_CHECK(read_own_scores(job, &own_scores, err));
    job->needs.own_scores = own_scores;
    handful_selector_need(&job->needs, job->method, job->data);
    HANDFUL_CHECK(handful_selector_check_memory(&job->selector, &job->needs, job->method, err));
    if (job->options->plan)
        HANDFUL_CHECK(make_plan(job, err));
    HANDFUL_CHECK(ready_selector(job, err));
    if (selection->plan)
        HANDFUL_CHECK(follow_plan(job, selection->plan, err));
    if (selection->plan && job->options->have)
        HANDFUL_CHECK(add_planned(job, err));
    HANDFUL_CHECK(handful_selector_run(&job->selector, job->method, job->size, job->context,
                                       job->arena, selection, err));
    return job->options->glance ? handful_glance_take(&job->selector, job->context, selection, err)
                                : HANDFUL_OK;
}

static handful_status count_samples(const select_job *job, handful_error *err)
{
    handful_selection *selection = job->selection;
    const handful_data_info *info = job->info;
    size_t *counts = handful_arena_alloc(job->arena, info->classes, sizeof *counts);
    if (!counts)
        return handful_fail_memory(err, "the selection");
    for (size_t i = 0; info->labelled > 0 && i < selection->count; i++)
        counts[info->labels[selection->samples[i]]]++;
    selection->class_counts = counts;
    selection->candidates = job->selector.candidates.count;
    selection->had = job->had;
    selection->lost = job->earlier.count + job->earlier.unknown - job->had;
    selection->held_out = job->selector.validation.count;
    selection->unlabelled = info->labelled > 0 ? info->samples - info->labelled : 0;
    return HANDFUL_OK;
}

bool handful_output_is_npy(const char *path)
{
    return handful_path_has(path, ".npy");
}

static handful_status write_selection(const select_job *job, const handful_selection *selection,
                                      FILE *stream, handful_error *err)
{
    if (handful_output_is_npy(job->options->output))
        return handful_write_indices(stream, job->data, selection->samples, selection->count, err);
    handful_selection_write(stream, job->data, selection);
    return HANDFUL_OK;
}

/* The file is put in place last, so that a failed export leaves none. */
static handful_status write_outputs(const select_job *job, const handful_selection *selection,
                                    handful_error *err)
{
    const handful_select_options *options = job->options;
    handful_status status;
    handful_output output = {0};
    HANDFUL_TRY(handful_progress(job->context, "writing", 0, 1, err));
    HANDFUL_TRY(handful_job_open_output(options->output, &output, err));
    if (output.stream)
        HANDFUL_TRY(write_selection(job, selection, output.stream, err));
    HANDFUL_TRY(handful_job_flush(&output, job->context, err));
    if (options->export_folder)
        status = handful_export(job->data, selection->samples, selection->count,
                                options->export_folder, options->copy, job->context, err);
done:
    return handful_output_close(&output, status, err);
}

handful_status handful_select(const handful_data *data, const handful_select_options *options,
                              const handful_context *context, handful_selection **selection,
                              handful_error *err)
{
    handful_status status;
    select_job job = {data, handful_data_describe(data), options, context,
                      .score_file = options->scores ? options->scores : options->probabilities};
    handful_selection *result = job.selection = handful_result_create(sizeof *result, &job.arena);
    if (!result)
        HANDFUL_TRY(handful_fail_memory(err, "the result"));
    HANDFUL_TRY(check_options(&job, err));
    HANDFUL_TRY(check_outputs(&job, err));
    HANDFUL_TRY(mark_wanted(&job, err));
    HANDFUL_TRY(choose(&job, err));
    HANDFUL_TRY(count_samples(&job, err));
    status = write_outputs(&job, result, err);
done:
    *selection = handful_result_if_ok(result, status);
    return status;
}

void handful_selection_free(handful_selection *selection)
{
    handful_result_free(selection);
}
