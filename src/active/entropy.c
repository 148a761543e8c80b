#include "active/strategy.h"

static double doubt(handful_belief belief)
{
    return belief.entropy;
}

static handful_status run(handful_turn *turn, handful_error *err)
{
    return handful_pick_doubtful(turn, doubt, true, err);
}

const handful_strategy handful_strategy_entropy = {
    {"entropy", "the most evenly spread class probabilities", HANDFUL_ASKS_DOUBT},
    run,
    .in_any_order = true,
};
