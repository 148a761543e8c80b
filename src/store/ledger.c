#include "store/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/inputs.h"
#include "data/labels.h"
#include "store/database.h"

#define STAMP "'%Y-%m-%dT%H:%M:%fZ'"
#define EVENT_COLUMNS "e.content, e.path, e.who, e.action, c.name, e.time"
#define EVENTS " FROM events e JOIN steps s ON s.id = e.step LEFT JOIN classes c ON c.id = e.class "
#define NOT_UNDONE(step) " NOT EXISTS (SELECT 1 FROM steps u WHERE u.undoes = " step ") "
#define DECLARED " IN (SELECT class FROM events WHERE content IS NULL AND" NOT_UNDONE("step") ")"
#define REFUSE(verb, table)                                                                        \
    "CREATE TRIGGER IF NOT EXISTS no_" verb "_" table " BEFORE " verb " ON " table                 \
    " BEGIN SELECT raise(ABORT, 'the history is append-only'); END;"
#define APPEND_ONLY(table) REFUSE("update", table) REFUSE("delete", table)

static const char *const actions[] = {"label", "skip", "retract"};
static const char *const kinds[] = {"answer", "import", "class"};

enum {
    ADD_STEP,
    ADD_CLASS,
    ADD_EVENT,
    DECLARE,
    IS_DECLARED,
    WAS_SAID,
    LAST_EVENT,
    LAST_STEP,
    LIST_STANDING,
    LIST_STEP,
    LIST_CLASSES,
    REVISION
};

static const char add_step[] = "INSERT INTO steps (kind, who, source, undoes, time) VALUES"
                               " (?, ?, ?, nullif(?, 0), strftime(" STAMP ")) RETURNING id";
/* Whatever the clocks say, an answer given now comes after all the image's earlier ones. */
static const char add_event[] =
    "INSERT INTO events (step, content, path, who, action, class, time) VALUES (?1, ?2, ?3, ?4, ?5,"
    " (SELECT id FROM classes WHERE key = ?6), coalesce(strftime(" STAMP ", ?7),"
    " (SELECT max(strftime(" STAMP "), coalesce(strftime(" STAMP ", max(time), '+0.001 seconds'),"
    " '')) FROM events WHERE content = ?2)))";
static const char declare[] = "INSERT INTO events (step, who, action, class, time) SELECT ?, ?,"
                              " 'class', id, strftime(" STAMP ") FROM classes WHERE key = ?";
static const char is_declared[] = "SELECT 1 FROM classes WHERE key = ? AND id" DECLARED;
static const char was_said[] =
    "SELECT 1" EVENTS "WHERE e.content = ?1 AND e.action != 'retract' AND coalesce(c.key, '') = ?2"
    " AND EXISTS (SELECT 1 FROM events o JOIN steps t ON t.id = o.step WHERE o.content = ?1"
    " AND o.id != e.id AND t.time >= strftime(" STAMP
    ", ?3, 'unixepoch')) AND" NOT_UNDONE("e.step");
static const char last_event[] =
    "SELECT e.action, c.key, e.time > strftime(" STAMP ", ?3)" EVENTS
    "WHERE e.content = ?1 AND e.who = ?2 AND ?4 IN ('', s.source) AND" NOT_UNDONE(
        "e.step") "ORDER BY e.id DESC LIMIT 1";
static const char last_step[] = "SELECT id, source FROM steps s WHERE kind = ? AND who = ?"
                                " AND" NOT_UNDONE("s.id") "ORDER BY id DESC LIMIT 1";
/* Beside max(), SQLite takes the other columns from the row that has the maximum. */
static const char list_standing[] =
    "SELECT " EVENT_COLUMNS ", max(e.id) AS last" EVENTS "WHERE e.content NOT NULL AND" NOT_UNDONE(
        "e.step") "GROUP BY e.content, e.who ORDER BY e.content, e.time, last";
static const char list_step[] =
    "SELECT " EVENT_COLUMNS EVENTS "WHERE e.step = ? AND e.content NOT NULL ORDER BY e.id";
static const char list_classes[] =
    "SELECT name, id" DECLARED ", (SELECT count(*) FROM classes) FROM classes ORDER BY id";

