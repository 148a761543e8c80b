/*
 * A data set made ready for training: its classes chosen, its images or features in memory, and its
 * samples parted into candidates, validation and test. Everything lives in the caller's arenas.
 */
#ifndef HANDFUL_STUDY_SPLIT_H
#define HANDFUL_STUDY_SPLIT_H

#include "base/memory.h"
#include "features/head.h"
#include "handful/train.h"
#include "nn/regimen.h"
#include "study/bursts.h"

typedef struct {
    const handful_data *data;
    int32_t *labels;       /* in the split's classes; HANDFUL_UNLABELLED for a sample not in use */
    const uint8_t *pixels; /* a square of RGB for each sample; NULL for a network on features */
    handful_matrix features;
} handful_split_source;

typedef struct {
    /* The caller fills these in, and zeroes the rest. */
    const handful_data *data, *test_data; /* without test data, a fifth is held out */
    const handful_train_settings *settings;
    const handful_regimen *regimen;
    handful_embed_options embed;
    bool thesis;    /* the default validation split is a fifth */
    bool validates; /* else it is a small one, if this is set and the network has epochs */
    const handful_context *context;
    handful_arena *arena;   /* for what `setup` points to */
    handful_arena *scratch; /* for the rest */
    handful_train_setup *setup;
    const int32_t *wanted; /* HANDFUL_UNLABELLED for a sample to leave out; may be NULL */
    bool untested;         /* there is no test data, and no fifth is held out either */

    handful_split_source own, other; /* `data` and `test_data` */
    handful_examples candidates, validation, test;
    bool skewed; /* the training data's classes are, whatever the test data's */
    handful_bursts bursts;
    handful_examples unseen; /* the candidates that no fold has tested on */
    size_t fold;
} handful_split;

/* Reads no image, and parts the samples as if all were readable, so that a job can fail early. */
handful_status handful_split_plan(handful_split *split, handful_error *err);

/* Loads what the network trains on, and parts again: no unreadable sample, near-copies together. */
handful_status handful_split_load(handful_split *split, handful_error *err);

/* All the samples of `own` or `other` that are in use, in the data's own groups. */
handful_status handful_split_list(const handful_split *split, const handful_split_source *source,
                                  handful_examples *examples, handful_error *err);

/* Parts a loaded split again, after a change to `untested`. */
handful_status handful_split_part(handful_split *split, handful_error *err);

/*
 * For a loaded split that holds out a fifth, and no validation samples: tests on another fifth,
 * three times at most. If none can be held out, `moved` is false and nothing changes.
 */
handful_status handful_split_next_fold(handful_split *split, bool *moved, handful_error *err);

/* Gives the candidates and validation samples features, if the network needed none. */
handful_status handful_split_embed(handful_split *split, handful_error *err);

#endif
