#include "store/feature_cache.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/files.h"
#include "store/database.h"
#include "store/settings.h"

#define COMMIT_SECONDS 1.0
#define COMMIT_BYTES ((size_t)4 << 20)

enum {
    GET_FILE,
    PUT_FILE,
    GET_SPACE,
    PUT_SPACE,
    GET_FEATURES,
    PUT_FEATURES,
    LIST_SPACES
};

static const char list_spaces[] = "SELECT title, columns, count(*), count(*) OVER () FROM spaces"
                                  " JOIN features ON space = id GROUP BY id ORDER BY title, id";

static const char *const statements[] = {
    [GET_FILE] = "SELECT content FROM files WHERE device = ? AND inode = ? AND state = ?",
    [PUT_FILE] = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
    [GET_SPACE] = "SELECT id FROM spaces WHERE definition = ? AND columns = ?",
    [PUT_SPACE] = "INSERT OR IGNORE INTO spaces (definition, columns, title) VALUES (?, ?, ?)",
    [GET_FEATURES] = "SELECT floats, checksum FROM features WHERE space = ? AND image = ?",
    [PUT_FEATURES] = "INSERT OR REPLACE INTO features VALUES (?, ?, ?, ?)",
    [LIST_SPACES] = list_spaces,
};

static const handful_database_format format = {
    .file_name = "handful-features.sqlite",
    .version = 1,
    .schema = "CREATE TABLE IF NOT EXISTS files (device INTEGER, inode INTEGER, state BLOB,"
              "  content BLOB, PRIMARY KEY (device, inode)) WITHOUT ROWID;"
              "CREATE TABLE IF NOT EXISTS spaces (id INTEGER PRIMARY KEY, definition TEXT,"
              "  columns INTEGER, title TEXT, UNIQUE (definition, columns));"
              "CREATE TABLE IF NOT EXISTS features (space INTEGER, image BLOB, checksum INTEGER,"
              "  floats BLOB, UNIQUE (space, image))",
    .statements = statements,
    .statement_count = HANDFUL_COUNT(statements),
    .if_unreadable = "run `handful cache clear`, or set HANDFUL_CACHE to another folder",
    .if_unusable = "set HANDFUL_CACHE to a writable folder with room, or use --no-cache",
};

typedef struct {
    handful_stamp stamp;
    handful_digest content;
} waiting_file;

struct handful_feature_cache {
    handful_database *database;
    int64_t space;
    size_t row_size; /* in bytes */

    /* Writes wait here, so that the write lock is never held while an image is embedded. */
    waiting_file *files;
    size_t file_count, file_capacity;
    handful_buffer rows; /* a digest and then a row, for each image */
    double committed_at;
};

handful_status handful_cache_folder(handful_arena *arena, const char **folder, handful_error *err)
{
    static const handful_place places[] = {
        {"HANDFUL_CACHE", ""}, {"XDG_CACHE_HOME", "/handful"}, {"HOME", "/.cache/handful"}};
    return handful_choose_folder(places, HANDFUL_COUNT(places), arena, folder, err);
}

static handful_sql_value digest_value(const void *digest)
{
    return (handful_sql_value){.blob = digest, .size = sizeof(handful_digest)};
}

/* SQLite notices damage to its structure, but not to a value. */
static int64_t checksum(const handful_feature_cache *cache, const void *image, const void *row)
{
    const uint64_t key = XXH3_64bits_withSeed(image, sizeof(handful_digest), cache->space);
    return (int64_t)(key ^ XXH3_64bits(row, cache->row_size));
}

static handful_status write_waiting(handful_feature_cache *cache, handful_error *err)
{
    for (size_t i = 0; i < cache->file_count; i++) {
        const waiting_file *file = &cache->files[i];
        const handful_sql_value values[] = {{.integer = file->stamp.device},
                                            {.integer = file->stamp.inode},
                                            digest_value(&file->stamp.state),
                                            digest_value(&file->content)};
        HANDFUL_CHECK(handful_database_run(cache->database, PUT_FILE, values, NULL, err));
    }
    for (size_t at = 0; at < cache->rows.size; at += sizeof(handful_digest) + cache->row_size) {
        const uint8_t *image = cache->rows.bytes + at, *row = image + sizeof(handful_digest);
        const handful_sql_value values[] = {{.integer = cache->space},
                                            digest_value(image),
                                            {.integer = checksum(cache, image, row)},
                                            {.blob = row, .size = cache->row_size}};
        HANDFUL_CHECK(handful_database_run(cache->database, PUT_FEATURES, values, NULL, err));
    }
    return HANDFUL_OK;
}

