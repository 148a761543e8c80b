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

/* A reason, such as "blurry", counts as a yes. */
static bool says_skip(const handful_table *table, size_t row, size_t column)
{
    bool set = false;
    return handful_sheet_flag(table, row, column, &set, NULL) != HANDFUL_OK || set;
}

static size_t skip_column(const handful_table *table)
{
    return table->header ? handful_table_find(table, "skip", NULL) : HANDFUL_NONE;
}

void handful_sheet_read_skips(handful_data *data)
{
    const handful_extras *sheet = data->label_table.rows ? &data->label_table : &data->manifest;
    const size_t column = sheet->rows ? skip_column(&sheet->table) : HANDFUL_NONE;
    if (column == HANDFUL_NONE)
        return;
    data->skipped = handful_arena_alloc(&data->pool.arena, data->info.samples, sizeof(bool));
    for (size_t i = 0; data->skipped && i < data->info.samples; i++)
        data->skipped[i] = data->info.labels[i] == HANDFUL_UNLABELLED &&
                           says_skip(&sheet->table, sheet->rows[i], column);
}

/* An empty label stands for a skip, which a label elsewhere has overtaken. */
static bool is_known(const handful_answers *answers, size_t sample, const char *label,
                     handful_pool *pool)
{
    const int32_t own = answers->labels[sample];
    if (own == HANDFUL_UNLABELLED)
        return !*label && answers->skipped && answers->skipped[sample];
    const char *name =
        answers->class_names ? answers->class_names[own] : handful_pool_format(pool, "%d", own);
    return !*label || strcmp(handful_class_key(pool, label), handful_class_key(pool, name)) == 0;
}

static handful_status check_rows(const handful_data *data, const handful_answers *answers,
                                 const handful_table *table, handful_pool *pool, handful_error *err)
{
    size_t id = HANDFUL_NONE, labels = HANDFUL_NONE;
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_ID, NULL, pool, &id, err));
    HANDFUL_CHECK(handful_table_column(table, HANDFUL_ROLE_LABEL, NULL, pool, &labels, err));
    const size_t skips = skip_column(table);
    handful_id_finder *finder = handful_id_finder_create(data, pool);
    for (size_t row = 0; finder && row < table->rows; row++) {
        const char *label = handful_table_cell(table, row, labels);
        if (!*label && !says_skip(table, row, skips))
            continue;
        const size_t sample = handful_id_find(finder, handful_table_cell(table, row, id));
        if (sample >= data->info.samples || !is_known(answers, sample, label, pool))
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu, has an answer that would be lost: add it to the "
                                "other labels first, or remove the file if it is out of date",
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
