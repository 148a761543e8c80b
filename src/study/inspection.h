/* Gathers what `auto` goes by: near-copies, doubtful labels, difficulty, and the proxy's view. */
#ifndef HANDFUL_STUDY_INSPECTION_H
#define HANDFUL_STUDY_INSPECTION_H

#include "base/memory.h"
#include "features/head.h"
#include "handful/select.h"
#include "select/method.h"
#include "study/school.h"

typedef struct {
    /* The caller fills these in, and zeroes the rest. */
    handful_examples all;     /* every row; `labels` may be NULL */
    const handful_data *data; /* its images train the proxy; NULL: no proxy */
    const size_t *samples;    /* each row's */
    bool no_cache;
    bool trusts_labels; /* they are not checked, and there are no scores */
    bool exact;         /* near-copies are sought among all pairs */
    bool hasty;         /* there is no pupil */

    double index_recall; /* 0 unless that search used a cluster index */
    handful_school school;
    handful_evidence evidence; /* it points into the inspection, which must stay where it is */
    const float *scores;       /* from heads that never saw the row */
    handful_inspection_report report;
} handful_inspection;

/* The results live in the arena. */
handful_status handful_inspect(handful_inspection *inspection, const handful_context *context,
                               handful_arena *arena, handful_error *err);

#endif
