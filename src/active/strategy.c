#include "active/strategy.h"

#include <string.h>

#include "base/fail.h"
#include "select/ranking.h"

static const handful_strategy *const strategies[] = {
    &handful_strategy_auto,        &handful_strategy_das,     &handful_strategy_kcenter,
    &handful_strategy_kcenter_mip, &handful_strategy_margin,  &handful_strategy_entropy,
    &handful_strategy_badge,       &handful_strategy_herding, &handful_strategy_bait,
    &handful_strategy_random,
};

const handful_strategy_info *handful_strategy_at(size_t position)
{
    return position < HANDFUL_COUNT(strategies) ? &strategies[position]->info : NULL;
}

handful_status handful_strategy_find(const char *name, handful_recipe recipe,
                                     const handful_strategy **strategy, handful_error *err)
{
    if (!name)
        name = (recipe == HANDFUL_RECIPE_DAS ? &handful_strategy_das : strategies[0])->info.name;
    for (size_t i = 0; i < HANDFUL_COUNT(strategies); i++) {
        *strategy = strategies[i];
        if (strcmp(name, strategies[i]->info.name) == 0)
            return strategies[i]->run ? HANDFUL_OK
                                      : handful_fail(err, HANDFUL_ERR_UNSUPPORTED,
                                                     "this build has no HiGHS, which %s needs: use "
                                                     "kcenter, or build with it",
                                                     name);
    }
    handful_set_message(err, "there is no strategy \"%s\": choose from", name);
    for (size_t i = 0; err && i < HANDFUL_COUNT(strategies); i++)
        handful_set_message(err, "%s%s %s", err->message, i ? "," : "", strategies[i]->info.name);
    return HANDFUL_ERR_ARGUMENT;
}

handful_status handful_turn_beliefs(const handful_turn *turn, const size_t *rows, size_t count,
                                    handful_belief **beliefs, handful_error *err)
{
    return handful_classifier_beliefs(turn->classifier, &turn->classifier->inputs, rows, count,
                                      false, turn->context, turn->arena, beliefs, err);
}

handful_status handful_turn_features(const handful_turn *turn, const size_t *rows, size_t count,
                                     handful_examples *view, handful_error *err)
{
    return handful_classifier_features(turn->classifier, rows, count, turn->context, turn->arena,
                                       view, err);
}

handful_status handful_pick_doubtful(handful_turn *turn, double (*doubt)(handful_belief belief),
                                     bool with_entropy, handful_error *err)
{
    handful_belief *beliefs = NULL;
    HANDFUL_CHECK(handful_classifier_beliefs(turn->classifier, &turn->classifier->inputs,
                                             turn->open, turn->open_count, with_entropy,
                                             turn->context, turn->arena, &beliefs, err));
    handful_ranked *ranking = handful_arena_alloc(turn->arena, turn->open_count, sizeof *ranking);
    if (!ranking)
        return handful_fail_memory(err, "ranking the samples");
    for (size_t i = 0; i < turn->open_count; i++)
        ranking[i] = (handful_ranked){doubt(beliefs[i]), turn->open[i]};
    handful_sort_first(ranking, turn->open_count, turn->wanted);
    for (size_t i = 0; i < turn->wanted; i++)
        handful_turn_pick(turn, ranking[i].index);
    return HANDFUL_OK;
}
