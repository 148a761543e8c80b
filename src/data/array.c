#include "data/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/fail.h"
#include "base/floats.h"
#include "base/room.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are read and written in place");

enum {
    MAX_HEADER = 10000, /* NumPy's own limit */
    MAX_ITEM = 4096     /* characters of a string */
};

static const struct {
    uint8_t code;
    char kind;
    size_t item;
} idx_types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0b, 'i', 2},
                 {0x0c, 'i', 4}, {0x0d, 'f', 4}, {0x0e, 'f', 8}};

static size_t idx_type(const uint8_t *magic)
{
    for (size_t i = 0; i < HANDFUL_COUNT(idx_types); i++)
        if (!magic[0] && !magic[1] && magic[2] == idx_types[i].code && magic[3] &&
            magic[3] <= HANDFUL_MAX_RANK)
            return i;
    return HANDFUL_NONE;
}

static handful_format format_of_magic(const uint8_t *magic)
{
    if (memcmp(magic, "\x93NUM", 4) == 0)
        return HANDFUL_FORMAT_NPY;
    if (memcmp(magic, "PK\3\4", 4) == 0)
        return HANDFUL_FORMAT_ZIP;
    return idx_type(magic) == HANDFUL_NONE ? HANDFUL_FORMAT_OTHER : HANDFUL_FORMAT_IDX;
}

handful_format handful_format_of(const char *path)
{
    uint8_t magic[4];
    handful_stream_peek(path, magic, sizeof magic);
    return format_of_magic(magic);
}

static uint64_t load_bits(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    return bits;
}

static handful_status read_idx_header(handful_stream *stream, const uint8_t *magic,
                                      handful_array *array, handful_error *err)
{
    uint8_t sizes[4 * HANDFUL_MAX_RANK];
    array->kind = idx_types[idx_type(magic)].kind;
    array->item = idx_types[idx_type(magic)].item;
    array->big_endian = true;
    array->rank = magic[3];
    array->offset = 4 + 4 * array->rank;
    HANDFUL_CHECK(handful_stream_read(stream, 4, sizes, 4 * array->rank, err));
    for (size_t i = 0; i < array->rank; i++)
        array->shape[i] = load_bits(sizes + 4 * i, 4, true);
    return HANDFUL_OK;
}

