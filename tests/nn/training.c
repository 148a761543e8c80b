/* Whole runs: they learn, repeat, resume, and own up to diverging. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nn/accuracy.h"
#include "nn/ask.h"
#include "support/lessons.h"
#include "support/scratch.h"

#define STATE "state.safetensors"
#define SMALL_RESNET .net = "resnet9", .width = 4, .batch = 8
#define SMALL_MLP .net = "mlp", .width = 20, .batch = 8

static course on_rig(const rig *r, handful_training_options options, size_t input, size_t count)
{
    course c = toy_course(r->backend, options, input, count);
    c.regimen.arithmetic = r->arithmetic;
    c.context.threads = (int)r->lanes;
    return c;
}

static void assert_same(outcome a, outcome b, size_t epochs)
{
    assert_ok(a.status);
    assert_ok(b.status);
    assert_memory_equal(a.weights, b.weights, a.weight_bytes);
    assert_memory_equal(a.record.loss, b.record.loss, epochs * sizeof(double));
    assert_memory_equal(a.record.validation_accuracy, b.record.validation_accuracy,
                        epochs * sizeof(double));
    assert_int_equal(a.record.best_epoch, b.record.best_epoch);
}

static void assert_learns(course c)
{
    const outcome o = take(&c);
    assert_ok(o.status);
    assert_true(o.accuracy >= 0.9);
    assert_true(o.record.loss[c.regimen.options.epochs - 1] < 0.7 * o.record.loss[0]);
}

TEST(toy_tasks_are_learnt)
{
    for (size_t i = 0; backend_at(i); i++) {
        const handful_training_options resnet = {SMALL_RESNET, .epochs = 6};
        const handful_training_options mlp = {SMALL_MLP, .epochs = 10, .rate = 0.01};
        assert_learns(toy_course(backend_at(i), resnet, 9, 61));
        assert_learns(toy_course(backend_at(i), mlp, 21, 61));
    }
}

TEST(a_run_repeats_exactly_for_one_seed)
{
    for (rig r = {0}; next_rig(&r, UP_TO_BF16);) {
        course c = on_rig(&r, (handful_training_options){SMALL_RESNET, .epochs = 1}, 8, 13);
        const outcome first = take(&c);
        assert_same(first, take(&c), 1);
        c.context.seed = 1;
        assert_memory_not_equal(first.weights, take(&c).weights, first.weight_bytes);
    }
}

static bool until_step(void *user, const char *stage, size_t done, size_t total)
{
    assert_string_equal(stage, "training");
    assert_true(done < total);
    return done < *(const size_t *)user;
}

static course stopping_at(course c, size_t *step)
{
    c.lesson.state_path = STATE;
    c.context.progress = until_step;
    c.context.user = step;
    return c;
}

static bool from_step(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage, (void)total;
    assert_int_equal(done, (*(size_t *)user)++);
    return true;
}

/* Stops every `interval` steps, and goes on each time with a new network. */
static void assert_resumes(course whole, size_t steps, size_t interval)
{
    size_t stop = 0;
    course parts = stopping_at(whole, &stop);
    for (; stop < steps; stop += interval) {
        assert_int_equal(take(&parts).status, HANDFUL_ERR_INTERRUPTED);
        assert_true(exists(STATE));
    }
    stop -= interval;
    parts.context.progress = from_step;
    const outcome resumed = take(&parts);
    assert_int_equal(stop, steps);
    assert_same(resumed, take(&whole), whole.regimen.options.epochs);
    assert_int_equal(count_entries("."), 0);
}

TEST(an_interrupted_run_resumes_to_the_same_weights)
{
    for (size_t i = 0; backend_at(i); i++) {
        /* Stages end after 9 and 15 of the 21 steps. */
        handful_training_options mlp = {SMALL_MLP, .epochs = 7, .schedule = HANDFUL_SCHEDULE_STEP,
                                        .optimiser = HANDFUL_OPTIMISER_ADAM, .rate = 0.05};
        assert_resumes(toy_course(backend_at(i), mlp, 3, 22), 21, 1);

        const handful_training_options resnet = {SMALL_RESNET, .epochs = 3,
                                                 .recipe = HANDFUL_RECIPE_THESIS};
        course c = toy_course(backend_at(i), resnet, 8, 17);
        c.context.threads = 3;
        assert_resumes(c, 9, 4);
        c.lesson.validation.count = 0;
        assert_resumes(c, 9, 5);
    }
}

TEST(a_damaged_state_is_kept_and_named)
{
    size_t stop = 2;
    const handful_training_options options = {SMALL_MLP, .epochs = 2};
    const course c = stopping_at(toy_course(backend_at(0), options, 3, 22), &stop);
    assert_int_equal(take(&c).status, HANDFUL_ERR_INTERRUPTED);
    assert_int_equal(truncate(STATE, 4000), 0);
    assert_fails(take(&c).status, HANDFUL_ERR_DATA, "cannot resume from " STATE);
    assert_true(exists(STATE));
}

/* However the damage shows, and wherever the run is stopped on its way there. */
static void assert_diverges(course c)
{
    size_t stop = 0;
    c = stopping_at(c, &stop);
    handful_status status = HANDFUL_ERR_INTERRUPTED;
    while (status == HANDFUL_ERR_INTERRUPTED) {
        stop++;
        status = take(&c).status;
    }
    assert_fails(status, HANDFUL_ERR_DIVERGED, "try a --rate below");
    assert_false(exists(STATE));
}

