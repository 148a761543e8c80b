#include "study/forecast.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "support/check.h"

#define SAMPLES ((size_t)50000)
#define RUN_NOISE 0.004

/* error = a + b n^g, through one error at 4,000 samples and another at all of them. */
typedef struct {
    size_t classes;
    double early, whole, exponent;
} law;

static double accuracy_of(const law *l, size_t size)
{
    const double far = pow(SAMPLES, l->exponent);
    const double along = (pow((double)size, l->exponent) - far) / (pow(4000, l->exponent) - far);
    const double wrong = l->whole + (l->early - l->whole) * along;
    return fmax(1 - wrong, 1 / (double)l->classes);
}

static handful_arena arena;

static int release(void **state)
{
    (void)state;
    handful_arena_release(&arena);
    return 0;
}

static handful_planned forecast(handful_pilot_set set, double target, double accuracy)
{
    handful_planned plan = {.target = target, .accuracy = accuracy, .samples = SAMPLES};
    assert_ok(handful_forecast(&set, &arena, &plan, &error));
    return plan;
}

/* As a network's are: four, the largest a quarter of the set. */
static handful_pilot_set fly(const law *l, double noise, uint64_t seed)
{
    handful_random random = handful_random_stream(seed, "pilots", 0);
    handful_pilot *pilots = handful_arena_alloc(&arena, 4, sizeof *pilots);
    assert_non_null(pilots);
    for (int i = 0; i < 4; i++) {
        const size_t size = (size_t)(0.25 * SAMPLES / pow(2.2, i));
        pilots[i] =
            (handful_pilot){size, accuracy_of(l, size) + noise * handful_random_normal(&random),
                            .seconds = (double)size / 100};
    }
    return (handful_pilot_set){pilots, 4, l->classes, 10000};
}

static const handful_plan_point *point_from(const handful_planned *plan, size_t size)
{
    const handful_plan_point *point = plan->curve;
    while (point->size < size)
        point++;
    return point;
}

/* ResNet-9's errors on CIFAR-10 and CIFAR-100, by `random` and by `auto`, under several shapes. */
static const law laws[] = {
    {10, 0.22, 0.07, -0.45},  {10, 0.22, 0.07, -0.6},  {10, 0.185, 0.07, -0.385},
    {10, 0.185, 0.07, -0.5},  {100, 0.59, 0.3, -0.27}, {100, 0.59, 0.3, -0.4},
    {100, 0.515, 0.3, -0.22}, {100, 0.515, 0.3, -0.5},
};

TEST(four_noisy_pilots_predict_the_relative_accuracy)
{
    double errors = 0, count = 0, met = 0, plans = 0;
    for (size_t i = 0; i < HANDFUL_COUNT(laws); i++)
        for (uint64_t seed = 0; seed < 5; seed++) {
            const law *l = &laws[i];
            const handful_planned plan = forecast(fly(l, RUN_NOISE, 10 * i + seed), 0.95, 0);
            const double whole = accuracy_of(l, SAMPLES), shares[] = {0.1, 0.2, 0.35, 0.6};
            for (size_t s = 0; s < HANDFUL_COUNT(shares); s++, count++) {
                const handful_plan_point *p = point_from(&plan, (size_t)(shares[s] * SAMPLES));
                errors += fabs(p->relative.middle - accuracy_of(l, p->size) / whole);
            }
            met += accuracy_of(l, plan.size) / whole >= 0.95;
            plans++;
            assert_true(plan.least <= plan.likely && plan.likely <= plan.size);
            assert_true(plan.size < SAMPLES);
        }
    print_message("mean error %.2f points; the target is met in %g of %g\n", 100 * errors / count,
                  met, plans);
    assert_true(errors / count < 0.015);
    assert_true(met >= 0.9 * plans);
}

TEST(the_curve_rises_to_exactly_one_at_the_whole_set)
{
    const handful_planned plan = forecast(fly(&laws[3], 0, 0), 1, 0);
    const handful_plan_point *last = &plan.curve[plan.curve_count - 1];
    for (const handful_plan_point *p = plan.curve; p < last; p++) {
        assert_true(p->size < p[1].size && p->relative.middle < p[1].relative.middle);
        assert_true(p->relative.low < p->relative.middle && p->accuracy.high > p->accuracy.middle);
        assert_int_equal(p->extrapolated, p->size > SAMPLES / 4);
    }
    assert_true(last->size == SAMPLES && last->relative.low == 1 && last->relative.high == 1);
    assert_int_equal(plan.size, SAMPLES);
    assert_float_equal(plan.whole_seconds, 500, 1e-3);
}

