#include "jobs/answers.h"

#include <math.h>
#include <stdlib.h>

#include "base/fail.h"
#include "data/annotations/sheets.h"
#include "data/export.h"
#include "data/relabel.h"
#include "data/write.h"
#include "jobs/job.h"
#include "jobs/project.h"

handful_status handful_answers_check(const handful_data *data, const handful_answers *answers,
                                     handful_error *err)
{
    if (!answers->labels || (answers->classes && !answers->class_names))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "the answers need labels and class names");
    for (size_t sample = 0; sample < data->info.samples; sample++) {
        const int32_t label = answers->labels[sample];
        if (label != HANDFUL_UNLABELLED && (size_t)label >= answers->classes)
            return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                                "sample %zu has the label %d, but there are %zu classes", sample,
                                label, answers->classes);
    }
    return HANDFUL_OK;
}

static handful_status recall(void *history, size_t sample, const char *label, time_t saved,
                             bool *had, handful_error *err)
{
    const handful_project *project = history;
    return handful_ledger_recall(project->ledger, &project->contents.digests[sample], label, saved,
                                 had, err);
}

handful_status handful_answers_check_cover(const handful_data *data, const handful_answers *answers,
                                           handful_project *project, const char *path,
                                           handful_error *err)
{
    HANDFUL_CHECK(handful_answers_check(data, answers, err));
    if (project && project->data != data)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "the project was opened for other data");
    const handful_keepers keepers = {answers, project && project->ledger ? recall : NULL, project};
    return handful_sheet_check_spent(data, &keepers, path, err);
}

static handful_status check_outputs(const handful_data *data, const handful_export_options *options,
                                    handful_error *err)
{
    if (options->copy && !options->folder)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--copy needs --export DIR");
    if (options->folder)
        HANDFUL_CHECK(handful_export_check(data, options->folder, err));
    HANDFUL_CHECK(handful_job_check_place(data, NULL, options->output, err));
    return handful_job_check_name(options->output, ".csv .txt", "a CSV (.csv)", err);
}

static handful_data labelled_view(const handful_data *data, const handful_answers *answers)
{
    return handful_data_relabelled(data, answers->labels, answers->classes, answers->class_names);
}

handful_status handful_answers_write(FILE *stream, const handful_data *data,
                                     const handful_answers *answers, const handful_guesses *guesses,
                                     handful_error *err)
{
    const size_t samples = data->info.samples;
    handful_status status;
    handful_arena arena = {0};
    size_t *rows = handful_arena_alloc(&arena, samples, sizeof *rows), count = 0;
    const char **skips = handful_arena_alloc(&arena, samples, sizeof *skips);
    const char **names = handful_arena_alloc(&arena, guesses ? samples : 0, sizeof *names);
    float *confidences = handful_arena_alloc(&arena, samples, sizeof *confidences);
    HANDFUL_TRY(arena.failed ? handful_fail_memory(err, "the labels") : HANDFUL_OK);
    for (size_t sample = 0; sample < samples; sample++) {
        const bool labelled = answers->labels[sample] != HANDFUL_UNLABELLED;
        const bool skipped = !labelled && answers->skipped && answers->skipped[sample];
        if (!labelled && !skipped && !guesses)
            continue;
        skips[count] = skipped ? "1" : NULL;
        confidences[count] = NAN;
        if (!labelled && !skipped && guesses->labels &&
            guesses->labels[sample] != HANDFUL_UNLABELLED) {
            names[count] = answers->class_names[guesses->labels[sample]];
            confidences[count] = guesses->confidences[sample];
        }
        rows[count++] = sample;
    }
    const handful_data view = labelled_view(data, answers);
    const handful_column columns[] = {
        {"skip", .texts = skips}, {"guess", .texts = names}, {"confidence", confidences}};
    handful_write_csv(stream, &view, rows, count, columns, guesses ? HANDFUL_COUNT(columns) : 1);
done:
    handful_arena_release(&arena);
    return status;
}

static handful_status export_folders(const handful_data *data, const handful_answers *answers,
                                     const handful_export_options *options,
                                     const handful_context *context, handful_error *err)
{
    size_t *labelled = calloc(data->info.samples, sizeof *labelled), count = 0;
    if (!labelled)
        return handful_fail_memory(err, "the labels");
    for (size_t sample = 0; sample < data->info.samples; sample++)
        if (answers->labels[sample] != HANDFUL_UNLABELLED)
            labelled[count++] = sample;
    const handful_data view = labelled_view(data, answers);
    const handful_status status =
        handful_export(&view, labelled, count, options->folder, options->copy, context, err);
    free(labelled);
    return status;
}

handful_status handful_answers_export(const handful_data *data, const handful_answers *answers,
                                      const handful_export_options *options,
                                      const handful_context *context, handful_error *err)
{
    HANDFUL_CHECK(check_outputs(data, options, err));
    HANDFUL_CHECK(
        handful_answers_check_cover(data, answers, options->project, options->output, err));
    handful_status status;
    handful_output output = {0};
    HANDFUL_TRY(handful_job_open_output(options->output, &output, err));
    if (output.stream)
        HANDFUL_TRY(handful_answers_write(output.stream, data, answers, NULL, err));
    HANDFUL_TRY(handful_job_flush(&output, context, err));
    if (options->folder)
        status = export_folders(data, answers, options, context, err);
done:
    return handful_output_close(&output, status, err);
}
