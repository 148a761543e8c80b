/*
 * What the proxy and the pupil share: a small network, the images that it learns from and is asked
 * about, and the cache of its answers. Those are the same at any thread count.
 */
#ifndef HANDFUL_STUDY_SCHOOL_H
#define HANDFUL_STUDY_SCHOOL_H

#include "features/head.h"
#include "handful/embed.h"
#include "nn/network.h"

#define HANDFUL_SCHOOL_WIDTH ((size_t)16)
/* A larger set gets no more training than one of this size. */
#define HANDFUL_MOST_SCHOOL_IMAGES ((size_t)50000)

typedef struct {
    const handful_data *data; /* of images */
    const size_t *samples;    /* one for each row of `all`, and readable */
    handful_examples all;     /* every row; its features stand for the images in the cache's key */
    uint64_t seed;
    bool no_cache;
} handful_school;

typedef struct {
    const char *name; /* for progress and the cache, as in "a proxy" */
    size_t epochs;
    const size_t *taught, *asked; /* rows */
    size_t taught_count, asked_count;
    size_t columns;
    /* Writes `columns` figures for each of the images. */
    handful_status (*ask)(const handful_network *network, const handful_samples *images,
                          const handful_context *context, handful_arena *scratch, float *answers,
                          handful_error *err);
} handful_course;

/* Writes `columns` figures for each asked row, in their order. */
handful_status handful_school_run(const handful_school *school, const handful_course *course,
                                  const handful_context *context, float *answers, bool *cached,
                                  handful_error *err);

#endif
