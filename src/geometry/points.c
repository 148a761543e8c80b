#include "geometry/points.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/room.h"

#define CENTRE_SAMPLE ((size_t)31)
#define POINTS_A_SAMPLE ((size_t)32) /* add two rows to it */
#define POINTS_AHEAD 4
#define RUN ((size_t)64)     /* columns that are rounded together */
#define NO_FRACTION 0x1.8p52 /* adding it rounds a double, in a way that vectorises */
/* Scaled radii lie between these, so that squares of lengths and of steps are normal floats. */
#define LARGEST_RADIUS_EXPONENT 60
#define SMALLEST_RADIUS 0x1p-46
/* The longest integer vector whose products fit in 32 bits. */
#define LONGEST_INTEGERS 46340.0
/* Bounds the float32 roundings in |a|^2 + |b|^2 - 2ab, as a share of (|a| + |b|)^2. */
#define FLOAT_ERROR (4.0 * FLT_EPSILON)

static const float *values_of(const handful_points *points, size_t point)
{
    return points->rows.values + points->copies.first[point] * points->rows.columns;
}

/* For loops over the points, whose scrambled order the processor cannot foresee. */
static const float *values_in_turn(const handful_points *points, size_t point)
{
    const float *ahead = values_of(points, HANDFUL_MIN(point + POINTS_AHEAD, points->count - 1));
    for (size_t c = 0; c < points->rows.columns; c += HANDFUL_ALIGNMENT / sizeof *ahead)
        __builtin_prefetch(ahead + c);
    return values_of(points, point);
}

/* Any centre is correct. A sample's median is near most points, wherever the outliers are. */
static void find_centre(const handful_points *points, double *centre)
{
    const size_t count = HANDFUL_MIN(points->copies.groups / POINTS_A_SAMPLE * 2 + 3,
                                     HANDFUL_MIN(points->copies.groups, CENTRE_SAMPLE));
    for (size_t start = 0; start < points->rows.columns; start += RUN) {
        const size_t width = HANDFUL_MIN(RUN, points->rows.columns - start);
        float sorted[CENTRE_SAMPLE][RUN];
        /* An insertion sort with no branch, of many columns at once. */
        for (size_t i = 0; i < count; i++) {
            memcpy(sorted[i], values_of(points, i) + start, width * sizeof(float));
            for (size_t place = i; place > 0; place--)
                for (size_t c = 0; c < width; c++) {
                    const float a = sorted[place - 1][c], b = sorted[place][c];
                    sorted[place - 1][c] = HANDFUL_MIN(a, b);
                    sorted[place][c] = HANDFUL_MAX(b, a);
                }
        }
        for (size_t c = 0; count > 0 && c < width; c++)
            centre[start + c] = sorted[count / 2][c];
    }
}

typedef struct {
    double length;
    double widest; /* the largest coordinate's size */
} extent;

static extent measure(const float *values, const double *centre, size_t columns)
{
    double squared = 0, widest = 0;
#pragma omp simd reduction(+ : squared) reduction(max : widest)
    for (size_t c = 0; c < columns; c++) {
        const double size = fabs(values[c] - centre[c]);
        squared += size * size;
        widest = HANDFUL_MAX(widest, size);
    }
    return (extent){sqrt(squared), widest};
}

