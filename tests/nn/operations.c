/* Every trainable operation against float64: outputs, loss, statistics and finite differences. */
#include <math.h>
#include <string.h>

#include "nn/weights.h"
#include "support/engines.h"
#include "support/plain_graph.h"

enum {
    CLASSES = 5,
    BATCH = 7,
    PART_OF_BATCH = 4, /* leaves one of three lanes idle */
    DIRECTIONS = 2     /* for each parameter */
};

/* What one step should come to. */
typedef struct {
    handful_batch batch;
    double loss, *moved;
    double (*slopes)[DIRECTIONS];
} expectation;

/* Every weight of the parameter goes up or down by one, so no error in its gradient can hide. */
static double *direction(const handful_graph *graph, const handful_parameter *parameter, size_t d)
{
    double *steps = room(graph->weight_count, sizeof *steps);
    handful_random random = handful_random_stream(1, parameter->name, d);
    for (size_t i = 0; i < handful_parameter_count(parameter); i++)
        steps[handful_parameter_place(parameter, i)] = copysign(1, signed_unit(&random));
    return steps;
}

static double plain_slope(const handful_graph *graph, const float *weights, const double *steps,
                          const handful_batch *batch)
{
    const double h = 1e-9; /* too small to cross a kink */
    double *above = widened(weights, graph->weight_count);
    double *below = widened(weights, graph->weight_count);
    for (size_t i = 0; i < graph->weight_count; i++) {
        above[i] += h * steps[i];
        below[i] -= h * steps[i];
    }
    return (plain_loss(graph, above, batch, NULL) - plain_loss(graph, below, batch, NULL)) /
           (2 * h);
}

static expectation expect(const handful_graph *graph, const float *weights, handful_batch batch)
{
    expectation e = {batch, .moved = widened(weights, graph->weight_count),
                     .slopes = room(graph->parameter_count, sizeof *e.slopes)};
    e.loss = plain_loss(graph, widened(weights, graph->weight_count), &batch, e.moved);
    for (size_t p = 0; p < graph->parameter_count; p++)
        for (size_t d = 0; graph->parameters[p].trainable && d < DIRECTIONS; d++)
            e.slopes[p][d] =
                plain_slope(graph, weights, direction(graph, &graph->parameters[p], d), &batch);
    return e;
}

static double length(const float *values, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return sqrt(squares);
}

static void assert_gradient(const rig *r, const handful_graph *graph, size_t p,
                            const float *gradient, const expectation *e, double tolerance)
{
    const handful_parameter *parameter = &graph->parameters[p];
    /* The second term is for gradients that are truly zero, such as a bias's before a norm. */
    const double scale = length(gradient + parameter->offset, parameter->size) +
                         0.05 * length(gradient, graph->weight_count);
    for (size_t d = 0; d < DIRECTIONS; d++) {
        const double *steps = direction(graph, parameter, d);
        double slope = 0, in_padding = 0;
        for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++) {
            slope += steps[i] * gradient[i];
            in_padding += steps[i] ? 0 : fabsf(gradient[i]);
        }
        assert_near(slope, e->slopes[p][d], tolerance * scale, r->name, parameter->name);
        assert_true(in_padding == 0);
    }
}

