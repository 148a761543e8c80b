#include "geometry/kmeans.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/memory.h"
#include "geometry/among.h"
#include "geometry/spread.h"

#define MOST_ROUNDS 10

/* A running mean: its first row replaces the old centre, which an empty cluster keeps. */
static void move_centres(const handful_matrix *x, const uint32_t *clusters, size_t *sizes,
                         float *centres)
{
    for (size_t row = 0; row < x->rows; row++) {
        float *centre = centres + clusters[row] * x->columns;
        const float share = 1 / (float)++sizes[clusters[row]];
        for (size_t j = 0; j < x->columns; j++)
            centre[j] += share * (x->values[row * x->columns + j] - centre[j]);
    }
}

handful_status handful_kmeans_move(const handful_matrix *x, size_t k, size_t rounds,
                                   const handful_context *context, float *centres,
                                   uint32_t *clusters, handful_error *err)
{
    size_t *sizes = calloc(k + 1, sizeof *sizes);
    handful_status status = sizes ? HANDFUL_OK : handful_fail_memory(err, "the clusters");
    for (size_t round = 0; round < rounds && status == HANDFUL_OK; round++) {
        status = handful_nearest_among(x, &(handful_matrix){centres, k, x->columns}, 1, context,
                                       clusters, err);
        memset(sizes, 0, k * sizeof *sizes);
        if (status == HANDFUL_OK)
            move_centres(x, clusters, sizes, centres);
    }
    free(sizes);
    return status;
}

handful_status handful_kmeans(const handful_matrix *x, size_t k, const handful_context *context,
                              int32_t *clusters, handful_error *err)
{
    handful_status status;
    handful_arena arena = {0};
    float *centres = handful_arena_alloc(&arena, k, x->columns * sizeof *centres);
    handful_picks seeds = {handful_arena_alloc(&arena, k, sizeof *seeds.rows), 0, k};
    HANDFUL_TRY(arena.failed ? handful_fail_memory(err, "the clusters")
                             : handful_greedy_coverage(x, context, &seeds, err));
    for (size_t c = 0; c < k; c++)
        memcpy(centres + c * x->columns, x->values + seeds.rows[c] * x->columns,
               x->columns * sizeof *centres);
    status = handful_kmeans_move(x, k, MOST_ROUNDS, context, centres, (uint32_t *)clusters, err);
done:
    handful_arena_release(&arena);
    return status;
}
