#include "data/labels.h"

#include <string.h>

#include "base/fail.h"
#include "data/ids.h"
#include "data/inputs.h"
#include "data/paths.h"
#include "data/reader.h"
#include "data/split_names.h"

#define NOT_ONE_HOT (HANDFUL_NONE - 1)
#define SEVERAL (HANDFUL_NONE - 2)

/* Takes one more value of a one-hot row; `hot` starts as HANDFUL_NONE. */
static size_t next_hot(size_t hot, size_t column, double value)
{
    if (hot == NOT_ONE_HOT || (value != 0 && value != 1))
        return NOT_ONE_HOT;
    return value == 0 ? hot : hot == HANDFUL_NONE ? column : SEVERAL;
}

static handful_status one_hot_text(const handful_array *array, const uint8_t *bytes, size_t row,
                                   handful_pool *pool, const char **text, handful_error *err)
{
    size_t hot = HANDFUL_NONE;
    for (size_t i = 0; i < array->columns; i++)
        hot = next_hot(hot, i, handful_array_number(array, handful_array_at(array, bytes, row, i)));
    if (hot == SEVERAL || hot == NOT_ONE_HOT)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s: row %zu %s; give each sample one class",
                            array->name, row,
                            hot == SEVERAL ? "has several labels" : "is not one-hot (0s and a 1)");
    *text = hot == HANDFUL_NONE ? NULL : handful_pool_format(pool, "%zu", hot);
    return HANDFUL_OK;
}

/* Labels repeat, and formatting them is most of the work, so recent texts are remembered. */
typedef struct {
    const uint8_t *item;
    const char *text;
} remembered;

static const char *text_of(const handful_array *array, const uint8_t *item, remembered recent[256],
                           handful_pool *pool)
{
    uint8_t slot = 0;
    for (size_t i = 0; i < array->item; i++)
        slot = (uint8_t)(31 * slot + item[i]);
    if (!recent[slot].item || memcmp(recent[slot].item, item, array->item) != 0)
        recent[slot] = (remembered){item, handful_array_text(array, item, pool)};
    return recent[slot].text;
}

static void note_position(handful_data *data, const char *name)
{
    if (data->files && data->info.path)
        handful_data_note(data, "%s has no ids, so its rows were matched to the files in order.",
                          name);
}

handful_status handful_labels_from_items(handful_data *data, const handful_array *array,
                                         const uint8_t *bytes, handful_pool *scratch,
                                         handful_error *err)
{
    size_t *row_of = NULL;
    HANDFUL_CHECK(handful_data_align(data, array->rows, array->name, scratch, &row_of, err));
    const char **texts = handful_arena_alloc(&scratch->arena, data->info.samples, sizeof *texts);
    if (!texts)
        return handful_fail_memory(err, "the labels");
    remembered recent[256] = {0};
    for (size_t sample = 0; sample < data->info.samples; sample++) {
        const size_t row = row_of[sample];
        if (row != HANDFUL_NONE && array->columns > 1)
            HANDFUL_CHECK(one_hot_text(array, bytes, row, scratch, &texts[sample], err));
        else if (row != HANDFUL_NONE)
            texts[sample] = text_of(array, bytes + row * array->item, recent, scratch);
    }
    note_position(data, array->name);
    return handful_labels_assign(data, texts, array->name, scratch, err);
}

handful_status handful_labels_from_array(handful_data *data, const handful_array *array,
                                         handful_pool *scratch, handful_error *err)
{
    HANDFUL_CHECK(handful_array_check_type(array, array->columns == 1, err));
    if (array->rank > 2 || !array->columns)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s is %s, but labels are one value or one one-hot row a sample",
                            array->name, handful_array_describe(array, scratch));
    handful_items items;
    handful_status status = handful_items_load(array, &items, err);
    if (status == HANDFUL_OK)
        status = handful_labels_from_items(data, array, items.bytes, scratch, err);
    handful_items_release(&items);
    return status;
}

static handful_status fail_no_label(const handful_table *table, handful_pool *pool,
                                    handful_error *err)
{
    return handful_table_fail(table, "has no column that is clearly the label",
                              "choose one with --label-column, or pass --labels none", pool, err);
}

