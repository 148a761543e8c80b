#include "study/tradeoff.h"

#include <math.h>

#include "base/random.h"
#include "study/regression.h"
#include "support/check.h"

enum {
    RUNS = 60,
    TERMS = 6
};

/* Both losses are convex, so a zero gradient proves the minimum. */
TEST(the_fits_end_where_the_gradient_is_zero)
{
    handful_random random = handful_random_stream(0, "cases", 0);
    for (int kind = 0; kind < 4; kind++) {
        const bool logistic = kind > 0;
        handful_case cases[RUNS];
        for (size_t i = 0; i < RUNS; i++) {
            cases[i] = (handful_case){{1}};
            for (size_t j = 1; j < TERMS; j++)
                cases[i].x[j] = j == 2 ? cases[i].x[1] : handful_random_normal(&random);
            const double noisy = cases[i].x[1] + handful_random_normal(&random);
            cases[i].y = (double[]){noisy, noisy > 0, cases[i].x[1] > 0, 1}[kind];
        }
        double weights[TERMS];
        (logistic ? handful_fit_logistic : handful_fit_ridge)(cases, RUNS, TERMS, 0.5, weights);
        for (size_t j = 0; j < TERMS; j++) {
            double gradient = j ? 0.5 * weights[j] : 0;
            for (const handful_case *c = cases; c < cases + RUNS; c++) {
                const double out = handful_terms_dot(c->x, weights, TERMS);
                gradient +=
                    c->x[j] * (logistic ? 1 / (1 + exp(-out)) - (0.5 + RUNS * c->y) / (RUNS + 1)
                                        : out - c->y);
            }
            assert_true(fabs(gradient) < 1e-8);
        }
    }
}

static double early[RUNS][HANDFUL_SUBSET_EPOCHS];
static const double whole[HANDFUL_WHOLE_SET_EPOCHS] = {0.4, 0.5, 0.6, 0.65, 0.7};

/* The share explains some of how a run ends, and its first epochs show `telling` of the rest. */
static void make_runs(handful_precedent runs[RUNS], size_t copies, double telling)
{
    handful_random random = handful_random_stream(1, "runs", 0);
    for (size_t i = 0; i < RUNS; i += copies) {
        const double share = (double)(i + 1) / (RUNS + 1), luck = handful_random_normal(&random);
        for (size_t e = 0; e < HANDFUL_SUBSET_EPOCHS; e++)
            early[i][e] = handful_sigmoid(0.1 * (double)e + share + 0.2 * telling * luck +
                                          0.03 * handful_random_normal(&random));
        for (size_t copy = 0; copy < copies; copy++)
            runs[i + copy] = (handful_precedent){share, early[i], whole,
                                                 0.87 + 0.1 * share + 0.02 * luck, i / copies};
    }
}

TEST(the_first_epochs_tell_what_the_share_cannot)
{
    handful_precedent runs[RUNS];
    make_runs(runs, 1, 1);
    const handful_precedent queries[] = {runs[RUNS - 5], {0.001, early[0], whole}};
    handful_verdict verdicts[2];
    handful_verdicts result = {.count = 2};
    handful_arena arena = {0};
    assert_ok(handful_tradeoff(runs, RUNS, queries, verdicts, &arena, &result, &error));
    for (size_t i = 0; i < RUNS; i++) {
        const handful_hindsight *seen = &result.hindsight[i];
        assert_true(seen->early == early[i][HANDFUL_SUBSET_EPOCHS - 1]);
        assert_true(runs[i].relative < HANDFUL_VERDICT_BAR
                        ? isnan(seen->predicted)
                        : fabs(seen->predicted - runs[i].relative) < 0.02);
    }
    handful_arena_release(&arena);
    assert_true(result.check.r_squared > 0.95 && result.share_alone.r_squared < 0.7);
    assert_true(result.check.classifier_accuracy > result.share_alone.classifier_accuracy);
    assert_true(verdicts[0].probability > 0.9 && !verdicts[0].outside);
    assert_float_equal(verdicts[0].relative.middle, queries[0].relative, 0.004);
    assert_true(verdicts[1].probability < 0.5 && verdicts[1].outside);
    assert_true(isnan(verdicts[1].relative.middle));
}

/* Ten subsets, six runs of each: a split that parted them could learn each by heart. */
TEST(the_check_keeps_a_subsets_runs_on_one_side)
{
    handful_precedent runs[RUNS];
    make_runs(runs, 6, 0);
    handful_verdicts grouped = {0}, parted = {0};
    handful_arena arena = {0};
    assert_ok(handful_tradeoff(runs, RUNS, NULL, NULL, &arena, &grouped, &error));
    for (size_t i = 0; i < RUNS; i++)
        runs[i].subset = i;
    assert_ok(handful_tradeoff(runs, RUNS, NULL, NULL, &arena, &parted, &error));
    handful_arena_release(&arena);
    assert_true(parted.check.r_squared > 0.9 && grouped.check.r_squared < 0.7);
}

TEST(first_epochs_that_tell_nothing_do_not_sway_the_figure)
{
    handful_precedent runs[RUNS];
    make_runs(runs, 1, 0);
    for (size_t i = 0; i < RUNS; i++)
        runs[i].relative = 0.87 + 0.1 * runs[i].share;
    const handful_precedent queries[] = {{0.9, early[RUNS - 1], whole},
                                         {0.9, early[RUNS - 9], whole}};
    handful_verdict verdicts[2];
    handful_verdicts result = {.count = 2};
    handful_arena arena = {0};
    assert_ok(handful_tradeoff(runs, RUNS, queries, verdicts, &arena, &result, &error));
    handful_arena_release(&arena);
    assert_true(result.share_alone.r_squared > result.check.r_squared);
    assert_float_equal(verdicts[0].relative.middle, 0.96, 0.002);
    assert_true(verdicts[0].relative.middle == verdicts[1].relative.middle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fits_end_where_the_gradient_is_zero),
        cmocka_unit_test(the_first_epochs_tell_what_the_share_cannot),
        cmocka_unit_test(the_check_keeps_a_subsets_runs_on_one_side),
        cmocka_unit_test(first_epochs_that_tell_nothing_do_not_sway_the_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
