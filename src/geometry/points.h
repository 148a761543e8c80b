/*
 * A matrix's distinct rows, packed for screening: centred, and rounded to 16-bit integers with a
 * step for each. Integer products are exact and twice as fast as float32's, so a screened distance
 * is wrong only by the rounding of its two ends, which is measured here.
 *
 * Points are in a scrambled order, so that sorted input is no slower than any other.
 */
#ifndef HANDFUL_GEOMETRY_POINTS_H
#define HANDFUL_GEOMETRY_POINTS_H

#include <math.h>

#include "geometry/copies.h"
#include "handful/context.h"

/* A panel holds this many points: for each pair of columns, one 32-bit word from each point. */
#define HANDFUL_PANEL ((size_t)16)
/* Every array is padded with zeros to a multiple of this many points; every tile divides it. */
#define HANDFUL_PADDING (3 * HANDFUL_PANEL)

typedef struct {
    handful_matrix rows;
    handful_copies copies; /* point i is group i */
    size_t count;
    size_t words; /* of one point */
    int32_t *panels;

    /* Lengths are the matrix's times this power of two, which keeps their squares within float. */
    double scale;
    float *step;    /* the length of 1 in the point's integers */
    float *squared; /* the rounded point's squared length */
    float *weight;  /* how many rows it stands for */
    double *radius; /* its distance from the centre, or a small floor */

    double rounding;   /* no point moved by more than this share of its radius */
    double resolution; /* no screened distance is off by more than this share of the two radii */
} handful_points;

/* `x` has 1 to INT32_MAX rows. It and the arena must outlive the points. Refuses NaN and infinity.
 */
handful_status handful_points_pack(const handful_matrix *x, const handful_context *context,
                                   handful_arena *arena, handful_points *points,
                                   handful_error *err);

/* So that one can be the other's probes. Point i is row i: identical rows are not grouped. */
handful_status handful_points_pack_two(const handful_matrix x[2], const handful_context *context,
                                       handful_arena *arena, handful_points points[2],
                                       handful_error *err);

/*
 * The most by which a screened squared distance is off, for two points whose radii sum to at most
 * `radii`. `distance` is at least their true distance, or at least their screened one.
 */
static inline double handful_points_slack(const handful_points *points, double radii,
                                          double distance)
{
    const double blur = points->resolution * radii;
    return 2 * points->rounding * radii * distance + blur * blur;
}

/* No point within this true squared distance of `point` is screened as farther than the result. */
static inline float handful_points_limit(const handful_points *points, size_t point, double squared)
{
    const double reach = sqrt(squared), radii = 2 * points->radius[point] + reach;
    return (float)(squared + handful_points_slack(points, radii, reach));
}

/* The squared distance from a point to a row as plain float64 loops give it, in the points' scale.
 */
double handful_points_exact(const handful_points *points, size_t point, size_t row);

#define HANDFUL_EXACT_AT_ONCE ((size_t)4)

/* The same for several points, and quicker. */
void handful_points_exact_several(const handful_points *points,
                                  const size_t which[HANDFUL_EXACT_AT_ONCE], size_t row,
                                  double squared[HANDFUL_EXACT_AT_ONCE]);

/* Probes are a few of the points, copied side by side so that tiles can screen them. */
#define HANDFUL_PROBES HANDFUL_PADDING

/* An empty set with room for HANDFUL_PROBES. The caller checks the arena. */
handful_points handful_probes_create(const handful_points *points, handful_arena *arena);
void handful_probes_add(handful_points *probes, const handful_points *points, size_t point);

/* A point's next word is HANDFUL_PANEL further on. */
static inline int32_t *handful_first_word(const handful_points *points, size_t point)
{
    const size_t lane = point % HANDFUL_PANEL;
    return points->panels + (point - lane) * points->words + lane;
}

#endif
