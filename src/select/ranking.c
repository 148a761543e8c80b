#include "select/ranking.h"

#include <stdlib.h>

#include "base/fail.h"

#define FEW_REPEATS_ONE_IN 20

static int compare_ranked(const void *left, const void *right)
{
    const handful_ranked *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void handful_sort_ranked(handful_ranked *items, size_t count)
{
    qsort(items, count, sizeof *items, compare_ranked);
}

void handful_sort_to_ranks(handful_ranked *items, size_t count)
{
    handful_sort_ranked(items, count);
    double key = 0;
    for (size_t i = 0; i < count; i++) {
        const bool tied = i > 0 && items[i].key == key;
        key = items[i].key;
        items[i].key = tied ? items[i - 1].key : (double)i;
    }
}

void handful_sort_first(handful_ranked *items, size_t count, size_t wanted)
{
    size_t held = 0;
    bool has_bar = false; /* which is the last of the best so far */
    for (size_t i = 0; i < count && wanted > 0; i++) {
        if (has_bar && compare_ranked(&items[i], &items[wanted - 1]) > 0)
            continue;
        items[held++] = items[i];
        if (held == 2 * wanted) {
            handful_sort_ranked(items, held);
            held = wanted;
            has_bar = true;
        }
    }
    handful_sort_ranked(items, held);
}

handful_status handful_rank_rows(const handful_method_call *call, handful_key_fn key,
                                 handful_ranked **ranking, handful_error *err)
{
    const size_t rows = call->input->rows;
    *ranking = handful_arena_alloc(call->arena, rows, sizeof **ranking);
    if (!*ranking)
        return handful_fail_memory(err, "ranking the samples");

    handful_random random = handful_random_stream(call->context->seed, "select", 0);
    for (size_t row = 0; row < rows; row++)
        (*ranking)[row] = (handful_ranked){key(call, row, &random), row};
    handful_sort_ranked(*ranking, rows);
    return HANDFUL_OK;
}

static bool is_repeat(const handful_method_input *input, size_t row)
{
    const size_t *original = input->evidence ? input->evidence->original : NULL;
    return original && original[row] != row && input->labels[original[row]] == input->labels[row];
}

/* Bursts must not swell a class's share; but a few copies should not unsettle equal shares. */
static bool discounts_repeats(const handful_method_input *input)
{
    size_t repeats = 0;
    for (size_t row = 0; row < input->rows; row++)
        repeats += is_repeat(input, row);
    return repeats > input->rows / FEW_REPEATS_ONE_IN && input->budget <= input->rows - repeats;
}

handful_status handful_class_room(const handful_method_call *call, size_t **room,
                                  handful_error *err)
{
    const handful_method_input *input = call->input;
    size_t *sizes = handful_arena_alloc(call->arena, input->classes, sizeof *sizes);
    size_t *had = handful_arena_alloc(call->arena, input->classes, sizeof *had);
    size_t *quotas = *room = handful_arena_alloc(call->arena, input->classes, sizeof *quotas);
    if (call->arena->failed)
        return handful_fail_memory(err, "the quotas");
    const bool discounts = discounts_repeats(input);
    for (size_t row = 0; row < input->rows; row++) {
        sizes[input->labels[row]] += !discounts || !is_repeat(input, row);
        had[input->labels[row]] += call->output->kept[row];
    }

    size_t least = 0;
    for (size_t c = 0; input->have && c < input->classes; c++)
        least += HANDFUL_MAX(had[c], sizes[c] > 0);
    if (input->budget < least)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the earlier selection lacks some classes: keep at least %zu", least);

    /* A class that has more than its share keeps it, and the others share what is left. */
    size_t budget = input->budget, before;
    do {
        HANDFUL_CHECK(handful_quotas(sizes, input->classes, before = budget,
                                     input->parameters.balance, quotas, err));
        for (size_t c = 0; c < input->classes; c++)
            if (had[c] > quotas[c]) {
                budget -= had[c];
                sizes[c] = had[c] = 0;
            }
    } while (budget < before);
    for (size_t c = 0; c < input->classes; c++)
        quotas[c] -= had[c];
    return HANDFUL_OK;
}

handful_status handful_keep_highest(const handful_method_call *call, handful_key_fn key,
                                    handful_error *err)
{
    size_t *room = NULL;
    handful_ranked *ranking = NULL;
    HANDFUL_CHECK(handful_class_room(call, &room, err));
    HANDFUL_CHECK(handful_rank_rows(call, key, &ranking, err));

    for (size_t i = 0; i < call->input->rows; i++) {
        const size_t row = ranking[i].index;
        const int32_t label = call->input->labels[row];
        if (room[label] > 0 && !call->output->kept[row]) {
            call->output->kept[row] = true;
            room[label]--;
        }
    }
    return HANDFUL_OK;
}