static const char *const statements[] = {
    [ADD_STEP] = add_step,
    [ADD_CLASS] = "INSERT OR IGNORE INTO classes (key, name) VALUES (?, ?)",
    [ADD_EVENT] = add_event,
    [DECLARE] = declare,
    [IS_DECLARED] = is_declared,
    [WAS_SAID] = was_said,
    [LAST_EVENT] = last_event,
    [LAST_STEP] = last_step,
    [LIST_STANDING] = list_standing,
    [LIST_STEP] = list_step,
    [LIST_CLASSES] = list_classes,
    [REVISION] = "PRAGMA data_version",
};

// clang-format off
static const char schema[] =
    "CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, kind TEXT NOT NULL,"
    " who TEXT NOT NULL, source TEXT NOT NULL, time TEXT NOT NULL,"
    " undoes INTEGER UNIQUE REFERENCES steps);"
    "CREATE TABLE IF NOT EXISTS classes (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,"
    " name TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY,"
    " step INTEGER NOT NULL REFERENCES steps, content BLOB, path TEXT, who TEXT NOT NULL,"
    " action TEXT NOT NULL, class INTEGER REFERENCES classes, time TEXT NOT NULL);"
    "CREATE INDEX IF NOT EXISTS events_of_image ON events (content, who);"
    "CREATE INDEX IF NOT EXISTS events_of_step ON events (step);"
    APPEND_ONLY("steps") APPEND_ONLY("classes") APPEND_ONLY("events")
    "CREATE VIEW IF NOT EXISTS history AS SELECT e.time, e.who, s.source, e.path, e.action,"
    " c.name AS label, NOT" NOT_UNDONE("e.step") "AS undone" EVENTS "ORDER BY e.id";
// clang-format on

static const handful_database_format format = {
    .file_name = "a Handful project",
    .version = 1,
    .schema = schema,
    .statements = statements,
    .statement_count = HANDFUL_COUNT(statements),
    .if_unreadable = "use the Handful that wrote it, or an earlier copy of the file",
    .if_unusable = "a project needs a writable file, in a writable folder with room",
    .application_id = HANDFUL_PROJECT_MARK,
};

handful_status handful_ledger_open(const char *path, bool create, handful_ledger **ledger,
                                   handful_error *err)
{
    return handful_database_open_document(path, &format, create, ledger, err);
}

void handful_ledger_close(handful_ledger *ledger)
{
    handful_database_close(ledger);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static const char *copy_at(sqlite3_stmt *row, int column, handful_pool *pool)
{
    return handful_pool_format(pool, "%s", text_at(row, column));
}

static handful_status read_event(sqlite3_stmt *row, handful_pool *pool, handful_event *event,
                                 handful_error *err)
{
    const void *content = sqlite3_column_blob(row, 0);
    size_t action = 0;
    while (action < HANDFUL_COUNT(actions) && strcmp(text_at(row, 3), actions[action]) != 0)
        action++;
    if (!content || sqlite3_column_bytes(row, 0) != sizeof event->content ||
        action == HANDFUL_COUNT(actions) || (action == HANDFUL_ACTION_LABEL && !*text_at(row, 4)))
        return handful_fail(err, HANDFUL_ERR_DATA, "a project's event for \"%s\" is damaged: %s",
                            text_at(row, 1), format.if_unreadable);
    *event = (handful_event){.path = copy_at(row, 1, pool),
                             .who = copy_at(row, 2, pool),
                             .action = (handful_action)action,
                             .label = copy_at(row, 4, pool),
                             .time = copy_at(row, 5, pool)};
    memcpy(&event->content, content, sizeof event->content);
    return HANDFUL_OK;
}

static handful_status list_events(handful_ledger *ledger, size_t statement,
                                  const handful_sql_value *values, handful_pool *pool,
                                  handful_entries *entries, handful_error *err)
{
    handful_status status;
    handful_event *events = NULL;
    size_t count = 0, capacity = 0;
    sqlite3_stmt *row = NULL;
    HANDFUL_TRY(handful_database_run(ledger, statement, values, &row, err));
    while (row) {
        if (!handful_reserve(&events, &capacity, count + 1, sizeof *events))
            HANDFUL_TRY(handful_fail_memory(err, "the project's events"));
        HANDFUL_TRY(read_event(row, pool, &events[count++], err));
        HANDFUL_TRY(handful_database_next(ledger, &row, err));
    }
    handful_event *kept = handful_arena_alloc(&pool->arena, count, sizeof *kept);
    if (kept && events)
        memcpy(kept, events, count * sizeof *kept);
    *entries = (handful_entries){kept, count};
done:
    free(events);
    return handful_pool_status(pool, status, err);
}

static handful_status read_standing(handful_ledger *ledger, handful_pool *pool,
                                    handful_entries *standing, handful_error *err)
{
    HANDFUL_CHECK(list_events(ledger, LIST_STANDING, NULL, pool, standing, err));
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(ledger, LIST_CLASSES, NULL, &row, err));
    const size_t count = row ? (size_t)sqlite3_column_int64(row, 2) : 0;
    handful_ledger_class *classes = handful_arena_alloc(&pool->arena, count, sizeof *classes);
    standing->classes = classes;
    while (row && classes && standing->class_count < count) {
        classes[standing->class_count++] =
            (handful_ledger_class){copy_at(row, 0, pool), sqlite3_column_int(row, 1)};
        HANDFUL_CHECK(handful_database_next(ledger, &row, err));
    }
    return handful_pool_status(pool, HANDFUL_OK, err);
}

