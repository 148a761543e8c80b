/*
 * The proxy: a small network trained briefly on the images, whose features show what a network that
 * starts from nothing finds easy and alike. They are cached, and the same at any thread count.
 */
#ifndef HANDFUL_STUDY_PROXY_H
#define HANDFUL_STUDY_PROXY_H

#include "base/memory.h"
#include "features/head.h"
#include "handful/embed.h"

/* With fewer, two epochs are too few steps to learn anything. */
#define HANDFUL_LEAST_PROXY_IMAGES ((size_t)4000)
/* Of a larger set, it trains on a sample. */
#define HANDFUL_MOST_PROXY_IMAGES ((size_t)50000)
#define HANDFUL_PROXY_COLUMNS ((size_t)256)

typedef struct {
    /* The caller fills these in. */
    const handful_data *data; /* of images */
    const size_t *samples;    /* one for each row of `all`, and readable */
    handful_examples all;     /* every row; its features stand for the images in the cache's key */
    bool no_cache;

    handful_matrix features; /* a row for each of `all` */
    bool cached;
} handful_proxy;

/* The features live in the arena. */
handful_status handful_proxy_find(handful_proxy *proxy, const handful_context *context,
                                  handful_arena *arena, handful_error *err);

#endif