TEST(a_diverged_run_says_so)
{
    for (size_t i = 0; backend_at(i); i++) {
        const handful_training_options huge_loss = {SMALL_RESNET, .epochs = 2, .rate = 1e4};
        const handful_training_options overflow = {SMALL_MLP, .epochs = 1, .rate = 1e39};
        assert_diverges(toy_course(backend_at(i), huge_loss, 8, 22));
        assert_diverges(toy_course(backend_at(i), overflow, 3, 22));
        assert_diverges(toy_course(backend_at(i), overflow, 3, 8)); /* in its only step */
    }
}

TEST(one_sample_is_too_few_and_two_will_do)
{
    const handful_training_options options = {SMALL_RESNET, .epochs = 1};
    course c = toy_course(backend_at(0), options, 1, 2);
    c.context.threads = 3;
    assert_ok(take(&c).status);
    c.lesson.training.count = 1;
    assert_fails(take(&c).status, HANDFUL_ERR_DATA, "at least 2 samples");
}

TEST(balanced_accuracy_weighs_the_classes_that_occur_alike)
{
    const handful_samples samples = {NULL, (int32_t[]){0, 0, 1, 0, 2}, (size_t[]){4, 0, 1, 3}, 4};
    const int32_t guesses[] = {1, 0, 0, 0};
    double plain = 0, balanced = 0;
    assert_ok(handful_accuracy(&samples, guesses, 3, false, &plain, &error));
    assert_ok(handful_accuracy(&samples, guesses, 3, true, &balanced, &error));
    assert_true(plain == 0.75 && balanced == 0.5);
}

/* The body as far as its `last` pooling, counted from 1, and then each channel's mean. */
static float *stage_means(const handful_network *network, const handful_samples *samples,
                          size_t last)
{
    const handful_backend *backend = network->regimen.backend;
    handful_graph *graph = handful_graph_create();
    handful_network_body(network, graph);
    for (graph->op_count = 0; last > 0; graph->op_count++)
        last -= graph->ops[graph->op_count].kind == HANDFUL_OP_MAX_POOL;
    graph->storage_count = graph->op_count;
    handful_graph_global_pool(graph, HANDFUL_OP_MEAN_POOL, handful_graph_output(graph));
    float *means = room(samples->count * handful_graph_widen(graph).channels, sizeof *means);
    handful_engine *engine = NULL;
    assert_ok(backend->create(graph,
                              &(handful_engine_options){.lanes = 1, .lane_batch = samples->count},
                              &engine, &error));
    assert_ok(backend->write(engine, HANDFUL_STATE_WEIGHTS, network->weights, &error));
    assert_ok(backend->prepare(engine, &error));
    assert_ok(backend->infer(engine, 0, &(handful_batch){samples->samples, .count = samples->count},
                             means, &error));
    backend->destroy(engine);
    free(graph);
    return means;
}

TEST(a_description_can_add_earlier_stages_of_the_mirror_image)
{
    const size_t side = 16, count = 3, channels[] = {32, 32, 16};
    for (size_t i = 0; backend_at(i); i++) {
        course c = toy_course(backend_at(i), (handful_training_options){SMALL_RESNET}, side, count);
        c.regimen.arithmetic = (handful_arithmetic){0};
        handful_samples images = {c.lesson.training.samples, NULL, (size_t[]){0, 1, 2}, count};
        handful_network network;
        assert_ok(
            handful_network_create(&c.regimen, side, TOY_CLASSES, &c.context, &network, &error));
        handful_arena arena = {0};
        handful_matrix found;
        assert_ok(handful_network_describe(&network, &images, (handful_description){true, 2},
                                           &c.context, &arena, &found, &error));
        assert_int_equal(found.columns, 80);

        uint8_t *mirrored = room(count * side * side, 3);
        for (size_t pixel = 0; pixel < count * side * side; pixel++)
            memcpy(mirrored + 3 * pixel, (const uint8_t *)images.samples + 3 * (pixel ^ (side - 1)),
                   3);
        images.samples = mirrored;
        for (size_t part = 0, first = 0; part < 3; first += channels[part++]) {
            const float *wanted = stage_means(&network, &images, 4 - part);
            double sum = 0;
            for (size_t at = 0; at < count * channels[part]; sum += wanted[at++])
                assert_float_equal(
                    found.values[at / channels[part] * found.columns + first + at % channels[part]],
                    wanted[at], 1e-5);
            assert_true(sum > 0.01);
        }
        handful_arena_release(&arena);
        handful_network_destroy(&network);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toy_tasks_are_learnt),
        cmocka_unit_test(a_run_repeats_exactly_for_one_seed),
        scratch_test(an_interrupted_run_resumes_to_the_same_weights),
        scratch_test(a_damaged_state_is_kept_and_named),
        scratch_test(a_diverged_run_says_so),
        cmocka_unit_test(one_sample_is_too_few_and_two_will_do),
        cmocka_unit_test(balanced_accuracy_weighs_the_classes_that_occur_alike),
        cmocka_unit_test(a_description_can_add_earlier_stages_of_the_mirror_image),
    };
    return cmocka_run_group_tests(tests, NULL, engines_leave);
}
