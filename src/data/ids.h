/* Finds the samples that a table's rows are about. */
#ifndef HANDFUL_DATA_IDS_H
#define HANDFUL_DATA_IDS_H

#include "data/dataset.h"

typedef struct {
    handful_table table;
    size_t id_column;  /* HANDFUL_NONE if the rows have no ids */
    size_t *sample_of; /* for each row, or HANDFUL_NONE; NULL without ids */
    size_t unknown, first_unknown;
} handful_matched_table;

/*
 * Reads a table and looks its ids up. An id may differ from the sample's in its slashes and in how
 * accents are composed, may have the data's folder in front, and may lack leading folders or the
 * extension, as long as it fits one sample. An `id_column` of "none" means that there are no ids.
 * Fails if there are rows and none is known. Free the table even then.
 */
handful_status handful_table_match(const handful_data *data, const char *path,
                                   const handful_data_options *columns, handful_pool *pool,
                                   handful_matched_table *matched, handful_error *err);

/*
 * Each sample's row, or HANDFUL_NONE: by id, or else by position. Rows of one sample must agree on
 * `values`, which has a text for each row.
 */
handful_status handful_table_rows(const handful_data *data, const handful_matched_table *matched,
                                  const char *const *values, const char *what, handful_pool *pool,
                                  size_t **row_of, handful_error *err);

#define HANDFUL_AMBIGUOUS (HANDFUL_NONE - 1)

/* Looks ids up one at a time. It lives in the pool; NULL without memory. */
typedef struct handful_id_finder handful_id_finder;
handful_id_finder *handful_id_finder_create(const handful_data *data, handful_pool *pool);

/* As a table's ids are matched: a sample, HANDFUL_NONE or HANDFUL_AMBIGUOUS. */
size_t handful_id_find(handful_id_finder *finder, const char *id);

/* Likewise, for a file's name as handful_text_as_upload has left it. */
size_t handful_id_find_upload(handful_id_finder *finder, const char *name);

/* The one sample with this id, in any spelling that handful_id_key allows; or HANDFUL_NONE. */
size_t handful_id_find_exactly(handful_id_finder *finder, const char *id);

/* Composed, with forward slashes and no leading "./": equal for two spellings of one id. */
const char *handful_id_key(handful_pool *pool, const char *id);

/* Fails because two rows give one id different values. */
handful_status handful_fail_two_values(const handful_table *table, size_t id_column, size_t first,
                                       size_t second, const char *const *values, const char *what,
                                       handful_error *err);

#endif
