/*
 * Each row joins the cells of its few nearest centres, and each cell is searched exactly. How few
 * is measured: the true neighbours of a sample say how much overlap brings them into shared cells.
 */
#include "geometry/index.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/gather.h"
#include "base/random.h"
#include "geometry/among.h"
#include "geometry/cells.h"
#include "geometry/kmeans.h"

#define LEAST_PRODUCTS 1e12 /* of an exact search: about two seconds on two cores */
#define FEWEST_ROWS ((size_t)20000)
#define MOST_NEIGHBOURS ((size_t)64)

#define ROWS_A_CENTRE ((size_t)256)
#define CENTRES_BY_ROOT 4 /* at most, times the square root of the rows */
#define FITTED_A_CENTRE ((size_t)32)
#define FITTING_ROUNDS 3
#define MOST_OVERLAP ((size_t)24)
#define JOINING_WORK 3500 /* packing and sorting a member takes as long as so many more members */
#define SAMPLE ((size_t)1000)
#define WANTED_RECALL 0.99
#define LEAST_RECALL 0.98 /* where no overlap gives that */

typedef struct {
    const handful_matrix *x;
    size_t k;
    const handful_context *context;
    handful_arena arena;
    size_t *order; /* of the rows, at random */
    size_t centres, width;
    uint32_t *homes; /* each row's `width` nearest centres */
} builder;

static handful_status find_homes(const builder *b, handful_error *err)
{
    handful_status status;
    handful_arena scratch = {0};
    const size_t columns = b->x->columns;
    handful_matrix rows;
    float *centres = handful_arena_alloc(&scratch, b->centres, columns * sizeof *centres);
    if (!centres)
        HANDFUL_TRY(handful_fail_memory(err, "the index"));
    HANDFUL_TRY(
        handful_gather_rows(b->x, b->order, b->centres * FITTED_A_CENTRE, &scratch, &rows, err));
    memcpy(centres, rows.values, b->centres * columns * sizeof *centres);
    HANDFUL_TRY(
        handful_kmeans_move(&rows, b->centres, FITTING_ROUNDS, b->context, centres, b->homes, err));
    status = handful_nearest_among(b->x, &(handful_matrix){centres, b->centres, columns}, b->width,
                                   b->context, b->homes, err);
done:
    handful_arena_release(&scratch);
    return status;
}

/* The least overlap at which two rows share a cell; above `width` if there is none. */
static size_t overlap_needed(const builder *b, size_t row, size_t other)
{
    const uint32_t *own = b->homes + row * b->width, *others = b->homes + other * b->width;
    for (size_t last = 0; last < b->width; last++)
        for (size_t i = 0; i <= last; i++)
            if (own[last] == others[i] || own[i] == others[last])
                return last + 1;
    return b->width + 1;
}

/* The sample is the end of the order, which the centres were not fitted on. */
static handful_status choose_overlap(builder *b, size_t *overlap, double *recall,
                                     handful_error *err)
{
    const size_t count = HANDFUL_MIN(SAMPLE, b->x->rows / 2), listed = b->k + 1;
    const size_t *rows = b->order + b->x->rows - count;
    handful_matrix sample;
    HANDFUL_CHECK(handful_gather_rows(b->x, rows, count, &b->arena, &sample, err));
    uint32_t *nearest = handful_arena_alloc(&b->arena, count, listed * sizeof *nearest);
    if (b->arena.failed)
        return handful_fail_memory(err, "the index");
    HANDFUL_CHECK(handful_nearest_among(&sample, b->x, listed, b->context, nearest, err));

    size_t pairs[MOST_OVERLAP + 2] = {0}, found = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0, taken = 0; taken < b->k; j++)
            if (nearest[i * listed + j] != rows[i]) {
                pairs[overlap_needed(b, rows[i], nearest[i * listed + j])]++;
                taken++;
            }
    for (*overlap = 0, *recall = 0; *overlap < b->width && *recall < WANTED_RECALL;) {
        found += pairs[++*overlap];
        *recall = (double)found / (double)(count * b->k);
    }
    return HANDFUL_OK;
}

