#include "data/runs.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "data/table.h"

#define MOST_RUNS ((size_t)10000)

enum {
    NET,
    RUN,
    ACCURACY,
    SHARE,
    SIZE,
    SUBSET,
    SECONDS,
    EARLY,
    COLUMNS = EARLY + HANDFUL_SUBSET_EPOCHS
};

typedef struct {
    handful_table table;
    handful_pool pool;
    size_t columns[COLUMNS];
    bool percents[COLUMNS]; /* a bare figure in it is out of 100 */
    size_t samples;
    handful_error *err;
} reader;

static const char *cell_at(const reader *r, size_t row, size_t column)
{
    return handful_table_cell(&r->table, row, r->columns[column]);
}

static const char *name_at(reader *r, size_t row, size_t column)
{
    return handful_text_composed(&r->pool, cell_at(r, row, column));
}

static bool is_removal(const reader *r, size_t row)
{
    const char *cell = cell_at(r, row, ACCURACY);
    return handful_text_among(cell, strlen(cell), "remove");
}

static handful_status refuse(reader *r, size_t row, size_t column, const char *wanted)
{
    return handful_fail(r->err, HANDFUL_ERR_DATA, "%s, line %zu: %s is \"%.40s\", and must be %s",
                        r->table.path, r->table.body[row].line,
                        handful_table_name(&r->table, r->columns[column], &r->pool),
                        cell_at(r, row, column), wanted);
}

static handful_status find_columns(reader *r)
{
    static const char *const names[EARLY] = {"net",  "run",    "accuracy", "share",
                                             "size", "subset", "seconds"};
    for (size_t c = 0; c < COLUMNS; c++)
        r->columns[c] = handful_table_find(
            &r->table,
            c < EARLY ? names[c] : handful_pool_format(&r->pool, "val_%zu", c - EARLY + 1),
            &r->pool);
    for (size_t c = 0; c <= SHARE; c++)
        if (r->columns[c] == HANDFUL_NONE && (c < SHARE || r->columns[SIZE] == HANDFUL_NONE))
            return handful_table_fail(
                &r->table, handful_pool_format(&r->pool, "has no column \"%s\"", names[c]),
                "runs need net, run, accuracy, and share or size", &r->pool, r->err);
    if (handful_table_find(&r->table, "val_0", &r->pool) != HANDFUL_NONE)
        return handful_fail(r->err, HANDFUL_ERR_DATA,
                            "%s has a column val_0: epochs count from 1, as val_1 to val_%d",
                            r->table.path, HANDFUL_SUBSET_EPOCHS);
    if (r->table.rows == 0 || r->table.rows > MOST_RUNS)
        return handful_fail(r->err, HANDFUL_ERR_DATA, "%s has %zu runs: give from 1 to %zu",
                            r->table.path, r->table.rows, MOST_RUNS);
    return HANDFUL_OK;
}

/* NaN for an empty cell. A figure with a percent sign comes back divided by 100. */
static handful_status read_figure(reader *r, size_t row, size_t column, double *value, bool *bare)
{
    const char *cell = cell_at(r, row, column);
    size_t length = strlen(cell);
    *value = NAN;
    *bare = length == 0 || cell[length - 1] != '%';
    if (length == 0 || handful_text_among(cell, length, "nan na n/a none null"))
        return HANDFUL_OK;
    while (!*bare && length > 0 && strchr("% ", cell[length - 1]))
        length--;
    char text[48] = "";
    memcpy(text, cell, length < sizeof text ? length : 0);
    /* A decimal comma; but in a count it may as well part the thousands. */
    const bool decimal = column == SECONDS ? r->table.delimiter == ';' : column != SIZE;
    char *comma = decimal ? strchr(text, ',') : NULL;
    if (comma)
        *comma = '.';
    if (!handful_text_number(text, value) || *value < 0)
        return refuse(r, row, column, "a plain number, 0 or more");
    *value /= *bare ? 1 : 100;
    return HANDFUL_OK;
}

/* The epochs' columns are one kind, since the first may well be under 1%. */
static handful_status find_scales(reader *r)
{
    for (size_t row = 0; row < r->table.rows; row++)
        for (size_t c = ACCURACY; c < COLUMNS; c++) {
            double value = 0;
            bool bare = false;
            if ((c > SHARE && c < EARLY) || is_removal(r, row))
                continue;
            HANDFUL_CHECK(read_figure(r, row, c, &value, &bare));
            r->percents[HANDFUL_MIN(c, EARLY)] |= bare && value > 1;
        }
    return HANDFUL_OK;
}

