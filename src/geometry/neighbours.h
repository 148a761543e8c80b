/*
 * Exact nearest neighbours and density, in O(n^2 d) time and O(n (d + k)) memory.
 *
 * "Exact" is what plain float64 loops give: differences squared and summed column by column, and
 * their roots summed row by row. The device, instruction set, threads and ranks change nothing.
 */
#ifndef HANDFUL_GEOMETRY_NEIGHBOURS_H
#define HANDFUL_GEOMETRY_NEIGHBOURS_H

#include "base/memory.h"
#include "handful/context.h"
#include "handful/matrix.h"
#include "handful/status.h"

/* The sum of a row's distances to all rows: the lower, the denser. */
typedef struct {
    double sum;
    double slack;      /* the exact sum is within this of `sum` */
    uint32_t original; /* the lowest identical row: its sum is the same, and only it is refined */
} handful_remoteness;

typedef struct {
    size_t k;                       /* as asked, or all the other rows if they are fewer */
    uint32_t *nearest;              /* k for each row, nearest first; ties go to the lowest index */
    handful_remoteness *remoteness; /* for each row; NULL without density */
    double index_recall;            /* 0, unless they come from geometry/index.h */
} handful_neighbours;

/* `x` has 1 to INT32_MAX rows. A row is not its own neighbour. The result lives in the arena. */
handful_status handful_neighbours_find(const handful_matrix *x, size_t k, bool with_density,
                                       const handful_context *context, handful_arena *arena,
                                       handful_neighbours *neighbours, handful_error *err);

/* Another rank's part in that. */
handful_status handful_neighbours_serve(const handful_context *context, handful_arena *arena,
                                        handful_error *err);

/* Clears the mark of each row that has a strictly denser neighbour. Needs density, and refines it.
 */
handful_status handful_keep_densest(const handful_matrix *x, const handful_neighbours *neighbours,
                                    const handful_context *context, bool *marks,
                                    handful_error *err);

#endif