static handful_status one_hot_columns(const handful_table *table, size_t id_column,
                                      handful_pool *pool, const char **texts, handful_error *err)
{
    bool *is_value = handful_arena_alloc(&pool->arena, table->columns, sizeof *is_value);
    if (!is_value)
        return handful_fail_memory(err, table->path);
    for (size_t column = 0; column < table->columns; column++)
        is_value[column] = handful_table_is_value(table, column, id_column);
    for (size_t row = 0; row < table->rows; row++) {
        size_t hot = HANDFUL_NONE;
        for (size_t column = 0; column < table->body[row].count; column++) {
            const char *cell = handful_table_cell(table, row, column);
            double value = 0;
            if (is_value[column] && *cell)
                hot =
                    handful_text_number(cell, &value) ? next_hot(hot, column, value) : NOT_ONE_HOT;
        }
        if (hot == NOT_ONE_HOT)
            return fail_no_label(table, pool, err);
        if (hot == SEVERAL)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu: several labels are set; give each sample one class, "
                                "or choose a column with --label-column",
                                table->path, table->body[row].line);
        texts[row] = hot == HANDFUL_NONE ? "" : handful_table_name(table, hot, pool);
    }
    return HANDFUL_OK;
}

static bool has_folder(const char *path, const char *name)
{
    for (const char *at = path; (at = strstr(at, name)); at++)
        if ((at == path || at[-1] == '/') && at[strlen(name)] == '/')
            return true;
    return false;
}

/* Whether every label is also a folder in a path on its row, as in a CSV of class folders. */
static bool repeats_folders(const handful_table *table, const char *const *texts)
{
    for (size_t row = 0; row < table->rows; row++) {
        bool found = !*texts[row];
        for (size_t column = 0; column < table->columns && !found; column++)
            found = has_folder(handful_table_cell(table, row, column), texts[row]);
        if (!found)
            return false;
    }
    return true;
}

handful_status handful_labels_of_table(handful_data *data, const handful_table *table,
                                       size_t id_column, const char *wanted, handful_pool *scratch,
                                       size_t *column, const char ***texts, handful_error *err)
{
    *texts = handful_arena_alloc(&scratch->arena, table->rows, sizeof **texts);
    if (!*texts)
        return handful_fail_memory(err, table->path);
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_LABEL, wanted, scratch, column, err));
    if (*column == HANDFUL_NONE) {
        *column = handful_table_only_value(table, id_column);
        if (*column == HANDFUL_NONE)
            return one_hot_columns(table, id_column, scratch, *texts, err);
        /* A manifest's one other column may as well be a patient or a caption. */
        if (table->header && table == &data->manifest.table)
            return fail_no_label(table, scratch, err);
        if (table->header)
            handful_data_note(data, "The column \"%s\" of %s was taken as the label.",
                              handful_table_name(table, *column, scratch), table->path);
    }
    for (size_t row = 0; row < table->rows; row++)
        (*texts)[row] = handful_table_cell(table, row, *column);
    data->folder_labels = repeats_folders(table, *texts);
    return HANDFUL_OK;
}

size_t handful_split_column(const handful_table *table, handful_pool *scratch)
{
    size_t column = HANDFUL_NONE;
    handful_table_column(table, HANDFUL_ROLE_SPLIT, NULL, scratch, &column, NULL);
    handful_split_kind first = HANDFUL_SPLIT_NONE;
    for (size_t row = 0; row < table->rows && column != HANDFUL_NONE; row++) {
        const handful_split_kind split =
            handful_split_named(handful_table_cell(table, row, column));
        if (split && first && split != first)
            return column;
        first = first ? first : split;
    }
    return HANDFUL_NONE;
}

void handful_keep_split(handful_data *data, const handful_table *table, const char *wanted,
                        handful_pool *scratch, const char **texts)
{
    const size_t column = handful_split_column(table, scratch);
    if (column == HANDFUL_NONE)
        return;
    const handful_split_kind split = wanted ? handful_split_named(wanted) : HANDFUL_SPLIT_TRAIN;
    for (size_t row = 0; row < table->rows; row++)
        if (handful_split_named(handful_table_cell(table, row, column)) != split)
            texts[row] = "";
    handful_data_note(data, "Only the rows of %s whose \"%s\" is %s were used.", table->path,
                      handful_table_name(table, column, scratch), handful_split_name(split));
}

/* Makes the table a flat folder's manifest: its rows give the order and the indices. */
static handful_status index_by_table(handful_data *data, handful_pool *scratch, handful_error *err)
{
    handful_extras *extras = &data->label_table;
    const size_t samples = data->info.samples, rows = extras->table.rows;
    /* A place for each row, and then one for each file that has no row. */
    handful_file *places = handful_arena_alloc(&scratch->arena, rows + samples, sizeof *places);
    if (!places)
        return handful_fail_memory(err, "the list of files");
    for (size_t sample = 0; sample < samples; sample++) {
        const size_t row = extras->rows[sample];
        places[row == HANDFUL_NONE ? rows + sample : row] = data->files[sample];
    }
    for (size_t place = 0, sample = 0; sample < samples; place++) {
        if (!places[place].path)
            continue;
        places[place].index = place < rows ? (int64_t)place : HANDFUL_NO_INDEX;
        extras->rows[sample] = place < rows ? place : HANDFUL_NONE;
        data->files[sample++] = places[place];
    }
    data->index_count = rows;
    handful_data_note(data, "An index is a row of %s, counting from 0.", extras->table.path);
    return HANDFUL_OK;
}

