#include "geometry/among.h"

#include <math.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/pairs.h"

#define PIECE ((size_t)16384) /* rows of either matrix that are packed at a time */

/* For a piece of `x`. */
typedef struct {
    handful_near_pairs pairs; /* first, so that its address is the search's */
    size_t k, first_other;
    double unit;     /* a squared distance in the points' scale, over the matrix's own */
    double *squared; /* k for each row, ascending */
    uint32_t *nearest;
} search;

static void set_limit(const search *s, size_t point)
{
    s->pairs.limits[point] = (float)(s->squared[(point + 1) * s->k - 1] * s->unit);
}

static void report(handful_near_pairs *pairs, size_t point, size_t other, float screened)
{
    const search *s = (const search *)pairs;
    double *squared = s->squared + point * s->k;
    uint32_t *nearest = s->nearest + point * s->k;
    const double own = screened / s->unit;
    size_t at = s->k - 1;
    if (own >= squared[at])
        return;
    for (; at > 0 && squared[at - 1] > own; at--) {
        squared[at] = squared[at - 1];
        nearest[at] = nearest[at - 1];
    }
    squared[at] = own;
    nearest[at] = (uint32_t)(s->first_other + other);
    set_limit(s, point);
}

static handful_matrix piece_of(const handful_matrix *x, size_t first)
{
    return (handful_matrix){x->values + first * x->columns, HANDFUL_MIN(PIECE, x->rows - first),
                            x->columns};
}

static handful_status meet(search *s, const handful_matrix pieces[2],
                           const handful_context *context, handful_error *err)
{
    handful_status status;
    handful_arena arena = {0};
    handful_points points[2];
    HANDFUL_TRY(handful_points_pack_two(pieces, context, &arena, points, err));
    s->unit = points->scale * points->scale;
    for (size_t i = 0; i < points->count; i++)
        set_limit(s, i);
#pragma omp parallel for schedule(dynamic) num_threads(handful_threads(context))
    for (size_t start = 0; start < points->count; start += HANDFUL_PADDING)
        HANDFUL_DISPATCH(handful_pairs)
            ->near_probes(points, start, HANDFUL_MIN(start + HANDFUL_PADDING, points->count),
                          &points[1], &s->pairs);
done:
    handful_arena_release(&arena);
    return status;
}

handful_status handful_nearest_among(const handful_matrix *x, const handful_matrix *others,
                                     size_t k, const handful_context *context, uint32_t *nearest,
                                     handful_error *err)
{
    handful_status status = HANDFUL_OK;
    handful_arena arena = {0};
    const size_t most = handful_round_up(HANDFUL_MIN(PIECE, x->rows), HANDFUL_PADDING);
    search s = {{handful_arena_alloc(&arena, most, sizeof(float)), report},
                k,
                .squared = handful_arena_alloc(&arena, most, k * sizeof(double))};
    if (arena.failed)
        HANDFUL_TRY(handful_fail_memory(err, "the nearest centres"));
    for (size_t first = 0; first < x->rows; first += PIECE) {
        s.nearest = nearest + first * k;
        for (size_t i = 0; i < most * k; i++)
            s.squared[i] = INFINITY;
        for (s.first_other = 0; s.first_other < others->rows; s.first_other += PIECE) {
            HANDFUL_TRY(handful_progress(context, "clustering", first, x->rows, err));
            const handful_matrix pieces[] = {piece_of(x, first), piece_of(others, s.first_other)};
            HANDFUL_TRY(meet(&s, pieces, context, err));
        }
    }
done:
    handful_arena_release(&arena);
    return status;
}
