/* How much memory there is, and what to do about work that needs more. */
#ifndef HANDFUL_BASE_ROOM_H
#define HANDFUL_BASE_ROOM_H

#include "base/memory.h"
#include "handful/status.h"

/* Fails, with both figures, if that much would leave too little for the rest. `what` is plural. */
handful_status handful_check_memory(double bytes, const char *what, const char *way_out,
                                    handful_error *err);

/* For mapped rows. If they cannot all stay in memory, to read ahead would only push others out. */
void handful_expect_random_reads(const void *mapped, size_t bytes);

/*
 * As handful_arena_alloc, but what would take much of the memory lives in a nameless file. So many
 * `processes` of this machine each ask for as much.
 */
handful_status handful_arena_alloc_among(size_t processes, handful_arena *arena, size_t count,
                                         size_t size, const char *what, void **items,
                                         handful_error *err);

static inline handful_status handful_arena_alloc_large(handful_arena *arena, size_t count,
                                                       size_t size, const char *what, void **items,
                                                       handful_error *err)
{
    return handful_arena_alloc_among(1, arena, count, size, what, items, err);
}

#endif
