/*
 * Identical rows become one point. Two points are copies if they are several times nearer than
 * their other neighbours are, in features or in pictures: so every threshold is a ratio of the
 * data's own distances.
 */
#include "study/duplicates.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/floats.h"
#include "base/gather.h"
#include "base/random.h"
#include "geometry/copies.h"
#include "geometry/index.h"
#include "study/forest.h"
#include "study/quantile.h"
#include "study/signatures.h"

#define RANK ((size_t)8)   /* of the neighbour that stands for a point's surroundings */
#define PICTURE_RATIO 0.4f /* of a copy's distance to that neighbour's, given images */
#define FEATURE_RATIO 0.5f /* given features alone, which must then find every copy */
#define CHANCE 1e-3        /* that a point has so near a neighbour by accident */
#define SPREAD_PAIRS 255
#define STRANGERS 64
#define MOST_NEAR_SIMILARITY 0.9999f
#define ROUND ((size_t)4096)        /* the points between two reports of progress */
#define QUICK_POINTS ((size_t)8192) /* fewer are searched exactly, which takes little time */
#define QUICK_COLUMNS ((size_t)32)  /* and so are as few columns, which give poor signatures */
#define QUICK_SAMPLE ((size_t)1024)

typedef float distance_fn(const handful_duplicates *d, size_t row, size_t other);

typedef struct {
    size_t point;
    float distance;
} neighbour;

/* One way to compare points. */
typedef struct {
    distance_fn *distance;
    size_t width;    /* room for each point's neighbours */
    neighbour *near; /* nearest first; spare room is infinitely far */
    float spread, ratio;
    double dimensions; /* that the points fill */
} measure;

typedef struct {
    handful_duplicates *d;
    const handful_context *context;
    handful_arena arena;
    size_t points, rank;
    size_t *row_of, *point_of; /* a point's lowest row; a row's point */
    size_t *parent;            /* a forest of copies, whose roots are their trees' lowest points */
} finder;

static float feature_distance(const handful_duplicates *d, size_t row, size_t other)
{
    const size_t columns = d->features.columns;
    return handful_distance(d->features.values + row * columns,
                            d->features.values + other * columns, columns);
}

static float picture_distance(const handful_duplicates *d, size_t row, size_t other)
{
    return handful_thumbnail_mismatch(&d->thumbnails[row], &d->thumbnails[other]);
}

float handful_duplicates_similarity(const handful_duplicates *d, size_t a, size_t b)
{
    const float distance = feature_distance(d, a, b);
    if (distance == 0)
        return 1;
    float share = d->pictures_only ? 1 : fminf(distance / d->feature_spread, 1);
    if (d->thumbnails)
        share = fminf(share, picture_distance(d, a, b) / d->picture_spread);
    return fminf(1 - share, MOST_NEAR_SIMILARITY);
}

static float between(const finder *f, const measure *m, size_t point, size_t other)
{
    return m->distance(f->d, f->row_of[point], f->row_of[other]);
}

static handful_status list_points(finder *f, handful_error *err)
{
    const size_t rows = f->d->features.rows;
    handful_copies copies;
    HANDFUL_CHECK(handful_copies_find(&f->d->features, &f->arena, &copies, err));
    f->row_of = handful_arena_alloc(&f->arena, copies.groups, sizeof *f->row_of);
    f->point_of = handful_arena_alloc(&f->arena, rows, sizeof *f->point_of);
    bool *repeats = handful_arena_alloc(&f->arena, rows, sizeof *repeats);
    if (f->arena.failed)
        return handful_fail_memory(err, "finding copies");
    for (size_t row = 0; row < rows; row++) {
        if (!repeats[row]) {
            f->point_of[row] = f->points;
            f->row_of[f->points++] = row;
        }
        if (copies.next[row]) {
            repeats[copies.next[row]] = true;
            f->point_of[copies.next[row]] = f->point_of[row];
        }
    }
    f->rank = HANDFUL_MIN(RANK, f->points - 1);
    f->parent = handful_forest_plant(f->points, &f->arena);
    return f->parent ? HANDFUL_OK : handful_fail_memory(err, "finding copies");
}

