/* Nearly all the nearest neighbours of a large matrix. docs/large-data.md has the method. */
#ifndef HANDFUL_GEOMETRY_INDEX_H
#define HANDFUL_GEOMETRY_INDEX_H

#include "geometry/neighbours.h"

/*
 * As handful_neighbours_find without density, through overlapping clusters. It falls back on that
 * where they would be no quicker. The same at any number of threads and ranks.
 */
handful_status handful_index_find(const handful_matrix *x, size_t k, const handful_context *context,
                                  handful_arena *arena, handful_neighbours *neighbours,
                                  handful_error *err);

/* Through the index only if exact work would take seconds, and `exact` is false. */
handful_status handful_neighbours_search(const handful_matrix *x, size_t k, bool exact,
                                         const handful_context *context, handful_arena *arena,
                                         handful_neighbours *neighbours, handful_error *err);

#endif
