#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct handful_arena_block {
    struct handful_arena_block *previous;
    void *mapping; /* may be NULL */
    size_t mapped_bytes;
};

void *handful_arena_alloc(handful_arena *arena, size_t count, size_t size)
{
    /* calloc, because large blocks come zeroed from the system without being touched. */
    const size_t overhead = sizeof(struct handful_arena_block) + HANDFUL_ALIGNMENT;
    const bool fits = size == 0 || count <= (PTRDIFF_MAX - overhead) / size;
    struct handful_arena_block *block = fits ? calloc(1, count * size + overhead) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->previous = arena->last;
    arena->last = block;
    char *start = (char *)(block + 1);
    return start + (HANDFUL_ALIGNMENT - (uintptr_t)start % HANDFUL_ALIGNMENT);
}

void *handful_arena_adopt(handful_arena *arena, void *mapping, size_t bytes)
{
    if (!handful_arena_alloc(arena, 0, 0)) {
        munmap(mapping, bytes);
        return NULL;
    }
    arena->last->mapped_bytes = bytes;
    return arena->last->mapping = mapping;
}

char *handful_arena_format(handful_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    const size_t size = length < 0 ? SIZE_MAX : (size_t)length + 1;
    char *text = handful_arena_alloc(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void handful_arena_release(handful_arena *arena)
{
    while (arena->last) {
        struct handful_arena_block *block = arena->last;
        arena->last = block->previous;
        if (block->mapping)
            munmap(block->mapping, block->mapped_bytes);
        free(block);
    }
    arena->failed = false;
}

bool handful_reserve(void *array_address, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return true;
    if (needed > PTRDIFF_MAX / 2 / size)
        return false;
    const size_t grown = HANDFUL_MAX(needed, *capacity * 2);
    void *array = NULL;
    memcpy(&array, array_address, sizeof array);
    void *moved = realloc(array, grown * size);
    if (!moved)
        return false;
    memcpy(array_address, &moved, sizeof moved);
    *capacity = grown;
    return true;
}
