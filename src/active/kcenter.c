/* The greedy core-set (Sener and Savarese 2018): farthest-first from the labelled samples. */
#include "active/kcenter.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/gather.h"

static int ascending(const void *a, const void *b)
{
    const size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return (x > y) - (x < y);
}

handful_status handful_centres_find(const handful_turn *turn, handful_centres *centres,
                                    handful_error *err)
{
    const size_t known = turn->known_count, count = known + turn->open_count;
    size_t *samples = handful_arena_alloc(turn->arena, count, sizeof *samples);
    size_t *rows = handful_arena_alloc(turn->arena, known + turn->wanted, sizeof *rows);
    if (!samples || !rows)
        return handful_fail_memory(err, "the candidates");
    memcpy(samples, turn->known, known * sizeof *samples);
    memcpy(samples + known, turn->open, turn->open_count * sizeof *samples);
    qsort(samples, count, sizeof *samples, ascending);
    *centres = (handful_centres){.samples = samples,
                                 .picks = {rows, HANDFUL_MAX(known, 1), known + turn->wanted}};
    for (size_t i = 0; i < centres->picks.count; i++) {
        const size_t *found = bsearch(known ? &turn->known[i] : turn->open, samples, count,
                                      sizeof *samples, ascending);
        rows[i] = (size_t)(found - samples);
    }

    handful_examples view;
    HANDFUL_CHECK(handful_turn_features(turn, samples, count, &view, err));
    HANDFUL_CHECK(
        handful_gather_rows(&view.features, view.rows, view.count, turn->arena, &centres->x, err));
    return handful_farthest_first(&centres->x, turn->context, &centres->picks, err);
}

void handful_centres_pick(handful_turn *turn, const handful_centres *centres)
{
    while (turn->known_count < centres->picks.count)
        handful_turn_pick(turn, centres->samples[centres->picks.rows[turn->known_count]]);
}

static handful_status run(handful_turn *turn, handful_error *err)
{
    handful_centres centres;
    HANDFUL_CHECK(handful_centres_find(turn, &centres, err));
    handful_centres_pick(turn, &centres);
    return HANDFUL_OK;
}

const handful_strategy handful_strategy_kcenter = {
    {"kcenter", "the sample farthest from any label, in turn: the greedy core-set",
     .needs_features = true},
    run,
};
