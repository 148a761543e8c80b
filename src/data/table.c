#include "data/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/fail.h"
#include "data/json_lines.h"
#include "data/paths.h"

enum {
    SNIFFED_ROWS = 50,
    TIERS = 3
};

/* Names in lower case without punctuation, the most telling first. */
static const struct {
    const char *what, *advice;
    const char *names[TIERS];
} roles[] = {
    [HANDFUL_ROLE_ID] = {"ids",
                         "choose one with --id-column",
                         {"path filepath file filename fname image img imagepath imgpath imagefile "
                          "imagename imgname images files paths filenames",
                          "id imageid imgid idcode sampleid", "name index idx row"}},
    [HANDFUL_ROLE_LABEL] = {"labels",
                            "choose one with --label-column",
                            {"label labels",
                             "class classes classname labelname category target targets y",
                             "classid labelid categoryid choice species breed diagnosis tag tags"}},
    [HANDFUL_ROLE_SCORE] = {"scores", "keep only one", {"score scores", "", ""}},
    [HANDFUL_ROLE_SPLIT] = {"splits", "keep only one", {"split", "set subset partition", "usage"}},
};

static size_t tier_of(handful_role role, const char *name)
{
    char plain[16];
    size_t length = 0;
    for (; *name && length < sizeof plain; name++)
        if (!strchr(" _-.#", *name))
            plain[length++] = *name;
    size_t tier = 0;
    while (tier < TIERS && !handful_text_among(plain, length, roles[role].names[tier]))
        tier++;
    return tier;
}

static size_t line_break(const char *at)
{
    return at[0] == '\r' && at[1] == '\n' ? 2 : at[0] == '\r' || at[0] == '\n';
}

/* Our own tables hold files' names as they are on disk, which may be any bytes. */
static handful_status check_utf8(const handful_table *table, handful_error *err)
{
    const uint8_t *bytes = table->text.bytes;
    for (size_t at = 0, line = 1; at < table->text.size;) {
        int32_t code = bytes[at];
        const ssize_t size =
            code < 0x80 || table->own
                ? 1
                : utf8proc_iterate(bytes + at, (ssize_t)(table->text.size - at), &code);
        if (code <= 0)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu: not UTF-8 text; save the file as \"CSV UTF-8\"",
                                table->path, line);
        line += code == '\n';
        at += (size_t)size;
    }
    return HANDFUL_OK;
}

/* How many of the first rows have this delimiter outside quotes; 0 unless the first or most do. */
static size_t rows_with(const char *text, char delimiter)
{
    size_t rows = 0, found = 0;
    bool first = false;
    while (*(text += strspn(text, "\r\n")) && rows < SNIFFED_ROWS) {
        bool quoted = false, has = false;
        for (const char *start = text; *text && (quoted || !line_break(text)); text++) {
            if (*text == '"' && (quoted || text == start || strchr(",;\t| \"", text[-1])))
                quoted = !quoted;
            has |= !quoted && *text == delimiter;
        }
        first |= has && rows == 0;
        found += has;
        rows++;
    }
    return first || 2 * found >= rows ? found : 0;
}

static char choose_delimiter(const char *text, const handful_table_hints *hints)
{
    char best = '\n'; /* one column */
    size_t most = 0;
    for (const char *delimiter = "\t;,|"; *delimiter; delimiter++) {
        const size_t rows = rows_with(text, *delimiter);
        if (rows > most) {
            most = rows;
            best = *delimiter;
        }
    }
    char word[1024] = "", after = 0; /* Caffe's lists, "cat/1.jpg 0"; and numpy.savetxt's */
    double value = 0;
    if (!most && sscanf(text, "%1023s%c", word, &after) == 2 && after == ' ' &&
        (handful_path_has(word, HANDFUL_IMAGE_EXTENSIONS) ||
         (hints->numbers && handful_text_number(word, &value))))
        return ' ';
    return best;
}

