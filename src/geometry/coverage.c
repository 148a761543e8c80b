/*
 * Lazy greedy coverage (Minoux 1978). Gains only fall, so a candidate waits in a queue under an
 * upper bound on its gain. At the front it gets a fresh bound from screened distances, and if it
 * stays there, its exact gain.
 *
 * A candidate's links are the points that it may bring nearer to a pick. They only get fewer. Once
 * they fit in a short list they are kept, and the candidate needs no more passes over all points.
 */
#include <math.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/greedy.h"

#define LONGEST_LIST ((size_t)256)
#define GAIN_BITS 32
/* Fewer exact distances than this are not worth waking the other threads for. */
#define PARALLEL_LINKS 64

typedef struct {
    uint32_t point;
    float screened;
} point_link;

typedef struct {
    point_link *links;
    size_t room;
    size_t count;      /* over `room` if the list is not whole */
    double bound;      /* on the gain */
    size_t bounded_at; /* the number of picks at the time */
} candidate;

typedef struct {
    handful_greedy *greedy;
    candidate *candidates; /* for each point */
    handful_queue listed, unlisted;
    handful_queued *batch; /* HANDFUL_PROBES for each thread */
    point_link *all_links; /* room for any one candidate's */
    double *exact;         /* the squared length of each link of the last candidate settled */
} coverage;

static double round_gain(double gain)
{
    int exponent = 0;
    const double fraction = frexp(gain, &exponent);
    return ldexp(round(ldexp(fraction, GAIN_BITS)), exponent - GAIN_BITS);
}

static candidate *candidate_at(const coverage *cover, const handful_queued *item)
{
    return &cover->candidates[cover->greedy->point_of[item->row]];
}

static bool is_fresh(const coverage *cover, const handful_queued *item)
{
    return candidate_at(cover, item)->bounded_at == cover->greedy->picks->count;
}

/* An earlier exact gain can be the better bound. */
static handful_queued with_bound(const coverage *cover, const handful_queued *item)
{
    const double bound = round_gain(candidate_at(cover, item)->bound);
    return (handful_queued){fmin(item->key, bound), item->row};
}

static candidate without_links(const handful_greedy *greedy, point_link *links, size_t room)
{
    return (candidate){links, room, .bounded_at = greedy->picks->count};
}

static void add_link(const handful_greedy *greedy, candidate *to, point_link added)
{
    const double saving = (double)greedy->pairs.limits[added.point] - added.screened;
    to->bound += greedy->points.weight[added.point] * saving;
    if (to->count < to->room)
        to->links[to->count] = added;
    to->count++;
}

typedef struct {
    handful_near_pairs pairs; /* first, so that its address is the scan's */
    const handful_greedy *greedy;
    candidate *found; /* for each probe */
} scan;

static void report(handful_near_pairs *pairs, size_t point, size_t probe, float screened)
{
    const scan *s = (scan *)pairs;
    add_link(s->greedy, &s->found[probe], (point_link){point, screened});
}

/* One pass over all points. Links come in the points' order, which fixes the order of sums. */
static void find_links(const handful_greedy *greedy, const handful_queued *items, size_t count,
                       handful_points *probes, candidate *found)
{
    const handful_pairs_kernels *kernels = HANDFUL_DISPATCH(handful_pairs);
    probes->count = 0;
    for (size_t i = 0; i < count; i++)
        handful_probes_add(probes, &greedy->points, greedy->point_of[items[i].row]);
    scan s = {{greedy->pairs.limits, report}, greedy, found};
    kernels->near_probes(&greedy->points, 0, greedy->points.count, probes, &s.pairs);
}

static void bound_share(const coverage *cover, const handful_queued *items, size_t count,
                        handful_points *probes)
{
    candidate found[HANDFUL_PROBES]; /* apart, so that threads share no cache lines */
    for (size_t i = 0; i < count; i++) {
        const candidate *old = candidate_at(cover, &items[i]);
        found[i] = without_links(cover->greedy, old->links, old->room);
    }
    find_links(cover->greedy, items, count, probes, found);
    for (size_t i = 0; i < count; i++)
        *candidate_at(cover, &items[i]) = found[i];
}

/* Bounds the front candidate and, since a pass costs little more with them, those behind it. */
static void bound_unlisted(coverage *cover)
{
    const size_t threads = handful_threads(cover->greedy->context);
    size_t count = 0;
    do
        cover->batch[count++] = handful_queue_pop(&cover->unlisted);
    while (count < threads * HANDFUL_PROBES && cover->unlisted.count > 0 &&
           !is_fresh(cover, cover->unlisted.items));

    const size_t share = handful_divide_up(count, threads);
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < count; first += share)
        bound_share(cover, cover->batch + first, HANDFUL_MIN(share, count - first),
                    &cover->greedy->probes[first / share]);

    for (const handful_queued *item = cover->batch; item < cover->batch + count; item++) {
        const candidate *bounded = candidate_at(cover, item);
        handful_queue_push(bounded->count <= bounded->room ? &cover->listed : &cover->unlisted,
                           with_bound(cover, item));
    }
}

static void bound_listed(coverage *cover)
{
    const handful_greedy *greedy = cover->greedy;
    candidate *front = candidate_at(cover, cover->listed.items);
    candidate kept = without_links(greedy, front->links, front->room);
    for (size_t i = 0; i < front->count; i++)
        if (front->links[i].screened <= greedy->pairs.limits[front->links[i].point])
            add_link(greedy, &kept, front->links[i]);
    *front = kept;
    handful_queue_replace_front(&cover->listed, with_bound(cover, cover->listed.items));
}

