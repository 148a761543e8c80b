/* The CSVs that `next` and `labels export` write, and people then fill in. */
#ifndef HANDFUL_DATA_ANNOTATIONS_SHEETS_H
#define HANDFUL_DATA_ANNOTATIONS_SHEETS_H

#include <time.h>

#include "data/dataset.h"
#include "handful/active.h"

/* Where answers are kept, besides a sheet. */
typedef struct {
    const handful_answers *answers;
    /* Whether `history` has this label (empty for a skip), changed since `saved`. May be NULL. */
    handful_status (*recall)(void *history, size_t sample, const char *label, time_t saved,
                             bool *had, handful_error *err);
    void *history;
} handful_keepers;

/* For a new sheet. Fails if any table at `path` has an answer that the keepers lack. */
handful_status handful_sheet_check_spent(const handful_data *data, const handful_keepers *keepers,
                                         const char *path, handful_error *err);

/* For other outputs. Fails if `path` is a sheet, with an answer that the data's labels lack. */
handful_status handful_sheet_check_spared(const handful_data *data, const char *path,
                                          handful_error *err);

/* Fills in `skipped` from the data's table of labels. Without memory, its pool has failed. */
void handful_sheet_read_skips(handful_data *data);

/* The column with this heading, or HANDFUL_NONE. */
size_t handful_sheet_column(const handful_table *table, const char *name);

/* A reason, such as "blurry", counts as a yes. */
bool handful_sheet_says_skip(const handful_table *table, size_t row, size_t column);

/* Whether a cell says yes. Fails if it says neither. */
handful_status handful_sheet_flag(const handful_table *table, size_t row, size_t column, bool *set,
                                  handful_error *err);

#endif