/* Where a key's value starts in a Python dictionary; an empty string if there is no such key. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_npy_header(const char *header, handful_array *array)
{
    const char *type = value_of(header, "descr"), *shape = value_of(header, "shape");
    const char *order = value_of(header, "fortran_order");
    if (!*type || !*order || *shape++ != '(')
        return false;
    array->fortran = *order == 'T';
    array->big_endian = *type == '>';
    if (strchr("<>|=", *type) && type[1]) {
        const size_t size = strtoul(type + 2, NULL, 10);
        array->kind = type[1];
        array->item = size > MAX_ITEM ? 0 : array->kind == 'U' ? 4 * size : size;
    }
    while (*(shape += strspn(shape, " ,L")) != ')') {
        if (*shape < '0' || *shape > '9' || array->rank == HANDFUL_MAX_RANK)
            return false;
        char *end = NULL;
        array->shape[array->rank++] = strtoull(shape, &end, 10);
        shape = end;
    }
    return true;
}

static handful_status read_npy_header(handful_stream *stream, handful_array *array,
                                      handful_error *err)
{
    uint8_t start[12];
    char header[MAX_HEADER + 1] = "";
    HANDFUL_CHECK(handful_stream_read(stream, 4, start + 4, 6, err));
    const size_t lead = start[6] == 1 ? 10 : 12;
    HANDFUL_CHECK(handful_stream_read(stream, 10, start + 10, lead - 10, err));
    const size_t size = load_bits(start + 8, lead - 8, false);
    if (size > MAX_HEADER)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has a header of %zu bytes; the limit is %d",
                            array->name, size, MAX_HEADER);
    HANDFUL_CHECK(handful_stream_read(stream, lead, header, size, err));
    array->offset = lead + size;
    if (!parse_npy_header(header, array))
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has a damaged .npy header", array->name);
    return HANDFUL_OK;
}

static handful_status measure(handful_array *array, size_t available, handful_error *err)
{
    bool overflow = false;
    size_t size = 0;
    array->rows = array->rank ? array->shape[0] : 1;
    array->columns = 1;
    for (size_t i = 1; i < array->rank; i++)
        overflow |= __builtin_mul_overflow(array->columns, array->shape[i], &array->columns);
    overflow |= __builtin_mul_overflow(array->rows, array->columns, &size);
    overflow |= __builtin_mul_overflow(size, array->item, &size);
    if (overflow || (array->kind != 'O' && size > available))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s is cut off: its header promises more than the file holds",
                            array->name);
    return HANDFUL_OK;
}

handful_status handful_array_open(handful_source source, const char *name, handful_array *array,
                                  handful_error *err)
{
    handful_status status;
    handful_stream stream;
    uint8_t magic[4];
    *array = (handful_array){source, name};
    HANDFUL_TRY(handful_stream_open(source, &stream, err));
    HANDFUL_TRY(handful_stream_read(&stream, 0, magic, sizeof magic, err));
    if (format_of_magic(magic) == HANDFUL_FORMAT_NPY)
        HANDFUL_TRY(read_npy_header(&stream, array, err));
    else if (format_of_magic(magic) == HANDFUL_FORMAT_IDX)
        HANDFUL_TRY(read_idx_header(&stream, magic, array, err));
    else
        HANDFUL_TRY(handful_fail(err, HANDFUL_ERR_DATA,
                                 "%s is not a single array: save one with numpy.save", name));
    status = measure(array, stream.size - array->offset, err);
done:
    handful_stream_close(&stream);
    return status;
}

static bool is_text(const handful_array *array)
{
    return array->kind == 'S' || array->kind == 'U';
}

handful_status handful_array_check_type(const handful_array *array, bool text, handful_error *err)
{
    const size_t item = array->item;
    const bool wide = item == 2 || item == 4 || item == 8;
    const bool whole = array->kind && strchr("iub", array->kind) && (wide || item == 1);
    const bool is_short = item && item / (array->kind == 'U' ? 4 : 1) <= MAX_ITEM;
    if (whole || (array->kind == 'f' && wide) || (text && is_text(array) && is_short))
        return HANDFUL_OK;
    if (array->kind == 'O')
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s holds pickled objects, which are not safe to load: save a plain "
                            "array, such as numpy.stack(x) or y.astype(str)",
                            array->name);
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s does not hold plain numbers%s: convert it with astype", array->name,
                        text ? " or short strings" : "");
}

const char *handful_array_describe(const handful_array *array, handful_pool *pool)
{
    const char *shape = "";
    for (size_t i = 0; i < array->rank; i++)
        shape = handful_pool_format(pool, "%s%s%zu", shape, i ? ", " : "", array->shape[i]);
    if (is_text(array) || array->kind == 'b')
        return handful_pool_format(pool, "%s of shape (%s)", is_text(array) ? "text" : "bool",
                                   shape);
    const char *type = array->kind == 'f' ? "float" : array->kind == 'i' ? "int" : "uint";
    return handful_pool_format(pool, "%s%zu of shape (%s)", type, 8 * array->item, shape);
}

handful_status handful_items_load(const handful_array *array, handful_items *items,
                                  handful_error *err)
{
    handful_status status;
    handful_stream stream;
    const size_t size = array->rows * array->columns * array->item;
    *items = (handful_items){array->lent};
    if (!array->source.path)
        return HANDFUL_OK;
    HANDFUL_TRY(handful_stream_open(array->source, &stream, err));
    if (stream.packed) {
        HANDFUL_TRY(handful_check_memory((double)size, "the compressed file's contents",
                                         "save it without compression", err));
        items->bytes = items->unpacked = malloc(size + 1);
        if (!items->unpacked)
            HANDFUL_TRY(handful_fail_memory(err, array->name));
        HANDFUL_TRY(handful_stream_read(&stream, array->offset, items->unpacked, size, err));
        status = handful_stream_verify(&stream, err);
    } else {
        HANDFUL_TRY(handful_file_map(array->source.path, &items->mapping, err));
        if (items->mapping.size < stream.start + array->offset + size)
            HANDFUL_TRY(handful_fail(err, HANDFUL_ERR_DATA, "%s is cut off", array->name));
        items->bytes = items->mapping.bytes + stream.start + array->offset;
    }
done:
    handful_stream_close(&stream);
    return status;
}

void handful_items_release(handful_items *items)
{
    handful_file_unmap(&items->mapping);
    free(items->unpacked);
    *items = (handful_items){0};
}

static uint64_t item_bits(const handful_array *array, const uint8_t *item)
{
    const uint64_t bits = load_bits(item, array->item, array->big_endian);
    const uint64_t sign = array->kind == 'i' ? (uint64_t)1 << (8 * array->item - 1) % 64 : 0;
    return (bits ^ sign) - sign;
}

static inline double float_of_bits(uint64_t bits, size_t size)
{
    union {
        uint64_t bits;
        double wide;
        float single;
    } value = {bits};
    return size == 8 ? value.wide : size == 4 ? value.single : handful_from_f16((uint16_t)bits);
}

double handful_array_number(const handful_array *array, const uint8_t *item)
{
    const uint64_t bits = item_bits(array, item);
    if (array->kind == 'f')
        return float_of_bits(bits, array->item);
    return array->kind == 'i' ? (double)(int64_t)bits : (double)bits;
}

const char *handful_array_text(const handful_array *array, const uint8_t *item, handful_pool *pool)
{
    if (array->kind == 'U') {
        utf8proc_uint8_t text[4 * MAX_ITEM], *end = text;
        for (size_t i = 0; i < array->item; i += 4)
            end += utf8proc_encode_char((int32_t)load_bits(item + i, 4, array->big_endian), end);
        return handful_pool_format(pool, "%.*s", (int)(end - text), (const char *)text);
    }
    if (array->kind == 'S')
        return handful_pool_format(pool, "%.*s", (int)array->item, (const char *)item);
    if (array->kind == 'b')
        return *item ? "True" : "False";
    if (array->kind == 'i')
        return handful_pool_format(pool, "%" PRId64, (int64_t)item_bits(array, item));
    if (array->kind == 'u')
        return handful_pool_format(pool, "%" PRIu64, item_bits(array, item));
    const double value = handful_array_number(array, item) + 0.0; /* no negative zero */
    return isnan(value) ? "" : handful_pool_format(pool, "%.17g", value);
}