/* Returns how far the point moved, as a share of its radius. */
static double round_point(handful_points *points, size_t point, const double *centre, extent size)
{
    const size_t columns = points->rows.columns;
    const double radius = fmax(size.length * points->scale, SMALLEST_RADIUS);
    const float step = fmax(radius / (LONGEST_INTEGERS - 1 - sqrt((double)columns) / 2),
                            size.widest * points->scale / INT16_MAX);

    const float *values = values_in_turn(points, point);
    int32_t *word = handful_first_word(points, point);
    const double to_steps = points->scale / step;
    double moved = 0, squared = 0;
    for (size_t start = 0; start < columns; start += RUN) {
        const size_t count = HANDFUL_MIN(RUN, columns - start);
        int32_t integers[RUN + 1];
#pragma omp simd reduction(+ : moved, squared)
        for (size_t c = 0; c < count; c++) {
            const double steps = (values[start + c] - centre[start + c]) * to_steps;
            const double whole = (steps + NO_FRACTION) - NO_FRACTION;
            integers[c] = (int32_t)whole;
            moved += (steps - whole) * (steps - whole);
            squared += whole * whole;
        }
        integers[count] = 0;
        for (size_t c = 0; c < count; c += 2, word += HANDFUL_PANEL)
            *word = integers[c + 1] * 0x10000 + (uint16_t)integers[c];
    }

    size_t copies = 1;
    for (size_t row = points->copies.first[point]; (row = points->copies.next[row]);)
        copies++;
    points->weight[point] = (float)copies;
    points->step[point] = step;
    points->squared[point] = (float)(squared * step * step);
    points->radius[point] = radius;
    return sqrt(moved) * step / radius;
}

static handful_status refuse_infinite(const handful_matrix *x, handful_error *err)
{
    size_t at = 0;
    while (isfinite(x->values[at]))
        at++;
    return handful_fail(err, HANDFUL_ERR_DATA, "the features of row %zu hold NaN or infinity",
                        at / x->columns);
}

/* Allocates the points' arrays, and raises `longest` to the largest radius. */
static handful_status measure_all(handful_points *points, const double *centre,
                                  const handful_context *context, handful_arena *arena,
                                  extent **measured, double *longest, handful_error *err)
{
    points->count = points->copies.groups;
    points->words = handful_divide_up(points->rows.columns, 2);
    const size_t padded = handful_round_up(points->count, HANDFUL_PADDING);
    void *panels = NULL;
    HANDFUL_CHECK(handful_arena_alloc_large(arena, padded, points->words * sizeof *points->panels,
                                            "a packed copy of the features", &panels, err));
    points->panels = panels;
    points->step = handful_arena_alloc(arena, padded, sizeof *points->step);
    points->squared = handful_arena_alloc(arena, padded, sizeof *points->squared);
    points->weight = handful_arena_alloc(arena, padded, sizeof *points->weight);
    points->radius = handful_arena_alloc(arena, padded, sizeof *points->radius);
    extent *sizes = *measured = handful_arena_alloc(arena, points->count, sizeof *sizes);
    if (arena->failed)
        return handful_fail_memory(err, "a packed copy of the features");

#pragma omp parallel for num_threads(handful_threads(context))
    for (size_t i = 0; i < points->count; i++)
        sizes[i] = measure(values_in_turn(points, i), centre, points->rows.columns);
    for (size_t i = 0; i < points->count; i++) {
        if (!isfinite(sizes[i].length))
            return refuse_infinite(&points->rows, err);
        *longest = HANDFUL_MAX(*longest, sizes[i].length);
    }
    return HANDFUL_OK;
}

static void round_all(handful_points *points, const double *centre, const extent *sizes,
                      const handful_context *context)
{
    double rounding = 0;
#pragma omp parallel for num_threads(handful_threads(context)) reduction(max : rounding)
    for (size_t i = 0; i < points->count; i++)
        rounding = fmax(rounding, round_point(points, i, centre, sizes[i]));

    /* The addend covers the float64 roundings, here and in the direct differences. */
    points->rounding = rounding + FLT_EPSILON;
    points->resolution = points->rounding + sqrt(FLOAT_ERROR) * (1 + points->rounding);
}

