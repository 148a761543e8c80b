#include "data/numbers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "data/ids.h"

/* One reading: `width` numbers for each sample, from these columns of the file. */
typedef struct {
    const handful_data *data;
    const char *path;
    bool by_class;
    size_t width;
    size_t *columns;
    float *values;
    handful_pool pool;
} number_job;

static int by_name(const void *a, const void *b)
{
    return strcmp(**(const char *const *const *)a, **(const char *const *const *)b);
}

/* ImageFolder puts the folder "10" before "2", and so does a model trained through it. */
static handful_status use_folder_order(number_job *job, handful_error *err)
{
    const char *const *names = job->data->info.class_names;
    const char *const **sorted = handful_arena_alloc(&job->pool.arena, job->width, sizeof *sorted);
    if (!sorted)
        return handful_fail_memory(err, job->path);
    for (size_t i = 0; i < job->width; i++)
        sorted[i] = &names[i];
    qsort(sorted, job->width, sizeof *sorted, by_name);
    for (size_t i = 0; i < job->width; i++)
        job->columns[sorted[i] - names] = i;
    return HANDFUL_OK;
}

static handful_status choose_array_columns(number_job *job, const handful_array *array,
                                           handful_error *err)
{
    const handful_data *data = job->data;
    bool fits = array->rank <= 2;
    for (size_t i = 0; i < job->width && fits; i++) {
        /* A model may know classes that the data lacks; then a label is its column's number. */
        double column = (double)i;
        if (array->columns != job->width)
            fits = job->by_class && !data->folder_classes &&
                   handful_text_number(data->info.class_names[i], &column) && column >= 0 &&
                   column < (double)array->columns;
        job->columns[i] = fits ? (size_t)column : 0;
    }
    if (!fits)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is %s, but should have shape (%zu, %zu)",
                            job->path, handful_array_describe(array, &job->pool),
                            data->info.samples, job->width);
    return job->by_class && data->folder_classes ? use_folder_order(job, err) : HANDFUL_OK;
}

static handful_status read_array(number_job *job, handful_error *err)
{
    handful_status status;
    handful_array array;
    handful_items items = {0};
    size_t *row_of = NULL;
    HANDFUL_TRY(handful_array_open((handful_source){job->path}, job->path, &array, err));
    HANDFUL_TRY(handful_array_check_type(&array, false, err));
    HANDFUL_TRY(handful_data_align(job->data, array.rows, job->path, &job->pool, &row_of, err));
    HANDFUL_TRY(choose_array_columns(job, &array, err));
    HANDFUL_TRY(handful_items_load(&array, &items, err));
    const float *all = NULL;
    HANDFUL_TRY(handful_array_floats(&array, items.bytes, &job->pool.arena, &all, err));
    HANDFUL_TRY(handful_check_finite(all, array.rows, array.columns, NULL, job->path, err));
    for (size_t sample = 0; sample < job->data->info.samples; sample++)
        for (size_t i = 0; i < job->width && row_of[sample] != HANDFUL_NONE; i++)
            job->values[sample * job->width + i] =
                all[row_of[sample] * array.columns + job->columns[i]];
done:
    handful_items_release(&items);
    return status;
}

static handful_status choose_score_column(number_job *job, const handful_matched_table *matched,
                                          handful_error *err)
{
    const handful_table *table = &matched->table;
    HANDFUL_CHECK(
        handful_table_column(table, HANDFUL_ROLE_SCORE, NULL, &job->pool, job->columns, err));
    if (*job->columns == HANDFUL_NONE) {
        size_t label = HANDFUL_NONE;
        handful_table_column(table, HANDFUL_ROLE_LABEL, NULL, &job->pool, &label, NULL);
        *job->columns = handful_table_only_value(table, matched->id_column);
        if (*job->columns == HANDFUL_NONE || *job->columns == label)
            return handful_table_fail(table, "has no column that is clearly the score",
                                      "name it \"score\"", &job->pool, err);
    }
    return HANDFUL_OK;
}

static handful_status choose_class_columns(number_job *job, const handful_table *table,
                                           handful_error *err)
{
    handful_pool *pool = &job->pool;
    handful_map named = {pool};
    for (size_t column = 0; column < table->columns && table->header; column++)
        *handful_map_at(
            &named, handful_text_composed(pool, handful_table_name(table, column, pool))) = column;
    for (size_t i = 0; i < job->width; i++) {
        const char *name = handful_text_composed(pool, job->data->info.class_names[i]);
        const char *const leads[] = {"prob_", "p_", ""};
        job->columns[i] = HANDFUL_NONE;
        for (size_t j = 0; j < HANDFUL_COUNT(leads) && job->columns[i] == HANDFUL_NONE; j++)
            job->columns[i] =
                handful_map_find(&named, handful_pool_format(pool, "%s%s", leads[j], name));
        if (job->columns[i] == HANDFUL_NONE)
            return handful_table_fail(table,
                                      handful_pool_format(pool, "lacks the class \"%s\"", name),
                                      "name a column after each class", pool, err);
    }
    return HANDFUL_OK;
}