static handful_status read_share(reader *r, size_t row, size_t column, double *value)
{
    bool bare = false;
    HANDFUL_CHECK(read_figure(r, row, column, value, &bare));
    if (column == ACCURACY && bare && r->percents[column] && *value > 0 && *value < 1)
        return refuse(r, row, column, "in percent, since another in its column is above 1");
    *value /= bare && r->percents[HANDFUL_MIN(column, EARLY)] ? 100 : 1;
    return *value > 1 ? refuse(r, row, column, "at most 100%") : HANDFUL_OK;
}

static handful_status read_kept(reader *r, size_t row, double *share)
{
    if (r->columns[SHARE] != HANDFUL_NONE) {
        HANDFUL_CHECK(read_share(r, row, SHARE, share));
        return *share > 0 ? HANDFUL_OK : refuse(r, row, SHARE, "above 0");
    }
    double size = 0;
    bool bare = false;
    HANDFUL_CHECK(read_figure(r, row, SIZE, &size, &bare));
    *share = size / (double)r->samples;
    return bare && size >= 1 && *share <= 1 && size == floor(size)
               ? HANDFUL_OK
               : refuse(
                     r, row, SIZE,
                     handful_pool_format(&r->pool, "a count from 1 to the data's %zu", r->samples));
}

static handful_status read_run(reader *r, size_t row, handful_arena *arena, handful_listed_run *run)
{
    const char *name = name_at(r, row, RUN), *subset = name_at(r, row, SUBSET);
    *run = (handful_listed_run){handful_arena_format(arena, "%s", name),
                                handful_arena_format(arena, "%s", *subset ? subset : name),
                                .line = r->table.body[row].line};
    bool bare = false;
    HANDFUL_CHECK(read_kept(r, row, &run->share));
    HANDFUL_CHECK(read_share(r, row, ACCURACY, &run->accuracy));
    HANDFUL_CHECK(read_figure(r, row, SECONDS, &run->seconds, &bare));
    for (size_t e = 0; e < HANDFUL_SUBSET_EPOCHS; e++) {
        HANDFUL_CHECK(read_share(r, row, EARLY + e, &run->early[e]));
        run->epochs += run->epochs == e && !isnan(run->early[e]);
    }
    return HANDFUL_OK;
}

static handful_status read_list(reader *r, handful_arena *arena, handful_run_list *list)
{
    HANDFUL_CHECK(find_columns(r));
    HANDFUL_CHECK(find_scales(r));
    *list = (handful_run_list){
        handful_arena_format(arena, "%s", name_at(r, 0, NET)),
        handful_arena_alloc(arena, r->table.rows, sizeof *list->runs),
        .removed = handful_arena_alloc(arena, r->table.rows, sizeof *list->removed)};
    handful_map names = {&r->pool};
    for (size_t row = 0; !arena->failed && row < r->table.rows; row++) {
        if (!*list->net || strcmp(name_at(r, row, NET), list->net) != 0)
            return refuse(r, row, NET, "the one network that the file is about");
        size_t *earlier = handful_map_at(&names, name_at(r, row, RUN));
        if (!*cell_at(r, row, RUN) || *earlier != HANDFUL_NONE)
            return refuse(r, row, RUN, "a name that no other row has");
        *earlier = row;
        if (is_removal(r, row))
            list->removed[list->removed_count++] =
                handful_arena_format(arena, "%s", name_at(r, row, RUN));
        else
            HANDFUL_CHECK(read_run(r, row, arena, &list->runs[list->count++]));
    }
    return arena->failed ? handful_fail_memory(r->err, "the runs") : HANDFUL_OK;
}

handful_status handful_read_runs(const char *path, size_t samples, handful_arena *arena,
                                 handful_run_list *list, handful_error *err)
{
    reader r = {.samples = samples, .err = err};
    handful_status status =
        handful_table_read(path, &(handful_table_hints){"run", "accuracy"}, &r.table, err);
    if (status == HANDFUL_OK)
        status = read_list(&r, arena, list);
    handful_table_free(&r.table);
    return handful_pool_close(&r.pool, status, err);
}