/* One or two sets, which have their rows and copies, get the first one's centre and one scale. */
static handful_status pack(handful_points *sets, size_t count, const handful_context *context,
                           handful_arena *arena, handful_error *err)
{
    double *centre = handful_arena_alloc(arena, sets->rows.columns, sizeof *centre);
    if (!centre)
        return handful_fail_memory(err, "a packed copy of the features");
    find_centre(sets, centre);
    extent *sizes[2];
    double longest = FLT_TRUE_MIN;
    for (size_t i = 0; i < count; i++)
        HANDFUL_CHECK(measure_all(&sets[i], centre, context, arena, &sizes[i], &longest, err));
    for (size_t i = 0; i < count; i++) {
        sets[i].scale = ldexp(1, LARGEST_RADIUS_EXPONENT - 1 - ilogb(longest));
        round_all(&sets[i], centre, sizes[i], context);
    }
    return HANDFUL_OK;
}

handful_status handful_points_pack(const handful_matrix *x, const handful_context *context,
                                   handful_arena *arena, handful_points *points, handful_error *err)
{
    *points = (handful_points){.rows = *x};
    HANDFUL_CHECK(handful_copies_find(x, arena, &points->copies, err));
    return pack(points, 1, context, arena, err);
}

handful_status handful_points_pack_two(const handful_matrix x[2], const handful_context *context,
                                       handful_arena *arena, handful_points points[2],
                                       handful_error *err)
{
    const size_t most = HANDFUL_MAX(x[0].rows, x[1].rows);
    uint32_t *in_order = handful_arena_alloc(arena, most, sizeof *in_order);
    uint32_t *none = handful_arena_alloc(arena, most, sizeof *none);
    if (!in_order || !none)
        return handful_fail_memory(err, "a packed copy of the features");
    for (size_t row = 0; row < most; row++)
        in_order[row] = (uint32_t)row;
    for (size_t i = 0; i < 2; i++)
        points[i] = (handful_points){x[i], {x[i].rows, in_order, none}};
    return pack(points, 2, context, arena, err);
}

/* Each sum must wait for its last addition, so several at once take hardly longer than one. */
static inline void sum_exactly(const handful_points *points, const size_t *which, size_t count,
                               size_t row, double *squared)
{
    const size_t columns = points->rows.columns;
    const float *a[HANDFUL_EXACT_AT_ONCE], *b = points->rows.values + row * columns;
    double sums[HANDFUL_EXACT_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++)
        a[i] = values_of(points, which[i]);
    for (size_t c = 0; c < columns; c++)
        for (size_t i = 0; i < count; i++) {
            const double difference = (double)a[i][c] - b[c];
            const double square = difference * difference; /* apart, so that no compiler fuses it */
            sums[i] += square;
        }
    for (size_t i = 0; i < count; i++)
        squared[i] = sums[i] * points->scale * points->scale;
}

double handful_points_exact(const handful_points *points, size_t point, size_t row)
{
    double squared = 0;
    sum_exactly(points, &point, 1, row, &squared);
    return squared;
}

void handful_points_exact_several(const handful_points *points,
                                  const size_t which[HANDFUL_EXACT_AT_ONCE], size_t row,
                                  double squared[HANDFUL_EXACT_AT_ONCE])
{
    sum_exactly(points, which, HANDFUL_EXACT_AT_ONCE, row, squared);
}

handful_points handful_probes_create(const handful_points *points, handful_arena *arena)
{
    return (handful_points){
        .words = points->words,
        .panels = handful_arena_alloc(arena, HANDFUL_PROBES, points->words * sizeof(int32_t)),
        .step = handful_arena_alloc(arena, HANDFUL_PROBES, sizeof(float)),
        .squared = handful_arena_alloc(arena, HANDFUL_PROBES, sizeof(float)),
    };
}

void handful_probes_add(handful_points *probes, const handful_points *points, size_t point)
{
    const int32_t *from = handful_first_word(points, point);
    int32_t *to = handful_first_word(probes, probes->count);
    for (size_t at = 0; at < points->words * HANDFUL_PANEL; at += HANDFUL_PANEL)
        to[at] = from[at];
    probes->step[probes->count] = points->step[point];
    probes->squared[probes->count++] = points->squared[point];
}
