/* CSV (RFC 4180) in UTF-8, as people and spreadsheets save it; or JSON Lines. */
#ifndef HANDFUL_DATA_TABLE_H
#define HANDFUL_DATA_TABLE_H

#include "base/files.h"
#include "data/text.h"

#define HANDFUL_OWN_COLUMNS "index,id,label"
#define HANDFUL_JSON_LINES_EXTENSIONS ".jsonl .ndjson"
#define HANDFUL_MAX_TABLE_BYTES ((size_t)2 << 30)

typedef struct {
    size_t first, count; /* cells, without the empty ones at the end */
    size_t line;
} handful_record;

typedef struct {
    const char *path;
    size_t rows, columns;
    const handful_record *body;   /* no title, header or blank row */
    const handful_record *header; /* NULL if there is none */
    size_t lines;
    size_t group_column; /* the one that the hints name, or HANDFUL_NONE */
    char delimiter;      /* 0 for JSON Lines */
    bool own;            /* it starts as those that Handful writes */

    handful_buffer text;
    handful_pool pool; /* the cells that are not in the text */
    const char **cells;
    handful_record *records;
    size_t cell_count, cell_capacity, record_count, record_capacity;
} handful_table;

/* What tells a header from a row of data, beside the usual column names and image files' names. */
typedef struct {
    const char *id_column, *label_column;
    bool (*is_id)(void *user, const char *cell);
    void *user;
    const char *group_column;
    bool numbers; /* it may be features, with spaces between them */
} handful_table_hints;

/* Free the table even if this fails. It keeps `path`. */
handful_status handful_table_read(const char *path, const handful_table_hints *hints,
                                  handful_table *table, handful_error *err);
void handful_table_free(handful_table *table);

/* The same, once the table has its `path` and `text`. */
handful_status handful_table_parse(handful_table *table, const handful_table_hints *hints,
                                   handful_error *err);

/* For a parser: adds cells, which must live as long as the table, as the record of its latest line.
 */
handful_status handful_table_add_record(handful_table *table, const char *const *cells,
                                        size_t count, handful_error *err);

/* Empty for a column that the row lacks, and for HANDFUL_NONE as the row or column. */
const char *handful_table_cell(const handful_table *table, size_t row, size_t column);

/* Without a header, columns are named 1, 2, 3 and so on, or "" if `pool` is NULL. */
const char *handful_table_name(const handful_table *table, size_t column, handful_pool *pool);

/* The first column with this name, or else with this name in any case, or HANDFUL_NONE. */
size_t handful_table_find(const handful_table *table, const char *name, handful_pool *pool);

typedef enum {
    HANDFUL_ROLE_ID,
    HANDFUL_ROLE_LABEL,
    HANDFUL_ROLE_SCORE,
    HANDFUL_ROLE_SPLIT
} handful_role;

/*
 * The column named `wanted` or, if that is NULL, the one whose name says that it has this role;
 * for ids, one that holds image files' names comes first. HANDFUL_NONE if there is none, and a
 * failure if there are two.
 */
handful_status handful_table_column(const handful_table *table, handful_role role,
                                    const char *wanted, handful_pool *pool, size_t *column,
                                    handful_error *err);

/* Whether a column can hold labels or numbers: it is no id, group, split or row counter. */
bool handful_table_is_value(const handful_table *table, size_t column, size_t id_column);

/* The only such column, or HANDFUL_NONE. */
size_t handful_table_only_value(const handful_table *table, size_t id_column);

/* Fails with "PATH PROBLEM (its columns: ...): ADVICE". */
handful_status handful_table_fail(const handful_table *table, const char *problem,
                                  const char *advice, handful_pool *pool, handful_error *err);

#endif
