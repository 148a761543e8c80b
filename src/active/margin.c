#include "active/strategy.h"

static double doubt(handful_belief belief)
{
    return (double)belief.second - belief.first;
}

static handful_status run(handful_turn *turn, handful_error *err)
{
    return handful_pick_doubtful(turn, doubt, false, err);
}

const handful_strategy handful_strategy_margin = {
    {"margin", "the smallest gaps between the two likeliest classes", HANDFUL_ASKS_DOUBT},
    run,
    .in_any_order = true,
};
