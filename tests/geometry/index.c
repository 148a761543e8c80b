#include <math.h>

#include "geometry/among.h"
#include "geometry/cells.h"
#include "geometry/index.h"
#include "support/check.h"
#include "support/clouds.h"

#define K ((size_t)5)

static double squared_between(const handful_matrix *x, size_t row, const handful_matrix *y,
                              size_t other)
{
    return squared_distance(x->values + row * x->columns, y->values + other * y->columns,
                            x->columns);
}

static void check_among(const handful_matrix *x, const handful_matrix *others, size_t stride,
                        handful_arena *arena)
{
    uint32_t *nearest = handful_arena_alloc(arena, x->rows, K * sizeof *nearest);
    for (handful_context context = {0}; next_setting(&context);) {
        assert_ok(handful_nearest_among(x, others, K, &context, nearest, &error));
        for (size_t i = 0; i < x->rows * K; i += stride) {
            const double own = squared_between(x, i / K, others, nearest[i]);
            size_t nearer = 0, as_near = 0;
            for (size_t other = 0; other < others->rows; other++) {
                nearer += squared_between(x, i / K, others, other) < 0.99 * own;
                as_near += squared_between(x, i / K, others, other) <= 1.01 * own;
            }
            if (nearer > i % K || as_near <= i % K)
                fail_msg("%zu among %zu: row %zu has the squared distance %g in place %zu", x->rows,
                         others->rows, i / K, own, i % K);
        }
    }
}

TEST(the_nearest_among_other_rows_are_those_of_plain_loops)
{
    const cloud_kind kinds[] = {CLOUD_GAUSSIAN, CLOUD_NEAR_A_MILLION, CLOUD_HUGE, CLOUD_TINY};
    for (size_t i = 0; i < HANDFUL_COUNT(kinds); i++) {
        handful_arena arena = {0};
        const size_t few = 53, many = i == 0 ? 17000 : 100, columns = 7;
        const handful_matrix all = make_cloud(kinds[i], few + many, columns, &arena);
        const handful_matrix a = {all.values, few, columns};
        const handful_matrix b = {all.values + few * columns, many, columns};
        check_among(&a, &b, i == 0 ? 13 : 1, &arena);
        check_among(&b, &a, i == 0 ? 13 : 1, &arena);
        handful_arena_release(&arena);
    }
}

static double recall_of(const handful_neighbours *found, const handful_neighbours *exact,
                        size_t rows)
{
    size_t shared = 0;
    for (size_t i = 0; i < rows * K; i++)
        for (size_t j = i - i % K; j < i - i % K + K; j++)
            shared += exact->nearest[i] == found->nearest[j];
    return (double)shared / (double)(rows * K);
}

TEST(the_index_finds_the_share_that_it_reports_at_any_thread_count)
{
    const cloud_kind kinds[] = {CLOUD_GAUSSIAN, CLOUD_CLUSTERS, CLOUD_NEAR_A_MILLION};
    for (size_t i = 0; i < HANDFUL_COUNT(kinds); i++) {
        handful_arena arena = {0};
        const handful_matrix x = make_cloud(kinds[i], 16000, 4, &arena);
        handful_neighbours exact, one, three;
        assert_ok(
            handful_neighbours_find(&x, K, false, &(handful_context){0}, &arena, &exact, &error));
        assert_ok(handful_index_find(&x, K, &(handful_context){1}, &arena, &one, &error));
        assert_ok(handful_index_find(&x, K, &(handful_context){3}, &arena, &three, &error));
        assert_true(one.index_recall >= 0.99);
        assert_true(fabs(recall_of(&one, &exact, x.rows) - one.index_recall) < 0.01);
        assert_memory_equal(one.nearest, three.nearest, x.rows * K * sizeof *one.nearest);
        handful_arena_release(&arena);
    }
}

TEST(rows_with_no_clusters_get_the_exact_search)
{
    handful_arena arena = {0};
    const handful_context context = {0};
    const handful_matrix x = make_cloud(CLOUD_GAUSSIAN, 3000, 64, &arena);
    handful_neighbours exact, found;
    assert_ok(handful_neighbours_find(&x, K, false, &context, &arena, &exact, &error));
    assert_ok(handful_index_find(&x, K, &context, &arena, &found, &error));
    assert_true(found.index_recall == 0);
    assert_memory_equal(found.nearest, exact.nearest, x.rows * K * sizeof *found.nearest);
    handful_arena_release(&arena);
}

TEST(no_cloud_gives_a_row_itself_or_a_neighbour_twice)
{
    for (cloud_kind kind = 0; kind < CLOUD_KINDS; kind++) {
        handful_arena arena = {0};
        const handful_matrix x = make_cloud(kind, 2100, 2, &arena);
        handful_neighbours found;
        assert_ok(handful_index_find(&x, K, &(handful_context){0}, &arena, &found, &error));
        for (size_t i = 0; i < x.rows * K; i++) {
            assert_true(found.nearest[i] < x.rows && found.nearest[i] != i / K);
            for (size_t j = i - i % K; j < i; j++)
                assert_int_not_equal(found.nearest[i], found.nearest[j]);
        }
        handful_arena_release(&arena);
    }
}

TEST(cells_pool_what_they_find_and_small_ones_are_made_up)
{
    handful_arena arena = {0};
    const handful_cells cells = {{(const float[]){0, 1, 3, 7, 15}, 5, 1},
                                 2,
                                 4,
                                 (const size_t[]){0, 3, 6, 6, 7},
                                 (const uint32_t[]){0, 2, 3, 1, 2, 3, 4}};
    handful_neighbours found;
    assert_ok(handful_cells_search(&cells, &(handful_context){0}, &arena, &found, &error));
    const uint32_t expected[] = {2, 3, 2, 3, 1, 0, 2, 1, 1, 0};
    assert_memory_equal(found.nearest, expected, sizeof expected);
    handful_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_among_other_rows_are_those_of_plain_loops),
        cmocka_unit_test(the_index_finds_the_share_that_it_reports_at_any_thread_count),
        cmocka_unit_test(rows_with_no_clusters_get_the_exact_search),
        cmocka_unit_test(no_cloud_gives_a_row_itself_or_a_neighbour_twice),
        cmocka_unit_test(cells_pool_what_they_find_and_small_ones_are_made_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