static handful_status list_cells(builder *b, size_t overlap, handful_cells *cells,
                                 handful_error *err)
{
    const size_t rows = b->x->rows;
    size_t *ends = handful_arena_alloc(&b->arena, b->centres + 1, sizeof *ends);
    uint32_t *members = handful_arena_alloc(&b->arena, rows, overlap * sizeof *members);
    if (b->arena.failed)
        return handful_fail_memory(err, "the index");
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < overlap; i++)
            ends[b->homes[row * b->width + i]]++;
    for (size_t c = 1; c <= b->centres; c++)
        ends[c] += ends[c - 1];
    /* Filling each cell from its end leaves the starts. */
    for (size_t row = rows; row-- > 0;)
        for (size_t i = 0; i < overlap; i++)
            members[--ends[b->homes[row * b->width + i]]] = (uint32_t)row;
    *cells = (handful_cells){*b->x, b->k, b->centres, ends, members};
    return HANDFUL_OK;
}

static bool is_quicker(const handful_cells *cells)
{
    double work = 0;
    for (size_t c = 0; c < cells->count; c++) {
        const double size = (double)(cells->starts[c + 1] - cells->starts[c]);
        work += size * (size + JOINING_WORK);
    }
    return work < pow((double)cells->x.rows, 2);
}

/* `recall` stays 0 if the index is no use. */
static handful_status build(builder *b, handful_cells *cells, double *recall, handful_error *err)
{
    const size_t rows = b->x->rows;
    b->centres = HANDFUL_MIN(rows / ROWS_A_CENTRE, (size_t)(CENTRES_BY_ROOT * sqrt((double)rows)));
    b->width = HANDFUL_MIN(MOST_OVERLAP, b->centres);
    if (b->centres < 2 || b->k > MOST_NEIGHBOURS)
        return HANDFUL_OK;
    b->order = handful_arena_alloc(&b->arena, rows, sizeof *b->order);
    b->homes = handful_arena_alloc(&b->arena, rows, b->width * sizeof *b->homes);
    if (b->arena.failed)
        return handful_fail_memory(err, "the index");
    for (size_t row = 0; row < rows; row++)
        b->order[row] = row;
    handful_random random = handful_random_stream(b->context->seed, "index", 0);
    handful_random_draw(&random, b->order, rows, rows);

    size_t overlap = 0;
    double measured = 0;
    HANDFUL_CHECK(find_homes(b, err));
    HANDFUL_CHECK(choose_overlap(b, &overlap, &measured, err));
    HANDFUL_CHECK(list_cells(b, overlap, cells, err));
    *recall = measured >= LEAST_RECALL && is_quicker(cells) ? measured : 0;
    return HANDFUL_OK;
}

handful_status handful_index_find(const handful_matrix *x, size_t k, const handful_context *context,
                                  handful_arena *arena, handful_neighbours *neighbours,
                                  handful_error *err)
{
    builder b = {x, k, context};
    handful_cells cells;
    double recall = 0;
    handful_status status = build(&b, &cells, &recall, err);
    if (status == HANDFUL_OK && recall > 0)
        status = handful_cells_search(&cells, context, arena, neighbours, err);
    handful_arena_release(&b.arena);
    neighbours->index_recall = recall;
    return status != HANDFUL_OK || recall > 0
               ? status
               : handful_neighbours_find(x, k, false, context, arena, neighbours, err);
}

handful_status handful_neighbours_search(const handful_matrix *x, size_t k, bool exact,
                                         const handful_context *context, handful_arena *arena,
                                         handful_neighbours *neighbours, handful_error *err)
{
    const double products = pow((double)x->rows, 2) / 2 * (double)x->columns;
    return exact || products < LEAST_PRODUCTS || x->rows < FEWEST_ROWS
               ? handful_neighbours_find(x, k, false, context, arena, neighbours, err)
               : handful_index_find(x, k, context, arena, neighbours, err);
}