/* A table may cover other folders too, but then it lists nearly all of this one. */
static handful_status check_unknown(const handful_data *data, const handful_matched_table *matched,
                                    size_t unlisted, handful_error *err)
{
    const handful_table *table = &matched->table;
    if (matched->unknown <= handful_losses_allowed(table->rows) ||
        unlisted <= handful_losses_allowed(data->info.samples))
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s: %zu of its %zu ids name no file, first \"%.80s\" on line %zu, and %zu "
                        "files have no row; correct those ids, or remove their rows",
                        table->path, matched->unknown, table->rows,
                        handful_table_cell(table, matched->first_unknown, matched->id_column),
                        table->body[matched->first_unknown].line, unlisted);
}

static handful_status labels_from_table(handful_data *data, const handful_data_options *options,
                                        const handful_matched_table *matched, handful_pool *scratch,
                                        handful_error *err)
{
    handful_extras *extras = &data->label_table;
    const handful_table *table = &matched->table;
    const char **row_texts = NULL;
    extras->id_column = matched->id_column;
    HANDFUL_CHECK(handful_labels_of_table(data, table, matched->id_column, options->label_column,
                                          scratch, &extras->label_column, &row_texts, err));
    const bool has_groups =
        table->group_column != HANDFUL_NONE && table->group_column != matched->id_column;
    const size_t columns =
        table->columns - (has_groups && table->group_column != extras->label_column);
    if (matched->sample_of && columns == 1)
        return handful_table_fail(table, "has ids but no labels", "add a column \"label\"", scratch,
                                  err);
    /* Falling back on the order would hide ids that are there, but wrong. */
    if (!matched->sample_of && data->files && columns > 1 && !options->id_column)
        return handful_table_fail(table, "has no column that names the samples",
                                  "choose one with --id-column", scratch, err);
    handful_keep_split(data, table, options->split, scratch, row_texts);
    HANDFUL_CHECK(
        handful_table_rows(data, matched, row_texts, "labels", &data->pool, &extras->rows, err));
    if (data->info.path && data->files && handful_data_file(data, 0) && !data->manifest.rows &&
        !data->info.image_folder)
        HANDFUL_CHECK(index_by_table(data, scratch, err));

    const char **texts = handful_arena_alloc(&scratch->arena, data->info.samples, sizeof *texts);
    if (!texts)
        return handful_fail_memory(err, "the labels");
    size_t unlisted = 0;
    for (size_t sample = 0; sample < data->info.samples; sample++) {
        unlisted += extras->rows[sample] == HANDFUL_NONE;
        texts[sample] =
            extras->rows[sample] == HANDFUL_NONE ? NULL : row_texts[extras->rows[sample]];
    }
    HANDFUL_CHECK(check_unknown(data, matched, unlisted, err));
    if (!matched->sample_of)
        note_position(data, table->path);
    else if (unlisted)
        handful_data_note(data, "Samples that %s does not list are unlabelled: %zu.", table->path,
                          unlisted);
    if (matched->unknown)
        handful_data_note(data, "Rows of %s that name no sample were ignored: %zu, such as \"%s\".",
                          table->path, matched->unknown,
                          handful_table_cell(table, matched->first_unknown, matched->id_column));
    return handful_labels_assign(data, texts, table->path, scratch, err);
}

handful_status handful_labels_from_file(handful_data *data, const handful_data_options *options,
                                        handful_pool *scratch, handful_error *err)
{
    const char *path = handful_pool_format(&data->pool, "%s", options->labels);
    handful_data_add_input(data, path);
    if (handful_format_of(path) != HANDFUL_FORMAT_OTHER) {
        handful_array array;
        HANDFUL_CHECK(handful_array_open((handful_source){path}, path, &array, err));
        return handful_labels_from_array(data, &array, scratch, err);
    }
    if (handful_path_has(path, ".json .xml") || handful_is_project(path))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s is no table of labels: `handful labels import` reads projects and "
                            "the exports of Label Studio and CVAT, and `labels export` makes a "
                            "table. JSON Lines must end in .jsonl",
                            path);
    handful_matched_table matched;
    const handful_status status = handful_table_match(data, path, options, scratch, &matched, err);
    data->label_table.table = matched.table;
    return status == HANDFUL_OK ? labels_from_table(data, options, &matched, scratch, err) : status;
}
