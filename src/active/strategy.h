/* A strategy is a file that defines a handful_strategy, and a row in strategy.c's table. */
#ifndef HANDFUL_ACTIVE_STRATEGY_H
#define HANDFUL_ACTIVE_STRATEGY_H

#include "active/classifier.h"
#include "base/random.h"
#include "handful/active.h"

/* One turn at filling a batch. Labels reach a strategy only through the classifier. */
typedef struct {
    const handful_classifier *classifier; /* informed, if the strategy asks anything of it */
    size_t *known;                        /* the labelled samples, then the batch so far */
    size_t known_count;
    const size_t *open; /* the candidates, shuffled if need be; none is a copy of another */
    size_t open_count;
    size_t wanted; /* in this turn: from 1 to `open_count` */
    double time_limit;
    handful_random random;
    const handful_context *context;
    handful_arena *arena; /* released when the turn ends */
} handful_turn;

static inline void handful_turn_pick(handful_turn *turn, size_t sample)
{
    turn->known[turn->known_count++] = sample;
}

typedef struct {
    handful_strategy_info info; /* first, so that its address is the strategy's */
    handful_status (*run)(handful_turn *turn, handful_error *err); /* NULL if this build lacks it */
    size_t most; /* picks in a turn, if it looks only at a sample of the candidates; else 0 */
    bool calibrates;
    bool in_any_order; /* the candidates need no shuffle, and are read faster without */
} handful_strategy;

extern const handful_strategy handful_strategy_auto, handful_strategy_das, handful_strategy_kcenter,
    handful_strategy_kcenter_mip, handful_strategy_margin, handful_strategy_entropy,
    handful_strategy_badge, handful_strategy_herding, handful_strategy_bait,
    handful_strategy_random;

/* NULL is the default for the recipe. An unknown name's message lists the known ones. */
handful_status handful_strategy_find(const char *name, handful_recipe recipe,
                                     const handful_strategy **strategy, handful_error *err);

/* The classifier's beliefs and features for some samples, in the turn's arena. */
handful_status handful_turn_beliefs(const handful_turn *turn, const size_t *rows, size_t count,
                                    handful_belief **beliefs, handful_error *err);
handful_status handful_turn_features(const handful_turn *turn, const size_t *rows, size_t count,
                                     handful_examples *view, handful_error *err);

/* Picks the candidates with the highest doubt; ties go to the lowest sample. */
handful_status handful_pick_doubtful(handful_turn *turn, double (*doubt)(handful_belief belief),
                                     bool with_entropy, handful_error *err);

#endif
