#include "data/annotations/sheets.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "data/ids.h"
#include "data/labels.h"
#include "data/paths.h"

handful_status handful_sheet_flag(const handful_table *table, size_t row, size_t column, bool *set,
                                  handful_error *err)
{
    const char *cell = handful_table_cell(table, row, column);
    double number = 0;
    const bool binary = handful_text_number(cell, &number) && (number == 0 || number == 1);
    *set = binary ? number == 1 : handful_text_among(cell, strlen(cell), "x y yes true");
    if (binary || *set || !*cell || handful_text_among(cell, strlen(cell), "n no false nan"))
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s, line %zu: \"%.80s\" under %s; write 1 or leave it empty", table->path,
                        table->body[row].line, cell, handful_table_name(table, column, NULL));
}

bool handful_sheet_says_skip(const handful_table *table, size_t row, size_t column)
{
    bool set = false;
    return handful_sheet_flag(table, row, column, &set, NULL) != HANDFUL_OK || set;
}

size_t handful_sheet_column(const handful_table *table, const char *name)
{
    return table->header ? handful_table_find(table, name, NULL) : HANDFUL_NONE;
}

void handful_sheet_read_skips(handful_data *data)
{
    const handful_extras *sheet = data->label_table.rows ? &data->label_table : &data->manifest;
    const size_t column = sheet->rows ? handful_sheet_column(&sheet->table, "skip") : HANDFUL_NONE;
    if (column == HANDFUL_NONE)
        return;
    data->skipped = handful_arena_alloc(&data->pool.arena, data->info.samples, sizeof(bool));
    for (size_t i = 0; data->skipped && i < data->info.samples; i++)
        data->skipped[i] = data->info.labels[i] == HANDFUL_UNLABELLED &&
                           handful_sheet_says_skip(&sheet->table, sheet->rows[i], column);
}

handful_answers handful_data_answers(const handful_data *data)
{
    const handful_data_info *info = &data->info;
    return (handful_answers){info->labels, info->classes, info->class_names, data->skipped};
}

/* An empty label stands for a skip, which a label elsewhere has overtaken. */
static bool stands(const handful_answers *answers, size_t sample, const char *label,
                   handful_pool *pool)
{
    const int32_t own = answers->labels[sample];
    if (own == HANDFUL_UNLABELLED)
        return !*label && answers->skipped && answers->skipped[sample];
    return !*label || strcmp(handful_class_key(pool, label),
                             handful_class_key(pool, answers->class_names[own])) == 0;
}

static handful_status check_rows(const handful_data *data, const handful_keepers *keepers,
                                 const handful_table *table, time_t saved, handful_pool *pool,
                                 handful_error *err)
{
    size_t id = HANDFUL_NONE, labels = HANDFUL_NONE;
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_ID, NULL, pool, &id, err));
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_LABEL, NULL, pool, &labels, err));
    const size_t skips = handful_sheet_column(table, "skip");
    handful_id_finder *finder = handful_id_finder_create(data, pool);
    for (size_t row = 0; finder && row < table->rows; row++) {
        const char *label = handful_table_cell(table, row, labels);
        if (!*label && !handful_sheet_says_skip(table, row, skips))
            continue;
        const size_t sample = handful_id_find(finder, handful_table_cell(table, row, id));
        const bool found = sample < data->info.samples;
        bool kept = found && stands(keepers->answers, sample, label, pool);
        if (found && !kept && keepers->recall)
            HANDFUL_CHECK(keepers->recall(keepers->history, sample, label, saved, &kept, err));
        if (!kept)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu, has an answer that would be lost: write somewhere "
                                "else, or add it to the other labels first",
                                table->path, table->body[row].line);
    }
    return HANDFUL_OK;
}

/* Our other tables pass these on under other names. */
static bool is_sheet(const handful_table *table)
{
    return handful_sheet_column(table, "guess") != HANDFUL_NONE ||
           handful_sheet_column(table, "skip") != HANDFUL_NONE;
}

/* For a table that cannot be read, such as one that a spreadsheet saved in its own encoding. */
static bool starts_as_sheet(const char *path)
{
    char head[64] = "";
    handful_stream_peek(path, head, sizeof head - 1);
    head[strcspn(head, "\r\n")] = '\0';
    return strstr(head, "guess") || strstr(head, "skip");
}

static handful_status check_file(const handful_data *data, const handful_keepers *keepers,
                                 const char *path, bool any_table, handful_error *err)
{
    struct stat about;
    if (!path || !handful_path_has(path, ".csv .txt") || stat(path, &about) != 0 ||
        !S_ISREG(about.st_mode) || about.st_size == 0)
        return HANDFUL_OK;
    handful_pool pool = {0};
    handful_table table;
    handful_status status = HANDFUL_OK;
    const bool read =
        handful_table_read(path, &(handful_table_hints){0}, &table, NULL) == HANDFUL_OK;
    if (!read && (any_table || starts_as_sheet(path)))
        status = handful_fail(err, HANDFUL_ERR_DATA,
                              "%s cannot be read as a table, and may hold labels: remove it, or "
                              "write somewhere else",
                              path);
    else if (read && (any_table || is_sheet(&table)))
        status = check_rows(data, keepers, &table, about.st_mtime, &pool, err);
    handful_table_free(&table);
    return handful_pool_close(&pool, status, err);
}

handful_status handful_sheet_check_spent(const handful_data *data, const handful_keepers *keepers,
                                         const char *path, handful_error *err)
{
    return check_file(data, keepers, path, true, err);
}

handful_status handful_sheet_check_spared(const handful_data *data, const char *path,
                                          handful_error *err)
{
    const handful_answers own = handful_data_answers(data);
    return check_file(data, &(handful_keepers){&own}, path, false, err);
}
