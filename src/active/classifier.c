#include "active/classifier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "nn/ask.h"
#include "store/fold.h"

static handful_syllabus name_lesson(const handful_examples *examples, const char *const *names)
{
    handful_syllabus syllabus = {handful_digest_of(&examples->classes, sizeof examples->classes),
                                 .count = examples->count};
    for (size_t c = 0; names && c < examples->classes; c++)
        handful_digest_fold(&syllabus.classes, names[c], strlen(names[c]));
    for (size_t i = 0; i < examples->count; i++) {
        const size_t pair[] = {examples->rows[i], (size_t)examples->labels[examples->rows[i]]};
        handful_digest_fold(&syllabus.labels, pair, sizeof pair);
    }
    return syllabus;
}

static bool has_two_classes(const handful_examples *examples)
{
    for (size_t i = 1; i < examples->count; i++)
        if (examples->labels[examples->rows[i]] != examples->labels[examples->rows[0]])
            return true;
    return false;
}

static handful_status teach_networks(handful_classifier *c, size_t count,
                                     const handful_context *context, handful_error *err)
{
    handful_samples samples = handful_samples_of(&c->inputs, c->taught.rows, c->taught.count);
    samples.labels = c->taught.labels;
    for (size_t i = c->network_count; i < count; i++) {
        c->networks[c->network_count++] = (handful_carried){
            c->regimen, c->inputs.pixels ? c->inputs.side : c->inputs.features.columns, c->key};
        handful_digest_fold(&c->networks[i].key, &i, sizeof i);
    }
    return handful_carried_teach_each(c->networks, count, &samples, c->taught.classes, &c->syllabus,
                                      context, err);
}

handful_status handful_classifier_teach(handful_classifier *c, const handful_examples *examples,
                                        const char *const *class_names, bool pair,
                                        const handful_context *context, handful_error *err)
{
    const handful_syllabus syllabus = name_lesson(examples, class_names);
    if (c->calibrated || memcmp(&syllabus, &c->syllabus, sizeof syllabus) != 0) {
        handful_head_destroy(c->head);
        c->head = NULL;
        c->calibrated = false;
    }
    c->syllabus = syllabus;
    c->taught = *examples;
    c->informed = c->ease || (c->probabilities ? examples->classes > 1 : has_two_classes(examples));
    if (!c->informed || c->ease || c->probabilities || c->head)
        return HANDFUL_OK;
    if (c->regimen->net->body)
        return teach_networks(c, pair ? 2 : 1, context, err);
    return handful_head_fit(HANDFUL_HEAD_LINEAR, HANDFUL_RECIPE_DEFAULT, examples, NULL, context,
                            &c->head, err);
}

handful_status handful_classifier_calibrate(handful_classifier *c, const handful_context *context,
                                            handful_error *err)
{
    if (!c->head || c->calibrated)
        return HANDFUL_OK;
    c->calibrated = true;
    return handful_head_calibrate(c->head, &c->taught, context, err);
}

void handful_classifier_close(handful_classifier *c, bool forget)
{
    handful_head_destroy(c->head);
    for (size_t i = 0; i < c->network_count; i++)
        handful_carried_close(&c->networks[i], forget);
    *c = (handful_classifier){c->inputs, c->regimen, c->key, c->probabilities, c->ease};
}

static void softmax(float *row, size_t classes)
{
    float top = -INFINITY, sum = 0;
    for (size_t j = 0; j < classes; j++)
        top = HANDFUL_MAX(top, row[j]);
    for (size_t j = 0; j < classes; j++)
        sum += row[j] = expf(row[j] - top);
    for (size_t j = 0; j < classes; j++)
        row[j] /= sum;
}

handful_status handful_classifier_probabilities(const handful_classifier *c,
                                                const handful_inputs *inputs, const size_t *rows,
                                                size_t count, const handful_context *context,
                                                float *probabilities, handful_error *err)
{
    const size_t classes = c->taught.classes;
    if (c->head)
        return handful_head_apply(
            c->head, &(handful_examples){inputs->features, .rows = rows, .count = count}, context,
            &(handful_head_outputs){.probabilities = probabilities}, err);
    if (c->probabilities) {
        for (size_t i = 0; i < count; i++)
            memcpy(probabilities + i * classes, c->probabilities + rows[i] * classes,
                   classes * sizeof *probabilities);
        return HANDFUL_OK;
    }
    const handful_samples samples = handful_samples_of(inputs, rows, count);
    HANDFUL_CHECK(
        handful_network_logits(&c->networks[0].network, &samples, 0, context, probabilities, err));
    for (size_t i = 0; i < count; i++)
        softmax(probabilities + i * classes, classes);
    return HANDFUL_OK;
}

static handful_belief sum_up(const float *probabilities, size_t classes, bool with_entropy)
{
    handful_belief belief = {0};
    for (size_t j = 0; j < classes; j++) {
        const float p = probabilities[j];
        if (p > belief.second)
            belief = p > belief.first ? (handful_belief){(int32_t)j, p, belief.first}
                                      : (handful_belief){belief.guess, belief.first, p};
    }
    for (size_t j = 0; with_entropy && j < classes; j++)
        if (probabilities[j] > 0)
            belief.entropy -= probabilities[j] * logf(probabilities[j]);
    return belief;
}

handful_status handful_classifier_beliefs(const handful_classifier *c, const handful_inputs *inputs,
                                          const size_t *rows, size_t count, bool with_entropy,
                                          const handful_context *context, handful_arena *arena,
                                          handful_belief **beliefs, handful_error *err)
{
    handful_belief *out = *beliefs = handful_arena_alloc(arena, count, sizeof *out);
    if (!out)
        return handful_fail_memory(err, "the classifier's outputs");
    if (c->ease) {
        /* A rank is read as the margin between two classes. */
        for (size_t i = 0; i < count; i++) {
            const float margin = c->ease[rows[i]];
            out[i] = (handful_belief){HANDFUL_UNLABELLED, (1 + margin) / 2, (1 - margin) / 2,
                                      1 - margin};
        }
        return HANDFUL_OK;
    }
    const size_t classes = c->taught.classes, step = handful_rows_at_once(classes);
    float *probabilities = calloc(HANDFUL_MIN(step, count) + 1, classes * sizeof *probabilities);
    handful_status status;
    HANDFUL_TRY(probabilities ? HANDFUL_OK : handful_fail_memory(err, "the classifier's outputs"));
    for (size_t first = 0; first < count; first += step) {
        const size_t some = HANDFUL_MIN(step, count - first);
        HANDFUL_TRY(handful_classifier_probabilities(c, inputs, rows + first, some, context,
                                                     probabilities, err));
#pragma omp parallel for num_threads(handful_threads(context))
        for (size_t i = 0; i < some; i++)
            out[first + i] = sum_up(probabilities + i * classes, classes, with_entropy);
    }
done:
    free(probabilities);
    return status;
}

handful_status handful_classifier_features(const handful_classifier *c, const size_t *rows,
                                           size_t count, const handful_context *context,
                                           handful_arena *arena, handful_examples *view,
                                           handful_error *err)
{
    *view = (handful_examples){c->inputs.features, .rows = rows, .count = count};
    if (!c->informed || c->network_count == 0)
        return HANDFUL_OK;
    const handful_samples samples = handful_samples_of(&c->inputs, rows, count);
    view->rows = NULL;
    return handful_network_describe(&c->networks[0].network, &samples, (handful_description){0},
                                    context, arena, &view->features, err);
}