/* A row for each point: its sketch, or else its features. */
static handful_status view_points(const finder *f, bool sketches, handful_arena *arena,
                                  handful_matrix *view, handful_error *err)
{
    if (!sketches)
        return handful_gather_rows(&f->d->features, f->row_of, f->points, arena, view, err);
    float *values = handful_arena_alloc(arena, f->points, HANDFUL_SKETCH_COLUMNS * sizeof *values);
    if (!values)
        return handful_fail_memory(err, "finding copies");
    for (size_t i = 0; i < f->points; i++)
        handful_thumbnail_sketch(&f->d->thumbnails[f->row_of[i]],
                                 values + i * HANDFUL_SKETCH_COLUMNS);
    *view = (handful_matrix){values, f->points, HANDFUL_SKETCH_COLUMNS};
    return HANDFUL_OK;
}

static handful_status search(finder *f, bool sketches, handful_neighbours *found,
                             handful_error *err)
{
    handful_status status;
    handful_arena scratch = {0};
    handful_matrix view;
    HANDFUL_TRY(view_points(f, sketches, &scratch, &view, err));
    HANDFUL_TRY(
        handful_neighbours_search(&view, RANK, f->d->exact, f->context, &f->arena, found, err));
    double *lowest = &f->d->index_recall;
    if (found->index_recall > 0 && (*lowest == 0 || found->index_recall < *lowest))
        *lowest = found->index_recall;
done:
    handful_arena_release(&scratch);
    return status;
}

static void rank_candidates(const finder *f, const measure *m, const handful_neighbours *lists,
                            size_t point)
{
    neighbour *near = m->near + point * m->width;
    size_t count = 0;
    for (size_t i = 0; i < m->width; i++) {
        const size_t other = lists[i / f->rank].nearest[point * f->rank + i % f->rank];
        size_t at = 0;
        while (at < count && near[at].point != other)
            at++;
        if (at < count)
            continue;
        const float distance = between(f, m, point, other);
        for (count++; at > 0 && near[at - 1].distance > distance; at--)
            near[at] = near[at - 1];
        near[at] = (neighbour){other, distance};
    }
    while (count < m->width)
        near[count++] = (neighbour){point, INFINITY};
}

/* Measures the candidates of these searches, and the spread. */
static handful_status measure_points(finder *f, const handful_neighbours *lists, size_t list_count,
                                     measure *m, handful_error *err)
{
    m->width = list_count * f->rank;
    m->near = handful_arena_alloc(&f->arena, f->points, m->width * sizeof *m->near);
    if (!m->near)
        return handful_fail_memory(err, "finding copies");
    for (size_t start = 0; start < f->points; start += ROUND) {
        const size_t end = HANDFUL_MIN(start + ROUND, f->points);
#pragma omp parallel for num_threads(handful_threads(f->context)) schedule(dynamic, 64)
        for (size_t point = start; point < end; point++)
            rank_candidates(f, m, lists, point);
        HANDFUL_CHECK(handful_progress(f->context, "comparing", end, f->points, err));
    }

    float distances[SPREAD_PAIRS];
    handful_random random = handful_random_stream(f->context->seed, "spread", 0);
    for (size_t i = 0; i < SPREAD_PAIRS; i++) {
        const size_t point = handful_random_below(&random, f->points);
        const size_t other = handful_random_below(&random, f->points - 1);
        distances[i] = between(f, m, point, other + (other >= point));
    }
    m->spread = handful_quantile(distances, SPREAD_PAIRS, 0.5);
    return HANDFUL_OK;
}

static const neighbour *surroundings(const finder *f, const measure *m, size_t point)
{
    return &m->near[point * m->width + f->rank - 1];
}

/*
 * Where points fill D dimensions, one of k neighbours falls within a ratio t of the k-th with a
 * chance of about k t^D; and log(r_k / r_(k-1)) is exponential, with a rate of (k - 1) D (Levina
 * and Bickel 2004). So few dimensions need a smaller ratio.
 */
