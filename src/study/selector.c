#include "study/selector.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/gather.h"
#include "base/room.h"
#include "data/write.h"
#include "study/proxy.h"

#define BYTES_A_SAMPLE 100 /* at least, for the lists that any selection keeps */

handful_select_settings handful_select_defaults(void)
{
    return (handful_select_settings){.parameters = handful_method_defaults()};
}

handful_status handful_selector_open(const handful_examples *candidates,
                                     const handful_examples *validation,
                                     const handful_select_settings *settings, handful_arena *arena,
                                     handful_selector *selector, handful_error *err)
{
    *selector = (handful_selector){*settings, *candidates};
    handful_method_parameters parameters = settings->parameters;
    if (settings->recipe == HANDFUL_RECIPE_THESIS) {
        if (validation->count == 0)
            return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                                "the thesis's recipe needs a validation split for its head");
        selector->validation = *validation;
        if (parameters.balance == HANDFUL_BALANCE_PROTECT)
            parameters.balance = HANDFUL_BALANCE_EQUAL;
    }
    selector->filled_classes = handful_count_filled(candidates, arena);
    selector->input =
        (handful_method_input){.rows = candidates->count,
                               .labels = handful_gather(candidates->labels, sizeof(int32_t),
                                                        candidates->rows, candidates->count, arena),
                               .classes = candidates->classes,
                               .parameters = parameters};
    return arena->failed ? handful_fail_memory(err, "the labels") : HANDFUL_OK;
}

handful_status handful_selector_size(const handful_selector *selector, handful_budget budget,
                                     size_t *size, handful_error *err)
{
    const size_t least = HANDFUL_MAX(selector->filled_classes, 1),
                 most = selector->candidates.count;
    if (!(budget.share >= 0 && budget.share <= 1))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "cannot keep a share of %g", budget.share);
    *size = budget.count ? budget.count : (size_t)llround(budget.share * (double)most);
    if ((budget.count == 0 && budget.share == 0) || (*size >= least && *size <= most))
        return HANDFUL_OK;
    char share[64] = "";
    if (!budget.count)
        snprintf(share, sizeof share, "%g%%, which comes to ", 100 * budget.share);
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "cannot keep %s%zu of %zu samples: --keep can be from %zu%s to %zu", share,
                        *size, most, least, least > 1 ? " (one for each class)" : "", most);
}

static handful_status run_head(handful_selector *selector, bool compress, bool score,
                               const handful_context *context, handful_arena *arena,
                               handful_error *err)
{
    const size_t count = selector->candidates.count;
    handful_head_outputs outputs = {0};
    if (compress) {
        outputs.compressed =
            handful_arena_alloc(arena, count, HANDFUL_COMPRESSED_COLUMNS * sizeof(float));
        selector->compressed =
            (handful_matrix){outputs.compressed, count, HANDFUL_COMPRESSED_COLUMNS};
    }
    if (score)
        selector->input.scores = outputs.scores = handful_arena_alloc(arena, count, sizeof(float));
    if (arena->failed)
        return handful_fail_memory(err, "the head's outputs");

    handful_head *head = NULL;
    handful_status status = handful_head_fit(
        HANDFUL_HEAD_COMPRESSING, selector->settings.recipe, &selector->candidates,
        selector->validation.count ? &selector->validation : NULL, context, &head, err);
    if (status == HANDFUL_OK)
        status = handful_head_apply(head, &selector->candidates, context, &outputs, err);
    handful_head_destroy(head);
    return status;
}

void handful_selector_need(handful_selector_needs *needs, const handful_method_info *method,
                           const handful_data *data)
{
    needs->features |= method->needs_features;
    needs->scores |= method->needs_scores && !method->inspects;
    needs->inspected = method->inspects ? data : needs->inspected;
}

static bool wants_proxy(const handful_selector *selector, const handful_selector_needs *needs)
{
    return !handful_data_describe(needs->inspected)->features.values &&
           selector->input.parameters.aim != HANDFUL_FOR_FINETUNE;
}

static handful_status run_inspection(handful_selector *selector,
                                     const handful_selector_needs *needs,
                                     const handful_context *context, handful_arena *arena,
                                     handful_error *err)
{
    handful_method_input *input = &selector->input;
    handful_inspection *inspection = handful_arena_alloc(arena, 1, sizeof *inspection);
    const size_t *groups = handful_gather_groups(selector->candidates.groups,
                                                 selector->candidates.rows, input->rows, arena);
    if (arena->failed)
        return handful_fail_memory(err, "the inspection");
    *inspection =
        (handful_inspection){{input->features, input->labels, input->classes, .count = input->rows,
                              .groups = input->labels ? groups : NULL},
                             wants_proxy(selector, needs) ? needs->inspected : NULL,
                             selector->candidates.rows,
                             selector->settings.embed.no_cache,
                             .trusts_labels = needs->own_scores != NULL,
                             .exact = input->parameters.exact,
                             .hasty = needs->hasty};
    selector->inspection = inspection;
    input->evidence = &inspection->evidence;
    return handful_inspect(inspection, context, arena, err);
}

