/* Kernel herding takes what plain float64 loops want most, and k-means finds plain clusters. */
#include <math.h>

#include "base/random.h"
#include "geometry/herding.h"
#include "geometry/kmeans.h"
#include "support/check.h"
#include "support/clouds.h"

#define ROWS ((size_t)300)

static double similarity(const handful_matrix *x, size_t a, size_t b)
{
    const size_t d = x->columns;
    return exp(-squared_distance(x->values + a * d, x->values + b * d, d));
}

static uint8_t weight_of(size_t row)
{
    return (uint8_t)(row % 5 ? 1 + row % 40 : UINT8_MAX);
}

static double want(const handful_matrix *x, size_t row, const size_t *earlier, size_t count)
{
    double sum = 0, total = 0;
    for (size_t i = 0; i < x->rows; i++) {
        sum += weight_of(i) * similarity(x, row, i);
        total += weight_of(i);
    }
    sum /= total;
    for (size_t i = 0; i < count; i++)
        sum -= similarity(x, row, earlier[i]) / (double)(count + 1);
    return sum;
}

static handful_matrix normal_rows(size_t columns, double spread, handful_arena *arena)
{
    float *values = handful_arena_alloc(arena, ROWS, columns * sizeof *values);
    handful_random random = {columns};
    for (size_t i = 0; i < ROWS * columns; i++)
        values[i] = (float)(handful_random_normal(&random) * spread / sqrt((double)columns));
    return (handful_matrix){values, ROWS, columns};
}

static void check_picks(const handful_matrix *x, const handful_context *context)
{
    bool candidates[ROWS];
    uint8_t weights[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        candidates[row] = row % 3 != 0;
        weights[row] = weight_of(row);
    }
    size_t rows[12] = {3, 4};
    handful_picks picks = {rows, 2, HANDFUL_COUNT(rows)};
    assert_ok(handful_kernel_herding(x, weights, candidates, context, &picks, &error));
    assert_int_equal(picks.count, picks.wanted);
    candidates[4] = false;
    for (size_t i = 2; i < picks.count; i++) {
        assert_true(candidates[rows[i]]);
        candidates[rows[i]] = false;
        const double best = want(x, rows[i], rows, i);
        for (size_t row = 0; row < ROWS; row++)
            assert_true(!candidates[row] || want(x, row, rows, i) < best + 2e-4);
    }
}

TEST(each_pick_is_the_most_wanted_up_to_rounding)
{
    handful_arena arena = {0};
    for (size_t columns = 2; columns < 20; columns += 15) {
        const handful_matrix x = normal_rows(columns, 0.7, &arena);
        for (handful_context context = {0}; next_setting(&context);)
            check_picks(&x, &context);
    }
    handful_arena_release(&arena);
}

TEST(copies_of_picks_are_never_taken)
{
    const float values[] = {1, 1, 2, 2, 3, 3};
    const bool candidates[] = {true, true, false, true, true, true};
    size_t rows[6] = {5};
    handful_picks picks = {rows, 1, 6};
    assert_ok(handful_kernel_herding(&(handful_matrix){values, 6, 1}, (uint8_t[]){1, 1, 1, 1, 1, 1},
                                     candidates, &(handful_context){0}, &picks, &error));
    assert_int_equal(picks.count, 3);
    assert_true(rows[1] + rows[2] == 3 && rows[1] * rows[2] == 0);
}

TEST(kmeans_parts_separate_clumps)
{
    handful_arena arena = {0};
    const handful_matrix x = normal_rows(5, 0.1, &arena);
    for (size_t row = 0; row < ROWS; row++)
        ((float *)x.values)[row * 5 + row % 4] += 1;
    int32_t clusters[ROWS];
    assert_ok(handful_kmeans(&x, 4, &(handful_context){0}, clusters, &error));
    for (size_t row = 0; row < ROWS; row++)
        for (size_t first = 0; first < 4; first++)
            assert_int_equal(clusters[row] == clusters[first], row % 4 == first);
    handful_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pick_is_the_most_wanted_up_to_rounding),
        cmocka_unit_test(copies_of_picks_are_never_taken),
        cmocka_unit_test(kmeans_parts_separate_clumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