handful_status handful_ledger_read(handful_ledger *ledger, handful_pool *pool,
                                   handful_entries *standing, handful_error *err)
{
    return handful_database_finish(ledger, read_standing(ledger, pool, standing, err), err);
}

handful_status handful_ledger_revision(handful_ledger *ledger, int64_t *revision,
                                       handful_error *err)
{
    sqlite3_stmt *row = NULL;
    const handful_status status = handful_database_run(ledger, REVISION, NULL, &row, err);
    *revision = row ? sqlite3_column_int64(row, 0) : 0;
    return handful_database_finish(ledger, status, err);
}

handful_status handful_ledger_recall(handful_ledger *ledger, const handful_digest *content,
                                     const char *label, time_t since, bool *said,
                                     handful_error *err)
{
    handful_pool pool = {0};
    const handful_sql_value values[] = {{.blob = content, .size = sizeof *content},
                                        {.text = handful_class_key(&pool, label)},
                                        {.integer = since}};
    sqlite3_stmt *row = NULL;
    const handful_status status = handful_database_run(ledger, WAS_SAID, values, &row, err);
    *said = row != NULL;
    return handful_pool_close(&pool, handful_database_finish(ledger, status, err), err);
}

typedef struct {
    handful_ledger *ledger;
    const handful_step *step;
    int64_t id; /* 0 until the step is written */
    handful_pool pool;
} writer;

static handful_status write_step(writer *w, const char *kind, int64_t undoes, handful_error *err)
{
    const handful_sql_value values[] = {
        {.text = kind}, {.text = w->step->who}, {.text = w->step->source}, {.integer = undoes}};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(w->ledger, ADD_STEP, values, &row, err));
    w->id = sqlite3_column_int64(row, 0);
    return HANDFUL_OK;
}

/* Writes the step and the class that an event will refer to. An empty key is no class. */
static handful_status prepare(writer *w, const char *key, const char *name, handful_error *err)
{
    if (!w->id)
        HANDFUL_CHECK(write_step(w, kinds[w->step->kind], 0, err));
    const handful_sql_value values[] = {{.text = key}, {.text = name}};
    return *key ? handful_database_run(w->ledger, ADD_CLASS, values, NULL, err) : HANDFUL_OK;
}

static handful_status declare_class(writer *w, const char *name, handful_error *err)
{
    const handful_sql_value key = {.text = handful_class_key(&w->pool, name)};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(w->ledger, IS_DECLARED, &key, &row, err));
    if (row)
        return HANDFUL_OK;
    HANDFUL_CHECK(prepare(w, key.text, name, err));
    const handful_sql_value values[] = {{.integer = w->id}, {.text = w->step->who}, key};
    return handful_database_run(w->ledger, DECLARE, values, NULL, err);
}

static bool says_the_same(sqlite3_stmt *row, const handful_event *event, const char *key)
{
    return row && strcmp(text_at(row, 0), actions[event->action]) == 0 &&
           strcmp(text_at(row, 1), key) == 0;
}

