/* The proxy and the pupil repeat at any thread count, and the cache never serves stale answers. */
#include "study/proxy.h"
#include "study/pupil.h"
#include "support/program.h"

#define IMAGES ((size_t)36)

typedef struct {
    handful_arena arena;
    handful_data *data;
    size_t samples[IMAGES];
    float features[IMAGES];
    int32_t labels[IMAGES];
} fixture;

static void set_up(fixture *f)
{
    make_class_folders("images", IMAGES / 3 + 1);
    *f = (fixture){.data = opened("images")};
    for (size_t i = 0; i < IMAGES; i++)
        f->labels[i] = handful_data_describe(f->data)->labels[f->samples[i] = i + 2];
}

static handful_school school_of(const fixture *f, bool no_cache)
{
    return (handful_school){f->data,
                            f->samples,
                            {{f->features, IMAGES, 1}, f->labels, 3, .count = IMAGES},
                            0,
                            no_cache};
}

static handful_proxy find(fixture *f, int threads, bool no_cache)
{
    const handful_school school = school_of(f, no_cache);
    handful_proxy proxy;
    assert_ok(handful_proxy_find(&school, &(handful_context){threads}, &f->arena, &proxy, &error));
    return proxy;
}

TEST(it_is_trained_once_for_each_set_of_images_and_labels)
{
    fixture f;
    set_up(&f);
    const handful_proxy first = find(&f, 1, false), again = find(&f, 1, false);
    const handful_proxy afresh = find(&f, 3, true);
    assert_true(!first.cached && again.cached && !afresh.cached);
    f.labels[0] = 2;
    const handful_proxy relabelled = find(&f, 1, false);
    for (size_t i = 0; i < HANDFUL_PROXY_LAYERS; i++) {
        const size_t size = IMAGES * first.layers[i].columns * sizeof(float);
        assert_memory_equal(first.layers[i].values, again.layers[i].values, size);
        assert_memory_equal(first.layers[i].values, afresh.layers[i].values, size);
        assert_memory_not_equal(first.layers[i].values, relabelled.layers[i].values, size);
    }
    f.features[IMAGES - 1] = 1;
    assert_false(find(&f, 1, false).cached);
    handful_data_close(f.data);
    handful_arena_release(&f.arena);
}

/* It is taught every fourth image, but none of one class. */
static void examine(const fixture *f, int32_t untaught, handful_context context, bool no_cache,
                    float *margins)
{
    bool taught[IMAGES], asked[IMAGES];
    for (size_t i = 0; i < IMAGES; i++) {
        taught[i] = i % 4 == 0 && f->labels[i] != untaught;
        asked[i] = i % 4 != 0;
        margins[i] = 0;
    }
    const handful_school school = school_of(f, no_cache);
    const handful_pupil pupil = handful_pupil_of(&school);
    assert_ok(pupil.examine(pupil.school, taught, asked, &context, margins, &error));
}

TEST(a_pupil_fails_what_it_was_not_taught)
{
    fixture f;
    set_up(&f);
    float margins[IMAGES], again[IMAGES];
    for (int32_t untaught = 0; untaught < 2; untaught++) {
        examine(&f, untaught, (handful_context){1}, false, margins);
        double sums[2] = {0};
        for (size_t i = 0; i < IMAGES; i++) {
            sums[f.labels[i] == untaught] += margins[i];
            assert_int_equal(margins[i] == 0, i % 4 == 0);
        }
        assert_true(sums[0] > 0 && sums[1] < 0);
    }
    /* The seed is the school's, so that a comparison's runs share one pupil. */
    for (size_t no_cache = 0; no_cache < 2; no_cache++) {
        examine(&f, 1, (handful_context){3, 5}, no_cache, again);
        assert_memory_equal(margins, again, sizeof again);
    }
    handful_data_close(f.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_is_trained_once_for_each_set_of_images_and_labels),
        scratch_test(a_pupil_fails_what_it_was_not_taught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
