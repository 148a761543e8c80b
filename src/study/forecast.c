#include "study/forecast.h"

#include <stdlib.h>

#include "base/fail.h"
#include "study/power_law.h"
#include "study/smoothing.h"

#define POINTS_AN_OCTAVE 16
#define FARTHEST 10     /* times the whole set, for an accuracy */
#define TRUSTED_REACH 4 /* times the largest pilot */
#define WIDEST_INTERVAL 4
#define NETWORK_NOISE 0.003 /* of a run's accuracy, besides that from its judges */
#define LINEAR_NOISE 0.001
#define LEAST_SPANNING_PILOTS 6
#define TOP_OF_THE_CURVE 16 /* spanning pilots within this factor of the largest are extended */
#define LEAST_LEARNT 0.15   /* of the way from a blind guess to no error */
#define WELL_BEGUN 0.4      /* likewise: short of this, a curve has not shown its shape */
#define NEARLY_PERFECT 0.97

typedef struct {
    const handful_pilot_set *set;
    handful_planned *plan;
    handful_readings readings;
    handful_power_law law;
    double whole; /* the whole set's expected accuracy */
    double gain;  /* that, over what spanning pilots were selected from */
} forecaster;

static int smallest_first(const void *a, const void *b)
{
    const handful_pilot *x = a, *y = b;
    if (x->size != y->size)
        return x->size < y->size ? -1 : 1;
    if (x->fold != y->fold)
        return x->fold < y->fold ? -1 : 1;
    return (x->accuracy > y->accuracy) - (x->accuracy < y->accuracy);
}

static const handful_pilot *largest_in_fold(const handful_pilot_set *set, size_t fold)
{
    const handful_pilot *pilot = &set->pilots[set->count - 1];
    while (pilot->fold != fold)
        pilot--;
    return pilot;
}

/* Some folds' judges are kinder than others'. The largest pilots become one, the last. */
static void level_folds(const handful_pilot_set *set, handful_pilot *levelled, handful_readings *r)
{
    handful_pilot top = set->pilots[set->count - 1];
    double folds = 0, sum = 0;
    for (const handful_pilot *p = set->pilots; p < set->pilots + set->count; p++)
        if (p == largest_in_fold(set, p->fold)) {
            sum += p->accuracy;
            folds++;
        }
    top.accuracy = sum / folds;
    *r = (handful_readings){levelled, 0, r->classes, r->judges, folds};
    for (const handful_pilot *p = set->pilots; p < set->pilots + set->count; p++) {
        const handful_pilot *own = largest_in_fold(set, p->fold);
        if (p != own) {
            levelled[r->count] = *p;
            levelled[r->count++].accuracy = fmin(p->accuracy + top.accuracy - own->accuracy, 1);
        }
    }
    levelled[r->count++] = top;
}

static double learnt(const forecaster *f)
{
    const handful_readings *r = &f->readings;
    return 1 - (1 - r->pilots[r->count - 1].accuracy) / handful_blind_error(r);
}

static const char *why_no_curve(const forecaster *f)
{
    const handful_readings *r = &f->readings;
    size_t sizes = 0;
    for (size_t i = 0; i < r->count; i++)
        sizes += i == 0 || r->pilots[i].size != r->pilots[i - 1].size;
    if (sizes < (f->set->spanning ? LEAST_SPANNING_PILOTS : HANDFUL_LEAST_PILOTS))
        return f->plan->cut_short ? "too few pilots fit in the time"
                                  : "there are too few sizes of pilot for a curve";
    const double first = r->pilots[0].accuracy, last = r->pilots[r->count - 1].accuracy;
    if (learnt(f) < LEAST_LEARNT)
        return "even the largest pilot is little better than a blind guess";
    /* A network that has had too few steps gives a flat curve, which would promise too much. */
    const double noise = sqrt(NETWORK_NOISE * NETWORK_NOISE + (1 - last) / r->judges);
    if (!f->set->spanning && last < NEARLY_PERFECT && last - first < 2 * noise)
        return "the larger pilots did no better than the smallest";
    return NULL;
}

static void fit(forecaster *f)
{
    handful_readings top = f->readings;
    const handful_pilot *last = &top.pilots[top.count - 1];
    while (f->set->spanning && top.count > HANDFUL_LEAST_PILOTS &&
           top.pilots->size * TOP_OF_THE_CURVE < last->size) {
        top.pilots++;
        top.count--;
    }
    handful_power_law_fit(&top, pow(f->set->spanning ? LINEAR_NOISE : NETWORK_NOISE, 2), &f->law);
    handful_plan_point whole = {last->size};
    handful_power_law_at(&f->law, f->plan->samples, &whole);
    f->gain = 1 / whole.relative.middle;
    f->whole = fmin(f->gain * (f->set->spanning ? last->accuracy : whole.accuracy.middle), 1);
}

/* By the pilot of the nearest size. A linear head takes about as long on any small subset. */
static double seconds_for(const forecaster *f, size_t size)
{
    const handful_pilot *pilot = f->readings.pilots, *last = pilot + f->readings.count - 1;
    while (pilot < last && pilot->size < size)
        pilot++;
    const bool proportional = !f->set->spanning || size > pilot->size;
    return pilot->seconds * (proportional ? (double)size / (double)pilot->size : 1);
}

