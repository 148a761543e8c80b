#include "active/loop.h"

#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/copies.h"

#define DEFAULT_TIME_LIMIT 10.0
#define DAS_RANDOM_ROUNDS 2

handful_status handful_stock_find_copies(handful_stock *stock, const handful_matrix *content,
                                         handful_arena *arena, handful_error *err)
{
    handful_status status;
    handful_arena scratch = {0};
    handful_copies copies;
    uint32_t *original = handful_arena_alloc(arena, stock->samples, sizeof *original);
    bool *seen = handful_arena_alloc(&scratch, stock->samples, sizeof *seen);
    if (!original || !seen || !content->values)
        HANDFUL_TRY(handful_fail_memory(err, "finding copies"));
    HANDFUL_TRY(handful_copies_find(content, &scratch, &copies, err));
    for (size_t group = 0; group < copies.groups; group++) {
        size_t row = copies.first[group];
        do
            original[row] = copies.first[group];
        while ((row = copies.next[row]));
    }
    stock->original = original;
    stock->distinct = 0;
    for (size_t i = 0; i < stock->count; i++) {
        stock->distinct += !seen[original[stock->rows[i]]];
        seen[original[stock->rows[i]]] = true;
    }
done:
    handful_arena_release(&scratch);
    return status;
}

/* A set of copies is offered through its lowest sample, and only while none has an answer. */
static handful_status sort_out(handful_loop *loop, const handful_answers *answers,
                               handful_examples *labelled, handful_error *err)
{
    const handful_stock *stock = loop->stock;
    size_t *rows = handful_arena_alloc(&loop->arena, stock->count, sizeof *rows);
    bool *closed = handful_arena_alloc(&loop->arena, stock->samples, sizeof *closed);
    loop->open = handful_arena_alloc(&loop->arena, stock->count, sizeof *loop->open);
    loop->out = handful_arena_alloc(&loop->arena, answers->out ? stock->count : 0, sizeof *rows);
    if (loop->arena.failed)
        return handful_fail_memory(err, "the list of samples");
    *labelled = (handful_examples){loop->classifier.inputs.features, answers->labels,
                                   answers->classes, rows};
    for (size_t i = 0; i < stock->count; i++) {
        const size_t sample = stock->rows[i];
        const int32_t label = answers->labels ? answers->labels[sample] : HANDFUL_UNLABELLED;
        if (label != HANDFUL_UNLABELLED && (size_t)label >= answers->classes)
            return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                                "sample %zu has the label %d, but there are %zu classes", sample,
                                label, answers->classes);
        const bool out = answers->out && answers->out[sample];
        if (label != HANDFUL_UNLABELLED)
            rows[labelled->count++] = sample;
        else if (out)
            loop->out[loop->out_count++] = sample;
        closed[stock->original[sample]] |=
            label != HANDFUL_UNLABELLED || out || (answers->skipped && answers->skipped[sample]);
    }
    for (size_t i = 0; i < stock->count; i++) {
        const size_t sample = stock->rows[i];
        if (!closed[stock->original[sample]] && !(stock->excluded && stock->excluded[sample])) {
            closed[stock->original[sample]] = true;
            loop->open[loop->open_count++] = sample;
        }
    }
    return HANDFUL_OK;
}

handful_status handful_loop_learn(handful_loop *loop, const handful_answers *answers,
                                  const handful_context *context, handful_error *err)
{
    handful_arena_release(&loop->arena);
    loop->open_count = loop->out_count = 0;
    handful_examples labelled;
    HANDFUL_CHECK(sort_out(loop, answers, &labelled, err));
    return handful_classifier_teach(&loop->classifier, &labelled, answers->class_names,
                                    loop->strategy->info.asks == HANDFUL_ASKS_PAIR, context, err);
}

/* Until two classes have labels, `auto` covers the features; an untrained network has none. */
static const handful_strategy *who_chooses(const handful_loop *loop, size_t count)
{
    const handful_classifier *classifier = &loop->classifier;
    if (classifier->regimen->options.recipe == HANDFUL_RECIPE_DAS &&
        classifier->taught.count < DAS_RANDOM_ROUNDS * count)
        return &handful_strategy_random;
    if (classifier->informed)
        return loop->strategy;
    if (!classifier->inputs.features.values)
        return &handful_strategy_random;
    return loop->strategy->info.asks == HANDFUL_ASKS_NOTHING ? loop->strategy
                                                             : &handful_strategy_auto;
}

static handful_status take_turn(handful_loop *loop, handful_turn *turn, bool *picked,
                                handful_error *err)
{
    const size_t before = turn->known_count;
    if (!loop->chooser->in_any_order)
        handful_random_draw(&turn->random, loop->open, turn->open_count, turn->open_count);
    const handful_status status = loop->chooser->run(turn, err);
    handful_arena_release(turn->arena);
    for (size_t i = before; i < turn->known_count; i++)
        picked[turn->known[i]] = true;
    size_t kept = 0;
    for (size_t i = 0; i < turn->open_count; i++)
        if (!picked[loop->open[i]])
            loop->open[kept++] = loop->open[i];
    turn->open_count = kept;
    return status;
}

handful_status handful_loop_choose(handful_loop *loop, size_t count, const handful_context *context,
                                   size_t *picks, handful_error *err)
{
    const handful_examples *taught = &loop->classifier.taught;
    const size_t known = taught->count + loop->out_count;
    handful_arena arena = {0};
    handful_turn turn = {.classifier = &loop->classifier,
                         .known =
                             handful_arena_alloc(&loop->arena, known + count, sizeof *turn.known),
                         .known_count = known,
                         .open = loop->open,
                         .open_count = loop->open_count,
                         .time_limit = loop->time_limit > 0 ? loop->time_limit : DEFAULT_TIME_LIMIT,
                         .random = handful_random_stream(context->seed, "choosing", known),
                         .context = context,
                         .arena = &arena};
    bool *picked = handful_arena_alloc(&loop->arena, loop->stock->samples, sizeof *picked);
    if (!turn.known || !picked)
        return handful_fail_memory(err, "the batch");
    memcpy(turn.known, taught->rows, taught->count * sizeof *turn.known);
    memcpy(turn.known + taught->count, loop->out, loop->out_count * sizeof *turn.known);
    loop->chooser = who_chooses(loop, count);
    if (loop->chooser->calibrates)
        HANDFUL_CHECK(handful_classifier_calibrate(&loop->classifier, context, err));

    for (size_t done = 0; done < count; done += turn.wanted) {
        HANDFUL_CHECK(handful_progress(context, "choosing", done, count, err));
        turn.wanted = HANDFUL_MIN(count - done, loop->chooser->most ? loop->chooser->most : count);
        HANDFUL_CHECK(take_turn(loop, &turn, picked, err));
    }
    memcpy(picks, turn.known + known, count * sizeof *picks);
    return HANDFUL_OK;
}

void handful_loop_close(handful_loop *loop, bool forget)
{
    handful_classifier_close(&loop->classifier, forget);
    handful_arena_release(&loop->arena);
}
