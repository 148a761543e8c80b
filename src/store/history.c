#include "store/history.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "store/database.h"
#include "store/settings.h"

enum {
    ADD_RUN,
    ADD_EPOCH,
    ADD_RECALL,
    FIND_RUN,
    FIND_EPOCHS,
    FIND_RECALLS,
    LIST_RUNS,
    DROP_EPOCHS,
    DROP_RUN
};

/* SQLite stores NaN as NULL: for a diverged run, an epoch without validation, an untested class. */
static const char add_run[] =
    "INSERT OR IGNORE INTO runs (key, data, test_key, train_key, method, parameters,"
    " size, share, net, regimen, side, classes, balanced, seed, accuracy, best_epoch,"
    " seconds) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
static const char find_run[] =
    "SELECT id, accuracy, best_epoch, seconds,"
    " (SELECT count(*) FROM epochs WHERE run = id),"
    " (SELECT count(*) FROM recalls WHERE run = id) FROM runs WHERE key = ?";
static const char list_runs[] = "SELECT count(*) OVER (), key, test_key, train_key, size, share,"
                                " seed, balanced FROM runs WHERE net = ? ORDER BY id";

static const char *const statements[] = {
    [ADD_RUN] = add_run,
    [ADD_EPOCH] = "INSERT INTO epochs VALUES (?, ?, ?, ?)",
    [ADD_RECALL] = "INSERT INTO recalls VALUES (?, ?, ?)",
    [FIND_RUN] = find_run,
    [FIND_EPOCHS] = "SELECT loss, validation_accuracy FROM epochs WHERE run = ? ORDER BY epoch",
    [FIND_RECALLS] = "SELECT recall FROM recalls WHERE run = ? ORDER BY class",
    [LIST_RUNS] = list_runs,
    [DROP_EPOCHS] = "DELETE FROM epochs WHERE run IN (SELECT id FROM runs WHERE key = ?)",
    [DROP_RUN] = "DELETE FROM runs WHERE key = ?",
};

static const handful_database_format format = {
    .file_name = "handful-history.sqlite",
    .version = 1,
    .schema = "CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,"
              " finished TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, data TEXT, test_key BLOB,"
              " train_key BLOB, method TEXT, parameters TEXT, size INTEGER, share REAL, net TEXT,"
              " regimen TEXT, side INTEGER, classes INTEGER, balanced INTEGER, seed INTEGER,"
              " accuracy REAL, best_epoch INTEGER, seconds REAL);"
              "CREATE TABLE IF NOT EXISTS epochs (run INTEGER REFERENCES runs, epoch INTEGER,"
              " loss REAL, validation_accuracy REAL, PRIMARY KEY (run, epoch)) WITHOUT ROWID;"
              "CREATE TABLE IF NOT EXISTS recalls (run INTEGER REFERENCES runs, class INTEGER,"
              " recall REAL, PRIMARY KEY (run, class)) WITHOUT ROWID",
    .statements = statements,
    .statement_count = HANDFUL_COUNT(statements),
    .if_unreadable = "move it away, or set HANDFUL_HISTORY to another folder",
    .if_unusable = "set HANDFUL_HISTORY to a writable folder with room",
};

handful_status handful_history_open(handful_history **history, handful_error *err)
{
    static const handful_place places[] = {
        {"HANDFUL_HISTORY", ""}, {"XDG_DATA_HOME", "/handful"}, {"HOME", "/.local/share/handful"}};
    handful_arena arena = {0};
    const char *folder = NULL;
    handful_status status =
        handful_choose_folder(places, HANDFUL_COUNT(places), &arena, &folder, err);
    if (status == HANDFUL_OK)
        status = handful_database_open(folder, &format, history, err);
    handful_arena_release(&arena);
    return status;
}

void handful_history_close(handful_history *history)
{
    handful_database_close(history);
}

