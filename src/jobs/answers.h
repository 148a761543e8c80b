/* What the jobs that take answers share. */
#ifndef HANDFUL_JOBS_ANSWERS_H
#define HANDFUL_JOBS_ANSWERS_H

#include <stdio.h>

#include "handful/predict.h"
#include "handful/project.h"

/* Fails unless there are labels, each HANDFUL_UNLABELLED or a class with a name. */
handful_status handful_answers_check(const handful_data *data, const handful_answers *answers,
                                     handful_error *err);

/*
 * As handful_answers_check, and fails if a table at `path` has an answer that these lack, unless
 * the project changed it after the table was saved. `project` and `path` may be NULL.
 */
handful_status handful_answers_check_cover(const handful_data *data, const handful_answers *answers,
                                           handful_project *project, const char *path,
                                           handful_error *err);

/*
 * `index,id,label,skip` for the answered samples. With `guesses` for every sample, the others are
 * listed too: their label stays empty, and `guess,confidence` follow.
 */
handful_status handful_answers_write(FILE *stream, const handful_data *data,
                                     const handful_answers *answers, const handful_guesses *guesses,
                                     handful_error *err);

#endif
