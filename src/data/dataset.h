/* Inside a data set: what the layouts fill in, and the rest of src/data reads. */
#ifndef HANDFUL_DATA_DATASET_H
#define HANDFUL_DATA_DATASET_H

#include "data/array.h"
#include "data/image/image.h"
#include "data/table.h"
#include "handful/data.h"

#define HANDFUL_MAX_SAMPLES ((size_t)100000000)
#define HANDFUL_MAX_FEATURES ((size_t)262144)
#define HANDFUL_MAX_CLASSES ((size_t)100000)
#define HANDFUL_MAX_PARTS 5
#define HANDFUL_MAX_NOTES 16

/* A sample that is a file. */
typedef struct {
    const char *path;
    const char *id;
    int64_t index;
    size_t offset, size; /* within `path`, if that is an archive; else 0 */
} handful_file;

/* Images of one shape at even steps in a stream. */
typedef struct {
    handful_source source;
    size_t offset, stride, rows;
} handful_part;

/* A table whose other columns are passed on to the output. */
typedef struct {
    handful_table table;
    size_t *rows; /* each sample's, or HANDFUL_NONE */
    size_t id_column, label_column;
} handful_extras;

struct handful_data {
    handful_data_info info;
    handful_pool pool;
    const char *notes[HANDFUL_MAX_NOTES];

    /* Files; or else rows, whose id and index are their number. */
    handful_file *files;
    size_t index_count;    /* rows of the array or manifest; the length of ImageFolder */
    const char *root_name; /* of the folder that ids start from */
    bool folder_classes;   /* the labels are names of folders */
    bool folder_labels;    /* a table's labels repeat the folders in its paths */

    handful_image shape; /* of a row, without its bytes */
    handful_part parts[HANDFUL_MAX_PARTS];
    size_t part_count;
    handful_items items; /* features; or images in Fortran order, which cannot stream */

    /* Images in the caller's memory: of one shape and end to end, or each by itself. */
    const uint8_t *lent_rows;
    handful_image *lent_images;

    handful_extras manifest, label_table;
    bool *skipped; /* for each sample, from their column `skip`; NULL without one */

    const char **inputs; /* real paths of the files and folders that were read */
    size_t input_count, input_capacity;
};

__attribute__((format(printf, 2, 3))) void handful_data_note(handful_data *data, const char *format,
                                                             ...);

/* Records a file or folder that no output may touch. */
void handful_data_add_input(handful_data *data, const char *path);

/* Sets the number of samples, if there are any and not too many. */
handful_status handful_data_set_count(handful_data *data, size_t samples, handful_error *err);

/*
 * Matches `rows` rows without ids to the samples: there must be one for each index, or else one
 * for each sample. Gives each sample's row, or HANDFUL_NONE.
 */
handful_status handful_data_align(const handful_data *data, size_t rows, const char *name,
                                  handful_pool *pool, size_t **row_of, handful_error *err);

#endif
