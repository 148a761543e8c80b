/*
 * Features by content, and content by file, in one SQLite file that processes share.
 *
 * A handle is for one thread at a time. Writes wait in memory and are committed together about
 * once a second, and on closing; lookups see them from then on. A lookup takes a few microseconds.
 * A NULL handle is a cache that finds nothing and keeps nothing.
 */
#ifndef HANDFUL_STORE_FEATURE_CACHE_H
#define HANDFUL_STORE_FEATURE_CACHE_H

#include "base/memory.h"
#include "handful/cache.h"
#include "store/digest.h"

typedef struct handful_feature_cache handful_feature_cache;

/* $HANDFUL_CACHE, else the XDG cache folder. It need not exist. */
handful_status handful_cache_folder(handful_arena *arena, const char **folder, handful_error *err);

/* Opens or creates the cache there. */
handful_status handful_feature_cache_open(handful_feature_cache **cache, handful_error *err);

/*
 * Commits what waits, whatever `status` is, so that a stopped run resumes. Returns the first
 * failure.
 */
handful_status handful_feature_cache_close(handful_feature_cache *cache, handful_status status,
                                           handful_error *err);

/* The digest that was remembered for a file, if the file is as it was then. */
handful_status handful_feature_cache_recall(handful_feature_cache *cache,
                                            const handful_stamp *stamp, handful_digest *digest,
                                            bool *found, handful_error *err);

/* Does nothing for a stamp that is not settled. */
handful_status handful_feature_cache_remember(handful_feature_cache *cache,
                                              const handful_stamp *stamp,
                                              const handful_digest *digest, handful_error *err);

/* A whole file's digest (the weights'), recalled, or else computed and remembered. */
handful_status handful_feature_cache_digest_file(handful_feature_cache *cache, const char *path,
                                                 handful_digest *digest, handful_error *err);

/*
 * Chooses the features that `get` and `put` mean. `space` is text that holds all that decides
 * them besides the image: the weights' digest, the recipe, the versions. `title` is for people,
 * such as "dinov2-small, 224 px, int8".
 */
handful_status handful_feature_cache_use(handful_feature_cache *cache, const char *space,
                                         const char *title, size_t columns, handful_error *err);

/* `row` is left alone if nothing is found. */
handful_status handful_feature_cache_get(handful_feature_cache *cache, const handful_digest *image,
                                         float *row, bool *found, handful_error *err);
handful_status handful_feature_cache_put(handful_feature_cache *cache, const handful_digest *image,
                                         const float *row, handful_error *err);

/* Fills in all of `info` but its models. It creates nothing; the strings are the arena's. */
handful_status handful_feature_cache_survey(handful_arena *arena, handful_cache_info *info,
                                            handful_error *err);

/* Removes the database in the cache folder, even a damaged one. */
handful_status handful_feature_cache_remove(const char *folder, handful_error *err);

/* Writes what waits, without waiting for it to be due. */
handful_status handful_feature_cache_commit(handful_feature_cache *cache, handful_error *err);

#endif
