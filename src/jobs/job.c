#include "jobs/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/annotations/sheets.h"
#include "data/inputs.h"
#include "data/paths.h"
#include "features/hub.h"

typedef struct {
    handful_arena arena;
    max_align_t result[];
} result_box;

void *handful_result_create(size_t size, handful_arena **arena)
{
    result_box *box = calloc(1, sizeof *box + size);
    if (!box)
        return NULL;
    *arena = &box->arena;
    return box->result;
}

void handful_result_free(void *result)
{
    if (!result)
        return;
    result_box *box = (result_box *)((char *)result - offsetof(result_box, result));
    handful_arena_release(&box->arena);
    free(box);
}

void *handful_result_if_ok(void *result, handful_status status)
{
    if (status == HANDFUL_OK)
        return result;
    handful_result_free(result);
    return NULL;
}

static bool same_samples(const handful_data *data, const handful_data *test)
{
    const handful_data_info *a = handful_data_describe(data), *b = handful_data_describe(test);
    const bool same_split = strcmp(a->split ? a->split : "", b->split ? b->split : "") == 0;
    return handful_data_shares_source(data, test) ||
           (handful_same_file(a->path, b->path) && same_split);
}

handful_status handful_job_check_test(const handful_data *data, const handful_data *test,
                                      handful_error *err)
{
    if (test && same_samples(data, test))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the test data is the training data; give other data, or no --test");
    return HANDFUL_OK;
}

handful_status handful_job_check_place(const handful_data *data, const char *model,
                                       const char *path, handful_error *err)
{
    if (!path || strcmp(path, "-") == 0)
        return HANDFUL_OK;
    HANDFUL_CHECK(handful_check_not_input(data, path, err));
    if (handful_hub_model_holds(model, path))
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is part of the model; write somewhere else",
                            path);
    /* A trial would wait for a pipe's reader, and then end its input. */
    struct stat about;
    if (stat(path, &about) == 0 && S_ISFIFO(about.st_mode))
        return HANDFUL_OK;
    handful_output trial;
    const handful_status status = handful_output_open(path, &trial, err);
    handful_output_close(&trial, HANDFUL_ERR_INTERRUPTED, NULL);
    return status;
}

handful_status handful_job_check_output(const handful_data *data, const char *model,
                                        const char *path, handful_error *err)
{
    HANDFUL_CHECK(handful_job_check_place(data, model, path, err));
    return handful_sheet_check_spared(data, path, err);
}

handful_status handful_job_check_name(const char *path, const char *endings, const char *what,
                                      handful_error *err)
{
    const char *known = ".csv .tsv .txt .json .jsonl .parquet .xls .xlsx .npy .npz .mat .h5 .hdf5 "
                        ".pkl .pickle .pt .pth .ckpt .onnx .keras .safetensors .zip .gz "
                        ".tar " HANDFUL_IMAGE_EXTENSIONS;
    if (!path || !handful_path_has(path, known) || handful_path_has(path, endings))
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                        "%s is named as another format: this output is %s", path, what);
}

handful_status handful_job_open_output(const char *path, handful_output *output, handful_error *err)
{
    *output = (handful_output){0};
    return path ? handful_output_open(strcmp(path, "-") == 0 ? NULL : path, output, err)
                : HANDFUL_OK;
}

handful_status handful_job_flush(const handful_output *output, const handful_context *context,
                                 handful_error *err)
{
    if (output->stream && (fflush(output->stream) != 0 || ferror(output->stream)))
        return handful_fail_file(err, "write", output->path ? output->path : "standard output");
    return handful_progress(context, "writing", 1, 1, err);
}
