#include "study/confirm.h"

#include "base/context.h"
#include "base/fail.h"
#include "nn/accuracy.h"
#include "study/smoothing.h"

/* A larger subset leaves judges that are no fair sample, and has little luck of its own. */
#define LARGEST_SHARE 0.1
/*
 * Times the judges' variance: for their luck and a test set's, and as much again since the first
 * size that passes is the luckiest. Chosen with `bench/plan.py linear --design`.
 */
#define LUCK 4
#define STRIDE 2 /* points of the curve from one try to the next */
#define MOST_TRIES ((size_t)12)

typedef struct {
    const handful_split *split;
    const handful_method_info *method;
    handful_context context; /* whose stages all show as one */
    size_t tries;
    handful_examples all; /* as `select` will see them */
    bool *judged;         /* for each sample: the pilots were judged on it */
    size_t judged_classes;
    handful_selector selector;
} confirmer;

static bool tell(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage, (void)done, (void)total;
    const confirmer *c = user;
    return handful_progress(c->split->context, "testing the subset", c->tries, MOST_TRIES, NULL) ==
           HANDFUL_OK;
}

static handful_status list_all(confirmer *c, handful_arena *arena, handful_error *err)
{
    const handful_split *split = c->split;
    const size_t samples = handful_data_describe(split->data)->samples;
    c->judged = handful_arena_alloc(arena, samples, sizeof *c->judged);
    if (!c->judged)
        return handful_fail_memory(err, "testing the subset");
    HANDFUL_CHECK(handful_split_list(split, &split->own, &c->all, err));
    for (size_t i = 0; i < c->all.count; i++)
        c->judged[c->all.rows[i]] = true;
    for (size_t i = 0; i < split->unseen.count; i++)
        c->judged[split->unseen.rows[i]] = false;
    return HANDFUL_OK;
}

/* The pilots' judges, but for those in the subset, or in a group or burst with one that is. */
static handful_status list_judges(const confirmer *c, const handful_examples *subset,
                                  handful_arena *arena, handful_examples *judges,
                                  handful_error *err)
{
    bool *taught =
        handful_arena_alloc(arena, handful_data_describe(c->split->data)->samples, sizeof *taught);
    size_t *rows = handful_arena_alloc(arena, c->all.count, sizeof *rows);
    if (arena->failed)
        return handful_fail_memory(err, "testing the subset");
    *judges = c->split->test;
    judges->rows = rows;
    judges->count = 0;
    for (size_t i = 0; i < subset->count; i++)
        taught[handful_group_of(judges, subset->rows[i])] = true;
    for (const size_t *row = c->all.rows; row < c->all.rows + c->all.count; row++)
        if (c->judged[*row] && !taught[handful_group_of(judges, *row)])
            rows[judges->count++] = *row;
    return HANDFUL_OK;
}

/* Leaves `relative` at zero where no fair test is left. */
static handful_status test_subset(const confirmer *c, const handful_plan_point *point,
                                  handful_arena *arena, handful_band *relative, handful_error *err)
{
    const bool balanced = c->split->setup->balanced;
    handful_selection selection;
    HANDFUL_CHECK(handful_selector_run(&c->selector, c->method, point->size, &c->context, arena,
                                       &selection, err));
    handful_examples subset = c->all, judges;
    subset.rows = selection.samples;
    subset.count = selection.count;
    HANDFUL_CHECK(list_judges(c, &subset, arena, &judges, err));
    int32_t *guesses = handful_arena_alloc(arena, c->all.count, sizeof *guesses);
    const double independent = handful_count_judges(&judges, balanced, arena);
    const bool fair = handful_count_filled(&judges, arena) >= c->judged_classes;
    if (arena->failed)
        return handful_fail_memory(err, "testing the subset");
    if (!fair)
        return HANDFUL_OK;

    double accuracy = 0;
    HANDFUL_CHECK(handful_probe(&subset, &judges, &c->context,
                                &(handful_head_outputs){.guesses = guesses}, err));
    const handful_samples answers = {NULL, judges.labels, judges.rows, judges.count};
    HANDFUL_CHECK(handful_accuracy(&answers, guesses, judges.classes, balanced, &accuracy, err));
    const double whole = point->accuracy.middle / point->relative.middle;
    const double variance = LUCK * handful_gap_variance(accuracy, whole, 0, independent);
    *relative = handful_band_around(accuracy / whole, variance / (whole * whole), INFINITY);
    return HANDFUL_OK;
}

static bool is_small(const handful_planned *plan, size_t at)
{
    return at < plan->curve_count &&
           (double)plan->curve[at].size <= LARGEST_SHARE * (double)plan->samples;
}

static void answer_with(handful_planned *plan, size_t at)
{
    plan->size = plan->curve[at].size;
    plan->seconds = plan->curve[at].seconds;
}

static handful_status try_sizes(confirmer *c, size_t at, handful_planned *plan, handful_error *err)
{
    for (; c->tries < MOST_TRIES && is_small(plan, at); c->tries++, at += STRIDE) {
        handful_arena scratch = {0};
        handful_band relative = {0};
        const handful_status status = test_subset(c, &plan->curve[at], &scratch, &relative, err);
        handful_arena_release(&scratch);
        if (status != HANDFUL_OK || relative.high == 0)
            return status;
        if (relative.low >= plan->target) {
            answer_with(plan, at);
            plan->confirmed = relative.middle;
            return HANDFUL_OK;
        }
        /* The curve's answer stands only if it is beyond all that fell short. */
        if (plan->size <= plan->curve[at].size)
            answer_with(plan, HANDFUL_MIN(at + STRIDE, plan->curve_count - 1));
    }
    return HANDFUL_OK;
}

handful_status handful_confirm(const handful_pilot_brief *brief, handful_planned *plan,
                               handful_error *err)
{
    size_t likely = 0;
    while (likely < plan->curve_count && plan->curve[likely].size < plan->likely)
        likely++;
    if (!is_small(plan, likely))
        return HANDFUL_OK;
    const handful_split *split = &brief->trainer->split;
    confirmer c = {split, brief->method,
                   handful_context_within(split->context, split->context->seed, tell, &c)};
    handful_status status;
    handful_arena arena = {0};
    HANDFUL_TRY(list_all(&c, &arena, err));
    HANDFUL_TRY(brief->lender.lend
                    ? brief->lender.lend(brief->lender.owner, &c.selector, err)
                    : handful_pilots_prepare(brief, &c.all, false, &arena, &c.selector, err));
    c.judged_classes = c.selector.filled_classes - plan->unjudged_classes;
    status = try_sizes(&c, likely, plan, err);
done:
    handful_arena_release(&arena);
    return status;
}
