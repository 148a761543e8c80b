#include "geometry/herding.h"

#include <omp.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/pairs.h"

/* A point that has been picked or may be. */
typedef struct {
    size_t point, row;
    bool picked;
    double affinity; /* its weighted mean similarity to all points */
} entry;

typedef struct {
    handful_points points;
    entry *entries;
    size_t count, stride;
    uint16_t *similarities; /* from each entry to every point */
    uint16_t *weights;      /* for each point */
    uint64_t total_weight;
    uint32_t *crowding; /* for each point, the sum of its similarities to the picks */
    handful_arena arena;
} herd;

static handful_status list_entries(herd *h, const bool *candidates, const handful_picks *picks,
                                   handful_error *err)
{
    const handful_copies *copies = &h->points.copies;
    bool *picked = handful_arena_alloc(&h->arena, h->points.rows.rows, sizeof *picked);
    h->entries = handful_arena_alloc(&h->arena, h->points.count, sizeof *h->entries);
    if (h->arena.failed)
        return handful_fail_memory(err, "matching the samples");
    for (size_t i = 0; i < picks->count; i++)
        picked[picks->rows[i]] = true;
    for (size_t point = 0; point < h->points.count; point++) {
        entry e = {point, SIZE_MAX};
        size_t row = copies->first[point];
        do {
            e.picked |= picked[row];
            e.row = candidates[row] ? HANDFUL_MIN(e.row, row) : e.row;
        } while ((row = copies->next[row]));
        if (e.picked || e.row != SIZE_MAX)
            h->entries[h->count++] = e;
    }
    return HANDFUL_OK;
}

/* Sums of 32 bits vectorise well, and hold this many products of 24. */
static uint64_t weigh(const herd *h, const uint16_t *similarities)
{
    enum {
        BLOCK = 256
    };
    uint64_t total = 0;
    for (size_t first = 0; first < h->points.count; first += BLOCK) {
        uint32_t sum = 0;
        for (size_t point = first; point < HANDFUL_MIN(first + BLOCK, h->points.count); point++)
            sum += (uint32_t)similarities[point] * h->weights[point];
        total += sum;
    }
    return total;
}

static void measure_batch(const herd *h, size_t first, handful_points *probes)
{
    const size_t end = HANDFUL_MIN(first + HANDFUL_PROBES, h->count);
    probes->count = 0;
    for (size_t i = first; i < end; i++)
        handful_probes_add(probes, &h->points, h->entries[i].point);
    HANDFUL_DISPATCH(handful_pairs)
        ->similarities(&h->points, probes, h->similarities + first * h->stride, h->stride);
    for (size_t i = first; i < end; i++)
        h->entries[i].affinity =
            (double)weigh(h, h->similarities + i * h->stride) / (double)h->total_weight;
}

static handful_status measure(herd *h, const uint8_t *weights, int threads, handful_error *err)
{
    h->stride = handful_round_up(h->points.count, HANDFUL_PADDING);
    h->similarities = handful_arena_alloc(&h->arena, handful_round_up(h->count, HANDFUL_PROBES),
                                          h->stride * sizeof *h->similarities);
    h->crowding = handful_arena_alloc(&h->arena, h->stride, sizeof *h->crowding);
    h->weights = handful_arena_alloc(&h->arena, h->stride, sizeof *h->weights);
    handful_points *probes = handful_arena_alloc(&h->arena, threads, sizeof *probes);
    for (int i = 0; probes && i < threads; i++)
        probes[i] = handful_probes_create(&h->points, &h->arena);
    if (!probes || h->arena.failed)
        return handful_fail_memory(err, "matching the samples");
    for (size_t point = 0; point < h->points.count; point++)
        h->total_weight += h->weights[point] = weights[h->points.copies.first[point]];
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t first = 0; first < h->count; first += HANDFUL_PROBES)
        measure_batch(h, first, &probes[omp_get_thread_num()]);
    return HANDFUL_OK;
}

static void take(const herd *h, entry *e)
{
    const uint16_t *similarities = h->similarities + (size_t)(e - h->entries) * h->stride;
    for (size_t point = 0; point < h->stride; point++)
        h->crowding[point] += similarities[point];
    e->picked = true;
}

static entry *most_wanted(const herd *h, size_t earlier)
{
    entry *best = NULL;
    double most = -INFINITY;
    for (entry *e = h->entries; e < h->entries + h->count; e++) {
        const double want = e->affinity * (double)(earlier + 1) - h->crowding[e->point];
        if (want >= most && !e->picked && (!best || want > most || e->row < best->row)) {
            most = want;
            best = e;
        }
    }
    return best;
}

static void grow(const herd *h, handful_picks *picks)
{
    size_t taken = 0;
    for (entry *e = h->entries; e < h->entries + h->count; e++)
        if (e->picked) {
            take(h, e);
            taken++;
        }
    for (entry *e; picks->count < picks->wanted && (e = most_wanted(h, taken)); taken++) {
        take(h, e);
        picks->rows[picks->count++] = e->row;
    }
}

handful_status handful_kernel_herding(const handful_matrix *x, const uint8_t *weights,
                                      const bool *candidates, const handful_context *context,
                                      handful_picks *picks, handful_error *err)
{
    handful_status status;
    herd h = {0};
    HANDFUL_TRY(handful_points_pack(x, context, &h.arena, &h.points, err));
    HANDFUL_TRY(list_entries(&h, candidates, picks, err));
    HANDFUL_TRY(measure(&h, weights, handful_threads(context), err));
    grow(&h, picks);
done:
    handful_arena_release(&h.arena);
    return status;
}
