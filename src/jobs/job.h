/* What every job shares: a result that owns its memory, and outputs that harm no input. */
#ifndef HANDFUL_JOBS_JOB_H
#define HANDFUL_JOBS_JOB_H

#include "base/files.h"
#include "base/memory.h"
#include "handful/data.h"

/* A zeroed struct, and an arena that ends with it. NULL if there is no memory. */
void *handful_result_create(size_t size, handful_arena **arena);
void handful_result_free(void *result);

/* Gives the result back if `status` is HANDFUL_OK; else frees it and gives NULL. */
void *handful_result_if_ok(void *result, handful_status status);

/* Fails if `test`, which may be NULL, is the training data. */
handful_status handful_job_check_test(const handful_data *data, const handful_data *test,
                                      handful_error *err);

/* Fails if `path` belongs to the data or the model, or cannot be written. Accepts NULL and "-". */
handful_status handful_job_check_place(const handful_data *data, const char *model,
                                       const char *path, handful_error *err);

/* Also fails if it is a batch that someone has filled in. */
handful_status handful_job_check_output(const handful_data *data, const char *model,
                                        const char *path, handful_error *err);

/* Fails if `path` ends as a known format does, other than the `endings` of `what`. Accepts NULL. */
handful_status handful_job_check_name(const char *path, const char *endings, const char *what,
                                      handful_error *err);

/* As handful_output_open, but "-" is standard output and NULL leaves the stream NULL. */
handful_status handful_job_open_output(const char *path, handful_output *output,
                                       handful_error *err);

/* The last chance to stop, and to find a failed write, before any output is put in place. */
handful_status handful_job_flush(const handful_output *output, const handful_context *context,
                                 handful_error *err);

#endif
