/* Sets of exact and near copies. docs/audit.md has the rules. */
#ifndef HANDFUL_STUDY_DUPLICATES_H
#define HANDFUL_STUDY_DUPLICATES_H

#include "base/memory.h"
#include "handful/context.h"
#include "handful/matrix.h"
#include "handful/status.h"
#include "study/likeness.h"

#define HANDFUL_ASSUMED_CLASSES 10 /* for the class sizes, without labels */

typedef struct {
    /* The caller fills these in, with an item for each row, and zeroes the rest. */
    handful_matrix features;             /* finite, and not empty */
    const handful_thumbnail *thumbnails; /* NULL if there are no images */
    const size_t *class_sizes;           /* how many rows are of its kind */
    bool pictures_only; /* the features tell only which rows are identical; isolation is NaN */
    bool quick; /* a large set of features takes linear time: it misses a few; isolation is NaN */
    bool exact; /* no cluster index, however many rows there are */

    double index_recall; /* the lowest of the searches that used one; else 0 */
    size_t *cluster;     /* for each row, the lowest of its copies and itself */
    /* How far the row's eighth distinct neighbour is; NaN if that is a copy, or there is none. */
    float *isolation;
    float feature_spread, picture_spread; /* typical distances between unrelated rows */
} handful_duplicates;

/* The results live in the arena. */
handful_status handful_duplicates_find(handful_duplicates *duplicates,
                                       const handful_context *context, handful_arena *arena,
                                       handful_error *err);

/* 1 only for identical rows, down to 0 for those as far apart as unrelated ones. */
float handful_duplicates_similarity(const handful_duplicates *duplicates, size_t a, size_t b);

#endif
