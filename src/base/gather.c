#include "base/gather.h"

#include <string.h>

#include "base/fail.h"
#include "base/room.h"

handful_status handful_gather_rows(const handful_matrix *x, const size_t *rows, size_t count,
                                   handful_arena *arena, handful_matrix *gathered,
                                   handful_error *err)
{
    const handful_matrix from = *x;
    *gathered = (handful_matrix){from.values, count, from.columns};
    size_t in_place = 0;
    while (rows && in_place < count && rows[in_place] == in_place)
        in_place++;
    if (!rows || in_place == count)
        return HANDFUL_OK;

    const size_t size = from.columns * sizeof *from.values;
    void *copy = NULL;
    HANDFUL_CHECK(
        handful_arena_alloc_large(arena, count, size, "a copy of the features", &copy, err));
    for (size_t i = 0; i < count; i++)
        memcpy((char *)copy + i * size, from.values + rows[i] * from.columns, size);
    gathered->values = copy;
    return HANDFUL_OK;
}
