/*
 * The default. In each class: one of each set of near-copies, without doubtful labels and without
 * the hardest, picked to match the class's distribution; the last of them from what the first leave
 * unlearnt. docs/auto.md has the reasons.
 */
#include "base/context.h"
#include "base/fail.h"
#include "select/focus.h"
#include "select/members.h"

#define FIRST_SHARE 0.625 /* of a class's picks, which the pupil learns from */
#define FAILED_SHARE 0.5  /* of the other picks: the cut must leave as many rows that it fails */
#define DEPTHS 10

/* A later grade is used only when the earlier ones run out. */
typedef enum {
    SOUND,
    DOUBTFUL,
    REPEAT,
    GRADES
} grade;

typedef struct {
    const handful_method_call *call;
    handful_evidence evidence;
    handful_members *classes;
    size_t (*open)[GRADES]; /* for each class, how many of each grade are not kept */
    size_t (*taken)[GRADES];
    uint8_t *grades;
    bool *eligible;
    uint8_t *weights;
    size_t *rows, *leaders; /* a leader is 1 + the row that stands for a set of copies */
} chooser;

static bool leads_better(const chooser *c, size_t row, size_t other)
{
    const bool *kept = c->call->output->kept;
    const float *scores = c->call->input->scores;
    return kept[row] != kept[other] ? kept[row] : scores[row] > scores[other];
}

static void grade_class(const chooser *c, const handful_members *members, size_t open[GRADES])
{
    const size_t *original = c->evidence.original, *const end = members->rows + members->count;
    for (const size_t *row = members->rows; original && row < end; row++) {
        size_t *leader = &c->leaders[original[*row]];
        if (!*leader || leads_better(c, *row, *leader - 1))
            *leader = *row + 1;
    }
    for (const size_t *row = members->rows; row < end; row++) {
        c->grades[*row] = original && c->leaders[original[*row]] != *row + 1   ? REPEAT
                          : c->evidence.doubtful && c->evidence.doubtful[*row] ? DOUBTFUL
                                                                               : SOUND;
        open[c->grades[*row]] += !c->call->output->kept[*row];
    }
    for (const size_t *row = members->rows; original && row < end; row++)
        c->leaders[original[*row]] = 0;
}

/* Each class fills its quota with sound rows. What it cannot goes to all the classes, in turn. */
static void share_out(const chooser *c)
{
    const size_t classes = c->call->input->classes;
    size_t spare = 0;
    for (size_t k = 0; k < classes; k++) {
        const size_t room = c->classes[k].quota - c->classes[k].had;
        c->taken[k][SOUND] = HANDFUL_MIN(room, c->open[k][SOUND]);
        /* No class is left out. */
        c->taken[k][DOUBTFUL] = room > 0 && c->classes[k].had + c->open[k][SOUND] == 0;
        spare += room - c->taken[k][SOUND] - c->taken[k][DOUBTFUL];
    }
    for (grade g = SOUND; g < GRADES; g++)
        for (size_t before = 0; spare > 0 && spare != before;) {
            before = spare;
            for (size_t k = 0; k < classes && spare > 0; k++)
                if (c->taken[k][g] < c->open[k][g]) {
                    c->taken[k][g]++;
                    spare--;
                }
        }
}

/* The picks match the rows of their own grade and the better ones. */
static handful_match list_match(const chooser *c, size_t k, grade g, size_t wanted)
{
    const handful_members *members = &c->classes[k];
    handful_match match = {c->rows, 0, c->eligible, wanted, c->weights};
    for (size_t i = 0; i < members->count; i++)
        if (c->grades[members->rows[i]] <= g)
            match.rows[match.count++] = members->rows[i];
    return match;
}

/* Makes the picks of one grade, but for the last few. */
static handful_status fill(const chooser *c, size_t k, grade g, size_t saved, handful_error *err)
{
    if (c->taken[k][g] == 0)
        return HANDFUL_OK;
    handful_match match = list_match(c, k, g, c->taken[k][g]);
    const bool all = match.wanted == c->open[k][g];
    for (const size_t *row = match.rows; row < match.rows + match.count; row++) {
        c->eligible[*row] = c->grades[*row] == g;
        c->weights[*row] = UINT8_MAX;
        c->call->output->kept[*row] |= c->eligible[*row] && all;
    }
    if (all)
        return HANDFUL_OK;
    if (g == SOUND)
        HANDFUL_CHECK(handful_focus(c->call, k, c->classes[k].had, c->open[k][g], 1, &match, err));
    match.wanted -= saved;
    return handful_keep_matching(c->call, &match, err);
}

/* Says how many of each class's sound picks wait for the pupil, and whether any does. */
static bool save_for_pupil(const chooser *c, size_t *saved)
{
    const handful_method_input *input = c->call->input;
    size_t taught = 0, all_saved = 0;
    for (size_t k = 0; k < input->classes; k++) {
        const size_t own = c->taken[k][SOUND], total = c->classes[k].had + own;
        if (own < c->open[k][SOUND])
            saved[k] = HANDFUL_MIN((size_t)((1 - FIRST_SHARE) * (double)total), own);
        taught += total - saved[k];
        all_saved += saved[k];
    }
    const handful_pupil *pupil = &c->evidence.pupil;
    return all_saved > 0 && pupil->examine && taught >= pupil->least_taught &&
           taught <= pupil->most_taught && input->parameters.aim != HANDFUL_FOR_FINETUNE;
}

