/* docs/auto.md has the reasons, and how the constants were chosen. */
#include "select/focus.h"

#include <math.h>

#include "base/fail.h"
#include "select/ranking.h"

#define PROXY_VOTE 0.6 /* its weight in a row's ease */

#define USUAL_ERROR 0.1 /* where the user's scores leave it unknown */
#define SCRATCH_ODDS 4  /* of an error from scratch, over a head's on pre-trained features */
#define CUT_POWER 0.6   /* below 1, since a sample that is only just learnt helps little too */
#define DEEPEST_CUT 0.75

#define CUT_WEIGHT 0.5  /* of a row that is too hard */
#define STEEPEST_LEAN 4 /* e-folds of weight from the hardest row to the easiest, with no cut */
#define LEVEL_CUT 0.5   /* from this cut on, the easy rows count as much as any */

#define UNLEARNT_A_PICK 2 /* of the rows that the pupil does worst on, to match from */

/* Adds each row's rank by these scores, weighted, to its hardness. */
static void vote(const handful_match *match, const float *scores, double weight,
                 handful_ranked *ranking, double *hardness)
{
    for (size_t i = 0; i < match->count; i++)
        ranking[i] = (handful_ranked){scores[match->rows[i]], i};
    handful_sort_to_ranks(ranking, match->count);
    for (size_t i = 0; i < match->count; i++)
        hardness[ranking[i].index] += weight * ranking[i].key;
}

/* Easiest first; a key is a rank, and an index is a place in the match. NULL without memory. */
static handful_ranked *rank_by_ease(const handful_method_input *input, const handful_match *match,
                                    handful_arena *arena)
{
    handful_ranked *ranking = handful_arena_alloc(arena, match->count, sizeof *ranking);
    double *hardness = handful_arena_alloc(arena, match->count, sizeof *hardness);
    if (arena->failed)
        return NULL;
    const float *second = input->evidence ? input->evidence->proxy_scores : NULL;
    vote(match, input->scores, second ? 1 - PROXY_VOTE : 1, ranking, hardness);
    if (second)
        vote(match, second, PROXY_VOTE, ranking, hardness);
    for (size_t i = 0; i < match->count; i++)
        ranking[i] = (handful_ranked){-hardness[i], i};
    handful_sort_to_ranks(ranking, match->count);
    return ranking;
}

/*
 * A network learns little from samples that it would still get wrong after training on the whole
 * budget, so the cut follows that share. The proxy's error stands for it where a tenth is kept: the
 * two see about as many images. Odds of error go as one over the square root of the budget.
 */
static double share_too_hard(const handful_method_input *input, const handful_evidence *seen,
                             size_t label, double kept)
{
    const double error = seen->class_errors ? seen->class_errors[label]
                         : seen->error_rows ? seen->error
                                            : USUAL_ERROR;
    const double tenth = (double)(seen->error_rows ? seen->error_rows : input->rows) / 10;
    double odds = error / (1 - error) * sqrt(tenth / (double)input->budget);
    if (input->parameters.aim == HANDFUL_FOR_SCRATCH && !seen->proxy->values)
        odds *= SCRATCH_ODDS;
    return fmin(pow(odds / (1 + odds), CUT_POWER), DEEPEST_CUT) * (1 - kept);
}

/* Spares the first `least` that are not kept, and any that tie with the last of them. */
static void cut(const bool *kept, const handful_match *match, const handful_ranked *ranking,
                size_t count, size_t least)
{
    double last = INFINITY;
    for (size_t i = 0, spared = 0; i < count; i++) {
        const size_t row = match->rows[ranking[i].index];
        if (kept[row])
            continue;
        last = spared++ < least ? ranking[i].key : last;
        match->eligible[row] = ranking[i].key == last;
    }
}

/* Where little is too hard, the easy rows are learnt from a few, and the rest goes to the hard. */
static void lean(const handful_match *match, const handful_ranked *ranking, double share)
{
    const double steepness = STEEPEST_LEAN * fmax(1 - share / LEVEL_CUT, 0);
    for (size_t i = 0; i < match->count; i++) {
        const double ease = 1 - ranking[i].key / (double)match->count;
        const double weight = exp(-steepness * ease) * (ease < share ? CUT_WEIGHT : 1);
        match->weights[match->rows[ranking[i].index]] = (uint8_t)ceil(UINT8_MAX * weight);
    }
}

handful_status handful_focus(const handful_method_call *call, size_t label, size_t had, size_t open,
                             double depth, const handful_match *match, handful_error *err)
{
    const handful_method_input *input = call->input;
    if (input->parameters.aim == HANDFUL_FOR_FINETUNE)
        return HANDFUL_OK;
    const handful_evidence seen = input->evidence ? *input->evidence : (handful_evidence){0};
    const double kept = (double)(had + match->wanted) / (double)(had + open);
    const double share = depth * share_too_hard(input, &seen, label, kept);

    handful_arena scratch = {0};
    const handful_ranked *ranking = rank_by_ease(input, match, &scratch);
    if (ranking)
        cut(call->output->kept, match, ranking, match->count,
            HANDFUL_MAX(match->wanted, (size_t)ceil((1 - share) * (double)open)));
    /* Only a proxy that learnt the real labels tells what a network finds hard. */
    if (ranking && seen.proxy_scores && !seen.themes)
        lean(match, ranking, share);
    handful_arena_release(&scratch);
    return ranking ? HANDFUL_OK : handful_fail_memory(err, "ranking a class");
}

handful_status handful_focus_on_unlearnt(const handful_method_call *call, const float *margins,
                                         const handful_match *match, handful_error *err)
{
    handful_arena scratch = {0};
    handful_ranked *ranking = handful_arena_alloc(&scratch, match->count, sizeof *ranking);
    if (!ranking)
        return handful_fail_memory(err, "ranking a class");
    size_t count = 0;
    for (size_t i = 0; i < match->count; i++)
        if (match->eligible[match->rows[i]])
            ranking[count++] = (handful_ranked){-margins[match->rows[i]], i};
    handful_sort_ranked(ranking, count);
    cut(call->output->kept, match, ranking, count, UNLEARNT_A_PICK * match->wanted);
    handful_arena_release(&scratch);
    return HANDFUL_OK;
}