/* Inlined for each size, so that the commonest conversions are a load and a store. */
static inline void convert_floats(const handful_array *array, const uint8_t *bytes, size_t size,
                                  float *values)
{
    for (size_t i = 0; i < array->rows * array->columns; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * size, size);
        values[i] = (float)float_of_bits(bits, size);
    }
}

handful_status handful_array_floats(const handful_array *array, const uint8_t *bytes,
                                    handful_arena *arena, const float **floats, handful_error *err)
{
    const bool native = array->kind == 'f' && !array->big_endian && !array->fortran;
    if (native && array->item == sizeof(float) && (uintptr_t)bytes % sizeof(float) == 0) {
        *floats = (const float *)bytes;
        return HANDFUL_OK;
    }
    void *room = NULL;
    HANDFUL_CHECK(handful_arena_alloc_large(arena, array->rows * array->columns, sizeof(float),
                                            array->name, &room, err));
    float *values = room;
    *floats = values;
    if (!native)
        for (size_t row = 0; row < array->rows; row++)
            for (size_t column = 0; column < array->columns; column++)
                values[row * array->columns + column] =
                    (float)handful_array_number(array, handful_array_at(array, bytes, row, column));
    else if (array->item == 2)
        convert_floats(array, bytes, 2, values);
    else if (array->item == 4)
        convert_floats(array, bytes, 4, values);
    else
        convert_floats(array, bytes, 8, values);
    return HANDFUL_OK;
}

handful_status handful_check_finite(const float *values, size_t rows, size_t columns,
                                    const int32_t *labels, const char *name, handful_error *err)
{
    if (handful_all_finite(values, rows * columns))
        return HANDFUL_OK;
    for (size_t i = 0; i < rows * columns; i++)
        if (!isfinite(values[i]) && (!labels || labels[i / columns] >= 0))
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s: row %zu, column %zu (counting from 0) is %s; fix or drop it",
                                name, i / columns, i % columns,
                                isnan(values[i]) ? "NaN" : "infinite, or too large for float32");
    return HANDFUL_OK;
}
