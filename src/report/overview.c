#include "report/overview.h"

#include <math.h>

#include "base/fail.h"
#include "base/floats.h"
#include "base/gather.h"
#include "base/random.h"
#include "features/embed.h"
#include "handful/tsne.h"
#include "study/examples.h"

#define GRID 2000                  /* steps across the map; its places are whole numbers */
#define SHOWN_A_CLASS ((size_t)24) /* of its marked samples, and of its others */

static bool can_map(const handful_page *page, const handful_overview *overview, size_t sample)
{
    const handful_matrix *given = &page->info->features;
    if (page->info->labels[sample] != HANDFUL_UNLABELLED)
        return true;
    return !overview->labelled_only &&
           (!given->values ||
            handful_all_finite(given->values + sample * given->columns, given->columns));
}

/*
 * Leaves all but the drawn HANDFUL_UNLABELLED in `wanted`. The marked and the others each get their
 * share of the map, but a tenth at least. `totals` counts the others, and then the marked.
 */
static handful_status draw_samples(handful_page *page, const handful_overview *overview,
                                   int32_t *wanted, size_t totals[2], handful_error *err)
{
    const size_t samples = page->info->samples, most = overview->most;
    for (size_t sample = 0; sample < samples; sample++)
        wanted[sample] = can_map(page, overview, sample) ? 0 : HANDFUL_UNLABELLED;
    for (size_t i = 0; i < overview->embedding->skipped_count; i++)
        wanted[overview->embedding->skipped[i].sample] = HANDFUL_UNLABELLED;
    for (size_t sample = 0; sample < samples; sample++)
        totals[overview->marked[sample]] += wanted[sample] == 0;
    if (totals[0] + totals[1] == 0)
        return handful_fail(err, HANDFUL_ERR_DATA, "no sample can go on the report's map");
    if (totals[0] + totals[1] <= most)
        return HANDFUL_OK;

    const size_t fewer = totals[1] <= totals[0];
    size_t room[2], left[2] = {totals[0], totals[1]};
    room[fewer] = HANDFUL_MAX(most * totals[fewer] / (totals[0] + totals[1]),
                              HANDFUL_MIN(totals[fewer], most / 10));
    room[!fewer] = most - room[fewer];
    handful_random random = handful_random_stream(page->context->seed, "mapped", 0);
    for (size_t sample = 0; sample < samples; sample++) {
        const bool marked = overview->marked[sample];
        if (wanted[sample] == 0 && handful_random_below(&random, left[marked]--) < room[marked])
            room[marked]--;
        else
            wanted[sample] = HANDFUL_UNLABELLED;
    }
    return HANDFUL_OK;
}

static json_t *coordinates(handful_page *page, const float *places, size_t count)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fminf(low, places[2 * i]);
        high = fmaxf(high, places[2 * i]);
    }
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        const float share = high > low ? (places[2 * i] - low) / (high - low) : 0.5f;
        handful_page_append(page, array, json_integer(lroundf(GRID * share)));
    }
    return array;
}

/* In a random order: first a few of each class, marked and not, and then any. */
static void show_samples(handful_page *page, const bool *marked, const handful_examples *mapped)
{
    const size_t groups = 2 * (page->info->classes + 1);
    size_t *order = handful_arena_alloc(&page->pool.arena, mapped->count, sizeof *order);
    size_t *taken = handful_arena_alloc(&page->pool.arena, groups, sizeof *taken);
    if (!order || !taken)
        return;
    for (size_t i = 0; i < mapped->count; i++)
        order[i] = mapped->rows[i];
    handful_random random = handful_random_stream(page->context->seed, "shown", 0);
    handful_random_draw(&random, order, mapped->count, mapped->count);
    const size_t quota = HANDFUL_MIN(handful_divide_up(page->most_tiles, groups), SHOWN_A_CLASS);
    for (size_t i = 0; i < mapped->count; i++)
        if (taken[2 * (size_t)(page->info->labels[order[i]] + 1) + marked[order[i]]]++ < quota)
            json_decref(handful_page_show(page, page->data, order[i]));
    for (size_t i = 0; i < mapped->count && page->tile_count < page->most_tiles; i++)
        json_decref(handful_page_show(page, page->data, order[i]));
}

static json_t *describe(handful_page *page, const bool *marked, const handful_examples *mapped,
                        const float *places, const size_t totals[2])
{
    json_t *labels = json_array(), *marks = json_array();
    for (size_t i = 0; i < mapped->count; i++) {
        const size_t sample = mapped->rows[i];
        handful_page_append(page, labels, json_integer(page->info->labels[sample]));
        handful_page_append(page, marks, json_integer(marked[sample]));
        if (page->tile_of[sample])
            handful_page_merge(page, json_array_get(page->shown, page->tile_of[sample] - 1),
                               json_pack("{so}", "point", handful_page_count(i)));
    }
    return json_pack("{si so so so so so}", "grid", GRID, "x",
                     coordinates(page, places, mapped->count), "y",
                     coordinates(page, places + 1, mapped->count), "label", labels, "marked", marks,
                     "totals", handful_page_counts(page, totals, 2));
}

handful_status handful_overview_add(handful_page *page, const handful_overview *overview,
                                    handful_examples *mapped, json_t **map, handful_error *err)
{
    handful_arena *arena = &page->pool.arena;
    int32_t *wanted = handful_arena_alloc(arena, page->info->samples, sizeof *wanted);
    if (!wanted)
        return handful_fail_memory(err, "the map");
    size_t totals[2] = {0};
    HANDFUL_CHECK(draw_samples(page, overview, wanted, totals, err));
    const handful_embed_task task = {page->data, page->options->settings.embed, wanted};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, page->context, arena, &embedding, err));
    HANDFUL_CHECK(handful_usable_examples(page->data, &embedding, wanted, arena, mapped, err));

    handful_matrix x;
    HANDFUL_CHECK(
        handful_gather_rows(&mapped->features, mapped->rows, mapped->count, arena, &x, err));
    float *places = handful_arena_alloc(arena, x.rows, 2 * sizeof *places);
    if (!places)
        return handful_fail_memory(err, "the map");
    HANDFUL_CHECK(handful_tsne(&x, page->context, places, err));

    show_samples(page, overview->marked, mapped);
    handful_page_merge(page, page->model,
                       json_pack("{so so}", "model", handful_page_name(embedding.report.model),
                                 "map", describe(page, overview->marked, mapped, places, totals)));
    *map = json_object_get(page->model, "map");
    return handful_pool_status(&page->pool, HANDFUL_OK, err);
}
