/* Strings in bulk: storage, a map, and what the readers need to know about text and numbers. */
#ifndef HANDFUL_DATA_TEXT_H
#define HANDFUL_DATA_TEXT_H

#include <stdint.h>

#include "base/memory.h"
#include "handful/status.h"

/* No such row, column or sample. */
#define HANDFUL_NONE SIZE_MAX

/*
 * An arena that packs short strings. Start from {0}. Without memory, strings come back empty and
 * maps forget, so a caller ends with handful_pool_status in place of a test at every step.
 */
typedef struct {
    handful_arena arena;
    char *next;
    size_t left;
} handful_pool;

__attribute__((format(printf, 2, 3))) const char *handful_pool_format(handful_pool *pool,
                                                                      const char *format, ...);

/* HANDFUL_ERR_MEMORY if an allocation has failed, else `status`. */
handful_status handful_pool_status(const handful_pool *pool, handful_status status,
                                   handful_error *err);

/* Frees everything and returns handful_pool_status. */
handful_status handful_pool_close(handful_pool *pool, handful_status status, handful_error *err);

/* A map from strings, which it borrows, to numbers. Start from {pool}. */
typedef struct {
    handful_pool *pool;
    struct handful_map_slot *slots;
    size_t capacity, count, spare;
} handful_map;

/* The key's value, HANDFUL_NONE if the key is new. Valid until the next key is added. */
size_t *handful_map_at(handful_map *map, const char *key);
size_t handful_map_find(const handful_map *map, const char *key);

/* Unicode's composed (NFC) and decomposed (NFD) forms. Text that is not UTF-8 stays as it is. */
const char *handful_text_composed(handful_pool *pool, const char *text);
const char *handful_text_decomposed(handful_pool *pool, const char *text);

/* NFKC: a no-break space is a space, a full-width letter is a letter. */
const char *handful_text_plain(handful_pool *pool, const char *text);

/* Equal for names that a file system which ignores case takes as one. */
const char *handful_text_folded(handful_pool *pool, const char *text);

/* As Django stores it: spaces become underscores, and only letters, digits and -_. are kept. */
const char *handful_text_as_upload(handful_pool *pool, const char *name);

/* A copy without the spaces and line breaks at either end. */
const char *handful_text_trimmed(handful_pool *pool, const char *text);

/* With each backslash as a slash. */
const char *handful_text_slashed(handful_pool *pool, const char *text);

/* Whether the first `length` bytes are one of the space-separated `words`, ignoring case. */
bool handful_text_among(const char *text, size_t length, const char *words);

/* Whether all of `text` is a finite decimal number. */
bool handful_text_number(const char *text, double *value);

/* Whether a spreadsheet could run `text`, once any leading apostrophes are gone. */
bool handful_text_formula(const char *text);

#endif