/* Fills `cover->exact`. */
static double exact_gain(const coverage *cover, const candidate *whole, size_t row)
{
    const handful_greedy *greedy = cover->greedy;
    const bool many = whole->count >= PARALLEL_LINKS;
#pragma omp parallel for if (many) num_threads(handful_threads(greedy->context))
    for (size_t first = 0; first < whole->count; first += HANDFUL_EXACT_AT_ONCE) {
        size_t which[HANDFUL_EXACT_AT_ONCE];
        for (size_t i = 0; i < HANDFUL_EXACT_AT_ONCE; i++)
            which[i] = whole->links[HANDFUL_MIN(first + i, whole->count - 1)].point;
        handful_points_exact_several(&greedy->points, which, row, cover->exact + first);
    }

    double gain = 0;
    for (size_t i = 0; i < whole->count; i++) {
        const size_t point = whole->links[i].point;
        gain += greedy->points.weight[point] * fmax(greedy->nearest[point] - cover->exact[i], 0);
    }
    return round_gain(gain);
}

/* The queue that holds the front of both. */
static handful_queue *leading_queue(coverage *cover)
{
    if (cover->listed.count == 0 || cover->unlisted.count == 0)
        return cover->listed.count ? &cover->listed : &cover->unlisted;
    return handful_queued_before(*cover->listed.items, *cover->unlisted.items) ? &cover->listed
                                                                               : &cover->unlisted;
}

/* Picks the front candidate if its exact gain keeps it there. */
static void settle(coverage *cover, handful_queue *queue)
{
    handful_greedy *greedy = cover->greedy;
    const size_t row = queue->items->row;
    candidate whole = *candidate_at(cover, queue->items);
    if (queue == &cover->unlisted) {
        whole = without_links(greedy, cover->all_links, greedy->points.count);
        find_links(greedy, queue->items, 1, greedy->probes, &whole);
    }
    handful_queue_replace_front(queue, (handful_queued){exact_gain(cover, &whole, row), row});
    if (leading_queue(cover)->items->row != row)
        return;

    greedy->picks->rows[greedy->picks->count++] = handful_queue_pop(queue).row;
    for (size_t i = 0; i < whole.count; i++)
        handful_greedy_lower(greedy, whole.links[i].point, cover->exact[i]);
    greedy->measured++;
}

static handful_status pick_nearest_the_mean(handful_greedy *greedy, handful_error *err)
{
    const handful_matrix *x = &greedy->points.rows;
    double *mean = handful_arena_alloc(&greedy->arena, x->columns, sizeof *mean);
    if (!mean)
        return handful_fail_memory(err, "picking samples");
    for (size_t row = 0; row < x->rows; row++)
        for (size_t c = 0; c < x->columns; c++)
            mean[c] += x->values[row * x->columns + c];
    for (size_t c = 0; c < x->columns; c++)
        mean[c] /= (double)x->rows;

    double least = INFINITY;
    for (size_t row = 0; row < x->rows; row++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t c = 0; c < x->columns; c++) {
            const double difference = x->values[row * x->columns + c] - mean[c];
            sum += difference * difference;
        }
        if (round_gain(sum) < least) {
            least = round_gain(sum);
            greedy->picks->rows[0] = row;
        }
    }
    greedy->picks->count = 1;
    return handful_greedy_measure(greedy, err);
}

static handful_status open_coverage(handful_greedy *greedy, coverage *cover, handful_error *err)
{
    handful_arena *arena = &greedy->arena;
    const size_t count = greedy->points.count, room = HANDFUL_MIN(count, LONGEST_LIST);
    *cover = (coverage){
        .greedy = greedy,
        .candidates = handful_arena_alloc(arena, count, sizeof(candidate)),
        .listed = {handful_arena_alloc(arena, count, sizeof(handful_queued))},
        .unlisted = {handful_arena_alloc(arena, count, sizeof(handful_queued))},
        .batch = handful_arena_alloc(arena, handful_threads(greedy->context) * HANDFUL_PROBES,
                                     sizeof(handful_queued)),
        .all_links = handful_arena_alloc(arena, count, sizeof(point_link)),
        .exact = handful_arena_alloc(arena, count + HANDFUL_EXACT_AT_ONCE, sizeof(double)),
    };
    point_link *lists = handful_arena_alloc(arena, count, room * sizeof *lists);
    if (arena->failed)
        return handful_fail_memory(err, "picking samples");

#pragma omp parallel for num_threads(handful_threads(greedy->context))
    for (size_t point = 0; point < count; point++)
        handful_greedy_settle(greedy, point);
    for (size_t point = 0; point < count; point++) {
        cover->candidates[point] = (candidate){lists + point * room, room};
        if (greedy->nearest[point] > 0)
            handful_queue_push(&cover->unlisted,
                               (handful_queued){INFINITY, greedy->points.copies.first[point]});
    }
    return HANDFUL_OK;
}

static handful_status grow(handful_greedy *greedy, handful_error *err)
{
    const handful_picks *picks = greedy->picks;
    if (picks->count == 0)
        HANDFUL_CHECK(pick_nearest_the_mean(greedy, err));
    coverage cover;
    HANDFUL_CHECK(open_coverage(greedy, &cover, err));

    while (picks->count < picks->wanted && cover.listed.count + cover.unlisted.count > 0) {
        handful_queue *queue = leading_queue(&cover);
        if (is_fresh(&cover, queue->items)) {
            settle(&cover, queue);
        } else if (queue == &cover.unlisted) {
            bound_unlisted(&cover);
        } else {
            bound_listed(&cover);
            continue; /* too short a step to report */
        }
        HANDFUL_CHECK(handful_greedy_progress(greedy, err));
    }
    return HANDFUL_OK;
}

handful_status handful_greedy_coverage(const handful_matrix *x, const handful_context *context,
                                       handful_picks *picks, handful_error *err)
{
    return handful_greedy_run(x, grow, context, picks, err);
}