TEST(an_accuracy_may_take_more_samples_or_be_out_of_reach)
{
    const law *l = &laws[3];
    handful_planned plan = forecast(fly(l, 0, 0), 0, accuracy_of(l, 2 * SAMPLES));
    assert_uint_in_range(2 * SAMPLES, plan.least, plan.size ? plan.size : SIZE_MAX);
    assert_true(plan.likely > SAMPLES);
    assert_int_equal(plan.outcome, HANDFUL_PLAN_UNSURE);

    plan = forecast(fly(l, 0, 0), 0, accuracy_of(l, 8000));
    assert_uint_in_range(plan.likely, 7200, 8800);
    assert_int_equal(plan.outcome, HANDFUL_PLAN_FOUND);

    plan = forecast(fly(l, 0, 0), 0, 0.995);
    assert_int_equal(plan.outcome, HANDFUL_PLAN_OUT_OF_REACH);
    assert_int_equal(plan.size, 0);
}

TEST(pilots_that_cannot_tell_keep_everything)
{
    handful_pilot_set few = fly(&laws[0], 0, 0);
    few.count = 2;
    const struct {
        handful_pilot_set set;
        const char *doubt;
    } cases[] = {{few, "too few"},
                 {{few.pilots, 0, 10, 100, true}, "too few"},
                 {fly(&(law){10, 0.4, 0.4, -0.5}, 0, 0), "no better"},
                 {fly(&(law){10, 0.89, 0.85, -0.5}, 0, 0), "blind guess"}};
    for (size_t i = 0; i < HANDFUL_COUNT(cases); i++) {
        const handful_planned plan = forecast(cases[i].set, 0.9, 0);
        assert_int_equal(plan.outcome, HANDFUL_PLAN_UNSURE);
        assert_int_equal(plan.size, SAMPLES);
        assert_non_null(strstr(plan.doubt, cases[i].doubt));
    }
}

TEST(a_curve_that_has_barely_begun_is_not_trusted)
{
    const law l = {10, 0.8, 0.62, -0.2};
    handful_planned plan = forecast(fly(&l, 0, 0), 0.9, 0);
    assert_non_null(strstr(plan.doubt, "learnt too little"));
    assert_true(accuracy_of(&l, plan.size) / accuracy_of(&l, SAMPLES) >= 0.9);
    plan = forecast(fly(&l, 0, 0), 0, 0.95);
    assert_int_equal(plan.outcome, HANDFUL_PLAN_UNSURE);
}

/* The second fold's judges are kinder by three points, which must not widen the band. */
TEST(spanning_pilots_are_followed_closely_whatever_their_folds)
{
    const law l = {10, 0.07, 0.06, -0.5};
    handful_pilot pilots[18];
    for (size_t i = 0; i < 18; i++) {
        const size_t size = i < 16 ? (size_t)(20 * pow(1400, (double)i / 15)) : 40000;
        pilots[i] =
            (handful_pilot){size, accuracy_of(&l, size) + (i % 2 ? 0.015 : -0.015), .fold = i % 2};
    }
    const handful_planned plan =
        forecast((handful_pilot_set){pilots, 18, 10, 20000, true}, 0.95, 0);
    const double whole = accuracy_of(&l, SAMPLES);
    for (const handful_plan_point *p = plan.curve; p < plan.curve + plan.curve_count; p++)
        assert_float_equal(p->relative.middle, accuracy_of(&l, p->size) / whole, 0.003);
    assert_true(accuracy_of(&l, plan.size) / whole >= 0.95);
    assert_true(accuracy_of(&l, plan.size * 5 / 6) / whole < 0.95);
}

/* With noisy labels, a cleaned subset does better than all of the data. */
TEST(subsets_that_beat_the_whole_set_do_not_lift_its_accuracy)
{
    handful_pilot pilots[9];
    for (size_t i = 0; i < 9; i++)
        pilots[i] = (handful_pilot){(size_t)40000 >> i, i == 0 ? 0.57 : 0.64 - 0.004 * (double)i};
    const handful_planned plan = forecast((handful_pilot_set){pilots, 9, 10, 10000, true}, 0.95, 0);
    const handful_band whole = point_from(&plan, SAMPLES)->accuracy;
    assert_float_equal(whole.middle, 0.57, 0.01);
    for (const handful_plan_point *p = plan.curve; p < plan.curve + plan.curve_count; p++)
        assert_float_equal(p->accuracy.middle / whole.middle, p->relative.middle, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_noisy_pilots_predict_the_relative_accuracy),
        cmocka_unit_test(the_curve_rises_to_exactly_one_at_the_whole_set),
        cmocka_unit_test(an_accuracy_may_take_more_samples_or_be_out_of_reach),
        cmocka_unit_test(pilots_that_cannot_tell_keep_everything),
        cmocka_unit_test(a_curve_that_has_barely_begun_is_not_trusted),
        cmocka_unit_test(spanning_pilots_are_followed_closely_whatever_their_folds),
        cmocka_unit_test(subsets_that_beat_the_whole_set_do_not_lift_its_accuracy),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
