/* The nearest rows of one matrix to each row of another, in memory that does not grow with them. */
#ifndef HANDFUL_GEOMETRY_AMONG_H
#define HANDFUL_GEOMETRY_AMONG_H

#include <stdint.h>

#include "handful/context.h"
#include "handful/matrix.h"
#include "handful/status.h"

/*
 * Gives each row of `x` its k nearest of `others`, nearest first; k is at most their number. Close
 * calls are left to the screened distances.
 */
handful_status handful_nearest_among(const handful_matrix *x, const handful_matrix *others,
                                     size_t k, const handful_context *context, uint32_t *nearest,
                                     handful_error *err);

#endif
