#include "study/smoothing.h"

#include "study/regression.h"

#define TERMS 3
#define REACH 1.0 /* of the kernel, in e-folds of size */
#define PENALTY 1e-3
/* These three were chosen on validation splits: `bench/plan.py linear --design`. */
#define GAINS 0.15      /* of the whole set's errors, the share that a subset gets right */
#define SHARED_LUCK 0.5 /* of the judges' variance, what the scatter does not show */
#define LEAST_OWN 0.1   /* of the scatter, what is put down to the subset whatever the judges */

static double terms_of(const handful_pilot *pilot, double size, double x[TERMS])
{
    const double gap = log((double)pilot->size / size) / REACH;
    x[0] = 1;
    x[1] = gap;
    x[2] = gap * gap;
    return exp(-gap * gap / 2) + 1e-12;
}

static double height_of(const handful_readings *r, const handful_pilot *pilot)
{
    return log(handful_stretch(r, pilot->accuracy));
}

typedef struct {
    double height;
    double noise;    /* its variance over one pilot's */
    double leverage; /* the weight in it of a pilot of this very size */
} local_fit;

static local_fit fit_near(const handful_readings *r, double size)
{
    const handful_pilot *const end = r->pilots + r->count;
    handful_normal normal = {TERMS};
    double x[TERMS], first[TERMS] = {0};
    for (const handful_pilot *p = r->pilots; p < end; p++) {
        const double weight = terms_of(p, size, x);
        handful_normal_add(&normal, x, height_of(r, p), weight);
    }
    handful_normal_solve(&normal, PENALTY, (double[TERMS]){1}, first);
    local_fit fit = {handful_terms_dot(first, normal.moments, TERMS), 0, first[0]};
    for (const handful_pilot *p = r->pilots; p < end; p++) {
        const double weight = terms_of(p, size, x);
        fit.noise += pow(weight * handful_terms_dot(first, x, TERMS), 2);
    }
    return fit;
}

/* The variance of the nearby pilots' heights about the curve. */
static double scatter_near(const handful_readings *r, double size)
{
    double squares = 0, freedom = 1e-12, x[TERMS];
    for (const handful_pilot *p = r->pilots; p < r->pilots + r->count; p++) {
        const local_fit fit = fit_near(r, (double)p->size);
        const double weight = terms_of(p, size, x);
        squares += weight * pow(height_of(r, p) - fit.height, 2);
        freedom += weight * fmax(1 - 2 * fit.leverage + fit.noise, 0);
    }
    return squares / freedom;
}

/* It is the share of the judges on which the two part. */
double handful_gap_variance(double accuracy, double whole, double share, double judges)
{
    const double parted = fabs(whole - accuracy) + 2 * GAINS * (1 - whole) * (1 - share);
    return (parted + 1 / judges) / judges;
}

void handful_smooth_at(const handful_readings *r, double whole, handful_plan_point *point)
{
    const handful_pilot *last = &r->pilots[r->count - 1];
    const double size = (double)point->size;
    const local_fit fit = fit_near(r, size);
    const double accuracy = handful_unstretch(r, exp(fit.height));
    const double spread = sqrt(scatter_near(r, size));
    const double span = handful_unstretch(r, exp(fit.height - spread)) -
                        handful_unstretch(r, exp(fit.height + spread));
    const double scatter = span * span / 4;
    const double judged =
        handful_gap_variance(accuracy, last->accuracy, size / (double)last->size, r->judges);
    /* One more subset scatters as the pilots did, less what came from each fold's few judges. */
    const double own = fmax(scatter - r->folds * judged, LEAST_OWN * scatter) + fit.noise * scatter;
    point->accuracy = handful_band_around(
        accuracy, own + (accuracy * (1 - accuracy) + 1 / r->judges) / r->judges, 1);
    point->relative = handful_band_around(accuracy / whole,
                                          (own + SHARED_LUCK * judged) / (whole * whole), INFINITY);
}
