#include "data/ids.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "data/paths.h"

/* Ever looser spellings of the samples' ids. Each map is built when it is first needed. */
typedef enum {
    EXACT,
    KEYS,
    TAILS,
    UPLOADS,
    SPELLINGS
} spelling;

typedef struct handful_id_finder {
    const handful_data *data;
    handful_pool *pool;
    handful_map maps[SPELLINGS];
} id_finder;

const char *handful_id_key(handful_pool *pool, const char *id)
{
    const char *key = handful_text_composed(pool, handful_text_slashed(pool, id));
    while (strncmp(key, "./", 2) == 0)
        key += 2;
    return key;
}

static void add(handful_map *map, const char *key, size_t sample)
{
    size_t *value = handful_map_at(map, key);
    *value = *value == HANDFUL_NONE || *value == sample ? sample : HANDFUL_AMBIGUOUS;
}

static void add_tails(handful_map *map, const char *key, size_t sample)
{
    add(map, key, sample);
    while ((key = strchr(key, '/')))
        add(map, ++key, sample);
}

/* An accent that a browser sent as a mark of its own is dropped. */
static void add_upload(handful_map *map, const char *key, size_t sample)
{
    const char *name = handful_path_base(key);
    add(map, handful_text_as_upload(map->pool, name), sample);
    add(map, handful_text_as_upload(map->pool, handful_text_decomposed(map->pool, name)), sample);
}

static size_t look_up(id_finder *finder, spelling level, const char *id)
{
    handful_map *map = &finder->maps[level];
    if (!map->pool) {
        map->pool = finder->pool;
        for (size_t sample = 0; sample < finder->data->info.samples; sample++) {
            const char *own = finder->data->files[sample].id;
            const char *key = level == EXACT ? own : handful_id_key(map->pool, own);
            if (level != TAILS) {
                (level == UPLOADS ? add_upload : add)(map, key, sample);
                continue;
            }
            key = handful_text_plain(map->pool, key);
            const int stem = (int)(handful_path_extension(key) - key);
            add_tails(map, key, sample);
            add_tails(map, handful_pool_format(map->pool, "%.*s", stem, key), sample);
        }
    }
    return handful_map_find(map, id);
}

static size_t find_row(const handful_data *data, const char *id)
{
    const bool plain = *id && !id[strspn(id, "0123456789")] && (*id != '0' || !id[1]);
    const size_t row = plain ? strtoull(id, NULL, 10) : HANDFUL_NONE;
    return row < data->info.samples ? row : HANDFUL_NONE;
}

static size_t find(id_finder *finder, const char *id)
{
    if (!finder->data->files)
        return find_row(finder->data, id);
    size_t sample = look_up(finder, EXACT, strncmp(id, "./", 2) == 0 ? id + 2 : id);
    if (sample != HANDFUL_NONE)
        return sample;
    const char *key = handful_id_key(finder->pool, id);
    sample = look_up(finder, KEYS, key);
    if (sample == HANDFUL_NONE)
        sample = look_up(finder, TAILS, handful_text_plain(finder->pool, key));

    /* Only the data's own folder may be dropped: test/cat/1.png is not train's cat/1.png. */
    const char *root = finder->data->root_name;
    for (const char *slash; sample == HANDFUL_NONE && (slash = strchr(key, '/')); key = slash + 1)
        if (strncmp(key, root, (size_t)(slash - key)) == 0 && !root[slash - key])
            sample = look_up(finder, KEYS, slash + 1);
    return sample;
}

handful_id_finder *handful_id_finder_create(const handful_data *data, handful_pool *pool)
{
    id_finder *finder = handful_arena_alloc(&pool->arena, 1, sizeof *finder);
    if (finder)
        *finder = (id_finder){data, pool};
    return finder;
}

size_t handful_id_find(handful_id_finder *finder, const char *id)
{
    return find(finder, id);
}

size_t handful_id_find_upload(handful_id_finder *finder, const char *name)
{
    return finder->data->files ? look_up(finder, UPLOADS, name) : HANDFUL_NONE;
}

size_t handful_id_find_exactly(handful_id_finder *finder, const char *id)
{
    if (!finder->data->files)
        return find_row(finder->data, id);
    size_t sample = look_up(finder, EXACT, id);
    if (sample == HANDFUL_NONE)
        sample = look_up(finder, KEYS, handful_id_key(finder->pool, id));
    return sample == HANDFUL_AMBIGUOUS ? HANDFUL_NONE : sample;
}

static bool is_id(void *finder, const char *cell)
{
    return find(finder, cell) != HANDFUL_NONE;
}

/* The first column whose first cell is an id. Of row numbers, only the first column can be sure. */
static size_t column_with_ids(id_finder *finder, const handful_table *table)
{
    const bool rows = !finder->data->files;
    if (rows && (table->columns < 2 || (table->header && *handful_table_name(table, 0, NULL))))
        return HANDFUL_NONE;
    for (size_t column = 0; column < (rows ? 1 : table->columns); column++)
        if (is_id(finder, handful_table_cell(table, 0, column)))
            return column;
    return HANDFUL_NONE;
}