/*
 * Points `count` at what an imported event is. Without a time of its own it is outdated if this
 * source said it last time too: importing an old file again undoes no correction.
 */
static handful_status judge(writer *w, const handful_event *event, const char *key,
                            handful_import_report *tally, size_t **count, handful_error *err)
{
    handful_sql_value values[] = {{.blob = &event->content, .size = sizeof event->content},
                                  {.text = event->who},
                                  {.text = event->time ? event->time : ""},
                                  {.text = ""}};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(w->ledger, LAST_EVENT, values, &row, err));
    const bool answered = row && strcmp(text_at(row, 0), actions[HANDFUL_ACTION_RETRACT]) != 0;
    if (row ? says_the_same(row, event, key) : event->action == HANDFUL_ACTION_RETRACT) {
        *count = &tally->unchanged;
    } else if (row && sqlite3_column_type(row, 2) != SQLITE_NULL) {
        *count = sqlite3_column_int(row, 2) ? &tally->outdated : &tally->added;
    } else if (row) {
        values[3].text = w->step->source;
        HANDFUL_CHECK(handful_database_run(w->ledger, LAST_EVENT, values, &row, err));
        *count = says_the_same(row, event, key) ? &tally->outdated : &tally->added;
    }
    tally->replaced += answered && *count == &tally->added;
    return HANDFUL_OK;
}

static handful_status write_event(writer *w, const handful_event *event,
                                  handful_import_report *tally, handful_error *err)
{
    const char *key =
        event->action == HANDFUL_ACTION_LABEL ? handful_class_key(&w->pool, event->label) : "";
    size_t *count = &tally->added;
    if (w->step->kind == HANDFUL_STEP_IMPORT)
        HANDFUL_CHECK(judge(w, event, key, tally, &count, err));
    ++*count;
    if (count != &tally->added)
        return HANDFUL_OK;
    HANDFUL_CHECK(prepare(w, key, event->label, err));
    const handful_sql_value values[] = {{.integer = w->id},
                                        {.blob = &event->content, .size = sizeof event->content},
                                        {.text = event->path},
                                        {.text = event->who},
                                        {.text = actions[event->action]},
                                        {.text = key},
                                        {.text = event->time ? event->time : ""}};
    return handful_database_run(w->ledger, ADD_EVENT, values, NULL, err);
}

handful_status handful_ledger_append(handful_ledger *ledger, const handful_step *step,
                                     const handful_entries *entries, const handful_context *context,
                                     handful_import_report *tally, handful_error *err)
{
    HANDFUL_CHECK(handful_database_begin(ledger, err));
    handful_status status = HANDFUL_OK;
    writer w = {ledger, step};
    for (size_t i = 0; i < entries->class_count; i++)
        if (entries->classes[i].declared)
            HANDFUL_TRY(declare_class(&w, entries->classes[i].name, err));
    for (size_t i = 0; i < entries->event_count; i++) {
        HANDFUL_TRY(handful_progress(context, "recording", i, entries->event_count, err));
        HANDFUL_TRY(write_event(&w, &entries->events[i], tally, err));
    }
done:
    status = handful_database_finish(ledger, handful_pool_status(&w.pool, status, err), err);
    return handful_pool_close(&w.pool, status, err);
}

static handful_status undo_last(writer *w, handful_pool *pool, const char **source,
                                handful_entries *undone, handful_error *err)
{
    const handful_sql_value values[] = {{.text = kinds[w->step->kind]}, {.text = w->step->who}};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(w->ledger, LAST_STEP, values, &row, err));
    if (!row)
        return HANDFUL_OK;
    const handful_sql_value id = {.integer = sqlite3_column_int64(row, 0)};
    *source = copy_at(row, 1, pool);
    HANDFUL_CHECK(list_events(w->ledger, LIST_STEP, &id, pool, undone, err));
    return write_step(w, "undo", id.integer, err);
}

handful_status handful_ledger_undo(handful_ledger *ledger, const handful_step *step,
                                   handful_pool *pool, const char **source, handful_entries *undone,
                                   handful_error *err)
{
    *source = NULL;
    *undone = (handful_entries){0};
    HANDFUL_CHECK(handful_database_begin(ledger, err));
    return handful_database_finish(
        ledger, undo_last(&(writer){ledger, step}, pool, source, undone, err), err);
}
