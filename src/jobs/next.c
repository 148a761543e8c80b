#include <stdlib.h>

#include "active/loop.h"
#include "base/context.h"
#include "base/fail.h"
#include "data/annotations/tasks.h"
#include "data/batch.h"
#include "data/export.h"
#include "data/paths.h"
#include "handful/select.h"
#include "jobs/answers.h"
#include "jobs/job.h"
#include "jobs/picks.h"

typedef struct {
    handful_next_batch batch; /* first, so that its address is the whole's */
    handful_active *learner;
    handful_questions *questions;
} next_result;

static bool is_for_label_studio(const char *output)
{
    return output && handful_path_has(output, ".json");
}

static handful_status check_outputs(const handful_data *data, const handful_next_options *options,
                                    handful_error *err)
{
    const handful_active_options *learner = &options->learner;
    const char *const role = "is an input";
    const handful_pick_input inputs[] = {{learner->scores, role},
                                         {learner->probabilities, role},
                                         {learner->exclude, role},
                                         {learner->training.weights, role}};
    const handful_pick_outputs outputs = {options->output, options->export_folder,
                                          options->copy,   learner->embed.model,
                                          inputs,          HANDFUL_COUNT(inputs)};
    HANDFUL_CHECK(handful_check_pick_outputs(data, &outputs, err));
    if (is_for_label_studio(options->output))
        return handful_tasks_check(data, err);
    return handful_job_check_name(options->output, ".csv .txt .npy",
                                  "a CSV (.csv), indices (.npy), or Label Studio's tasks (.json)",
                                  err);
}

static handful_status write_batch(const handful_data *data, const handful_answers *answers,
                                  const handful_questions *questions, const char *path,
                                  FILE *stream, handful_error *err)
{
    if (handful_output_is_npy(path))
        return handful_write_indices(stream, data, questions->samples, questions->count, err);
    handful_arena arena = {0};
    const char **guesses = handful_arena_alloc(&arena, questions->count, sizeof *guesses);
    for (size_t i = 0; guesses && questions->guesses && i < questions->count; i++)
        guesses[i] = answers->class_names
                         ? answers->class_names[questions->guesses[i]]
                         : handful_arena_format(&arena, "%d", questions->guesses[i]);
    /* The columns are there from the first batch on, so that batches can be joined. */
    const handful_column columns[] = {
        {"guess", .texts = guesses},
        {"confidence", questions->confidences, questions->guesses ? NULL : guesses}};
    handful_status status = HANDFUL_OK;
    if (arena.failed)
        status = handful_fail_memory(err, "the batch");
    else if (is_for_label_studio(path))
        status = handful_write_tasks(stream, data, questions->samples, questions->count, guesses,
                                     questions->confidences, err);
    else
        handful_write_batch(stream, data, questions->samples, questions->count, columns, 2);
    handful_arena_release(&arena);
    return status;
}

static handful_status choose(const handful_data *data, const handful_next_options *options,
                             const handful_answers *answers, const handful_context *context,
                             next_result *result, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    if (!options->answers && info->labelled == info->samples)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "every sample has a label already: give --labels a file with only the "
                            "labels so far, or --labels none");
    HANDFUL_CHECK(handful_active_open(data, &options->learner, context, &result->learner, err));
    HANDFUL_CHECK(handful_active_ask(result->learner, answers,
                                     options->count ? options->count : HANDFUL_DEFAULT_BATCH,
                                     context, &result->questions, err));
    result->batch =
        (handful_next_batch){result->questions, handful_active_describe(result->learner)};
    if (result->questions->count == 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "nothing is left to label: each sample has a label, is a copy of one "
                            "that has, or is left out");
    return HANDFUL_OK;
}

handful_status handful_next(const handful_data *data, const handful_next_options *options,
                            const handful_context *context, handful_next_batch **batch,
                            handful_error *err)
{
    const handful_answers answers =
        options->answers ? *options->answers : handful_data_answers(data);
    handful_status status;
    handful_output output = {0};
    next_result *result = calloc(1, sizeof *result);
    HANDFUL_TRY(result ? check_outputs(data, options, err)
                       : handful_fail_memory(err, "the result"));
    HANDFUL_TRY(
        handful_answers_check_cover(data, &answers, options->project, options->output, err));
    HANDFUL_TRY(choose(data, options, &answers, context, result, err));
    const handful_questions *questions = result->questions;
    HANDFUL_TRY(handful_job_open_output(options->output, &output, err));
    if (output.stream)
        HANDFUL_TRY(write_batch(data, &answers, questions, options->output, output.stream, err));
    HANDFUL_TRY(handful_job_flush(&output, context, err));
    if (options->export_folder)
        status = handful_export(data, questions->samples, questions->count, options->export_folder,
                                options->copy, context, err);
done:
    status = handful_output_close(&output, status, err);
    *batch = status == HANDFUL_OK ? &result->batch : NULL;
    if (status != HANDFUL_OK)
        handful_next_free((handful_next_batch *)result);
    return status;
}

void handful_next_free(handful_next_batch *batch)
{
    next_result *result = (next_result *)batch;
    if (!result)
        return;
    handful_questions_free(result->questions);
    handful_active_close(result->learner);
    free(result);
}
