/* Each row's nearest among the rows that share a cell with it. */
#ifndef HANDFUL_GEOMETRY_CELLS_H
#define HANDFUL_GEOMETRY_CELLS_H

#include "geometry/neighbours.h"

typedef struct {
    handful_matrix x;
    size_t k; /* below the rows */
    size_t count;
    const size_t *starts;    /* of each cell's members, and then their end */
    const uint32_t *members; /* ascending in each cell */
} handful_cells;

/* A row that meets fewer than k others gets arbitrary ones for the rest. */
handful_status handful_cells_search(const handful_cells *cells, const handful_context *context,
                                    handful_arena *arena, handful_neighbours *neighbours,
                                    handful_error *err);

/* Another rank's part in that. */
handful_status handful_cells_serve(const handful_context *context, handful_arena *arena,
                                   handful_error *err);

#endif
