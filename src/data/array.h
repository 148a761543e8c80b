/* Arrays in NumPy's format (numpy.lib.format) and in IDX, MNIST's format. */
#ifndef HANDFUL_DATA_ARRAY_H
#define HANDFUL_DATA_ARRAY_H

#include "base/files.h"
#include "data/stream.h"

#define HANDFUL_MAX_RANK 8

typedef enum {
    HANDFUL_FORMAT_OTHER,
    HANDFUL_FORMAT_NPY,
    HANDFUL_FORMAT_ZIP,
    HANDFUL_FORMAT_IDX
} handful_format;

/* By content, gzipped or not. */
handful_format handful_format_of(const char *path);

typedef struct {
    handful_source source;
    const char *name; /* for messages */
    size_t offset;    /* of the first item in the stream */
    char kind;        /* NumPy's: f, i, u, b; S bytes, U text; O objects; else unknown */
    size_t item;      /* bytes */
    bool big_endian, fortran;
    size_t rank, shape[HANDFUL_MAX_RANK];
    size_t rows, columns; /* the first dimension, and the product of the others */
    const uint8_t *lent;  /* the items, if they are in the caller's memory and have no source */
} handful_array;

/* Reads the header, and checks that the file can hold what it promises. */
handful_status handful_array_open(handful_source source, const char *name, handful_array *array,
                                  handful_error *err);

/* Refuses objects and unknown types, and text unless it is allowed. */
handful_status handful_array_check_type(const handful_array *array, bool text, handful_error *err);

/* "float32 of shape (5, 3)" */
const char *handful_array_describe(const handful_array *array, handful_pool *pool);

/* All the items as stored: mapped, unpacked into memory, or lent. */
typedef struct {
    const uint8_t *bytes;
    handful_mapping mapping;
    uint8_t *unpacked;
} handful_items;

handful_status handful_items_load(const handful_array *array, handful_items *items,
                                  handful_error *err);
void handful_items_release(handful_items *items);

/* An item of an array that has at most one dimension above 1 beside the first. */
static inline const uint8_t *handful_array_at(const handful_array *array, const uint8_t *bytes,
                                              size_t row, size_t column)
{
    const size_t at = array->fortran ? column * array->rows + row : row * array->columns + column;
    return bytes + at * array->item;
}

double handful_array_number(const handful_array *array, const uint8_t *item);

/* A number, with all its digits, or a string in UTF-8. */
const char *handful_array_text(const handful_array *array, const uint8_t *item, handful_pool *pool);

/* The numbers as row-major floats: `bytes` itself if they are that already. */
handful_status handful_array_floats(const handful_array *array, const uint8_t *bytes,
                                    handful_arena *arena, const float **floats, handful_error *err);

/* Fails, naming the first row with a NaN or an infinity. Given `labels`, spares the unlabelled. */
handful_status handful_check_finite(const float *values, size_t rows, size_t columns,
                                    const int32_t *labels, const char *name, handful_error *err);

#endif