static unsigned features_used(const handful_selector *selector, unsigned needed)
{
    return needed && selector->settings.no_compress ? HANDFUL_FEATURES_OWN : needed;
}

handful_status handful_selector_check_memory(const handful_selector *selector,
                                             const handful_selector_needs *needs,
                                             const handful_method_info *method, handful_error *err)
{
    const handful_examples *from = &selector->candidates;
    const bool compress = features_used(selector, needs->features) & HANDFUL_FEATURES_COMPRESSED;
    double each = BYTES_A_SAMPLE + (compress ? HANDFUL_COMPRESSED_COLUMNS * sizeof(float) : 0);
    if (needs->inspected && wants_proxy(selector, needs))
        each += 2 * HANDFUL_PROXY_COLUMNS * sizeof(float); /* joined, and then by layer */
    char what[96];
    snprintf(what, sizeof what, "%zu samples, selected by %s,", from->count, method->name);
    return handful_check_memory(each * (double)from->count, what,
                                "select from the data in parts, or try another --method", err);
}

handful_status handful_selector_score(handful_selector *selector,
                                      const handful_selector_needs *needs,
                                      const handful_context *context, handful_arena *arena,
                                      handful_error *err)
{
    const handful_examples *from = &selector->candidates;
    const unsigned kinds = features_used(selector, needs->features);
    const bool compress = kinds & HANDFUL_FEATURES_COMPRESSED;
    const bool score = needs->scores && !needs->own_scores;
    if (kinds & HANDFUL_FEATURES_OWN)
        HANDFUL_CHECK(handful_gather_rows(&from->features, from->rows, from->count, arena,
                                          &selector->input.features, err));
    selector->input.scores =
        handful_gather(needs->own_scores, sizeof(float), from->rows, from->count, arena);
    if (arena->failed)
        return handful_fail_memory(err, "the candidates' features");
    if (needs->inspected)
        HANDFUL_CHECK(run_inspection(selector, needs, context, arena, err));
    return compress || score ? run_head(selector, compress, score, context, arena, err)
                             : HANDFUL_OK;
}

handful_status handful_selector_run(const handful_selector *selector,
                                    const handful_method_info *method, size_t size,
                                    const handful_context *context, handful_arena *arena,
                                    handful_selection *selection, handful_error *err)
{
    const double started = handful_seconds();
    handful_method_input input = selector->input;
    input.budget = size;
    if (features_used(selector, method->needs_features) == HANDFUL_FEATURES_COMPRESSED)
        input.features = selector->compressed;
    if (method->inspects && selector->inspection && selector->inspection->scores)
        input.scores = selector->inspection->scores;
    handful_method_output output = {
        .kept = handful_arena_alloc(arena, input.rows, sizeof *output.kept),
        .detail = handful_arena_alloc(arena, input.rows, sizeof *output.detail)};
    size_t *kept = handful_arena_alloc(arena, input.rows, sizeof *kept);
    if (!output.kept || !output.detail || !kept)
        return handful_fail_memory(err, "the selection");
    HANDFUL_CHECK(handful_method_run(method, &input, context, &output, err));

    size_t count = 0;
    for (size_t i = 0; i < input.rows; i++)
        if (output.kept[i])
            kept[count++] = i;
    selection->method = method->name;
    selection->count = count;
    selection->samples =
        handful_gather(selector->candidates.rows, sizeof(size_t), kept, count, arena);
    /* Without labels, an inspection's scores are of clusters that the user never sees. */
    const bool shows_scores = input.labels || input.scores == selector->input.scores;
    selection->scores =
        handful_gather(shows_scores ? input.scores : NULL, sizeof(float), kept, count, arena);
    selection->index_recall = method->inspects && selector->inspection
                                  ? selector->inspection->index_recall
                                  : output.index_recall;
    selection->detail_name = output.detail_name;
    selection->details = handful_gather(output.detail_name ? output.detail : NULL, sizeof(float),
                                        kept, count, arena);
    selection->method_seconds = handful_seconds() - started;
    return arena->failed ? handful_fail_memory(err, "the selection") : HANDFUL_OK;
}

void handful_selection_write(FILE *stream, const handful_data *data,
                             const handful_selection *selection)
{
    handful_column columns[2];
    size_t count = 0;
    if (selection->scores)
        columns[count++] = (handful_column){"score", selection->scores};
    if (selection->details)
        columns[count++] = (handful_column){selection->detail_name, selection->details};
    handful_write_csv(stream, data, selection->samples, selection->count, columns, count);
}