static handful_status add_rows(handful_history *history, const handful_history_entry *entry,
                               const handful_run *run, handful_error *err)
{
    const handful_train_setup *setup = entry->setup;
    const handful_sql_value values[] = {
        {.blob = &entry->key, .size = sizeof entry->key},
        {.text = entry->data ? entry->data : ""},
        {.blob = &entry->test_key, .size = sizeof entry->test_key},
        {.blob = &entry->train_key, .size = sizeof entry->train_key},
        {.text = entry->method},
        {.text = entry->parameters},
        {.integer = (int64_t)entry->size},
        {.real = &entry->share},
        {.text = setup->net},
        {.text = setup->regimen},
        {.integer = (int64_t)setup->side},
        {.integer = (int64_t)setup->classes},
        {.integer = setup->balanced},
        {.integer = (int64_t)entry->seed},
        {.real = &run->accuracy},
        {.integer = (int64_t)run->best_epoch},
        {.real = &run->seconds},
    };
    sqlite3_stmt *added = NULL;
    HANDFUL_CHECK(handful_database_run(history, ADD_RUN, values, &added, err));
    const int64_t id = added ? sqlite3_column_int64(added, 0) : 0;
    for (size_t e = 0; added && e < run->epochs; e++) {
        const double accuracy = run->validation_accuracy ? run->validation_accuracy[e] : NAN;
        const double loss = run->loss ? run->loss[e] : NAN;
        const handful_sql_value epoch[] = {
            {.integer = id}, {.integer = (int64_t)e}, {.real = &loss}, {.real = &accuracy}};
        HANDFUL_CHECK(handful_database_run(history, ADD_EPOCH, epoch, NULL, err));
    }
    for (size_t c = 0; added && run->recall && c < setup->classes; c++) {
        const handful_sql_value recall[] = {
            {.integer = id}, {.integer = (int64_t)c}, {.real = &run->recall[c]}};
        HANDFUL_CHECK(handful_database_run(history, ADD_RECALL, recall, NULL, err));
    }
    return HANDFUL_OK;
}

handful_status handful_history_add(handful_history *history, const handful_history_entry *entry,
                                   const handful_run *run, handful_error *err)
{
    HANDFUL_CHECK(handful_database_begin(history, err));
    return handful_database_finish(history, add_rows(history, entry, run, err), err);
}

static handful_status replace_rows(handful_history *history, const handful_past_run *runs,
                                   size_t count, handful_error *err)
{
    for (const handful_past_run *past = runs; past < runs + count; past++) {
        const handful_sql_value key = {.blob = &past->entry.key, .size = sizeof past->entry.key};
        HANDFUL_CHECK(handful_database_run(history, DROP_EPOCHS, &key, NULL, err));
        HANDFUL_CHECK(handful_database_run(history, DROP_RUN, &key, NULL, err));
        if (past->entry.setup)
            HANDFUL_CHECK(add_rows(history, &past->entry, &past->run, err));
    }
    return HANDFUL_OK;
}

handful_status handful_history_replace(handful_history *history, const handful_past_run *runs,
                                       size_t count, handful_error *err)
{
    HANDFUL_CHECK(handful_database_begin(history, err));
    return handful_database_finish(history, replace_rows(history, runs, count, err), err);
}

static double real_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