static handful_plan_point point_at(const forecaster *f, size_t size)
{
    const size_t largest = f->readings.pilots[f->readings.count - 1].size;
    handful_plan_point point = {size, .seconds = seconds_for(f, size), size > largest};
    if (f->set->spanning && size <= largest) {
        handful_smooth_at(&f->readings, f->whole, &point);
        return point;
    }
    handful_power_law_at(&f->law, f->plan->samples, &point);
    /* The law gives the shape. The level was measured, and subsets that beat it would lift it. */
    handful_band *band = &point.accuracy;
    const double shift = f->set->spanning ? point.relative.middle * f->whole - band->middle : 0;
    *band = (handful_band){fmax(band->low + shift, 0), fmin(band->middle + shift, 1),
                           fmin(band->high + shift, 1)};
    return point;
}

static handful_status draw_curve(const forecaster *f, handful_arena *arena, handful_error *err)
{
    handful_planned *plan = f->plan;
    const size_t first = f->readings.pilots->size;
    const size_t last = plan->samples * (plan->accuracy > 0 ? FARTHEST : 1);
    const size_t most = (size_t)(POINTS_AN_OCTAVE * log2((double)last / (double)first)) + 4;
    handful_plan_point *curve = handful_arena_alloc(arena, most, sizeof *curve);
    if (!curve)
        return handful_fail_memory(err, "the curve");
    plan->curve = curve;
    for (size_t size = first; size <= last;) {
        curve[plan->curve_count++] = point_at(f, size);
        const size_t next = (size_t)ceil((double)size * exp2(1.0 / POINTS_AN_OCTAVE));
        const size_t stop = size < plan->samples ? plan->samples : last;
        size = size == last ? last + 1 : HANDFUL_MIN(next, stop);
    }
    return HANDFUL_OK;
}

static void read_off(handful_planned *plan)
{
    const double goal = plan->target + plan->accuracy;
    for (size_t i = plan->curve_count; i-- > 0;) {
        const handful_plan_point *point = &plan->curve[i];
        const handful_band band = plan->target > 0 ? point->relative : point->accuracy;
        plan->least = band.high >= goal ? point->size : plan->least;
        plan->likely = band.middle >= goal ? point->size : plan->likely;
        plan->size = band.low >= goal ? point->size : plan->size;
        plan->seconds = band.low >= goal ? point->seconds : plan->seconds;
        if (point->size == plan->samples)
            plan->whole_seconds = point->seconds;
    }
}

static const char *why_unsure(const forecaster *f)
{
    const handful_planned *plan = f->plan;
    /* The slack is for rounding: the largest pilot is a quarter of the set. */
    const size_t reach = TRUSTED_REACH * (plan->pilots[plan->pilot_count - 1].size + 1);
    if (!f->set->spanning && learnt(f) < WELL_BEGUN)
        return "the largest pilot has learnt too little to show the curve's shape";
    if (plan->least == 0)
        return "the curve stays below it up to ten times the samples";
    if (plan->size == 0)
        return "the curve may stay below it up to ten times the samples";
    if (plan->target > 0 && plan->samples > reach)
        return "the whole set is over four times the largest pilot";
    if (plan->size > reach)
        return "the answer is over four times the largest pilot";
    return plan->size > WIDEST_INTERVAL * plan->least
               ? "the curve is too flat there for the noise in the pilots"
               : NULL;
}

handful_status handful_forecast(const handful_pilot_set *set, handful_arena *arena,
                                handful_planned *plan, handful_error *err)
{
    forecaster *f = handful_arena_alloc(arena, 1, sizeof *f);
    handful_pilot *levelled = handful_arena_alloc(arena, set->count, sizeof *levelled);
    if (!f || !levelled)
        return handful_fail_memory(err, "the curve");
    *f = (forecaster){set, plan, {set->pilots, set->count, set->classes, set->judges, 1}};
    qsort(set->pilots, set->count, sizeof *set->pilots, smallest_first);
    plan->pilots = set->pilots;
    plan->pilot_count = set->count;
    plan->seconds = plan->whole_seconds = NAN;
    if (set->spanning && set->count > 0)
        level_folds(set, levelled, &f->readings);

    plan->doubt = why_no_curve(f);
    if (plan->doubt) {
        for (size_t i = 0; i < set->count; i++)
            set->pilots[i].relative = NAN;
        plan->outcome = HANDFUL_PLAN_UNSURE;
        plan->size = plan->target > 0 ? plan->samples : 0;
        return HANDFUL_OK;
    }
    fit(f);
    for (handful_pilot *p = set->pilots; p < set->pilots + set->count; p++)
        p->relative =
            p->accuracy /
            (set->spanning ? f->gain * largest_in_fold(set, p->fold)->accuracy : f->whole);
    HANDFUL_CHECK(draw_curve(f, arena, err));
    read_off(plan);
    plan->doubt = why_unsure(f);
    const bool hopeless = plan->least == 0 && (set->spanning || learnt(f) >= WELL_BEGUN);
    plan->outcome = hopeless      ? HANDFUL_PLAN_OUT_OF_REACH
                    : plan->doubt ? HANDFUL_PLAN_UNSURE
                                  : HANDFUL_PLAN_FOUND;
    return HANDFUL_OK;
}
