/* Lists the samples that can be used, and holds some of them out. */
#ifndef HANDFUL_STUDY_EXAMPLES_H
#define HANDFUL_STUDY_EXAMPLES_H

#include "base/memory.h"
#include "features/head.h"
#include "handful/select.h"

/*
 * The samples but those that were skipped, or are HANDFUL_UNLABELLED in `wanted`. `labels` is NULL
 * if the data has none. An embedding of all zeros serves before there is one.
 */
handful_status handful_usable_examples(const handful_data *data, const handful_embedding *embedding,
                                       const int32_t *wanted, handful_arena *arena,
                                       handful_examples *examples, handful_error *err);

/* Fails unless both are images, or features of one width. */
handful_status handful_check_same_form(const handful_data *data, const handful_data *test_data,
                                       handful_error *err);

/* One item for each of `rows`, from an array with one for every row. NULL comes back as NULL. */
void *handful_gather(const void *items, size_t size, const size_t *rows, size_t count,
                     handful_arena *arena);

/* Likewise the groups of ascending rows, each now named by its first position among them. */
const size_t *handful_gather_groups(const size_t *groups, const size_t *rows, size_t count,
                                    handful_arena *arena);

/* Fits a linear head on `training`, and applies it to `asked`. */
handful_status handful_probe(const handful_examples *training, const handful_examples *asked,
                             const handful_context *context, const handful_head_outputs *outputs,
                             handful_error *err);

/* For a second reading of images: fails if it skipped any. */
handful_status handful_check_still_readable(const handful_data *data,
                                            const handful_embed_report *report, handful_error *err);

/* The size of each class; NULL if there is no memory. Here and below, `rows` is ascending. */
size_t *handful_count_classes(const handful_examples *examples, handful_arena *arena);

/* The classes that have a sample. This and the next set the arena's `failed` without memory. */
size_t handful_count_filled(const handful_examples *examples, handful_arena *arena);

/* Kish's effective size: a group's samples are right or wrong together, and rare classes weigh. */
double handful_count_judges(const handful_examples *judges, bool balanced, handful_arena *arena);

/* The lowest row of the group that `row` is in. */
static inline size_t handful_group_of(const handful_examples *examples, size_t row)
{
    while (examples->groups && examples->groups[row] != row)
        row = examples->groups[row];
    return row;
}

#define HANDFUL_A_FIFTH ((handful_budget){.share = 0.2})
#define HANDFUL_MOST_EXCESS 3 /* times what was asked is held out, unless no group is so small */

/* A short row for each RGB square, equal only for equal pixels. Sets `failed` without memory. */
handful_matrix handful_fingerprints(const uint8_t *pixels, size_t samples, size_t side,
                                    handful_arena *arena);

/*
 * Moves a seeded share of each class to `held`, or a count that the classes share by their sizes.
 * Samples with equal rows in `content` (none, while it has no values) count as one. They stay
 * together, as groups do, so the sizes come only as near as those allow (docs/training.md). Every
 * class keeps something. `purpose` names the set, and its random stream.
 */
handful_status handful_hold_out(handful_examples *examples, const handful_matrix *content,
                                handful_budget size, const char *purpose, uint64_t seed,
                                handful_arena *arena, handful_examples *held, handful_error *err);

#endif
