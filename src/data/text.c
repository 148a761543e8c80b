#include "data/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>
#include <xxhash.h>

#include "base/fail.h"

enum {
    POOL_BLOCK = 1 << 16
};

const char *handful_pool_format(handful_pool *pool, const char *format, ...)
{
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(pool->next, pool->left, format, arguments);
        va_end(arguments);
        const size_t size = length < 0 ? SIZE_MAX : (size_t)length + 1;
        if (size <= pool->left) {
            pool->next += size;
            pool->left -= size;
            return pool->next - size;
        }
        const size_t block = HANDFUL_MAX(size, POOL_BLOCK);
        pool->next = handful_arena_alloc(&pool->arena, block, 1);
        pool->left = pool->next ? block : 0;
        if (!pool->next)
            return "";
    }
}

handful_status handful_pool_status(const handful_pool *pool, handful_status status,
                                   handful_error *err)
{
    return pool->arena.failed ? handful_fail_memory(err, "the data set's names") : status;
}

handful_status handful_pool_close(handful_pool *pool, handful_status status, handful_error *err)
{
    status = handful_pool_status(pool, status, err);
    handful_arena_release(&pool->arena);
    *pool = (handful_pool){0};
    return status;
}

typedef struct handful_map_slot {
    const char *key;
    size_t value;
} map_slot;

static map_slot *probe(map_slot *slots, size_t capacity, const char *key)
{
    for (size_t at = XXH3_64bits(key, strlen(key));; at++) {
        map_slot *slot = &slots[at & (capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0)
            return slot;
    }
}

size_t *handful_map_at(handful_map *map, const char *key)
{
    if (2 * map->count >= map->capacity) {
        const size_t capacity = HANDFUL_MAX(64, 2 * map->capacity);
        map_slot *slots = handful_arena_alloc(&map->pool->arena, capacity, sizeof *slots);
        if (!slots) {
            map->spare = HANDFUL_NONE;
            return &map->spare;
        }
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *probe(slots, capacity, map->slots[i].key) = map->slots[i];
        map->slots = slots;
        map->capacity = capacity;
    }
    map_slot *slot = probe(map->slots, map->capacity, key);
    if (!slot->key) {
        *slot = (map_slot){key, HANDFUL_NONE};
        map->count++;
    }
    return &slot->value;
}

size_t handful_map_find(const handful_map *map, const char *key)
{
    const map_slot *slot = map->count ? probe(map->slots, map->capacity, key) : NULL;
    return slot && slot->key ? slot->value : HANDFUL_NONE;
}

static const char *normalised(handful_pool *pool, const char *text, int form)
{
    bool changes = form & UTF8PROC_CASEFOLD;
    for (const char *c = text; *c && !changes; c++)
        changes = *c & 0x80;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the values are flags
    const utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | form;
    utf8proc_uint8_t *mapped = NULL;
    if (changes && utf8proc_map((const utf8proc_uint8_t *)text, 0, &mapped, options) >= 0)
        text = handful_pool_format(pool, "%s", (const char *)mapped);
    free(mapped);
    return text;
}

const char *handful_text_composed(handful_pool *pool, const char *text)
{
    return normalised(pool, text, UTF8PROC_COMPOSE);
}

const char *handful_text_decomposed(handful_pool *pool, const char *text)
{
    return normalised(pool, text, UTF8PROC_DECOMPOSE);
}

const char *handful_text_plain(handful_pool *pool, const char *text)
{
    return normalised(pool, text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
}

const char *handful_text_folded(handful_pool *pool, const char *text)
{
    return normalised(pool, text, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

const char *handful_text_as_upload(handful_pool *pool, const char *name)
{
    char *stored = (char *)handful_text_trimmed(pool, name), *to = stored;
    if (!*stored)
        return stored;
    utf8proc_int32_t point = 0;
    utf8proc_ssize_t length;
    for (const char *from = stored; *from; from += HANDFUL_MAX(length, 1)) {
        length = utf8proc_iterate((const utf8proc_uint8_t *)from, -1, &point);
        if (length < 1)
            continue;
        if (point == ' ')
            *to++ = '_';
        else if (strchr("LN", *utf8proc_category_string(point)) || strchr("-_.", *from))
            to = (char *)memmove(to, from, (size_t)length) + length;
    }
    *to = '\0';
    return stored;
}

const char *handful_text_trimmed(handful_pool *pool, const char *text)
{
    const char *const blanks = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        length--;
    return handful_pool_format(pool, "%.*s", (int)length, text);
}

const char *handful_text_slashed(handful_pool *pool, const char *text)
{
    if (!strchr(text, '\\'))
        return text;
    const char *copy = handful_pool_format(pool, "%s", text);
    for (char *c = (char *)copy; (c = strchr(c, '\\'));)
        *c = '/';
    return copy;
}

bool handful_text_among(const char *text, size_t length, const char *words)
{
    while (*words) {
        const size_t size = strcspn(words, " ");
        if (size == length && strncasecmp(text, words, length) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool handful_text_number(const char *text, double *value)
{
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end = NULL;
    *value = strtod(text, &end);
    return !*end && isfinite(*value);
}

bool handful_text_formula(const char *text)
{
    const char first = text[strspn(text, "'")];
    double value = 0;
    return first && strchr("=+-@\t\r", first) && !handful_text_number(text, &value);
}
