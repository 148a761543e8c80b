/*
 * The short recipe. With no activation, the thesis's head is a linear classifier in two factors,
 * and its penalty leaves in the 128 units nothing but mixtures of the logits. So this fits the
 * classifier itself, at a fraction of the arithmetic, and then mixes its logits into 128 units.
 *
 * The run history remembers `linear` runs: if their fit changes, raise HANDFUL_TRAINING_VERSION.
 */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"
#include "features/fit.h"
#include "features/fit_damper.h"

#define BATCH ((size_t)256)
#define EPOCHS ((size_t)4)
#define LEAST_STEPS ((size_t)300)
#define AMPLE_EPOCHS ((size_t)50) /* with few batches there is little noise to average out */
#define FEWEST_STEPS ((size_t)100)
#define MOST_STEPS ((size_t)4000) /* but every row is seen */
#define RATE 0.25
#define PRIOR_VARIANCE 5.0    /* of a logit, under the Gaussian prior that the penalty stands for */
#define LEAST_DAMPED 10.0     /* times the decay: below this variance, the penalty sets the pace */
#define SAMPLE ((size_t)2048) /* the rows that statistics come from */
#define MOST_DEVIATIONS 10.0f
#define THESIS_MEDIAN 0.95 /* of its scores on CIFAR-10 */

typedef struct {
    handful_head *head;
    const handful_examples *training;
    size_t *rows;
    handful_examples sample; /* the front of `rows`, which are in random order */
    const handful_context *context;
    handful_arena arena;
    handful_error *err;
} fitting;

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts the values. */
static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Each column's; the two arrays start at 0. */
static void measure_columns(const handful_examples *examples, double *restrict mean,
                            double *restrict variance)
{
    const size_t columns = examples->features.columns;
    for (size_t i = 0; i < examples->count; i++) {
        const float *row = examples->features.values + handful_example_row(examples, i) * columns;
        const double share = 1.0 / (i + 1);
        for (size_t j = 0; j < columns; j++) {
            const double offset = row[j] - mean[j];
            mean[j] += offset * share;
            variance[j] += (offset * (row[j] - mean[j]) - variance[j]) * share;
        }
    }
}

/* Standardises, by the median of some groups' statistics: a few wild rows then spoil nothing. */
static handful_status choose_scaling(fitting *f)
{
    enum {
        MOST_GROUPS = 9,
        LEAST_ROWS = 100
    };
    handful_scaling *scaling = &f->head->scaling;
    const size_t columns = scaling->columns;
    const size_t groups = HANDFUL_MIN(f->sample.count / LEAST_ROWS / 2 * 2 + 1, MOST_GROUPS);
    double *means = handful_arena_alloc(&f->arena, columns, groups * sizeof *means);
    double *variances = handful_arena_alloc(&f->arena, columns, groups * sizeof *variances);
    if (f->arena.failed)
        return handful_fail_memory(f->err, "the head");
    handful_examples group = f->sample;
    group.count /= groups;
    for (size_t g = 0; g < groups; g++, group.rows += group.count)
        measure_columns(&group, means + g * columns, variances + g * columns);

    for (size_t j = 0; j < columns; j++) {
        double mean[MOST_GROUPS], variance[MOST_GROUPS];
        for (size_t g = 0; g < groups; g++) {
            mean[g] = means[g * columns + j];
            variance[g] = variances[g * columns + j];
        }
        scaling->centre[j] = median(mean, groups);
        scaling->scale[j] = 1 / fmax(sqrt(median(variance, groups)), FLT_MIN);
    }
    scaling->limit = MOST_DEVIATIONS;
    return HANDFUL_OK;
}

/* The biases start as the logarithms of the classes' shares. */
static void start_from_priors(const handful_layer *layer, const handful_examples *training)
{
    float *biases = handful_layer_biases(layer);
    for (size_t i = 0; i < training->count; i++)
        biases[training->labels[handful_example_row(training, i)]]++;
    for (size_t j = 0; j < training->classes; j++)
        biases[j] = biases[j] > 0 ? logf(biases[j] / training->count) : HANDFUL_NO_CLASS;
}

static size_t count_steps(size_t batches)
{
    if (EPOCHS * batches > MOST_STEPS)
        return HANDFUL_MAX(MOST_STEPS, batches);
    const size_t least =
        HANDFUL_MIN(HANDFUL_MAX(AMPLE_EPOCHS * batches, FEWEST_STEPS), LEAST_STEPS);
    return handful_round_up(HANDFUL_MAX(EPOCHS * batches, least), batches);
}

/* Damped Adam, at a rate that falls in a line to 0. Batches differ in size by one at most. */
static handful_status train(fitting *f)
{
    handful_head *head = f->head;
    const size_t count = f->training->count, columns = head->scaling.columns;
    const size_t batches = handful_divide_up(count, BATCH);
    const size_t steps = count_steps(batches);
    const double decay = columns / (PRIOR_VARIANCE * count);
    const handful_fitter fitter = handful_fitter_create(
        &f->arena, head, false, handful_divide_up(count, batches), f->context);
    const handful_damper damper = handful_damper_create(&f->arena, &fitter, &f->sample,
                                                        LEAST_DAMPED * decay, f->context->seed);
    head->first = handful_layer_create(&head->arena, columns, head->classes);
    if (f->arena.failed || head->arena.failed)
        return handful_fail_memory(f->err, "the head");
    start_from_priors(&fitter.output.layer, f->training);

    handful_random random = handful_random_stream(f->context->seed, "head order", 0);
    handful_examples batch = *f->training;
    for (size_t step = 0; step < steps; step++) {
        const size_t position = step % batches, first = position * count / batches;
        if (position == 0)
            handful_random_draw(&random, f->rows, count, count);
        batch.rows = f->rows + first;
        batch.count = (position + 1) * count / batches - first;
        /* A bias is the weight of an input of variance 1, and is damped as one would be. */
        const double rate = RATE * sqrt(columns) / damper.variance * (steps - step) / steps;
        handful_fitter_step(
            &fitter, &batch,
            &(handful_fit_update){rate, rate * fmin(damper.level, 1), decay, step + 1});
        handful_damper_apply(&damper, &fitter);
        HANDFUL_CHECK(handful_progress(f->context, "fitting", step + 1, steps, f->err));
    }
    handful_layer_copy(&fitter.output.layer, &head->first);
    return HANDFUL_OK;
}