handful_status handful_feature_cache_commit(handful_feature_cache *cache, handful_error *err)
{
    if (cache->file_count == 0 && cache->rows.size == 0)
        return HANDFUL_OK;
    handful_status status = handful_database_begin(cache->database, err);
    if (status == HANDFUL_OK)
        status = handful_database_finish(cache->database, write_waiting(cache, err), err);
    cache->file_count = cache->rows.size = 0;
    cache->committed_at = handful_seconds();
    return status;
}

static handful_status commit_if_due(handful_feature_cache *cache, handful_error *err)
{
    const bool due = cache->rows.size >= COMMIT_BYTES ||
                     handful_seconds() - cache->committed_at >= COMMIT_SECONDS;
    return due ? handful_feature_cache_commit(cache, err) : HANDFUL_OK;
}

handful_status handful_feature_cache_open(handful_feature_cache **cache, handful_error *err)
{
    handful_status status;
    handful_arena arena = {0};
    handful_database *database = NULL;
    const char *folder = NULL;
    *cache = NULL;
    HANDFUL_TRY(handful_cache_folder(&arena, &folder, err));
    HANDFUL_TRY(handful_database_open(folder, &format, &database, err));
    *cache = malloc(sizeof **cache);
    if (!*cache)
        HANDFUL_TRY(handful_fail_memory(err, "the feature cache"));
    **cache = (handful_feature_cache){.database = database, .committed_at = handful_seconds()};
    database = NULL;
done:
    handful_database_close(database);
    handful_arena_release(&arena);
    return status;
}

handful_status handful_feature_cache_close(handful_feature_cache *cache, handful_status status,
                                           handful_error *err)
{
    if (!cache)
        return status;
    const handful_status committed =
        handful_feature_cache_commit(cache, status == HANDFUL_OK ? err : NULL);
    handful_database_close(cache->database);
    free(cache->files);
    free(cache->rows.bytes);
    free(cache);
    return status == HANDFUL_OK ? committed : status;
}

/* The row's first column, if there is a row and the column is a blob of this size. */
static const void *first_blob(sqlite3_stmt *row, size_t size)
{
    const void *blob = row ? sqlite3_column_blob(row, 0) : NULL;
    return blob && (size_t)sqlite3_column_bytes(row, 0) == size ? blob : NULL;
}

handful_status handful_feature_cache_recall(handful_feature_cache *cache,
                                            const handful_stamp *stamp, handful_digest *digest,
                                            bool *found, handful_error *err)
{
    *found = false;
    if (!cache)
        return HANDFUL_OK;
    const handful_sql_value key[] = {
        {.integer = stamp->device}, {.integer = stamp->inode}, digest_value(&stamp->state)};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(cache->database, GET_FILE, key, &row, err));
    const void *content = first_blob(row, sizeof *digest);
    *found = content != NULL;
    if (*found)
        memcpy(digest, content, sizeof *digest);
    return HANDFUL_OK;
}

handful_status handful_feature_cache_remember(handful_feature_cache *cache,
                                              const handful_stamp *stamp,
                                              const handful_digest *digest, handful_error *err)
{
    if (!cache || !stamp->settled)
        return HANDFUL_OK;
    if (!handful_reserve(&cache->files, &cache->file_capacity, cache->file_count + 1,
                         sizeof *cache->files))
        return handful_fail_memory(err, "the feature cache");
    cache->files[cache->file_count++] = (waiting_file){*stamp, *digest};
    return commit_if_due(cache, err);
}

handful_status handful_feature_cache_digest_file(handful_feature_cache *cache, const char *path,
                                                 handful_digest *digest, handful_error *err)
{
    handful_stamp stamp;
    bool found = false;
    HANDFUL_CHECK(handful_stamp_take(path, &stamp, err));
    HANDFUL_CHECK(handful_feature_cache_recall(cache, &stamp, digest, &found, err));
    if (found)
        return HANDFUL_OK;

    handful_mapping file;
    HANDFUL_CHECK(handful_file_map(path, &file, err));
    *digest = handful_digest_of(file.bytes, file.size);
    handful_file_unmap(&file);
    return handful_feature_cache_remember(cache, &stamp, digest, err);
}

