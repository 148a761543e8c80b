#include "study/tradeoff.h"

#include "base/fail.h"
#include "study/readings.h"
#include "study/regression.h"

#define ALL_TERMS (2 + HANDFUL_SUBSET_EPOCHS + HANDFUL_WHOLE_SET_EPOCHS)
#define SHARE_TERMS 2
#define FOLDS 5
#define PENALTY 1.0 /* on standardised inputs, as scikit-learn's defaults have it */
#define LEAST_REACHING 4
#define LEAST_SPREAD 1e-6

_Static_assert(ALL_TERMS <= HANDFUL_MOST_TERMS, "raise HANDFUL_MOST_TERMS");

typedef struct {
    size_t terms;
    double mean[ALL_TERMS], scale[ALL_TERMS], weights[ALL_TERMS];
} linear_model;

typedef struct {
    linear_model classifier, regression;
    size_t reaching;
} predictor;

static double logit(double accuracy)
{
    const double p = fmin(fmax(accuracy, 1e-3), 1 - 1e-3);
    return log(p / (1 - p));
}

static bool reaches(const handful_precedent *run)
{
    return run->relative >= HANDFUL_VERDICT_BAR;
}

static handful_case case_of(const handful_precedent *run, double y)
{
    handful_case c = {{1, run->share}, y};
    for (size_t e = 0; e < HANDFUL_SUBSET_EPOCHS; e++)
        c.x[SHARE_TERMS + e] = logit(run->early[e]);
    for (size_t e = 0; e < HANDFUL_WHOLE_SET_EPOCHS; e++)
        c.x[SHARE_TERMS + HANDFUL_SUBSET_EPOCHS + e] = logit(run->whole[e]);
    return c;
}

static void rescale(const linear_model *model, handful_case *c)
{
    for (size_t j = 1; j < model->terms; j++)
        c->x[j] = (c->x[j] - model->mean[j]) * model->scale[j];
}

/* An input that never varies, as the whole set's do with one run of it, becomes 0. */
static void standardise(linear_model *model, handful_case *cases, size_t count)
{
    for (size_t j = 1; j < model->terms; j++) {
        double variance = 0;
        for (size_t i = 0; i < count; i++)
            model->mean[j] += cases[i].x[j] / (double)count;
        for (size_t i = 0; i < count; i++)
            variance += pow(cases[i].x[j] - model->mean[j], 2) / (double)count;
        model->scale[j] = sqrt(variance) > LEAST_SPREAD ? 1 / sqrt(variance) : 0;
    }
    for (size_t i = 0; i < count; i++)
        rescale(model, &cases[i]);
}

static double apply(const linear_model *model, const handful_precedent *run)
{
    handful_case c = case_of(run, 0);
    rescale(model, &c);
    return handful_terms_dot(c.x, model->weights, model->terms);
}

typedef struct {
    const handful_precedent *runs;
    size_t count;
    handful_case *cases;          /* room for one for each run */
    handful_hindsight *hindsight; /* likewise; it holds the latest check's predictions */
} past;

/* On every fold but `held`, which may be none of them. */
static predictor fit(const past *all, size_t terms, size_t held)
{
    predictor p = {{terms}, {terms}};
    const handful_precedent *const end = all->runs + all->count;
    size_t count = 0;
    for (const handful_precedent *run = all->runs; run < end; run++)
        if (run->subset % FOLDS != held)
            all->cases[count++] = case_of(run, reaches(run));
    standardise(&p.classifier, all->cases, count);
    handful_fit_logistic(all->cases, count, terms, PENALTY, p.classifier.weights);

    for (const handful_precedent *run = all->runs; run < end; run++)
        if (run->subset % FOLDS != held && reaches(run))
            all->cases[p.reaching++] = case_of(run, run->relative);
    if (p.reaching >= LEAST_REACHING) {
        standardise(&p.regression, all->cases, p.reaching);
        handful_fit_ridge(all->cases, p.reaching, terms, PENALTY, p.regression.weights);
    }
    return p;
}

/* `variance` is the regression's mean squared error. */
static handful_predictor_check cross_validate(const past *all, size_t terms, double *variance)
{
    double right = 0, count = 0, sum = 0, squares = 0, errors = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        const predictor p = fit(all, terms, fold);
        for (const handful_precedent *run = all->runs; run < all->runs + all->count; run++) {
            if (run->subset % FOLDS != fold)
                continue;
            right += (apply(&p.classifier, run) >= 0) == reaches(run);
            handful_hindsight *seen = &all->hindsight[run - all->runs];
            *seen = (handful_hindsight){run->early[HANDFUL_SUBSET_EPOCHS - 1], run->relative, NAN};
            if (!reaches(run))
                continue;
            if (p.reaching >= LEAST_REACHING)
                seen->predicted = apply(&p.regression, run);
            count++;
            sum += run->relative;
            squares += run->relative * run->relative;
            errors += pow(seen->predicted - run->relative, 2);
        }
    }
    *variance = count > 0 ? errors / count : NAN;
    const double scatter = count > 0 ? squares - sum * sum / count : 0;
    return (handful_predictor_check){right / (double)all->count,
                                     scatter > 1e-12 ? 1 - errors / scatter : NAN};
}

handful_status handful_tradeoff(const handful_precedent *runs, size_t count,
                                const handful_precedent *queries, handful_verdict *verdicts,
                                handful_arena *arena, handful_verdicts *result, handful_error *err)
{
    const past all = {runs, count, handful_arena_alloc(arena, count, sizeof *all.cases),
                      handful_arena_alloc(arena, count, sizeof *all.hindsight)};
    if (!all.cases || !all.hindsight)
        return handful_fail_memory(err, "the predictor");
    double variance = 0, by_share = 0, least = 1, most = 0;
    result->share_alone = cross_validate(&all, SHARE_TERMS, &by_share);
    result->check = cross_validate(&all, ALL_TERMS, &variance);
    predictor p = fit(&all, ALL_TERMS, FOLDS);
    /* With few runs, the noise in ten more inputs can outweigh what they tell. */
    if (by_share < variance) {
        p.regression = fit(&all, SHARE_TERMS, FOLDS).regression;
        variance = by_share;
    }
    result->runs = count;
    result->hindsight = all.hindsight;
    result->reaching = p.reaching;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, runs[i].share);
        most = fmax(most, runs[i].share);
    }
    for (size_t i = 0; i < result->count; i++) {
        handful_verdict *verdict = &verdicts[i];
        verdict->share = queries[i].share;
        verdict->outside = verdict->share < 0.9 * least || verdict->share > 1.1 * most;
        verdict->probability = handful_sigmoid(apply(&p.classifier, &queries[i]));
        verdict->relative =
            verdict->probability >= 0.5 && !isnan(variance)
                ? handful_band_around(apply(&p.regression, &queries[i]), variance, INFINITY)
                : (handful_band){NAN, NAN, NAN};
    }
    return HANDFUL_OK;
}
