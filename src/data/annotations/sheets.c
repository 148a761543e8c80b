#include "data/annotations/sheets.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "data/ids.h"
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

handful_status handful_sheet_skips(const handful_data *data, handful_arena *arena, bool **skipped,
                                   handful_error *err)
{
    const handful_extras *sheet = data->label_table.rows ? &data->label_table : &data->manifest;
    const size_t column = sheet->rows && sheet->table.header
                              ? handful_table_find(&sheet->table, "skip", NULL)
                              : HANDFUL_NONE;
    *skipped = NULL;
    if (column == HANDFUL_NONE)
        return HANDFUL_OK;
    *skipped = handful_arena_alloc(arena, data->info.samples, sizeof **skipped);
    if (!*skipped)
        return handful_fail_memory(err, "the skipped samples");
    for (size_t i = 0; i < data->info.samples; i++)
        if (data->info.labels[i] == HANDFUL_UNLABELLED)
            HANDFUL_CHECK(
                handful_sheet_flag(&sheet->table, sheet->rows[i], column, &(*skipped)[i], err));
    return HANDFUL_OK;
}

static handful_status check_rows(const handful_data *data, const handful_answers *answers,
                                 const handful_table *table, handful_pool *pool, handful_error *err)
{
    const size_t id = handful_table_find(table, "id", pool);
    const size_t label = handful_table_find(table, "label", pool);
    handful_id_finder *finder = handful_id_finder_create(data, pool);
    for (size_t row = 0; finder && row < table->rows; row++) {
        if (!*handful_table_cell(table, row, label))
            continue;
        const size_t sample = handful_id_find(finder, handful_table_cell(table, row, id));
        if (sample >= data->info.samples || (answers->labels[sample] == HANDFUL_UNLABELLED &&
                                             !(answers->skipped && answers->skipped[sample])))
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu, has a label that would be lost: add its labels to "
                                "the others first, or remove it, or write somewhere else",
                                table->path, table->body[row].line);
    }
    return HANDFUL_OK;
}

handful_status handful_sheet_check_spent(const handful_data *data, const handful_answers *answers,
                                         const char *path, handful_error *err)
{
    struct stat about;
    if (!path || !handful_path_has(path, ".csv .txt") || stat(path, &about) != 0 ||
        !S_ISREG(about.st_mode) || about.st_size == 0)
        return HANDFUL_OK;
    handful_pool pool = {0};
    handful_table table;
    const handful_status status =
        handful_table_read(path, &(handful_table_hints){0}, &table, NULL) == HANDFUL_OK
            ? check_rows(data, answers, &table, &pool, err)
            : handful_fail(err, HANDFUL_ERR_DATA,
                           "%s cannot be read as a table, and may hold labels: remove it, or "
                           "write somewhere else",
                           path);
    handful_table_free(&table);
    return handful_pool_close(&pool, status, err);
}