static handful_status apply_to_sample(const fitting *f, handful_head_outputs outputs)
{
    const handful_context silent = handful_context_within(f->context, 0, NULL, NULL);
    return handful_head_apply(f->head, &f->sample, &silent, &outputs, f->err);
}

static void scale_output(const handful_layer *layer, size_t output, double factor)
{
    for (size_t i = 0; i <= layer->inputs; i++)
        layer->weights[i * layer->width + output] *= factor;
}

static bool has_examples(const handful_head *head, size_t label)
{
    return handful_layer_biases(&head->first)[label] != HANDFUL_NO_CLASS;
}

static size_t count_classes(const handful_head *head)
{
    size_t count = 0;
    for (size_t j = 0; j < head->classes; j++)
        count += has_examples(head, j);
    return count;
}

/* The true class's lead over the others' mean, in logits: nearly proportional to their scale. */
static double lead(double score, size_t classes)
{
    return log(score / fmax(1 - score, FLT_EPSILON) * (classes - 1));
}

/* Scores that are all near 1 would make WCL random: logits shrink to give the thesis's median. */
static handful_status spread_scores(fitting *f)
{
    enum {
        MOST_ROUNDS = 20
    };
    const size_t count = f->sample.count, classes = count_classes(f->head);
    float *scores = handful_arena_alloc(&f->arena, count, sizeof *scores);
    double *sorted = handful_arena_alloc(&f->arena, count, sizeof *sorted);
    if (f->arena.failed)
        return handful_fail_memory(f->err, "the head");
    for (int round = 0; round < MOST_ROUNDS && classes > 1; round++) {
        HANDFUL_CHECK(apply_to_sample(f, (handful_head_outputs){.scores = scores}));
        for (size_t i = 0; i < count; i++)
            sorted[i] = scores[i];
        const double typical = median(sorted, count);
        if (typical < THESIS_MEDIAN + 0.005)
            break;
        for (size_t j = 0; j < f->head->classes; j++)
            if (has_examples(f->head, j))
                scale_output(&f->head->first, j,
                             lead(THESIS_MEDIAN, classes) / lead(typical, classes));
    }
    return HANDFUL_OK;
}

/* A unit's weights sum to 0, since a shift of all the logits means nothing. */
static void draw_contrasts(const handful_head *head, uint64_t seed)
{
    handful_random random = handful_random_stream(seed, "head weights", 0);
    const size_t units = head->second.width, classes = count_classes(head);
    for (size_t unit = 0; unit < units; unit++) {
        float *weights = head->second.weights + unit;
        double sum = 0;
        for (size_t j = 0; j < head->classes; j++)
            if (has_examples(head, j))
                sum += weights[j * units] = 2 * handful_random_unit(&random) - 1;
        for (size_t j = 0; j < head->classes; j++)
            if (has_examples(head, j))
                weights[j * units] -= sum / classes;
    }
}

/* The units are normalised as BatchNorm would: POP's tolerance assumes that scale. */
static handful_status add_compression(fitting *f)
{
    handful_head *head = f->head;
    const size_t units = HANDFUL_COMPRESSED_COLUMNS, count = f->sample.count;
    head->second = handful_layer_create(&head->arena, head->classes, units);
    float *mixed = handful_arena_alloc(&f->arena, count, units * sizeof *mixed);
    if (!mixed || head->arena.failed)
        return handful_fail_memory(f->err, "the head");
    draw_contrasts(head, f->context->seed);
    HANDFUL_CHECK(apply_to_sample(f, (handful_head_outputs){.compressed = mixed}));

    double mean[HANDFUL_COMPRESSED_COLUMNS] = {0}, variance[HANDFUL_COMPRESSED_COLUMNS] = {0};
    measure_columns(&(handful_examples){{mixed, count, units}, .count = count}, mean, variance);
    for (size_t unit = 0; unit < units; unit++) {
        handful_layer_biases(&head->second)[unit] = -mean[unit];
        scale_output(&head->second, unit, 1 / sqrt(variance[unit] + HANDFUL_FIT_NORM_EPSILON));
    }
    return HANDFUL_OK;
}

handful_status handful_fit_default(handful_head *head, handful_head_kind kind,
                                   const handful_examples *training, size_t *rows,
                                   const handful_context *context, handful_error *err)
{
    fitting f = {head, training, rows, *training, context, .err = err};
    f.sample.rows = rows;
    f.sample.count = HANDFUL_MIN(training->count, SAMPLE);
    handful_random random = handful_random_stream(context->seed, "head sample", 0);
    handful_random_draw(&random, rows, training->count, f.sample.count);
    head->logits_first = true;

    handful_status status;
    HANDFUL_TRY(choose_scaling(&f));
    HANDFUL_TRY(train(&f));
    if (kind == HANDFUL_HEAD_COMPRESSING) {
        HANDFUL_TRY(spread_scores(&f));
        HANDFUL_TRY(add_compression(&f));
    }
done:
    handful_arena_release(&f.arena);
    return status;
}