static handful_status read_run(handful_history *history, sqlite3_stmt *row, handful_arena *arena,
                               handful_run *run, handful_error *err)
{
    const handful_sql_value id = {.integer = sqlite3_column_int64(row, 0)};
    const size_t epochs = (size_t)sqlite3_column_int64(row, 4);
    const size_t classes = (size_t)sqlite3_column_int64(row, 5);
    double *loss = handful_arena_alloc(arena, epochs, sizeof *loss);
    double *accuracy = handful_arena_alloc(arena, epochs, sizeof *accuracy);
    double *recall = handful_arena_alloc(arena, classes, sizeof *recall);
    if (!loss || !accuracy || !recall)
        return handful_fail_memory(err, "a run's figures");
    *run = (handful_run){real_at(row, 1), epochs, loss,
                         .best_epoch = (size_t)sqlite3_column_int64(row, 2),
                         .seconds = real_at(row, 3)};
    HANDFUL_CHECK(handful_database_run(history, FIND_EPOCHS, &id, &row, err));
    for (size_t e = 0; row && e < epochs; e++) {
        loss[e] = real_at(row, 0);
        accuracy[e] = real_at(row, 1);
        HANDFUL_CHECK(handful_database_next(history, &row, err));
    }
    run->validation_accuracy = epochs > 0 && !isnan(*accuracy) ? accuracy : NULL;
    HANDFUL_CHECK(handful_database_run(history, FIND_RECALLS, &id, &row, err));
    for (size_t c = 0; row && c < classes; c++) {
        recall[c] = real_at(row, 0);
        HANDFUL_CHECK(handful_database_next(history, &row, err));
    }
    run->recall = classes > 0 ? recall : NULL;
    return HANDFUL_OK;
}

handful_status handful_history_find(handful_history *history, const handful_digest *key,
                                    handful_arena *arena, handful_run *run, bool *found,
                                    handful_error *err)
{
    const handful_sql_value value = {.blob = key, .size = sizeof *key};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(history, FIND_RUN, &value, &row, err));
    *found = row != NULL;
    /* Finishing lets the next look-up see what other processes have added. */
    return handful_database_finish(history,
                                   row ? read_run(history, row, arena, run, err) : HANDFUL_OK, err);
}

static handful_digest digest_at(sqlite3_stmt *row, int column)
{
    handful_digest digest = {0};
    const void *bytes = sqlite3_column_blob(row, column);
    if (bytes && sqlite3_column_bytes(row, column) == sizeof digest)
        memcpy(&digest, bytes, sizeof digest);
    return digest;
}

static handful_status list_rows(handful_history *history, const handful_history_query *query,
                                handful_arena *arena, handful_past_run **runs, size_t *count,
                                handful_error *err)
{
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(
        handful_database_run(history, LIST_RUNS, &(handful_sql_value){query->net}, &row, err));
    *runs =
        handful_arena_alloc(arena, row ? (size_t)sqlite3_column_int64(row, 0) : 0, sizeof **runs);
    if (!*runs)
        return handful_fail_memory(err, "the history's runs");
    while (row) {
        const handful_train_setup setup = {.balanced = sqlite3_column_int(row, 7) != 0};
        handful_history_entry entry = {.key = digest_at(row, 1),
                                       .test_key = digest_at(row, 2),
                                       .train_key = digest_at(row, 3),
                                       .size = (size_t)sqlite3_column_int64(row, 4),
                                       .share = real_at(row, 5),
                                       .setup = &setup,
                                       .seed = (uint64_t)sqlite3_column_int64(row, 6)};
        const bool wanted = query->wanted(query->user, &entry);
        entry.setup = NULL;
        if (wanted)
            (*runs)[(*count)++].entry = entry;
        HANDFUL_CHECK(handful_database_next(history, &row, err));
    }
    for (handful_past_run *past = *runs; past < *runs + *count; past++) {
        const handful_sql_value key = {.blob = &past->entry.key, .size = sizeof past->entry.key};
        past->run.accuracy = NAN;
        HANDFUL_CHECK(handful_database_run(history, FIND_RUN, &key, &row, err));
        if (row)
            HANDFUL_CHECK(read_run(history, row, arena, &past->run, err));
    }
    return HANDFUL_OK;
}

handful_status handful_history_list(handful_history *history, const handful_history_query *query,
                                    handful_arena *arena, handful_past_run **runs, size_t *count,
                                    handful_error *err)
{
    *count = 0;
    return handful_database_finish(history, list_rows(history, query, arena, runs, count, err),
                                   err);
}
