/* Data that is large for the memory at hand, or for a search of all pairs. */
#include <stdlib.h>

#include "support/clouds.h"
#include "support/program.h"

#define FEATURES " x.npy --labels y.npy --threads 1"

/* In kilobytes. It counts private memory, and not files that are mapped. */
static void limit_memory(size_t limit)
{
#if defined(__SANITIZE_ADDRESS__) || !defined(__linux__)
    skip();
#endif
    program_prelude = text("ulimit -d %zu && exec", limit);
}

static int enter(void **state)
{
    program_prelude = "exec";
    return scratch_enter(state);
}

/* Rows that fill four dimensions, repeated across the columns. */
static void make_rows(size_t rows, size_t columns)
{
    handful_arena arena = {0};
    const handful_matrix seeds = make_cloud(CLOUD_GAUSSIAN, rows, 4, &arena);
    float *x = handful_arena_alloc(&arena, rows, columns * sizeof *x);
    int32_t *y = handful_arena_alloc(&arena, rows, sizeof *y);
    for (size_t i = 0; i < rows * columns; i++)
        x[i] = seeds.values[i / columns * 4 + i % 4];
    for (size_t i = 0; i < rows; i++)
        for (size_t c = 0; c < 4; c++)
            y[i] = 2 * y[i] + (x[i * columns + c] > 0);
    save_array("x.npy", "<f4", false, text("%zu, %zu", rows, columns), x,
               rows * columns * sizeof *x);
    save_array("y.npy", "<i4", false, text("%zu,", rows), y, rows * sizeof *y);
    handful_arena_release(&arena);
}

TEST(features_larger_than_memory_give_the_same_selection)
{
    limit_memory(60000);
    const char *limited = program_prelude;
    make_rows(16000, 1024);
    write_text("out.csv", "id\n7\n");
    const char *select = "select" FEATURES " --keep 100 --exclude out.csv";
    const char *squeezed = program_run(select).out;
    program_prelude = text("export TMPDIR=absent && %s", limited);
    assert_program_fails(select, 1, "set TMPDIR");
    program_prelude = "exec";
    assert_string_equal(squeezed, program_run(select).out);
}

TEST(a_job_that_cannot_fit_is_refused_with_the_figures)
{
    limit_memory(60000);
    make_rows(200000, 4);
    assert_program_fails("select" FEATURES " --method egdis", 1,
                         "200000 samples, selected by egdis, need 163 MB of memory, and this "
                         "process may have 61 MB");
    assert_program_fails("audit" FEATURES, 1, "audit the data in parts");
}

TEST(a_large_search_names_its_index)
{
#ifdef __SANITIZE_ADDRESS__
    skip(); /* it would take minutes; geometry/index has the same code */
#endif
    make_rows(130000, 4);
    const char *select = "select x.npy --labels y.npy --method bwcl --keep 100 -o kept.csv";
    assert_holds(program_run(select).err, "--exact compares all pairs");
    assert_true(json_is_null(json_at(program_json(text("%s --exact", select)), "index_recall")));
}

#define large_test(name) cmocka_unit_test_setup_teardown(name, enter, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        large_test(features_larger_than_memory_give_the_same_selection),
        large_test(a_job_that_cannot_fit_is_refused_with_the_figures),
        large_test(a_large_search_names_its_index)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
