#include "study/plan.h"
#include "support/datasets.h"
#include "support/program.h"

#define ROWS ((size_t)1000)

typedef struct {
    const handful_data *data;
    const float *scores;
    size_t loans;
} owner;

static handful_status lend(void *user, handful_selector *selector, handful_error *err)
{
    (void)err;
    owner *o = user;
    const handful_data_info *info = handful_data_describe(o->data);
    static size_t rows[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        rows[row] = row;
    *selector = (handful_selector){handful_select_defaults(),
                                   {info->features, info->labels, info->classes, rows, ROWS},
                                   .filled_classes = info->classes,
                                   .input = {.rows = ROWS,
                                             .labels = info->labels,
                                             .classes = info->classes,
                                             .scores = o->scores,
                                             .parameters = handful_method_defaults()}};
    o->loans++;
    return HANDFUL_OK;
}

/* The pilots keep the highest `piloted` scores, and the selection the highest `selected`. */
static handful_planned plan_with(const handful_data *data, const float *piloted,
                                 const float *selected)
{
    const handful_plan_options options = {
        .target = 0.9, .method = "cl", .settings = handful_select_defaults()};
    owner o = {data, selected};
    const handful_plan_task task = {data, &options, NULL, piloted, {lend, &o}};
    handful_arena arena = {0};
    handful_planned plan = {0};
    assert_ok(handful_study_plan(&task, &(handful_context){1}, &arena, &plan, &error));
    handful_arena_release(&arena);
    assert_int_equal(o.loans, 1);
    return plan;
}

TEST(the_answer_lies_beyond_every_subset_that_fell_short)
{
    make_features(ROWS);
    handful_data *data = opened("x.npy", "y.npy");
    const handful_matrix *x = &handful_data_describe(data)->features;
    float typical[ROWS], misleading[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        const float *values = x->values + row * x->columns;
        typical[row] = values[row % 3];
        misleading[row] = values[(row + 1) % 3] - values[row % 3];
    }
    const handful_planned sound = plan_with(data, typical, typical);
    assert_true(sound.confirmed > 0.9);
    const handful_planned failed = plan_with(data, typical, misleading);
    assert_true(failed.confirmed == 0);
    assert_int_equal(failed.likely, sound.likely);
    /* Twelve sizes were tried, each at least 9% above the last. */
    assert_true(failed.size > 2 * failed.likely && failed.size > sound.size);
    handful_data_close(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_answer_lies_beyond_every_subset_that_fell_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
