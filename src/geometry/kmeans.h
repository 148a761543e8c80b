/* k-means (Lloyd 1982). */
#ifndef HANDFUL_GEOMETRY_KMEANS_H
#define HANDFUL_GEOMETRY_KMEANS_H

#include <stdint.h>

#include "handful/context.h"
#include "handful/matrix.h"
#include "handful/status.h"

/* Improves k centres. `clusters` receives each row's, as of the last round. */
handful_status handful_kmeans_move(const handful_matrix *x, size_t k, size_t rounds,
                                   const handful_context *context, float *centres,
                                   uint32_t *clusters, handful_error *err);

/*
 * For a few thousand rows, from the picks of greedy coverage. Gives each row a cluster below k,
 * which is at most the rows. Some clusters may stay empty.
 */
handful_status handful_kmeans(const handful_matrix *x, size_t k, const handful_context *context,
                              int32_t *clusters, handful_error *err);

#endif
