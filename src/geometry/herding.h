/*
 * Kernel herding (Chen, Welling and Smola 2010): picks whose distribution matches that of all rows.
 *
 * With k(a, b) = exp(-|a - b|^2), each pick is the candidate with the largest weighted mean k to
 * all rows, less its sum of k to the earlier picks over one more than their number. k is rounded to
 * 16 bits. Identical rows count once, with the first's weight, and ties go to the lowest row. The
 * thread count changes nothing.
 */
#ifndef HANDFUL_GEOMETRY_HERDING_H
#define HANDFUL_GEOMETRY_HERDING_H

#include <stdbool.h>

#include "geometry/spread.h"

/* It holds two bytes for each pair of a candidate and a row. */
#define HANDFUL_MOST_HERDED ((size_t)6144)

/*
 * `x` has 1 to HANDFUL_MOST_HERDED rows, each with a weight above 0. Stops short of `picks->wanted`
 * when only copies of picks are left among the candidates.
 */
handful_status handful_kernel_herding(const handful_matrix *x, const uint8_t *weights,
                                      const bool *candidates, const handful_context *context,
                                      handful_picks *picks, handful_error *err);

#endif
