/*
 * The all-pairs kernel. A sweep hands out pairs of blocks; a kernel screens one pair of blocks in
 * register tiles and feeds each tile straight to its consumer. A new consumer is its state here,
 * and one function over `screen_tile` in pairs_kernel.c.
 */
#ifndef HANDFUL_GEOMETRY_PAIRS_H
#define HANDFUL_GEOMETRY_PAIRS_H

#include "base/isa.h"
#include "geometry/points.h"

/* Points in a block: two blocks of 128 columns stay in a core's second-level cache. */
#define HANDFUL_BLOCK (8 * HANDFUL_PADDING)

/* Gets the first points of two blocks, which may be the same block. */
typedef void (*handful_pairs_fn)(const handful_points *points, size_t a, size_t b, void *consumer);

/*
 * Visits each unordered pair of blocks once, and each block with itself. No two threads hold the
 * same block at once, and each block meets the others in the same order at any thread count.
 * Ranks that are at a task together each visit a share of the pairs.
 */
handful_status handful_pairs_sweep(const handful_points *points, handful_pairs_fn visit,
                                   void *consumer, const char *stage,
                                   const handful_context *context, handful_error *err);

/* Consumes the pairs that are close, and the sum of all distances. Arrays are padded. */
typedef struct handful_near_pairs {
    /* `report` hears of each other point whose screened squared distance is at most a point's
     * limit, and may lower that limit. */
    float *limits;
    void (*report)(struct handful_near_pairs *self, size_t point, size_t other, float squared);
    /* If not NULL, gains each point's screened distances to all rows. A block's share is summed
     * in float32. */
    double *sums;
} handful_near_pairs;

/* Float32 squares are summed in runs of this many columns, which keeps their error bound low. */
#define HANDFUL_FLOAT32_RUN ((size_t)16)

/*
 * For each of at most `batch` rows, the sum of its distances to all rows, by direct differences.
 * `scratch` is aligned, and has room for `batch` doubles a column.
 */
typedef struct {
    void (*run)(const handful_matrix *x, const uint32_t *rows, size_t count, void *scratch,
                double *sums);
    size_t batch;
} handful_sums_kernel;

typedef struct {
    handful_pairs_fn near_pairs; /* its consumer is a handful_near_pairs */
    /* Screens some points, from a multiple of HANDFUL_PADDING, against probes. Only the points have
     * limits, `other` is a probe's number, and each probe meets the points in order. There are no
     * sums. */
    void (*near_probes)(const handful_points *points, size_t start, size_t end,
                        const handful_points *probes, handful_near_pairs *near);
    /* Gives each probe a row of exp(-squared distance) to the points, in the matrix's own units and
     * as a share of UINT16_MAX. It writes HANDFUL_PROBES rows at most, each padded. */
    void (*similarities)(const handful_points *points, const handful_points *probes, uint16_t *rows,
                         size_t stride);
    handful_sums_kernel float32_sums; /* float32 distances, summed in float64 */
    handful_sums_kernel float64_sums; /* to the last bit what plain loops give */
} handful_pairs_kernels;

HANDFUL_DECLARE_KERNELS(handful_pairs_kernels, handful_pairs)

#endif
