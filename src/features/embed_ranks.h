/*
 * Embedding over several ranks. Rank 0 reads the images and keeps the cache; those that it lacks
 * gather in a load, which is dealt out, decoded and run, and comes back as rows.
 */
#ifndef HANDFUL_FEATURES_EMBED_RANKS_H
#define HANDFUL_FEATURES_EMBED_RANKS_H

#include "features/embed_model.h"

typedef struct {
    size_t sample;
    handful_digest digest;
    handful_image image;
    handful_status status; /* of its decoding */
    handful_error err;
} handful_cargo;

typedef struct handful_load {
    /* The caller fills these in, and zeroes the rest. */
    handful_model_order order;
    const handful_model *model;
    const handful_context *context;
    size_t done, total; /* images of the whole task, for progress */

    handful_cargo *items;
    size_t count, capacity, bytes;
    float *rows; /* for each item, once it has run */
    handful_arena arena;
    handful_encoder *encoder;
    bool between_runs; /* the other ranks wait for a share */
} handful_load;

/* Copies the image. Not thread-safe. False if there is no memory. */
bool handful_load_add(handful_load *load, size_t sample, handful_digest digest,
                      const handful_image *image);
bool handful_load_is_full(const handful_load *load);

/* Gives each item its status, and its row unless that is a failure. */
handful_status handful_load_run(handful_load *load, handful_error *err);
void handful_load_clear(handful_load *load);

/* Ends the other ranks' task too, unless a run failed. */
void handful_load_close(handful_load *load);

/* Another rank's part in all that. */
handful_status handful_load_serve(const handful_context *context, handful_arena *arena,
                                  handful_error *err);

#endif