static bool pupil_fails_enough(const chooser *c, const size_t *saved, const float *margins)
{
    const handful_method_input *input = c->call->input;
    size_t failed = 0, wanted = 0;
    for (size_t k = 0; k < input->classes; k++)
        wanted += saved[k];
    for (size_t row = 0; row < input->rows; row++)
        failed += c->eligible[row] && margins[row] < 0;
    return (double)failed >= FAILED_SHARE * (double)wanted;
}

/* A pupil that gets nearly all of the eligible right shows that the cut took learnable rows. */
static handful_status ease_cut(const chooser *c, const size_t *saved, const float *margins,
                               handful_error *err)
{
    for (size_t depth = DEPTHS; depth-- > 0 && !pupil_fails_enough(c, saved, margins);)
        for (size_t k = 0; k < c->call->input->classes; k++) {
            if (saved[k] == 0)
                continue;
            const size_t picked = c->taken[k][SOUND] - saved[k];
            const handful_match match = list_match(c, k, SOUND, saved[k]);
            HANDFUL_CHECK(handful_focus(c->call, k, c->classes[k].had + picked,
                                        c->open[k][SOUND] - picked, (double)depth / DEPTHS, &match,
                                        err));
        }
    return HANDFUL_OK;
}

static handful_status fill_unlearnt(const chooser *c, const size_t *saved, handful_error *err)
{
    const handful_method_call *call = c->call;
    const handful_method_input *input = call->input;
    const bool *kept = call->output->kept;
    float *margins = handful_arena_alloc(call->arena, input->rows, sizeof *margins);
    bool *asked = handful_arena_alloc(call->arena, input->rows, sizeof *asked);
    if (!margins || !asked)
        return handful_fail_memory(err, "the pupil's margins");
    for (size_t row = 0; row < input->rows; row++) {
        asked[row] = c->grades[row] == SOUND && !kept[row] && saved[input->labels[row]] > 0;
        c->eligible[row] &= asked[row];
    }
    const handful_pupil *pupil = &c->evidence.pupil;
    HANDFUL_CHECK(pupil->examine(pupil->school, kept, asked, call->context, margins, err));
    HANDFUL_CHECK(ease_cut(c, saved, margins, err));
    for (size_t k = 0; k < input->classes; k++) {
        HANDFUL_CHECK(handful_progress(call->context, "picking the rest", k, input->classes, err));
        if (saved[k] == 0)
            continue;
        const handful_match match = list_match(c, k, SOUND, saved[k]);
        HANDFUL_CHECK(handful_focus_on_unlearnt(call, margins, &match, err));
        HANDFUL_CHECK(handful_keep_matching(call, &match, err));
    }
    return HANDFUL_OK;
}

static handful_status choose(const handful_method_call *call, handful_error *err)
{
    const handful_method_input *input = call->input;
    handful_arena *arena = call->arena;
    chooser c = {call,
                 input->evidence ? *input->evidence : (handful_evidence){0},
                 .open = handful_arena_alloc(arena, input->classes, sizeof *c.open),
                 .taken = handful_arena_alloc(arena, input->classes, sizeof *c.taken),
                 .grades = handful_arena_alloc(arena, input->rows, sizeof *c.grades),
                 .eligible = handful_arena_alloc(arena, input->rows, sizeof *c.eligible),
                 .weights = handful_arena_alloc(arena, input->rows, sizeof *c.weights),
                 .rows = handful_arena_alloc(arena, input->rows, sizeof *c.rows),
                 .leaders = handful_arena_alloc(arena, input->rows, sizeof *c.leaders)};
    size_t *saved = handful_arena_alloc(arena, input->classes, sizeof *saved);
    if (arena->failed)
        return handful_fail_memory(err, "grading the samples");
    HANDFUL_CHECK(handful_class_members(call, &c.classes, err));
    for (size_t k = 0; k < input->classes; k++)
        grade_class(&c, &c.classes[k], c.open[k]);
    share_out(&c);
    const bool staged = save_for_pupil(&c, saved);
    for (size_t k = 0; k < input->classes; k++) {
        HANDFUL_CHECK(handful_progress(call->context, "picking samples", k, input->classes, err));
        HANDFUL_CHECK(fill(&c, k, SOUND, staged ? saved[k] : 0, err));
    }
    if (staged)
        HANDFUL_CHECK(fill_unlearnt(&c, saved, err));
    for (size_t k = 0; k < input->classes; k++)
        for (grade g = DOUBTFUL; g < GRADES; g++)
            HANDFUL_CHECK(fill(&c, k, g, 0, err));
    return HANDFUL_OK;
}

/* Without labels the themes serve as classes, if the budget has room for each. */
static handful_status run(const handful_method_call *call, handful_error *err)
{
    const handful_evidence *evidence = call->input->evidence;
    handful_method_input input = *call->input;
    size_t room = input.budget;
    for (size_t row = 0; row < input.rows; row++)
        room -= call->output->kept[row];
    if (evidence && evidence->themes && room >= evidence->theme_count) {
        input.labels = evidence->themes;
        input.classes = evidence->theme_count;
    }
    return choose(&(handful_method_call){&input, call->context, call->output, call->arena}, err);
}

const handful_method handful_method_auto = {
    {.name = "auto",
     .summary = "distinct, learnable samples that match each class; needs no labels",
     .needs_features = HANDFUL_FEATURES_OWN,
     .needs_scores = true,
     .uses = HANDFUL_USES_AIM,
     .inspects = true},
    run,
};
