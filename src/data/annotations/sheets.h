/* The CSVs that `next` and `labels export` write, and people then fill in. */
#ifndef HANDFUL_DATA_ANNOTATIONS_SHEETS_H
#define HANDFUL_DATA_ANNOTATIONS_SHEETS_H

#include "data/dataset.h"
#include "handful/active.h"

/* Fails if writing to `path` would lose an answer that someone filled in, and `answers` lack. */
handful_status handful_sheet_check_spent(const handful_data *data, const handful_answers *answers,
                                         const char *path, handful_error *err);

/* Fills in `skipped` from the data's table of labels. Without memory, its pool has failed. */
void handful_sheet_read_skips(handful_data *data);

/* Whether a cell says yes. Fails if it says neither. */
handful_status handful_sheet_flag(const handful_table *table, size_t row, size_t column, bool *set,
                                  handful_error *err);

#endif
