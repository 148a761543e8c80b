/*
 * The proxy: a small network trained briefly on the images, whose features show what a network that
 * starts from nothing finds easy and alike.
 */
#ifndef HANDFUL_STUDY_PROXY_H
#define HANDFUL_STUDY_PROXY_H

#include "select/method.h"
#include "study/school.h"

/* With fewer, its epochs are too few steps to learn anything. */
#define HANDFUL_LEAST_PROXY_IMAGES ((size_t)4000)
/* In all its layers. */
#define HANDFUL_PROXY_COLUMNS ((8 + 8 + 4) * HANDFUL_SCHOOL_WIDTH)

typedef struct {
    /* A row for each of the school's: the mean for an image and its mirror image. */
    handful_matrix layers[HANDFUL_PROXY_LAYERS];
    bool cached;
} handful_proxy;

/* The features live in the arena. */
handful_status handful_proxy_find(const handful_school *school, const handful_context *context,
                                  handful_arena *arena, handful_proxy *proxy, handful_error *err);

#endif