static handful_status lower_ratio(finder *f, measure *m, handful_error *err)
{
    float *gaps = handful_arena_alloc(&f->arena, f->points, sizeof *gaps);
    if (!gaps)
        return handful_fail_memory(err, "finding copies");
    for (size_t i = 0; f->rank > 1 && i < f->points; i++) {
        const neighbour *last = surroundings(f, m, i);
        gaps[i] = logf(last[0].distance / last[-1].distance);
    }
    const double rate = log(2) / handful_quantile(gaps, f->points, 0.5);
    m->dimensions = fmin(rate / (double)(f->rank - 1), (double)f->d->features.columns);
    m->ratio = fminf(m->ratio, (float)pow(CHANCE / (double)f->rank, 1 / m->dimensions));
    return HANDFUL_OK;
}

/* Surroundings that are nearer than this are themselves copies. */
static float densest(const measure *m)
{
    return m->ratio * m->ratio * m->ratio * m->spread;
}

/* Joins each point to those well within its surroundings, held from `least_scale` to the spread. */
static void join_near(const finder *f, const measure *m, float least_scale, size_t *parent)
{
    for (size_t point = 0; point < f->points; point++) {
        const float scale = fminf(surroundings(f, m, point)->distance, m->spread);
        const float reach = m->ratio * fmaxf(scale, least_scale);
        const neighbour *near = m->near + point * m->width;
        for (size_t i = 0; i < m->width && near[i].distance < reach; i++)
            handful_forest_join(parent, point, near[i].point);
    }
}

/* From a crowd's root to the nearest of a few points outside it; 0 if there is none. */
static float nearest_stranger(const finder *f, const measure *m, size_t *crowds, size_t root)
{
    handful_random random = handful_random_stream(f->context->seed, "strangers", root);
    float nearest = INFINITY;
    for (size_t i = 0; i < STRANGERS; i++) {
        const size_t other = handful_random_below(&random, f->points);
        if (handful_forest_root(crowds, other) != root)
            nearest = fminf(nearest, between(f, m, root, other));
    }
    return isinf(nearest) ? 0 : nearest;
}

/*
 * In a burst with more members than RANK, the surroundings are copies too. So points are joined
 * loosely into crowds, and a crowd is a burst if most of it is far nearer its root than strangers
 * are. Features alone cannot tell a burst from a compact class, unless it is a small part of one.
 */
static handful_status join_bursts(finder *f, const measure *m, handful_error *err)
{
    struct {
        size_t size, close;
        float reach;
        bool is_close;
    } *at = handful_arena_alloc(&f->arena, f->points, sizeof *at);
    size_t *crowds = handful_forest_plant(f->points, &f->arena);
    if (!at || !crowds)
        return handful_fail_memory(err, "finding copies");
    join_near(f, m, m->spread, crowds);
    for (size_t point = 0; point < f->points; point++)
        at[handful_forest_root(crowds, point)].size++;
    for (size_t point = 0; point < f->points; point++) {
        const size_t root = handful_forest_root(crowds, point), size = at[root].size;
        if (size <= RANK || (!f->d->thumbnails && 2 * size > f->d->class_sizes[f->row_of[root]]))
            continue;
        if (point == root)
            at[root].reach = m->ratio * nearest_stranger(f, m, crowds, root);
        at[point].is_close = between(f, m, root, point) < at[root].reach;
        at[root].close += at[point].is_close;
        HANDFUL_CHECK(handful_progress(f->context, "finding bursts", point, f->points, err));
    }
    for (size_t point = 0; point < f->points; point++) {
        const size_t root = handful_forest_root(crowds, point);
        if (at[point].is_close && 2 * at[root].close > at[root].size)
            handful_forest_join(f->parent, root, point);
    }
    return HANDFUL_OK;
}

static handful_status join_copies(finder *f, measure *features, handful_error *err)
{
    handful_neighbours lists[2];
    size_t count = 0;
    if (!f->d->pictures_only) {
        HANDFUL_CHECK(search(f, false, &lists[count++], err));
        HANDFUL_CHECK(measure_points(f, lists, count, features, err));
        HANDFUL_CHECK(lower_ratio(f, features, err));
        join_near(f, features, densest(features), f->parent);
        f->d->feature_spread = features->spread;
    }
    if (!f->d->thumbnails)
        return join_bursts(f, features, err);

    measure pictures = {picture_distance, .ratio = PICTURE_RATIO};
    HANDFUL_CHECK(search(f, true, &lists[count++], err));
    HANDFUL_CHECK(measure_points(f, lists, count, &pictures, err));
    join_near(f, &pictures, densest(&pictures), f->parent);
    f->d->picture_spread = pictures.spread;
    return join_bursts(f, &pictures, err);
}

