/* Enhanced global density-based instance selection (Malhat et al. 2020), as Heng ran it. */
#include "select/egdis.h"

#include "base/fail.h"
#include "geometry/index.h"

/* How many of a row's neighbours have another label. */
static size_t count_rivals(const handful_neighbours *neighbours, const int32_t *labels, size_t row)
{
    size_t rivals = 0;
    for (size_t i = 0; i < neighbours->k; i++)
        rivals += labels[neighbours->nearest[row * neighbours->k + i]] != labels[row];
    return rivals;
}

handful_status handful_mark_boundary(const handful_method_call *call, bool with_density,
                                     handful_neighbours *neighbours, handful_error *err)
{
    const handful_method_input *input = call->input;
    const size_t k = input->parameters.k;
    HANDFUL_CHECK(with_density
                      ? handful_neighbours_find(&input->features, k, true, call->context,
                                                call->arena, neighbours, err)
                      : handful_neighbours_search(&input->features, k, input->parameters.exact,
                                                  call->context, call->arena, neighbours, err));
    call->output->index_recall = neighbours->index_recall;
    for (size_t row = 0; row < input->rows; row++) {
        const size_t rivals = count_rivals(neighbours, input->labels, row);
        call->output->detail[row] = rivals > 0 && 2 * rivals >= neighbours->k;
    }
    call->output->detail_name = "boundary";
    return HANDFUL_OK;
}

static handful_status run(const handful_method_call *call, handful_error *err)
{
    const handful_method_input *input = call->input;
    bool *kept = call->output->kept;
    handful_neighbours neighbours;
    HANDFUL_CHECK(handful_mark_boundary(call, true, &neighbours, err));

    for (size_t row = 0; row < input->rows; row++)
        kept[row] = count_rivals(&neighbours, input->labels, row) == 0;
    HANDFUL_CHECK(handful_keep_densest(&input->features, &neighbours, call->context, kept, err));
    for (size_t row = 0; row < input->rows; row++)
        kept[row] |= call->output->detail[row] > 0;
    return HANDFUL_OK;
}

const handful_method handful_method_egdis = {
    {.name = "egdis",
     .summary = "class boundaries and peaks of density; sets its own size",
     .budget = HANDFUL_BUDGET_REFUSED,
     .needs_labels = true,
     .needs_features = HANDFUL_FEATURES_COMPRESSED,
     .uses = HANDFUL_USES_K},
    run,
};
