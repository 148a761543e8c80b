/* Where in a class the default method's picks lie, by what a proxy gets wrong there. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "select/method.h"
#include "support/check.h"

#define EACH ((size_t)500)
#define ROWS (2 * EACH)
#define COLUMNS ((size_t)3)

typedef struct {
    double mean, least; /* of the picks' ease, from 0 to 1 */
} picks;

/* Class 0 is learnt well, and class 1 badly. A row's ease shows in its first feature. */
static const bool *choose(handful_aim aim, bool with_proxy, handful_pupil pupil, const bool *have,
                          picks found[2])
{
    static float values[ROWS * COLUMNS], ease[ROWS];
    static int32_t labels[ROWS];
    handful_random random = {1};
    for (size_t row = 0; row < ROWS; row++) {
        labels[row] = row >= EACH;
        ease[row] = (float)(row % EACH) / EACH;
        for (size_t j = 0; j < COLUMNS; j++)
            values[row * COLUMNS + j] = j ? (float)handful_random_unit(&random) : ease[row];
    }
    const handful_matrix features = {values, ROWS, COLUMNS};
    const handful_matrix layer = with_proxy ? features : (handful_matrix){0};
    const handful_evidence evidence = {.proxy = {layer, layer, layer},
                                       .pupil = pupil,
                                       .proxy_scores = with_proxy ? ease : NULL,
                                       .error = 0.26,
                                       .class_errors = (double[]){0.02, 0.5},
                                       .error_rows = ROWS};
    handful_method_input input = {
        ROWS, features, labels, 2, ease, ROWS / 10, handful_method_defaults(), have, &evidence};
    input.parameters.aim = aim;
    static bool kept[ROWS];
    memset(kept, 0, sizeof kept);
    float detail[ROWS];
    const handful_method_info *method = NULL;
    assert_ok(handful_method_find("auto", &method, &error));
    assert_ok(handful_method_run(method, &input, &(handful_context){0},
                                 &(handful_method_output){kept, detail}, &error));
    found[0] = found[1] = (picks){0, 1};
    for (size_t row = 0; row < ROWS; row++)
        if (kept[row]) {
            found[labels[row]].mean += ease[row] / (0.1 * EACH);
            found[labels[row]].least = HANDFUL_MIN(found[labels[row]].least, ease[row]);
        }
    return kept;
}

/* The cuts are 0.9 * error^0.6: 0.086 and 0.594. */
TEST(each_class_is_cut_by_its_own_error)
{
    picks found[2];
    choose(HANDFUL_FOR_ANY, false, (handful_pupil){0}, NULL, found);
    assert_float_equal(found[0].least, 0.1, 0.015);
    assert_float_equal(found[1].least, 0.6, 0.01);
    assert_float_equal(found[0].mean, 0.5, 0.02);
}

TEST(with_a_proxy_a_well_learnt_class_gives_its_harder_samples)
{
    picks found[2];
    choose(HANDFUL_FOR_ANY, true, (handful_pupil){0}, NULL, found);
    assert_true(found[0].least > 0.08 && found[0].mean < 0.35);
    assert_true(found[1].least > 0.59);
    choose(HANDFUL_FOR_FINETUNE, true, (handful_pupil){0}, NULL, found);
    for (size_t c = 0; c < 2; c++)
        assert_float_equal(found[c].mean, 0.5, 0.02);
}

static size_t taught_count;

/* It does worst on every fifth row, and very well on the rest. */
static handful_status examine(const void *school, const bool *taught, const bool *asked,
                              const handful_context *context, float *margins, handful_error *err)
{
    (void)school, (void)context, (void)err;
    for (size_t row = 0; row < ROWS; row++) {
        assert_false(taught[row] && asked[row]);
        taught_count += taught[row];
        margins[row] = !asked[row] ? -9 : row % 5 ? 5 : -1;
    }
    return HANDFUL_OK;
}

static size_t count_kept(const bool *kept, size_t step)
{
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row += step)
        count += kept[row];
    return count;
}

TEST(the_last_picks_are_learnable_ones_that_the_pupil_fails)
{
    picks found[2];
    taught_count = 0;
    const bool *kept =
        choose(HANDFUL_FOR_ANY, true, (handful_pupil){examine, NULL, 0, 64}, NULL, found);
    assert_int_equal(taught_count, 64);
    assert_int_equal(count_kept(kept, 1), 100);
    assert_true(count_kept(kept, 5) >= 36 + 6);
    assert_true(found[0].least > 0.08 && found[1].least > 0.59);

    /* It learns from an earlier selection too, and then chooses all that is added. */
    bool have[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        have[row] = row % EACH >= 300 && row % 5 == 1;
    taught_count = 0;
    kept = choose(HANDFUL_FOR_ANY, true, (handful_pupil){examine, NULL, 0, ROWS}, have, found);
    assert_int_equal(taught_count, 80);
    assert_int_equal(count_kept(kept, 5), 20);
}

/* It fails only class 1's rows below an ease of 0.4, which the full cut takes. */
static handful_status examine_well(const void *school, const bool *taught, const bool *asked,
                                   const handful_context *context, float *margins,
                                   handful_error *err)
{
    (void)school, (void)taught, (void)context, (void)err;
    for (size_t row = 0; row < ROWS; row++)
        margins[row] = asked[row] && row >= EACH && row < EACH + 200 ? -1 : 5;
    return HANDFUL_OK;
}

TEST(the_cut_eases_until_the_pupil_fails_enough)
{
    picks found[2];
    const bool *kept =
        choose(HANDFUL_FOR_ANY, true, (handful_pupil){examine_well, NULL, 0, ROWS}, NULL, found);
    assert_int_equal(count_kept(kept, 1), 100);
    /* Of the 36 picks that wait, 18 rows to fail take six tenths of the cut of 0.594. */
    assert_true(found[1].least > 0.3 && found[1].least < 0.4);
}

TEST(there_is_no_pupil_for_too_many_or_few_picks_or_for_fine_tuning)
{
    picks found[2];
    taught_count = 0;
    assert_int_equal(
        count_kept(
            choose(HANDFUL_FOR_ANY, true, (handful_pupil){examine, NULL, 0, 63}, NULL, found), 1),
        100);
    choose(HANDFUL_FOR_ANY, true, (handful_pupil){examine, NULL, 65, ROWS}, NULL, found);
    choose(HANDFUL_FOR_FINETUNE, true, (handful_pupil){examine, NULL, 0, ROWS}, NULL, found);
    assert_int_equal(taught_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_is_cut_by_its_own_error),
        cmocka_unit_test(with_a_proxy_a_well_learnt_class_gives_its_harder_samples),
        cmocka_unit_test(the_last_picks_are_learnable_ones_that_the_pupil_fails),
        cmocka_unit_test(there_is_no_pupil_for_too_many_or_few_picks_or_for_fine_tuning),
        cmocka_unit_test(the_cut_eases_until_the_pupil_fails_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
