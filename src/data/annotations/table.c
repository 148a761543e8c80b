/* Tables and arrays of labels. A table may also say who gave each, when, and what was skipped. */
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "data/annotations/annotations.h"
#include "data/annotations/sheets.h"
#include "data/labels.h"

static handful_data_options columns_of(const handful_annotations *list)
{
    return (handful_data_options){list->options.path, list->options.id_column,
                                  list->options.label_column, list->data->info.split};
}

/* Exactly as --labels reads it, into a view that leaves the data set alone. */
static handful_status read_as_labels(handful_annotations *list, handful_error *err)
{
    const handful_data *data = list->data;
    /* With an image folder, the files keep their order. */
    handful_data view = {.info = {.samples = data->info.samples, .image_folder = ""},
                         .files = data->files,
                         .index_count = data->index_count,
                         .root_name = data->root_name};
    const handful_data_options options = columns_of(list);
    handful_status status;
    HANDFUL_TRY(handful_labels_from_file(&view, &options, &list->scratch.pool, err));
    HANDFUL_TRY(handful_annotations_from_data(list, &view, err));
    /* In a project, a sample that the table does not list may well have a label. */
    for (size_t i = 0; i < view.info.note_count; i++)
        if (!strstr(view.notes[i], "does not list are unlabelled"))
            handful_data_note(&list->scratch, "%s", view.notes[i]);
done:
    handful_table_free(&view.label_table.table);
    free(view.inputs);
    return handful_pool_close(&view.pool, status, err);
}

static const char *key_of(handful_annotations *list, const char *heading)
{
    handful_pool *pool = &list->scratch.pool;
    return heading ? handful_text_folded(pool, handful_text_trimmed(pool, heading)) : NULL;
}

/* As in any table, the case of a heading does not matter. */
static handful_status read_label_studio(handful_annotations *list, const handful_table *table,
                                        handful_error *err)
{
    list->options.id_column = key_of(list, list->options.id_column);
    list->options.label_column = key_of(list, list->options.label_column);
    json_t *records = json_array();
    bool failed = false;
    for (size_t row = 0; row < table->rows; row++)
        failed |= json_array_append_new(records, json_object());
    for (size_t column = 0; column < table->columns; column++) {
        const char *key = key_of(list, handful_table_name(table, column, NULL));
        for (size_t row = 0; row < table->rows; row++)
            failed |= json_object_set_new_nocheck(
                json_array_get(records, row), key,
                json_string_nocheck(handful_table_cell(table, row, column)));
    }
    list->format = "Label Studio CSV";
    const handful_status status = failed ? handful_fail_memory(err, table->path)
                                         : handful_annotations_from_records(list, records, err);
    json_decref(records);
    return status;
}

typedef struct {
    size_t who, time, skip, retract;
} extra_columns;

/* Gives the scratch data set a sample for each row, and their labels, checked as any table's. */
static handful_status read_row_labels(handful_annotations *list,
                                      const handful_matched_table *matched,
                                      const extra_columns *extra, handful_error *err)
{
    const handful_table *table = &matched->table;
    handful_data *rows = &list->scratch;
    handful_pool *pool = &rows->pool;
    size_t column = HANDFUL_NONE;
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_LABEL, list->options.label_column, pool,
                                       &column, err));
    if (column == HANDFUL_NONE && table->columns > (size_t)1 + (extra->skip != HANDFUL_NONE) +
                                                       (extra->retract != HANDFUL_NONE) +
                                                       (extra->who != HANDFUL_NONE) +
                                                       (extra->time != HANDFUL_NONE))
        return handful_table_fail(table, "has no column that is clearly the label",
                                  "choose one with --label-column", pool, err);
    const char **texts = handful_arena_alloc(&pool->arena, table->rows, sizeof *texts);
    rows->files = handful_arena_alloc(&pool->arena, table->rows, sizeof *rows->files);
    if (!texts || !rows->files)
        return handful_fail_memory(err, table->path);
    rows->info.samples = table->rows;
    for (size_t row = 0; row < table->rows; row++) {
        rows->files[row].id = handful_table_cell(table, row, matched->id_column);
        texts[row] = handful_table_cell(table, row, column);
    }
    handful_keep_split(rows, table, list->data->info.split, pool, texts);
    return handful_labels_assign(rows, texts, table->path, pool, err);
}

static handful_status read_rows(handful_annotations *list, const handful_matched_table *matched,
                                const extra_columns *extra, handful_error *err)
{
    const handful_table *table = &matched->table;
    const handful_data *rows = &list->scratch;
    if (!matched->sample_of)
        return handful_table_fail(table, "has no column that names the samples",
                                  "choose one with --id-column", &list->scratch.pool, err);
    HANDFUL_CHECK(read_row_labels(list, matched, extra, err));
    for (size_t row = 0; row < table->rows; row++) {
        bool retract = false;
        HANDFUL_CHECK(handful_sheet_flag(table, row, extra->retract, &retract, err));
        handful_annotation item = {{matched->sample_of[row]},
                                   handful_table_cell(table, row, extra->who),
                                   handful_table_cell(table, row, extra->time)};
        if (retract)
            item.answer.action = HANDFUL_ACTION_RETRACT;
        else if (rows->info.labels[row] != HANDFUL_UNLABELLED)
            item.answer.label = rows->info.class_names[rows->info.labels[row]];
        else if (handful_sheet_says_skip(table, row, extra->skip))
            item.answer.action = HANDFUL_ACTION_SKIP;
        else
            continue;
        HANDFUL_CHECK(handful_annotations_add(list, rows->files[row].id, item, err));
    }
    return HANDFUL_OK;
}

static extra_columns extra_columns_of(const handful_table *table)
{
    const size_t time = HANDFUL_MIN(handful_sheet_column(table, "updated_at"),
                                    handful_sheet_column(table, "updated at"));
    return (extra_columns){handful_sheet_column(table, "annotator"), time,
                           handful_sheet_column(table, "skip"),
                           handful_sheet_column(table, "retract")};
}

handful_status handful_annotations_from_table(handful_annotations *list, handful_error *err)
{
    const handful_data_options options = columns_of(list);
    const bool is_array = handful_format_of(options.labels) != HANDFUL_FORMAT_OTHER;
    list->format = is_array ? "an array" : "a table";
    if (is_array)
        return read_as_labels(list, err);

    /* Whatever is wrong with the table, a second reading says so, and it knows the ids. */
    handful_matched_table matched = {0};
    const handful_table *table = &matched.table;
    const handful_table_hints hints = {options.id_column, options.label_column};
    if (handful_table_read(options.labels, &hints, &matched.table, NULL) != HANDFUL_OK)
        handful_table_free(&matched.table);
    extra_columns extra = extra_columns_of(table);
    handful_status status;
    if (handful_sheet_column(table, "annotation_id") != HANDFUL_NONE ||
        handful_sheet_column(table, "handful_id") != HANDFUL_NONE) {
        status = read_label_studio(list, table, err);
    } else if ((extra.who & extra.time & extra.skip & extra.retract) == HANDFUL_NONE) {
        handful_table_free(&matched.table);
        status = read_as_labels(list, err);
    } else {
        handful_table_free(&matched.table);
        status = handful_table_match(list->data, options.labels, &options, &list->scratch.pool,
                                     &matched, err);
        if (status == HANDFUL_OK) {
            extra = extra_columns_of(table); /* the ids may have shown that there is no header */
            status = read_rows(list, &matched, &extra, err);
        }
    }
    handful_table_free(&matched.table);
    return status;
}