/* Bytes of padding at the start of `text`: a space, a tab or a no-break space. */
static size_t padding(const char *text, char delimiter)
{
    if (*text != delimiter && (*text == ' ' || *text == '\t'))
        return 1;
    return text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

/* Unquotes the cell at `*at` in place, and stops on what ends it. NULL for an unclosed quote. */
static char *scan_cell(handful_table *table, char **at, char **end)
{
    char *from = *at + strspn(*at, " "); /* as delimiters too, several spaces are one */
    while (padding(from, table->delimiter))
        from += padding(from, table->delimiter);
    char *const cell = from, *to = from;
    if (*from == '"') {
        for (from++; *from != '"' || from[1] == '"'; from++) {
            if (!*from)
                return NULL;
            table->lines += line_break(from) == 1;
            from += *from == '"';
            *to++ = *from;
        }
        from++;
    }
    for (*end = to; *from && *from != table->delimiter && !line_break(from);) {
        const size_t blank = padding(from, table->delimiter);
        for (size_t i = 0; i < HANDFUL_MAX(blank, 1); i++)
            *to++ = *from++;
        if (!blank)
            *end = to;
    }
    *at = from;
    return cell;
}

static bool add_cell(handful_table *table, handful_record *record, const char *cell)
{
    if (!handful_reserve(&table->cells, &table->cell_capacity, table->cell_count + 1,
                         sizeof *table->cells))
        return false;
    table->cells[table->cell_count++] = cell;
    if (*cell)
        record->count = table->cell_count - record->first;
    return true;
}

static handful_status end_record(handful_table *table, handful_record record, handful_error *err)
{
    table->cell_count = record.first + record.count;
    if (!handful_reserve(&table->records, &table->record_capacity, table->record_count + 1,
                         sizeof record))
        return handful_fail_memory(err, table->path);
    if (record.count)
        table->records[table->record_count++] = record;
    return HANDFUL_OK;
}

handful_status handful_table_add_record(handful_table *table, const char *const *cells,
                                        size_t count, handful_error *err)
{
    handful_record record = {table->cell_count, 0, table->lines};
    for (size_t i = 0; i < count; i++)
        if (!add_cell(table, &record, cells[i]))
            return handful_fail_memory(err, table->path);
    return end_record(table, record, err);
}

static handful_status parse_record(handful_table *table, char **at, handful_error *err)
{
    handful_record record = {table->cell_count, 0, ++table->lines};
    for (bool more = true; more;) {
        char *end = NULL;
        const char *cell = scan_cell(table, at, &end);
        if (!cell)
            return handful_fail(err, HANDFUL_ERR_DATA, "%s, line %zu: a quote is never closed",
                                table->path, record.line);
        more = **at && !line_break(*at);
        *at += more ? 1 : line_break(*at);
        *end = '\0';
        /* The apostrophe is what keeps a spreadsheet from running the rest. */
        if (!add_cell(table, &record, cell + (*cell == '\'' && handful_text_formula(cell))))
            return handful_fail_memory(err, table->path);
    }
    return end_record(table, record, err);
}

static const char *cell_of(const handful_table *table, const handful_record *record, size_t column)
{
    return column < record->count ? table->cells[record->first + column] : "";
}

static const char *heading(const handful_table *table, size_t column)
{
    return table->header ? cell_of(table, table->header, column) : "";
}

typedef struct {
    size_t filled;
    bool names, ids; /* it has a known column name; it has an id */
} row_traits;

static row_traits traits_of(const handful_table *table, size_t record,
                            const handful_table_hints *hints)
{
    row_traits traits = {0};
    for (size_t i = 0; i < table->records[record].count; i++) {
        const char *cell = cell_of(table, &table->records[record], i);
        const bool named_by_user = (hints->id_column && !strcasecmp(cell, hints->id_column)) ||
                                   (hints->label_column && !strcasecmp(cell, hints->label_column));
        traits.filled += *cell || i == 0; /* pandas leaves its index's name empty */
        traits.names |= named_by_user && !isdigit((unsigned char)*cell);
        for (handful_role role = HANDFUL_ROLE_ID; role <= HANDFUL_ROLE_SCORE; role++)
            traits.names |= tier_of(role, cell) < TIERS;
        const bool id = *cell && hints->is_id && hints->is_id(hints->user, cell);
        if (handful_path_has(cell, HANDFUL_IMAGE_EXTENSIONS) || (id && i == 0 && !traits.names))
            return (row_traits){table->records[record].count, .ids = true};
        traits.ids |= id;
    }
    return traits;
}

/*
 * The header is the first row with a known name; failing that, the row above the first id, if it
 * is as full. A single cell above a wider table is a title.
 */
static size_t find_header(const handful_table *table, const handful_table_hints *hints,
                          size_t *body)
{
    const size_t sniffed = HANDFUL_MIN(table->record_count, SNIFFED_ROWS);
    size_t least = 1, above = 0, first_full = HANDFUL_NONE;
    for (size_t i = 0; i < sniffed; i++)
        least = table->records[i].count > 1 ? 2 : least;
    for (size_t i = 0; i < sniffed; i++) {
        const row_traits traits = traits_of(table, i, hints);
        /* In a bare list of labels, a later line may well read "target" or "y". */
        if (traits.names && traits.filled >= least && (least > 1 || i == 0)) {
            *body = i + 1;
            return i;
        }
        if (traits.ids && (least > 1 || i == 0 || !hints->is_id)) {
            const bool has_header = i > 0 && above >= HANDFUL_MAX(traits.filled, least);
            *body = i;
            return has_header ? i - 1 : HANDFUL_NONE;
        }
        if (first_full == HANDFUL_NONE && least > 1 && traits.filled >= least)
            first_full = i;
        above = traits.filled;
    }
    *body = first_full == HANDFUL_NONE ? 0 : first_full + 1;
    return first_full;
}

static handful_status find_body(handful_table *table, const handful_table_hints *hints,
                                handful_error *err)
{
    if (!table->record_count)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is empty", table->path);
    size_t body = 1;
    const size_t header = table->delimiter ? find_header(table, hints, &body) : 0;
    table->header = header == HANDFUL_NONE ? NULL : &table->records[header];
    table->body = &table->records[body];
    table->rows = table->record_count - body;
    table->columns = header == HANDFUL_NONE ? 0 : table->header->count;
    for (size_t row = 0; row < table->rows; row++) {
        const handful_record *record = &table->body[row];
        if (header != HANDFUL_NONE && record->count > table->columns)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s, line %zu: %zu cells under a header of %zu; put quotes around "
                                "text that holds '%c'",
                                table->path, record->line, record->count, table->columns,
                                table->delimiter);
        table->columns = HANDFUL_MAX(table->columns, record->count);
    }
    return HANDFUL_OK;
}

