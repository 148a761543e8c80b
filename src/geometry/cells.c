/* A row keeps the best k of all that its cells offer, so their order does not matter. */
#include "geometry/cells.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/floats.h"
#include "base/ranks.h"

#define CELLS_A_THREAD ((size_t)32) /* between two reports of progress */
#define NO_ROW UINT32_MAX

typedef struct {
    float distance;
    uint32_t row;
} offer;

static bool is_better(offer a, offer b)
{
    return a.distance == b.distance ? a.row < b.row : a.distance < b.distance;
}

static void consider(offer *list, size_t k, offer item)
{
    size_t at = k;
    while (at > 0 && is_better(item, list[at - 1]))
        at--;
    if (at == k || (at > 0 && list[at - 1].row == item.row))
        return;
    memmove(list + at + 1, list + at, (k - 1 - at) * sizeof *list);
    list[at] = item;
}

static handful_status search_cell(const handful_cells *cells, size_t cell, offer *lists,
                                  handful_arena *arena, handful_error *err)
{
    const uint32_t *members = cells->members + cells->starts[cell];
    const size_t count = cells->starts[cell + 1] - cells->starts[cell], columns = cells->x.columns;
    if (count < 2)
        return HANDFUL_OK;
    float *values = handful_arena_alloc(arena, count, columns * sizeof *values);
    offer *offers = handful_arena_alloc(arena, count, cells->k * sizeof *offers);
    if (arena->failed)
        return handful_fail_memory(err, "a cell of the index");
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * columns, cells->x.values + members[i] * columns,
               columns * sizeof *values);

    handful_neighbours found;
    HANDFUL_CHECK(handful_neighbours_find(&(handful_matrix){values, count, columns}, cells->k,
                                          false, &(handful_context){1}, arena, &found, err));
    for (size_t i = 0; i < count * found.k; i++)
        offers[i] = (offer){handful_distance(values + i / found.k * columns,
                                             values + found.nearest[i] * columns, columns),
                            members[found.nearest[i]]};
#pragma omp critical(handful_cell_offers)
    for (size_t i = 0; i < count * found.k; i++)
        consider(lists + members[i / found.k] * cells->k, cells->k, offers[i]);
    return HANDFUL_OK;
}

static handful_status search_share(const handful_cells *cells, const handful_context *context,
                                   offer *lists, handful_error *err)
{
    const handful_share share = handful_share_of(context);
    const size_t round = CELLS_A_THREAD * handful_threads(context) * share.count;
    handful_status status = HANDFUL_OK;
    for (size_t start = 0; start < cells->count && status == HANDFUL_OK; start += round) {
        HANDFUL_CHECK(handful_progress(context, "finding neighbours", start, cells->count, err));
        const size_t end = HANDFUL_MIN(start + round, cells->count);
#pragma omp parallel for schedule(dynamic) num_threads(handful_threads(context))
        for (size_t cell = start + share.rank; cell < end; cell += share.count) {
            handful_arena arena = {0};
            handful_error own;
            const handful_status searched = search_cell(cells, cell, lists, &arena, &own);
            handful_arena_release(&arena);
            if (searched != HANDFUL_OK)
#pragma omp critical(handful_cell_offers)
                status = handful_fail(err, searched, "%s", own.message);
        }
    }
    return status;
}

static handful_status merge_shares(const handful_cells *cells, const handful_context *context,
                                   offer *lists, handful_arena *arena, handful_error *err)
{
    const handful_share share = handful_share_of(context);
    const size_t k = cells->k, count = cells->x.rows * k;
    if (share.rank > 0)
        context->ranks->send(0, lists, count * sizeof *lists);
    if (share.rank > 0 || share.count == 1)
        return HANDFUL_OK;
    offer *others = handful_arena_alloc(arena, count, sizeof *others);
    if (!others)
        return handful_fail_memory(err, "the other ranks' neighbours");
    for (int rank = 1; rank < context->ranks->count; rank++) {
        context->ranks->receive(rank, others, count * sizeof *others);
        for (size_t i = 0; i < count; i++)
            consider(lists + i / k * k, k, others[i]);
    }
    handful_ranks_end(context);
    return HANDFUL_OK;
}

static handful_status search(handful_cells cells, const handful_context *context,
                             handful_arena *arena, offer **found, handful_error *err)
{
    HANDFUL_CHECK(handful_ranks_tell(context, &cells, sizeof cells, &cells.x, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_array(context, &cells.starts, cells.count + 1,
                                           sizeof *cells.starts, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_array(context, &cells.members, cells.starts[cells.count],
                                           sizeof *cells.members, arena, err));
    offer *lists = *found = handful_arena_alloc(arena, cells.x.rows, cells.k * sizeof *lists);
    if (!lists)
        return handful_fail_memory(err, "the neighbours");
    for (size_t i = 0; i < cells.x.rows * cells.k; i++)
        lists[i] = (offer){INFINITY, NO_ROW};
    HANDFUL_CHECK(search_share(&cells, context, lists, err));
    return merge_shares(&cells, context, lists, arena, err);
}

static void fill_gaps(const handful_cells *cells, size_t row, offer *list)
{
    const handful_matrix *x = &cells->x;
    for (uint32_t other = 0; list[cells->k - 1].row == NO_ROW; other++)
        if (other != row)
            consider(list, cells->k,
                     (offer){handful_distance(x->values + row * x->columns,
                                              x->values + other * x->columns, x->columns),
                             other});
}

handful_status handful_cells_search(const handful_cells *cells, const handful_context *context,
                                    handful_arena *arena, handful_neighbours *neighbours,
                                    handful_error *err)
{
    const size_t k = cells->k;
    *neighbours =
        (handful_neighbours){k, handful_arena_alloc(arena, cells->x.rows, k * sizeof(uint32_t))};
    if (!neighbours->nearest)
        return handful_fail_memory(err, "the neighbours");
    handful_arena scratch = {0};
    offer *lists = NULL;
    handful_ranks_begin(context, HANDFUL_TASK_CELLS);
    const handful_status status = search(*cells, context, &scratch, &lists, err);
    for (size_t row = 0; status == HANDFUL_OK && row < cells->x.rows; row++) {
        fill_gaps(cells, row, lists + row * k);
        for (size_t i = row * k; i < (row + 1) * k; i++)
            neighbours->nearest[i] = lists[i].row;
    }
    handful_arena_release(&scratch);
    return status;
}

handful_status handful_cells_serve(const handful_context *context, handful_arena *arena,
                                   handful_error *err)
{
    offer *lists = NULL;
    return search((handful_cells){0}, context, arena, &lists, err);
}