static handful_status match_rows(id_finder *finder, handful_matched_table *matched,
                                 handful_error *err)
{
    const handful_table *table = &matched->table;
    matched->sample_of = handful_arena_alloc(&finder->pool->arena, table->rows, sizeof(size_t));
    if (!matched->sample_of)
        return handful_fail_memory(err, table->path);
    for (size_t row = 0; row < table->rows; row++) {
        const char *id = handful_table_cell(table, row, matched->id_column);
        const size_t sample = matched->sample_of[row] = find(finder, id);
        if (sample == HANDFUL_AMBIGUOUS)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu: \"%s\" fits more than one file; give its folders "
                                "and extension",
                                table->path, table->body[row].line, id);
        if (sample == HANDFUL_NONE && !matched->unknown++)
            matched->first_unknown = row;
    }
    /* One row number past the end means another numbering, and then every match is wrong. */
    if (!matched->unknown || (finder->data->files && matched->unknown < table->rows))
        return HANDFUL_OK;
    const size_t line = table->body[matched->first_unknown].line;
    const char *id = handful_table_cell(table, matched->first_unknown, matched->id_column);
    if (finder->data->files)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s: none of its ids names a sample (line %zu has \"%s\"; the data's "
                            "are like \"%s\")",
                            table->path, line, id, finder->data->files[0].id);
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s, line %zu: \"%s\" is not a row number from 0 to %zu; if the rows are "
                        "in the array's order, drop the ids (for labels, --id-column none)",
                        table->path, line, id, finder->data->info.samples - 1);
}

/* What `embed --rows` writes: the images that an array's rows came from, in order of index. */
static bool lists_rows(const handful_data *data, const handful_table *table)
{
    if (table->rows != data->info.samples ||
        find_row(data, handful_table_cell(table, 0, 1)) != HANDFUL_NONE)
        return false;
    double last = 0;
    for (size_t row = 0; row < table->rows; row++) {
        double index = INFINITY;
        handful_text_number(handful_table_cell(table, row, 0), &index);
        if (index < last)
            return false;
        last = index;
    }
    return true;
}

handful_status handful_table_match(const handful_data *data, const char *path,
                                   const handful_data_options *columns, handful_pool *pool,
                                   handful_matched_table *matched, handful_error *err)
{
    id_finder finder = {data, pool};
    const char *id_column = columns->id_column;
    const handful_table_hints hints = {id_column, columns->label_column, is_id, &finder,
                                       columns->group_column};
    *matched = (handful_matched_table){.id_column = HANDFUL_NONE};
    HANDFUL_CHECK(handful_table_read(path, &hints, &matched->table, err));
    if (!id_column && !data->files && matched->table.own)
        id_column = lists_rows(data, &matched->table) ? "none" : "id";
    if (!id_column && handful_table_find(&matched->table, "other_id", pool) != HANDFUL_NONE &&
        handful_table_find(&matched->table, "id", pool) != HANDFUL_NONE)
        id_column = "id"; /* an audit's, whose other ids may look more like files */
    if (id_column && strcmp(id_column, "none") == 0)
        return HANDFUL_OK;
    HANDFUL_CHECK(handful_table_column(&matched->table, HANDFUL_ROLE_ID, id_column, pool,
                                       &matched->id_column, err));
    if (matched->id_column == HANDFUL_NONE && matched->table.columns > 1)
        matched->id_column = column_with_ids(&finder, &matched->table);
    return matched->id_column == HANDFUL_NONE ? HANDFUL_OK : match_rows(&finder, matched, err);
}

handful_status handful_fail_two_values(const handful_table *table, size_t id_column, size_t first,
                                       size_t second, const char *const *values, const char *what,
                                       handful_error *err)
{
    return handful_fail(
        err, HANDFUL_ERR_DATA,
        "%s, lines %zu and %zu: \"%s\" has two %s, \"%.80s\" and \"%.80s\"; keep one", table->path,
        table->body[first].line, table->body[second].line,
        handful_table_cell(table, second, id_column), what, values[first], values[second]);
}

/* In a single column, a blank line is a sample without a value if that makes the count right. */
static handful_status rows_by_position(const handful_data *data, const handful_table *table,
                                       handful_pool *pool, size_t **row_of, handful_error *err)
{
    const size_t top = table->header ? table->header->line : 0, samples = data->info.samples;
    if (table->columns > 1 || table->rows == samples || table->lines - top != samples)
        return handful_data_align(data, table->rows, table->path, pool, row_of, err);
    HANDFUL_CHECK(handful_data_align(data, samples, table->path, pool, row_of, err));
    for (size_t sample = 0, row = 0; sample < samples; sample++) {
        size_t *own = &(*row_of)[sample];
        while (row < table->rows && table->body[row].line - top - 1 < *own)
            row++;
        *own = row < table->rows && table->body[row].line - top - 1 == *own ? row : HANDFUL_NONE;
    }
    return HANDFUL_OK;
}

handful_status handful_table_rows(const handful_data *data, const handful_matched_table *matched,
                                  const char *const *values, const char *what, handful_pool *pool,
                                  size_t **row_of, handful_error *err)
{
    const handful_table *table = &matched->table;
    if (!matched->sample_of)
        return rows_by_position(data, table, pool, row_of, err);
    *row_of = handful_arena_alloc(&pool->arena, data->info.samples, sizeof **row_of);
    if (!*row_of)
        return handful_fail_memory(err, table->path);
    memset(*row_of, 0xff, data->info.samples * sizeof **row_of); /* HANDFUL_NONE */
    for (size_t row = 0; row < table->rows; row++) {
        if (matched->sample_of[row] == HANDFUL_NONE)
            continue;
        size_t *own = &(*row_of)[matched->sample_of[row]];
        if (*own == HANDFUL_NONE || !*values[*own])
            *own = row;
        else if (*values[row] && strcmp(values[*own], values[row]) != 0)
            return handful_fail_two_values(table, matched->id_column, *own, row, values, what, err);
    }
    return HANDFUL_OK;
}