handful_status handful_table_read(const char *path, const handful_table_hints *hints,
                                  handful_table *table, handful_error *err)
{
    *table = (handful_table){path};
    HANDFUL_CHECK(handful_file_read(path, HANDFUL_MAX_TABLE_BYTES, &table->text, err));
    return handful_table_parse(table, hints, err);
}

handful_status handful_table_parse(handful_table *table, const handful_table_hints *hints,
                                   handful_error *err)
{
    char *at = (char *)table->text.bytes;
    if (strncmp(at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    table->own = strncmp(at, HANDFUL_OWN_COLUMNS, strlen(HANDFUL_OWN_COLUMNS)) == 0;
    HANDFUL_CHECK(check_utf8(table, err));
    if (handful_path_has(table->path, HANDFUL_JSON_LINES_EXTENSIONS)) {
        HANDFUL_CHECK(handful_json_lines_parse(at, table, err));
    } else {
        table->delimiter = choose_delimiter(at, hints);
        while (*at)
            HANDFUL_CHECK(parse_record(table, &at, err));
    }
    HANDFUL_CHECK(find_body(table, hints, err));
    handful_pool pool = {0};
    table->group_column =
        hints->group_column ? handful_table_find(table, hints->group_column, &pool) : HANDFUL_NONE;
    return handful_pool_close(&pool, HANDFUL_OK, err);
}

void handful_table_free(handful_table *table)
{
    free(table->text.bytes);
    free(table->cells);
    free(table->records);
    handful_arena_release(&table->pool.arena);
    *table = (handful_table){0};
}

const char *handful_table_cell(const handful_table *table, size_t row, size_t column)
{
    return row < table->rows ? cell_of(table, &table->body[row], column) : "";
}

const char *handful_table_name(const handful_table *table, size_t column, handful_pool *pool)
{
    return table->header ? cell_of(table, table->header, column)
           : pool        ? handful_pool_format(pool, "%zu", column + 1)
                         : "";
}

size_t handful_table_find(const handful_table *table, const char *name, handful_pool *pool)
{
    size_t found = HANDFUL_NONE;
    for (size_t column = 0; column < table->columns; column++) {
        const char *own = handful_table_name(table, column, pool);
        if (strcmp(own, name) == 0)
            return column;
        if (found == HANDFUL_NONE && strcasecmp(own, name) == 0)
            found = column;
    }
    return found;
}

handful_status handful_table_column(const handful_table *table, handful_role role,
                                    const char *wanted, handful_pool *pool, size_t *column,
                                    handful_error *err)
{
    *column = wanted ? handful_table_find(table, wanted, pool) : HANDFUL_NONE;
    if (wanted && *column == HANDFUL_NONE)
        return handful_table_fail(table, handful_pool_format(pool, "has no column \"%s\"", wanted),
                                  roles[role].advice, pool, err);
    size_t best = 2 * TIERS + 1, rival = HANDFUL_NONE;
    for (size_t i = 0; i < table->columns && !wanted; i++) {
        const bool files =
            role == HANDFUL_ROLE_ID &&
            handful_path_has(handful_table_cell(table, 0, i), HANDFUL_IMAGE_EXTENSIONS);
        const size_t rank = tier_of(role, heading(table, i)) + (files ? 0 : TIERS + 1);
        if (rank < best) {
            best = rank;
            *column = i;
            rival = HANDFUL_NONE;
        } else if (rank == best && *column != HANDFUL_NONE) {
            rival = i;
        }
    }
    if (rival == HANDFUL_NONE)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA, "%s: both \"%s\" and \"%s\" could hold the %s; %s",
                        table->path, handful_table_name(table, *column, pool),
                        handful_table_name(table, rival, pool), roles[role].what,
                        roles[role].advice);
}

bool handful_table_is_value(const handful_table *table, size_t column, size_t id_column)
{
    const char *name = heading(table, column);
    if (column == id_column || column == table->group_column ||
        (table->header && (!*name || strcmp(name, "Unnamed: 0") == 0)))
        return false;
    return tier_of(HANDFUL_ROLE_SPLIT, name) == TIERS &&
           (tier_of(HANDFUL_ROLE_ID, name) == TIERS || strcasecmp(name, "name") == 0);
}

size_t handful_table_only_value(const handful_table *table, size_t id_column)
{
    size_t found = HANDFUL_NONE, count = 0;
    for (size_t column = 0; column < table->columns; column++) {
        if (handful_table_is_value(table, column, id_column)) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : HANDFUL_NONE;
}

handful_status handful_table_fail(const handful_table *table, const char *problem,
                                  const char *advice, handful_pool *pool, handful_error *err)
{
    const size_t shown = HANDFUL_MIN(table->columns, 8);
    const char *names = "";
    for (size_t i = 0; i < shown; i++)
        names = handful_pool_format(pool, "%s%s%.40s", names, i ? ", " : "",
                                    handful_table_name(table, i, pool));
    return handful_fail(err, HANDFUL_ERR_DATA, "%s %s (its columns: %s%s): %s", table->path,
                        problem, names, shown < table->columns ? ", ..." : "", advice);
}