/* In bf16, rounding moves some values across a ReLU's or a maximum's kink. */
static double bf16_gradient_tolerance(const handful_graph *graph)
{
    for (const handful_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (op->in.relu || op->other.relu || op->kind == HANDFUL_OP_MAX_POOL)
            return 0.4;
    return 0.05;
}

static void assert_step(const rig *r, handful_engine *engine, const handful_graph *graph,
                        const expectation *e)
{
    const bool bf16 = r->arithmetic.bf16;
    float *state = room(graph->weight_count, sizeof *state);
    double loss = 0;
    assert_ok(r->backend->learn(engine, &e->batch, &loss, &error));
    assert_near(loss, e->loss, (bf16 ? 0.02 : 1e-5) * e->loss, r->name, "the loss");

    assert_ok(r->backend->read(engine, HANDFUL_STATE_WEIGHTS, state, &error));
    for (size_t p = 0; p < graph->parameter_count; p++) {
        const handful_parameter *parameter = &graph->parameters[p];
        assert_all_near(state + parameter->offset, e->moved + parameter->offset, parameter->size,
                        bf16 ? 0.01 : 1e-5, r->name, parameter->name);
    }
    assert_ok(r->backend->read(engine, HANDFUL_STATE_GRADIENT, state, &error));
    for (size_t p = 0; p < graph->parameter_count; p++)
        if (graph->parameters[p].trainable)
            assert_gradient(r, graph, p, state, e, bf16 ? bf16_gradient_tolerance(graph) : 1e-4);
}

/* Ends the graph with a classifier that weighs every pixel on its own, and checks it all. */
static void check(handful_graph *graph, handful_value x)
{
    handful_graph_conv(graph, "classifier", x, CLASSES, (handful_window){x.height, x.height});
    handful_graph_widen(graph);
    assert_infers_plainly(graph, UP_TO_BF16);

    const float *weights = seeded_weights(graph);
    const expectation steps[] = {expect(graph, weights, augmented(seeded_batch(graph, BATCH))),
                                 expect(graph, weights, seeded_batch(graph, PART_OF_BATCH))};
    for (rig r = {0}; next_rig(&r, UP_TO_BF16);) {
        handful_engine *engine = start_engine(&r, graph, weights, BATCH, true);
        for (size_t i = 0; i < HANDFUL_COUNT(steps); i++) {
            assert_step(&r, engine, graph, &steps[i]);
            assert_ok(r.backend->write(engine, HANDFUL_STATE_WEIGHTS, weights, &error));
        }
        r.backend->destroy(engine);
    }
}

/* Has weights, so the gradient of whatever reads it shows. */
static handful_value stem(handful_graph *graph, size_t side, size_t channels)
{
    return handful_graph_conv(graph, "stem", handful_graph_image(graph, side), channels,
                              HANDFUL_WINDOW_1X1);
}

static handful_value activated(handful_graph *graph, const char *name, handful_value x)
{
    return handful_graph_relu(handful_graph_norm(graph, name, x));
}

/* One operation between a stem and the classifier. */
typedef struct {
    const char *name;
    size_t side, inputs; /* 0 inputs: straight from the image */
    const char *marks;   /* n and r: a norm and a ReLU on its input; b: a bias */
    handful_op_kind kind;
    handful_window window;
    size_t outputs;
} layer;

static const layer layers[] = {
    {"image, 3x3", 6, 0, "b", HANDFUL_OP_CONV, {3, 1, 1}, 18},
    {"image, 7x7 by 2", 11, 0, "", HANDFUL_OP_CONV, {7, 2, 3}, 4},
    {"image, smaller than the window", 3, 0, "", HANDFUL_OP_CONV, {7, 2, 3}, 4},
    {"image, patches", 12, 0, "b", HANDFUL_OP_CONV, {4, 4, 0}, 16},
    {"image, several chunks", 25, 0, "b", HANDFUL_OP_CONV, {3, 1, 1}, 2},
    {"1x1", 3, 35, "nrb", HANDFUL_OP_CONV, {1, 1, 0}, 21},
    {"1x1 by 2", 5, 16, "n", HANDFUL_OP_CONV, {1, 2, 0}, 32},
    {"2x2 by 2, odd", 5, 7, "", HANDFUL_OP_CONV, {2, 2, 0}, 3},
    {"3x3 by 2", 6, 19, "nr", HANDFUL_OP_CONV, {3, 2, 1}, 5},
    {"3x3, unpadded", 5, 5, "b", HANDFUL_OP_CONV, {3, 1, 0}, 17},
    {"3x3 by 2, several chunks", 25, 2, "n", HANDFUL_OP_CONV, {3, 2, 1}, 2},
    {"3x3, one pixel", 1, 20, "nrb", HANDFUL_OP_CONV, {3, 1, 1}, 35},
    {"7x7 by 2, one pixel", 1, 5, "", HANDFUL_OP_CONV, {7, 2, 3}, 4},
    {"image, one pixel", 1, 0, "b", HANDFUL_OP_CONV, {3, 1, 1}, 18},
    {"Winograd, even", 4, 16, "", HANDFUL_OP_CONV, {3, 1, 1}, 16},
    {"Winograd, odd", 5, 19, "nrb", HANDFUL_OP_CONV, {3, 1, 1}, 5},
    {"Winograd, ReLU alone", 3, 5, "r", HANDFUL_OP_CONV, {3, 1, 1}, 35},
    {"Winograd, two pixels", 2, 33, "nb", HANDFUL_OP_CONV, {3, 1, 1}, 17},
    {"Winograd, several chunks", 25, 2, "nb", HANDFUL_OP_CONV, {3, 1, 1}, 2},
    {"max pool", 6, 19, "nr", HANDFUL_OP_MAX_POOL, {2, 2, 0}},
    {"max pool, odd", 5, 5, "", HANDFUL_OP_MAX_POOL, {2, 2, 0}},
    {"max pool, overlapping", 7, 17, "n", HANDFUL_OP_MAX_POOL, {3, 2, 1}},
    {"max pool, global", 4, 33, "r", HANDFUL_OP_MAX_POOL, {4, 4, 0}},
    {"max pool, shrunk to fit", 1, 17, "", HANDFUL_OP_MAX_POOL, {2, 2, 0}},
    {"mean pool", 4, 19, "nr", HANDFUL_OP_MEAN_POOL, {2, 2, 0}},
    {"mean pool, odd", 5, 5, "n", HANDFUL_OP_MEAN_POOL, {2, 2, 0}},
    {"mean pool, overlapping", 6, 17, "", HANDFUL_OP_MEAN_POOL, {3, 2, 1}},
    {"mean pool, global", 3, 33, "nr", HANDFUL_OP_MEAN_POOL, {3, 3, 0}},
};

static void one_layer(void **state)
{
    const layer *l = *state;
    handful_graph *graph = new_graph();
    handful_value x =
        l->inputs ? stem(graph, l->side, l->inputs) : handful_graph_image(graph, l->side);
    x = strchr(l->marks, 'n') ? handful_graph_norm(graph, "norm", x) : x;
    x = strchr(l->marks, 'r') ? handful_graph_relu(x) : x;
    x = l->kind == HANDFUL_OP_CONV ? handful_graph_conv(graph, "conv", x, l->outputs, l->window)
                                   : handful_graph_pool(graph, l->kind, x, l->window);
    if (strchr(l->marks, 'b'))
        handful_graph_bias(graph, "conv");
    check(graph, x);
}

TEST(one_norm_read_by_two_operations)
{
    handful_graph *graph = new_graph();
    const handful_value in = activated(graph, "first", stem(graph, 3, 18));
    const handful_value x = handful_graph_conv(graph, "conv", in, 18, HANDFUL_WINDOW_3X3);
    check(graph, handful_graph_add(graph, activated(graph, "second", x), in));
}

TEST(two_strided_branches_are_added)
{
    handful_graph *graph = new_graph();
    const handful_value in = stem(graph, 5, 6);
    handful_value a = handful_graph_conv(graph, "a", in, 17, (handful_window){3, 2, 1});
    handful_value b = handful_graph_conv(graph, "b", in, 17, (handful_window){1, 2, 0});
    a = handful_graph_norm(graph, "a.norm", a);
    b = handful_graph_norm(graph, "b.norm", b);
    check(graph, handful_graph_add(graph, a, b));
}

TEST(joined_values_under_several_norms)
{
    handful_graph *graph = new_graph();
    handful_value x = stem(graph, 3, 16);
    handful_graph_conv(graph, "a", activated(graph, "a.norm", x), 16, HANDFUL_WINDOW_3X3);
    x = handful_graph_join(graph, x);
    handful_graph_conv(graph, "b", activated(graph, "b.norm", x), 5, HANDFUL_WINDOW_1X1);
    x = activated(graph, "all.norm", handful_graph_join(graph, x));
    check(graph, handful_graph_pool(graph, HANDFUL_OP_MEAN_POOL, x, HANDFUL_WINDOW_HALVE));
}

/* A padded 1x1 convolution leaves a border that is all bias, where values tie. */
TEST(a_maximum_that_ties_is_counted_once)
{
    handful_graph *graph = new_graph();
    handful_value x =
        handful_graph_conv(graph, "border", stem(graph, 1, 4), 4, (handful_window){1, 1, 3});
    handful_graph_bias(graph, "border");
    check(graph, handful_graph_pool(graph, HANDFUL_OP_MAX_POOL, x, (handful_window){3, 2, 1}));
}

TEST(features_through_linear_layers_with_scaled_logits)
{
    handful_graph *graph = new_graph();
    handful_value x = handful_graph_norm(graph, "norm", handful_graph_features(graph, 21));
    x = handful_graph_relu(handful_graph_linear(graph, "hidden", x, 37));
    graph->output_scale = 0.25f;
    check(graph, handful_graph_dropout(graph, x, 0));
}

int main(void)
{
    struct CMUnitTest singles[HANDFUL_COUNT(layers)];
    for (size_t i = 0; i < HANDFUL_COUNT(layers); i++)
        singles[i] =
            (struct CMUnitTest){layers[i].name, one_layer, NULL, engines_leave, (void *)&layers[i]};
    const struct CMUnitTest combined[] = {
        engine_test(one_norm_read_by_two_operations),
        engine_test(two_strided_branches_are_added),
        engine_test(joined_values_under_several_norms),
        engine_test(a_maximum_that_ties_is_counted_once),
        engine_test(features_through_linear_layers_with_scaled_logits),
    };
    return cmocka_run_group_tests(singles, NULL, NULL) +
           cmocka_run_group_tests(combined, NULL, NULL);
}
