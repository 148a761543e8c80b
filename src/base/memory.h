#ifndef HANDFUL_BASE_MEMORY_H
#define HANDFUL_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#define HANDFUL_COUNT(array) (sizeof(array) / sizeof *(array))
#define HANDFUL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HANDFUL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HANDFUL_ALIGNMENT ((size_t)64)

static inline size_t handful_divide_up(size_t n, size_t step)
{
    return (n + step - 1) / step;
}

static inline size_t handful_round_up(size_t n, size_t step)
{
    return handful_divide_up(n, step) * step;
}

/*
 * Allocations that end together. Start from {0}, allocate several times, test `failed` once.
 * Not thread-safe.
 */
typedef struct {
    struct handful_arena_block *last;
    bool failed;
} handful_arena;

/* Zeroed and aligned to HANDFUL_ALIGNMENT. NULL, with `failed` set, on overflow or no memory. */
void *handful_arena_alloc(handful_arena *arena, size_t count, size_t size);

/* Gives back a mapping that ends with the arena; NULL, with it ended, if there is no memory. */
void *handful_arena_adopt(handful_arena *arena, void *mapping, size_t bytes);

/* A formatted string that lives as long as the arena. */
__attribute__((format(printf, 2, 3))) char *handful_arena_format(handful_arena *arena,
                                                                 const char *format, ...);

/* Frees everything; the arena can be used again. */
void handful_arena_release(handful_arena *arena);

/*
 * Makes room for `needed` items in a malloc'd array, given the address of its pointer.
 * On failure the array is as it was.
 */
bool handful_reserve(void *array_address, size_t *capacity, size_t needed, size_t size);

#endif
