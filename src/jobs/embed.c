#include "features/embed.h"

#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/paths.h"
#include "data/write.h"
#include "handful/ranks.h"
#include "handful/tsne.h"
#include "jobs/job.h"

/* Workers wait for each other at the end of a window of rows, so each needs many in it. */
#define WINDOW_BYTES ((size_t)8 << 20)
#define LEAST_ROWS_A_THREAD ((size_t)256)

handful_status handful_embed(const handful_data *data, const handful_embed_options *options,
                             const handful_context *context, handful_embedding **embedding,
                             handful_error *err)
{
    handful_arena *arena = NULL;
    handful_embedding *result = handful_result_create(sizeof *result, &arena);
    const handful_embed_task task = {data, *options};
    const handful_status status = result ? handful_embed_all(&task, context, arena, result, err)
                                         : handful_fail_memory(err, "the result");
    *embedding = handful_result_if_ok(result, status);
    return status;
}

/* The header waits for the first rows, so that an early failure sends nothing down a pipe. */
static handful_status write_features(const handful_output *output, const handful_matrix *whole,
                                     size_t first, const float *rows, size_t count,
                                     handful_error *err)
{
    if (!output->stream)
        return HANDFUL_OK;
    if (first == 0)
        handful_write_matrix_header(output->stream, whole->rows, whole->columns);
    fwrite(rows, whole->columns * sizeof *rows, count, output->stream);
    return handful_job_flush(output, &(handful_context){0}, err);
}

static handful_status stream_images(const handful_embed_task *task, const handful_output *output,
                                    const handful_context *context, handful_arena *arena,
                                    handful_embedding *result, handful_error *err)
{
    handful_status status;
    handful_embedder *embedder = NULL;
    float *rows = NULL;
    HANDFUL_TRY(handful_embedder_open(task, context, arena, &embedder, err));
    handful_matrix *whole = &result->features;
    whole->columns = handful_embedder_columns(embedder);
    const size_t row_bytes = whole->columns * sizeof *rows;
    const size_t threads =
        (size_t)handful_threads(context) * (context->ranks ? context->ranks->count : 1);
    const size_t window = HANDFUL_MAX(WINDOW_BYTES / row_bytes, LEAST_ROWS_A_THREAD * threads);
    rows = calloc(HANDFUL_MIN(window, whole->rows), row_bytes);
    if (!rows)
        HANDFUL_TRY(handful_fail_memory(err, "the features"));
    for (size_t first = 0; first < whole->rows; first += window) {
        const size_t count = HANDFUL_MIN(window, whole->rows - first);
        HANDFUL_TRY(handful_embedder_run(embedder, first, count, rows, err));
        HANDFUL_TRY(write_features(output, whole, first, rows, count, err));
    }
done:
    free(rows);
    return handful_embedder_close(embedder, status, &result->report, err);
}

static handful_status write_map(const handful_embed_task *task, const handful_output *output,
                                const handful_context *context, handful_arena *arena,
                                handful_embedding *result, handful_error *err)
{
    handful_status status;
    handful_arena scratch = {0};
    handful_embed_task whole = *task;
    whole.feature_arena = &scratch;
    HANDFUL_TRY(handful_embed_all(&whole, context, arena, result, err));
    const handful_matrix features = result->features;
    result->features = (handful_matrix){NULL, features.rows, 2};
    float *places = handful_arena_alloc(&scratch, features.rows, 2 * sizeof *places);
    HANDFUL_TRY(places ? handful_tsne(&features, context, places, err)
                       : handful_fail_memory(err, "the map"));
    status = write_features(output, &result->features, 0, places, features.rows, err);
done:
    handful_arena_release(&scratch);
    return status;
}

/* A skipped image loses its label, so that the list can serve as the features' labels. */
static handful_status write_row_list(const handful_data *data, const handful_embed_report *report,
                                     FILE *stream, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    int32_t *labels = calloc(info->samples, sizeof *labels);
    if (!labels)
        return handful_fail_memory(err, "the list of rows");
    memcpy(labels, info->labels, info->samples * sizeof *labels);
    for (size_t i = 0; i < report->skipped_count; i++)
        labels[report->skipped[i].sample] = HANDFUL_UNLABELLED;
    handful_write_rows(stream, data, labels);
    free(labels);
    return HANDFUL_OK;
}

static handful_status embed_to_files(const handful_embed_task *task,
                                     const handful_embed_files *files,
                                     const handful_context *context, handful_arena *arena,
                                     handful_embedding *result, handful_error *err)
{
    if (files->tsne && !files->features)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--tsne needs a file: give -o map.npy");
    if (handful_same_file(files->features, files->rows))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "the features and the list of rows cannot both go to %s", files->rows);
    HANDFUL_CHECK(handful_job_check_output(task->data, task->options.model, files->features, err));
    HANDFUL_CHECK(handful_job_check_output(task->data, task->options.model, files->rows, err));
    HANDFUL_CHECK(handful_job_check_name(files->features, ".npy", "a NumPy array (.npy)", err));
    HANDFUL_CHECK(handful_job_check_name(files->rows, ".csv .txt", "a CSV (.csv)", err));
    const handful_data_info *data = handful_data_describe(task->data);
    result->features = (handful_matrix){NULL, data->samples, data->features.columns};

    handful_status status;
    handful_output features = {0}, rows = {0};
    HANDFUL_TRY(handful_job_open_output(files->features, &features, err));
    if (files->tsne)
        HANDFUL_TRY(write_map(task, &features, context, arena, result, err));
    else if (data->features.values)
        HANDFUL_TRY(write_features(&features, &data->features, 0, data->features.values,
                                   data->samples, err));
    else
        HANDFUL_TRY(stream_images(task, &features, context, arena, result, err));
    HANDFUL_TRY(handful_job_open_output(files->rows, &rows, err));
    if (rows.stream)
        HANDFUL_TRY(write_row_list(task->data, &result->report, rows.stream, err));
    status = handful_job_flush(&rows, context, err);
done:
    return handful_output_close(&rows, handful_output_close(&features, status, err), err);
}

handful_status handful_embed_to_files(const handful_data *data,
                                      const handful_embed_options *options,
                                      const handful_embed_files *files,
                                      const handful_context *context, handful_embedding **embedding,
                                      handful_error *err)
{
    handful_arena *arena = NULL;
    handful_embedding *result = handful_result_create(sizeof *result, &arena);
    const handful_embed_task task = {data, *options};
    const handful_status status = result ? embed_to_files(&task, files, context, arena, result, err)
                                         : handful_fail_memory(err, "the result");
    *embedding = handful_result_if_ok(result, status);
    return status;
}

void handful_embedding_free(handful_embedding *embedding)
{
    handful_result_free(embedding);
}
