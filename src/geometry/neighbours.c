/*
 * Each point has a heap of its k + 1 nearest rows, its own among them, with the farthest on top.
 * A distance stays a screened estimate until a comparison is too close to call.
 */
#include "geometry/neighbours.h"

#include <float.h>
#include <math.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "geometry/pairs_gpu.h"

#define FEWEST_SHARED_ROWS ((size_t)2048)

typedef struct {
    double squared; /* in the points' scale */
    float slack;    /* 0 once `squared` is exact */
    uint32_t row;
} candidate;

typedef struct {
    handful_near_pairs pairs; /* first, so that its address is the search's */
    handful_points points;
    size_t size; /* of one heap */
    candidate *heaps;
} search;

static void settle(const handful_points *points, size_t point, candidate *other)
{
    if (other->slack == 0)
        return;
    other->squared = handful_points_exact(points, point, other->row);
    other->slack = 0;
}

static inline bool nearer(const handful_points *points, size_t point, candidate *a, candidate *b)
{
    if (fabs(a->squared - b->squared) > (double)a->slack + b->slack)
        return a->squared < b->squared;
    settle(points, point, a);
    settle(points, point, b);
    return a->squared == b->squared ? a->row < b->row : a->squared < b->squared;
}

/* Puts `item` in place of the top of the heap's first `size` items. */
static void replace_top(const search *s, size_t point, size_t size, candidate item)
{
    candidate *heap = s->heaps + point * s->size;
    size_t place = 0;
    for (size_t child = 1; child < size; child = 2 * place + 1) {
        if (child + 1 < size)
            child += nearer(&s->points, point, &heap[child], &heap[child + 1]);
        if (!nearer(&s->points, point, &item, &heap[child]))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = item;
}

/* Offers a row and its later copies, then tells the kernel how far away a better one can seem. */
static void offer(search *s, size_t point, candidate item)
{
    const handful_points *points = &s->points;
    candidate *top = s->heaps + point * s->size;
    while (nearer(points, point, &item, top)) {
        replace_top(s, point, s->size, item);
        item.row = points->copies.next[item.row];
        if (item.row == 0)
            break;
    }
    s->pairs.limits[point] = handful_points_limit(points, point, top->squared + top->slack);
}

static void report(handful_near_pairs *pairs, size_t point, size_t other, float squared)
{
    search *s = (search *)pairs;
    const handful_points *points = &s->points;
    const double radii = points->radius[point] + points->radius[other];
    const float slack = (float)handful_points_slack(points, radii, sqrtf(squared));
    offer(s, point, (candidate){squared, slack, points->copies.first[other]});
}

static void start_heap(search *s, size_t point)
{
    for (size_t i = 0; i < s->size; i++)
        s->heaps[point * s->size + i] = (candidate){.squared = INFINITY};
    offer(s, point, (candidate){.row = s->points.copies.first[point]});
}

static const candidate *sort_heap(const search *s, size_t point)
{
    candidate *heap = s->heaps + point * s->size;
    for (size_t last = s->size - 1; last > 0; last--) {
        const candidate item = heap[last];
        heap[last] = heap[0];
        replace_top(s, point, last, item);
    }
    return heap;
}

/*
 * With R the sum of two radii, a screened distance d is off by at most resolution * R, and by at
 * most rounding * R + (resolution * R)^2 / d. In the second, R <= 2 * radius + d, and d is at
 * least `gap`, the distance to the nearest other row.
 */
static handful_remoteness bound_remoteness(const search *s, size_t point, double gap,
                                           double all_radii)
{
    const handful_points *points = &s->points;
    const double radius = points->radius[point], resolution = points->resolution;
    const double cancelling = gap > 0 ? resolution * resolution * (4 * radius / gap + 5) : 1;
    const double radii = (double)points->rows.rows * radius + all_radii;
    const double sum = s->pairs.sums[point];

    const double screening = radii * fmin(resolution, points->rounding + cancelling);
    const double to_itself = 2 * radius * resolution;
    const double summing = sum * (HANDFUL_BLOCK + 16) * FLT_EPSILON / 2;
    return (handful_remoteness){sum / points->scale,
                                (screening + to_itself + summing) / points->scale,
                                points->copies.first[point]};
}

static void write_results(const search *s, size_t point, double all_radii, handful_neighbours *out)
{
    const candidate *sorted = sort_heap(s, point), *next = &sorted[out->k > 0];
    const double gap = sqrt(fmax(next->squared - next->slack, 0));
    size_t row = s->points.copies.first[point];
    do {
        for (size_t from = 0, to = 0; to < out->k; from++)
            if (sorted[from].row != row)
                out->nearest[row * out->k + to++] = sorted[from].row;
        if (out->remoteness)
            out->remoteness[row] = bound_remoteness(s, point, gap, all_radii);
    } while ((row = s->points.copies.next[row]));
}

/* A pair was screened by one rank only, so its heap repeats nothing but the point's own rows. */
static void merge_heap(const search *s, size_t point, candidate *other, const uint32_t *point_of)
{
    candidate *top = s->heaps + point * s->size;
    for (candidate *item = other; item < other + s->size; item++)
        if (isfinite(item->squared) && point_of[item->row] != point &&
            nearer(&s->points, point, item, top))
            replace_top(s, point, s->size, *item);
}

static void send_findings(const search *s, const handful_ranks *ranks)
{
    ranks->send(0, s->heaps, s->points.count * s->size * sizeof *s->heaps);
    if (s->pairs.sums)
        ranks->send(0, s->pairs.sums, s->points.count * sizeof *s->pairs.sums);
}

static handful_status merge_findings(const search *s, const handful_context *context,
                                     handful_arena *scratch, handful_error *err)
{
    const handful_points *points = &s->points;
    const size_t count = points->count;
    candidate *heaps = handful_arena_alloc(scratch, count, s->size * sizeof *heaps);
    double *sums = handful_arena_alloc(scratch, count, sizeof *sums);
    uint32_t *point_of = handful_arena_alloc(scratch, points->rows.rows, sizeof *point_of);
    if (scratch->failed)
        return handful_fail_memory(err, "the other ranks' neighbours");
    for (size_t i = 0; i < count; i++) {
        size_t row = points->copies.first[i];
        do
            point_of[row] = (uint32_t)i;
        while ((row = points->copies.next[row]));
    }
    for (int rank = 1; rank < context->ranks->count; rank++) {
        context->ranks->receive(rank, heaps, count * s->size * sizeof *heaps);
        if (s->pairs.sums)
            context->ranks->receive(rank, sums, count * sizeof *sums);
#pragma omp parallel for num_threads(handful_threads(context))
        for (size_t i = 0; i < count; i++) {
            merge_heap(s, i, heaps + i * s->size, point_of);
            if (s->pairs.sums)
                s->pairs.sums[i] += sums[i];
        }
    }
    handful_ranks_end(context);
    return HANDFUL_OK;
}

static handful_status run_search(search *s, const handful_context *context, handful_arena *scratch,
                                 handful_neighbours *out, handful_error *err)
{
    const handful_points *points = &s->points;
    const size_t padded = handful_round_up(points->count, HANDFUL_PADDING);
    s->heaps = handful_arena_alloc(scratch, points->count, s->size * sizeof *s->heaps);
    s->pairs.limits = handful_arena_alloc(scratch, padded, sizeof *s->pairs.limits);
    if (out->remoteness)
        s->pairs.sums = handful_arena_alloc(scratch, padded, sizeof *s->pairs.sums);
    if (scratch->failed)
        return handful_fail_memory(err, "the neighbours; try a smaller k");

    double all_radii = 0;
    for (size_t i = 0; i < points->count; i++) {
        start_heap(s, i);
        all_radii += points->weight[i] * points->radius[i];
    }
    const char *stage = "finding neighbours";
    HANDFUL_CHECK(context->device == HANDFUL_DEVICE_CUDA
                      ? handful_near_pairs_on_gpu(points, &s->pairs, s->size, stage, context, err)
                      : handful_pairs_sweep(points, HANDFUL_DISPATCH(handful_pairs)->near_pairs,
                                            &s->pairs, stage, context, err));
    const handful_share share = handful_share_of(context);
    if (share.rank > 0) {
        send_findings(s, context->ranks);
        return HANDFUL_OK;
    }
    if (share.count > 1)
        HANDFUL_CHECK(merge_findings(s, context, scratch, err));
#pragma omp parallel for num_threads(handful_threads(context))
    for (size_t i = 0; i < points->count; i++)
        write_results(s, i, all_radii, out);
    return HANDFUL_OK;
}

typedef struct {
    handful_matrix x;
    size_t k, with_density;
} request;

static handful_status find(request r, const handful_context *context, handful_arena *arena,
                           handful_neighbours *neighbours, handful_error *err)
{
    HANDFUL_CHECK(handful_ranks_tell(context, &r, sizeof r, &r.x, arena, err));
    const handful_matrix *x = &r.x;
    const size_t k = r.k;
    *neighbours =
        (handful_neighbours){k, handful_arena_alloc(arena, x->rows, k * sizeof(uint32_t))};
    if (r.with_density)
        neighbours->remoteness = handful_arena_alloc(arena, x->rows, sizeof(handful_remoteness));
    if (arena->failed)
        return handful_fail_memory(err, "the neighbours; try a smaller k");

    handful_arena scratch = {0};
    search s = {.pairs.report = report, .size = k + 1};
    handful_status status = handful_points_pack(x, context, &scratch, &s.points, err);
    if (status == HANDFUL_OK)
        status = run_search(&s, context, &scratch, neighbours, err);
    handful_arena_release(&scratch);
    return status;
}

handful_status handful_neighbours_find(const handful_matrix *x, size_t k, bool with_density,
                                       const handful_context *context, handful_arena *arena,
                                       handful_neighbours *neighbours, handful_error *err)
{
    if (x->rows >= FEWEST_SHARED_ROWS && context->device == HANDFUL_DEVICE_CPU)
        handful_ranks_begin(context, HANDFUL_TASK_NEIGHBOURS);
    return find((request){*x, HANDFUL_MIN(k, x->rows - 1), with_density}, context, arena,
                neighbours, err);
}

handful_status handful_neighbours_serve(const handful_context *context, handful_arena *arena,
                                        handful_error *err)
{
    return find((request){0}, context, arena, &(handful_neighbours){0}, err);
}
