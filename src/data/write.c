#include "data/write.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/fail.h"
#include "data/dataset.h"

/* Writes `lead` and `text` as one cell, with quotes if any CSV dialect or our reader needs them. */
static void write_quoted(FILE *stream, const char *lead, const char *text)
{
    const size_t length = strlen(text);
    const bool padded = length && (*text == ' ' || text[length - 1] == ' ');
    const bool quoted = padded || strpbrk(text, ",;|\"\t\r\n") || strstr(text, "\xc2\xa0");
    fputs(quoted ? ",\"" : ",", stream);
    fputs(lead, stream);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        fprintf(stream, "%.*s\"\"", (int)(quote - text), text);
    fputs(text, stream);
    fputs(quoted ? "\"" : "", stream);
}

static void write_text(FILE *stream, const char *text)
{
    write_quoted(stream, handful_text_formula(text) ? "'" : "", text);
}

static void write_id(FILE *stream, const char *id)
{
    write_quoted(stream, handful_text_formula(id) ? "./" : "", id);
}

/* As few digits as give the same float back. */
static void write_float(FILE *stream, float value)
{
    char text[32] = "";
    for (int digits = 7; digits <= 9 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    fprintf(stream, ",%s", text);
}

static void write_cell(FILE *stream, const handful_column *column, size_t row)
{
    if (column->texts)
        (column->ids ? write_id : write_text)(stream, column->texts[row] ? column->texts[row] : "");
    else
        write_float(stream, column->values[row]);
}

static bool is_passed_on(const handful_extras *extras, size_t column)
{
    const handful_table *table = &extras->table;
    return column != extras->id_column && column != extras->label_column && table->header &&
           *handful_table_name(table, column, NULL);
}

/* Whether a column that is written earlier has this name, or it would pass for a batch's. */
static bool is_taken(const char *name, const handful_column *columns, size_t column_count)
{
    for (size_t i = 0; i < column_count; i++)
        if (strcasecmp(name, columns[i].name) == 0)
            return true;
    const bool batch = column_count > 0 && strcmp(columns->name, "guess") == 0;
    return handful_text_among(name, strlen(name),
                              batch ? "index id label" : "index id label guess skip");
}

static void write_header(FILE *stream, const handful_extras *const extras[2],
                         const handful_column *columns, size_t column_count)
{
    fputs(HANDFUL_OWN_COLUMNS, stream);
    for (size_t i = 0; i < column_count; i++)
        write_text(stream, columns[i].name);
    for (size_t i = 0; i < 2; i++) {
        for (size_t column = 0; column < extras[i]->table.columns; column++) {
            if (!is_passed_on(extras[i], column))
                continue;
            const char *name = handful_table_name(&extras[i]->table, column, NULL);
            const bool in_both = i > 0 && extras[0]->table.header &&
                                 handful_table_find(&extras[0]->table, name, NULL) != HANDFUL_NONE;
            if (in_both || is_taken(name, columns, column_count))
                write_quoted(stream, "source_", name);
            else
                write_text(stream, name);
        }
    }
    fputc('\n', stream);
}

/* NULL for `samples` is all of them. */
static void write_table(FILE *stream, const handful_data *data, const int32_t *labels,
                        const size_t *samples, size_t count, const handful_column *columns,
                        size_t column_count)
{
    const handful_extras *const extras[] = {&data->manifest, &data->label_table};
    write_header(stream, extras, columns, column_count);
    for (size_t row = 0; row < count; row++) {
        const size_t sample = samples ? samples[row] : row;
        const int32_t label = labels[sample];
        handful_id_buffer buffer;
        const char *id = handful_data_id(data, sample, &buffer);
        if (handful_data_index(data, sample) != HANDFUL_NO_INDEX)
            fprintf(stream, "%" PRId64, handful_data_index(data, sample));
        write_id(stream, id);
        write_text(stream, label == HANDFUL_UNLABELLED ? "" : data->info.class_names[label]);
        for (size_t i = 0; i < column_count; i++)
            write_cell(stream, &columns[i], row);
        for (size_t i = 0; i < 2; i++)
            for (size_t column = 0; column < extras[i]->table.columns; column++)
                if (is_passed_on(extras[i], column))
                    write_text(stream, handful_table_cell(&extras[i]->table,
                                                          extras[i]->rows[sample], column));
        fputc('\n', stream);
    }
}

void handful_write_csv(FILE *stream, const handful_data *data, const size_t *samples, size_t count,
                       const handful_column *columns, size_t column_count)
{
    write_table(stream, data, data->info.labels, samples, count, columns, column_count);
}

void handful_write_rows(FILE *stream, const handful_data *data, const int32_t *labels)
{
    write_table(stream, data, labels, NULL, data->info.samples, NULL, 0);
}

/* Version 1.0, padded so that the items start at byte 128. */
static void write_npy_header(FILE *stream, const char *type, const char *shape)
{
    char dictionary[118];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", type, shape);
    fprintf(stream, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, (int)sizeof dictionary, 0, dictionary);
}

handful_status handful_write_indices(FILE *stream, const handful_data *data, const size_t *samples,
                                     size_t count, handful_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (handful_data_index(data, samples[i]) == HANDFUL_NO_INDEX)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s has no index, since ImageFolder does not list it: write a .csv "
                                "in place of a .npy",
                                data->files[samples[i]].id);
    char shape[24];
    snprintf(shape, sizeof shape, "%zu,", count);
    write_npy_header(stream, "<i8", shape);
    for (size_t i = 0; i < count; i++)
        fwrite(&(int64_t){handful_data_index(data, samples[i])}, sizeof(int64_t), 1, stream);
    return HANDFUL_OK;
}

void handful_write_matrix_header(FILE *stream, size_t rows, size_t columns)
{
    char shape[48];
    snprintf(shape, sizeof shape, "%zu, %zu", rows, columns);
    write_npy_header(stream, "<f4", shape);
}