/* A comma is the decimal mark where it does not part the cells and no number has a point. */
static bool has_decimal_comma(const number_job *job, const handful_table *table)
{
    for (size_t row = 0; row < table->rows && table->delimiter != ','; row++)
        for (size_t i = 0; i < job->width; i++)
            if (strchr(handful_table_cell(table, row, job->columns[i]), '.'))
                return false;
    return table->delimiter != ',';
}

static bool parse_cell(const char *cell, bool decimal_comma, float *value)
{
    char text[64];
    double number = 0;
    if (snprintf(text, sizeof text, "%s", cell) >= (int)sizeof text)
        return false;
    char *comma = decimal_comma ? strchr(text, ',') : NULL;
    if (comma)
        *comma = '.';
    if (!handful_text_number(text, &number) || fabs(number) > FLT_MAX)
        return false;
    *value = (float)number;
    return true;
}

static handful_status read_cells(number_job *job, const handful_matched_table *matched,
                                 handful_error *err)
{
    const handful_table *table = &matched->table;
    const bool decimal_comma = has_decimal_comma(job, table);
    const char **cells = handful_arena_alloc(&job->pool.arena, table->rows, sizeof *cells);
    if (!cells)
        return handful_fail_memory(err, job->path);
    for (size_t row = 0; row < table->rows; row++)
        cells[row] = handful_table_cell(table, row, job->columns[0]);
    size_t *row_of = NULL;
    HANDFUL_CHECK(
        handful_table_rows(job->data, matched, cells, "values", &job->pool, &row_of, err));
    for (size_t sample = 0; sample < job->data->info.samples; sample++) {
        const size_t row = row_of[sample];
        for (size_t i = 0; i < job->width && row != HANDFUL_NONE; i++) {
            const char *cell = handful_table_cell(table, row, job->columns[i]);
            if ((*cell || job->by_class) &&
                !parse_cell(cell, decimal_comma, &job->values[sample * job->width + i]))
                return handful_fail(err, HANDFUL_ERR_DATA,
                                    "%s, line %zu: \"%.80s\" is not a finite number such as 0.25",
                                    job->path, table->body[row].line, cell);
        }
    }
    return HANDFUL_OK;
}

static handful_status read_table(number_job *job, handful_error *err)
{
    handful_status status;
    handful_matched_table matched;
    HANDFUL_TRY(handful_table_match(job->data, job->path, &(handful_data_options){0}, &job->pool,
                                    &matched, err));
    if (!matched.sample_of && job->data->files)
        HANDFUL_TRY(handful_table_fail(&matched.table, "has no column that names the samples",
                                       "add one named \"id\"", &job->pool, err));
    HANDFUL_TRY(job->by_class ? choose_class_columns(job, &matched.table, err)
                              : choose_score_column(job, &matched, err));
    status = read_cells(job, &matched, err);
done:
    handful_table_free(&matched.table);
    return status;
}

static handful_status read_numbers(number_job *job, handful_arena *arena, float **values,
                                   handful_error *err)
{
    const size_t count = job->data->info.samples * job->width;
    *values = job->values = handful_arena_alloc(arena, count, sizeof **values);
    job->columns = handful_arena_alloc(&job->pool.arena, job->width, sizeof *job->columns);
    handful_status status;
    if (!job->values || !job->columns)
        HANDFUL_TRY(handful_fail_memory(err, job->path));
    for (size_t i = 0; i < count; i++)
        job->values[i] = NAN;
    status = handful_format_of(job->path) == HANDFUL_FORMAT_OTHER ? read_table(job, err)
                                                                  : read_array(job, err);
done:
    return handful_pool_close(&job->pool, status, err);
}

handful_status handful_read_scores(const handful_data *data, const char *path, handful_arena *arena,
                                   float **scores, handful_error *err)
{
    return read_numbers(&(number_job){data, path, false, 1}, arena, scores, err);
}

handful_status handful_read_probabilities(const handful_data *data, const char *path,
                                          handful_arena *arena, float **probabilities,
                                          handful_error *err)
{
    const size_t classes = data->info.classes;
    if (!classes)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s cannot be matched to classes, as the data has no labels", path);
    HANDFUL_CHECK(
        read_numbers(&(number_job){data, path, true, classes}, arena, probabilities, err));
    for (size_t i = 0; i < data->info.samples * classes; i++) {
        const float value = (*probabilities)[i];
        handful_id_buffer id;
        if (value < 0 || value > 1.001f)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s: sample %s has %g, which is not a probability; if these are "
                                "logits, apply softmax",
                                path, handful_data_id(data, i / classes, &id), value);
    }
    return HANDFUL_OK;
}
