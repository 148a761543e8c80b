/* From labels as people store them to numbered classes. */
#ifndef HANDFUL_DATA_LABELS_H
#define HANDFUL_DATA_LABELS_H

#include "data/dataset.h"

/*
 * Gives the data set its classes from a text for each sample; NULL or empty is unlabelled. Unless
 * they are folders' names, NaN and usually -1 are too, and what is not one class is refused.
 */
handful_status handful_labels_assign(handful_data *data, const char *const *texts,
                                     const char *source, handful_pool *scratch, handful_error *err);

/* The same from an array of numbers, strings or one-hot rows, matched by position. */
handful_status handful_labels_from_items(handful_data *data, const handful_array *array,
                                         const uint8_t *bytes, handful_pool *scratch,
                                         handful_error *err);
handful_status handful_labels_from_array(handful_data *data, const handful_array *array,
                                         handful_pool *scratch, handful_error *err);

/* The same from a table, a .npy or an IDX file. */
handful_status handful_labels_from_file(handful_data *data, const handful_data_options *options,
                                        handful_pool *scratch, handful_error *err);

/*
 * Each row's label, from the label column or from one-hot columns; all are empty if the table has
 * no column that could hold any. `column` is HANDFUL_NONE unless one column holds them.
 */
handful_status handful_labels_of_table(handful_data *data, const handful_table *table,
                                       size_t id_column, const char *wanted, handful_pool *scratch,
                                       size_t *column, const char ***texts, handful_error *err);

/* "3" and "3.0" are one class, as are both forms of an accent; "3" and "003" are two. */
const char *handful_class_key(handful_pool *pool, const char *text);

/* The column that puts rows in more than one split, or HANDFUL_NONE. */
size_t handful_split_column(const handful_table *table, handful_pool *scratch);

/* Blanks the labels of rows that the table itself puts in another split than `wanted`. */
void handful_keep_split(handful_data *data, const handful_table *table, const char *wanted,
                        handful_pool *scratch, const char **texts);

#endif