handful_status handful_feature_cache_use(handful_feature_cache *cache, const char *space,
                                         const char *title, size_t columns, handful_error *err)
{
    if (!cache)
        return HANDFUL_OK;
    HANDFUL_CHECK(handful_feature_cache_commit(cache, err));
    handful_database *database = cache->database;
    const handful_sql_value values[] = {{.text = space}, {.integer = columns}, {.text = title}};
    sqlite3_stmt *row = NULL;
    HANDFUL_CHECK(handful_database_run(database, GET_SPACE, values, &row, err));
    if (!row) {
        HANDFUL_CHECK(handful_database_begin(database, err));
        const handful_status put = handful_database_run(database, PUT_SPACE, values, NULL, err);
        HANDFUL_CHECK(handful_database_finish(database, put, err));
        HANDFUL_CHECK(handful_database_run(database, GET_SPACE, values, &row, err));
    }
    cache->space = sqlite3_column_int64(row, 0);
    cache->row_size = columns * sizeof(float);
    return HANDFUL_OK;
}

handful_status handful_feature_cache_get(handful_feature_cache *cache, const handful_digest *image,
                                         float *row, bool *found, handful_error *err)
{
    *found = false;
    if (!cache)
        return HANDFUL_OK;
    const handful_sql_value key[] = {{.integer = cache->space}, digest_value(image)};
    sqlite3_stmt *stored = NULL;
    HANDFUL_CHECK(handful_database_run(cache->database, GET_FEATURES, key, &stored, err));
    const void *floats = first_blob(stored, cache->row_size);
    *found = floats && sqlite3_column_int64(stored, 1) == checksum(cache, image, floats);
    if (*found)
        memcpy(row, floats, cache->row_size);
    return HANDFUL_OK;
}

handful_status handful_feature_cache_put(handful_feature_cache *cache, const handful_digest *image,
                                         const float *row, handful_error *err)
{
    if (!cache)
        return HANDFUL_OK;
    handful_buffer *rows = &cache->rows;
    const size_t grown = rows->size + sizeof *image + cache->row_size;
    if (!handful_reserve(&rows->bytes, &rows->capacity, grown, 1))
        return handful_fail_memory(err, "the feature cache");
    memcpy(rows->bytes + rows->size, image, sizeof *image);
    memcpy(rows->bytes + rows->size + sizeof *image, row, cache->row_size);
    rows->size = grown;
    return commit_if_due(cache, err);
}

handful_status handful_feature_cache_survey(handful_arena *arena, handful_cache_info *info,
                                            handful_error *err)
{
    HANDFUL_CHECK(handful_cache_folder(arena, &info->folder, err));
    info->bytes = handful_database_size(info->folder, &format);
    if (info->bytes == 0)
        return HANDFUL_OK;

    handful_status status;
    handful_database *database = NULL;
    sqlite3_stmt *row = NULL;
    HANDFUL_TRY(handful_database_open(info->folder, &format, &database, err));
    HANDFUL_TRY(handful_database_run(database, LIST_SPACES, NULL, &row, err));
    const size_t count = row ? sqlite3_column_int64(row, 3) : 0;
    handful_cached_features *spaces = handful_arena_alloc(arena, count, sizeof *spaces);
    info->spaces = spaces;
    while (row && spaces) {
        const char *title = (const char *)sqlite3_column_text(row, 0);
        spaces[info->space_count++] = (handful_cached_features){
            .title = handful_arena_format(arena, "%s", title ? title : ""),
            .columns = sqlite3_column_int64(row, 1),
            .images = sqlite3_column_int64(row, 2),
        };
        HANDFUL_TRY(handful_database_next(database, &row, err));
    }
    if (arena->failed)
        status = handful_fail_memory(err, "a list of cached features");
done:
    handful_database_close(database);
    return status;
}

handful_status handful_feature_cache_remove(const char *folder, handful_error *err)
{
    return handful_database_remove(folder, &format, err);
}
