/* Where in a class the default method's picks lie, by what a proxy gets wrong there. */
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
static void choose(handful_aim aim, bool with_proxy, picks found[2])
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
    const handful_evidence evidence = {.proxy = with_proxy ? features : (handful_matrix){0},
                                       .proxy_scores = with_proxy ? ease : NULL,
                                       .error = 0.26,
                                       .class_errors = (double[]){0.02, 0.5},
                                       .error_rows = ROWS};
    handful_method_input input = {ROWS,
                                  features,
                                  labels,
                                  2,
                                  ease,
                                  ROWS / 10,
                                  handful_method_defaults(),
                                  .evidence = &evidence};
    input.parameters.aim = aim;
    bool kept[ROWS] = {0};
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
}

/* The cuts are 0.81 * error^0.6: 0.077 and 0.534. */
TEST(each_class_is_cut_by_its_own_error)
{
    picks found[2];
    choose(HANDFUL_FOR_ANY, false, found);
    assert_float_equal(found[0].least, 0.08, 0.01);
    assert_float_equal(found[1].least, 0.54, 0.01);
    assert_float_equal(found[0].mean, 0.5, 0.02);
}

TEST(with_a_proxy_a_well_learnt_class_gives_its_harder_samples)
{
    picks found[2];
    choose(HANDFUL_FOR_ANY, true, found);
    assert_true(found[0].least > 0.07 && found[0].mean < 0.35);
    assert_true(found[1].least > 0.53);
    choose(HANDFUL_FOR_FINETUNE, true, found);
    for (size_t c = 0; c < 2; c++)
        assert_float_equal(found[c].mean, 0.5, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_is_cut_by_its_own_error),
        cmocka_unit_test(with_a_proxy_a_well_learnt_class_gives_its_harder_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