/* The typical reach of join_near, from a sample: its distances shrink as (sample / all)^(1 / D). */
static handful_status estimate_reach(const finder *f, finder *sample, measure *m, float *reach,
                                     handful_error *err)
{
    sample->row_of = handful_arena_alloc(&sample->arena, f->points, sizeof *sample->row_of);
    if (!sample->row_of)
        return handful_fail_memory(err, "finding copies");
    memcpy(sample->row_of, f->row_of, f->points * sizeof *f->row_of);
    handful_random random = handful_random_stream(f->context->seed, "reach", 0);
    handful_random_draw(&random, sample->row_of, f->points, QUICK_SAMPLE);
    handful_neighbours list;
    HANDFUL_CHECK(search(sample, false, &list, err));
    HANDFUL_CHECK(measure_points(sample, &list, 1, m, err));
    HANDFUL_CHECK(lower_ratio(sample, m, err));
    float scales[QUICK_SAMPLE];
    for (size_t i = 0; i < QUICK_SAMPLE; i++)
        scales[i] = surroundings(sample, m, i)->distance;
    const float scale = handful_quantile(scales, QUICK_SAMPLE, 0.5) *
                        (float)pow((double)QUICK_SAMPLE / (double)f->points, 1 / m->dimensions);
    *reach = m->ratio * fmaxf(fminf(scale, m->spread), densest(m));
    f->d->feature_spread = m->spread;
    return HANDFUL_OK;
}

/* Each member of a burst but the first has an earlier one, so one guess a point ties it all. */
static handful_status join_copies_quickly(finder *f, measure m, handful_error *err)
{
    handful_status status;
    finder sample = {f->d, f->context, .points = QUICK_SAMPLE, .rank = RANK};
    float reach = 0;
    size_t *nearest = handful_arena_alloc(&f->arena, f->points, sizeof *nearest);
    if (!nearest)
        HANDFUL_TRY(handful_fail_memory(err, "finding copies"));
    HANDFUL_TRY(estimate_reach(f, &sample, &m, &reach, err));
    HANDFUL_TRY(
        handful_guess_nearest(&f->d->features, f->row_of, f->points, f->context, nearest, err));
#pragma omp parallel for num_threads(handful_threads(f->context))
    for (size_t point = 0; point < f->points; point++)
        if (between(f, &m, point, nearest[point]) < reach)
            f->parent[point] = nearest[point];
done:
    handful_arena_release(&sample.arena);
    return status;
}

handful_status handful_duplicates_find(handful_duplicates *d, const handful_context *context,
                                       handful_arena *arena, handful_error *err)
{
    handful_status status;
    finder f = {d, context};
    measure features = {feature_distance, .ratio = d->thumbnails ? PICTURE_RATIO : FEATURE_RATIO};
    d->cluster = handful_arena_alloc(arena, d->features.rows, sizeof *d->cluster);
    d->isolation = handful_arena_alloc(arena, d->features.rows, sizeof *d->isolation);
    if (!d->cluster || !d->isolation)
        HANDFUL_TRY(handful_fail_memory(err, "finding copies"));
    HANDFUL_TRY(list_points(&f, err));
    if (d->quick && !d->thumbnails && f.points > QUICK_POINTS &&
        d->features.columns > QUICK_COLUMNS)
        HANDFUL_TRY(join_copies_quickly(&f, features, err));
    else if (f.rank > 0)
        HANDFUL_TRY(join_copies(&f, &features, err));
    for (size_t row = 0; row < d->features.rows; row++) {
        const size_t point = f.point_of[row], root = handful_forest_root(f.parent, point);
        const neighbour *last =
            f.rank == RANK && features.near ? surroundings(&f, &features, point) : NULL;
        d->cluster[row] = f.row_of[root];
        d->isolation[row] =
            last && handful_forest_root(f.parent, last->point) != root ? last->distance : NAN;
    }
done:
    handful_arena_release(&f.arena);
    return status;
}
