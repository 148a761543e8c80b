/** How much data is enough. docs/plan.md has the methods, and what was measured. */
#ifndef HANDFUL_PLAN_H
#define HANDFUL_PLAN_H

#include "handful/train.h"

/** A figure, which falls below `low`, and above `high`, about one time in ten each. */
typedef struct {
    double low, middle, high;
} handful_band;

/** What one run on a subset of this size is expected to give. */
typedef struct {
    size_t size;
    handful_band accuracy; /**< From 0 to 1; balanced if the setup is. */
    handful_band relative; /**< Over the whole set's: exactly 1 there, and it may pass 1. */
    double seconds;        /**< Of training; NaN if unknown. */
    bool extrapolated;     /**< It is larger than every pilot. */
} handful_plan_point;

/** A run that the curve rests on. */
typedef struct {
    size_t size;
    double accuracy; /**< On samples that neither it nor its selection saw. */
    double relative; /**< Over the whole set's expected accuracy on the same samples. */
    double seconds;  /**< Of training, whenever that was; NaN if unknown. */
    size_t fold;     /**< From 0. A small set is held out from in several ways. */
    bool reused;     /**< The run history gave it. */
} handful_pilot;

/** News of a plan, on the thread that called it. Each may be NULL, and gets the context's `user`.
 */
typedef struct {
    /** Before the pilots (after two, for `linear`): how many, and about how long they take. */
    void (*starting)(void *user, const handful_train_setup *setup, size_t pilots, double seconds);
    /** Its `relative` is not known yet. */
    void (*measured)(void *user, const handful_pilot *pilot);
} handful_plan_watcher;

/** Set `settings` to handful_select_defaults(), and one of the two goals; the rest may be zero. */
typedef struct handful_plan_options {
    double target;   /**< A relative accuracy, in (0, 1]. */
    double accuracy; /**< Or an accuracy, in (0, 1), which may take more samples than there are. */
    double seconds;  /**< The most that the pilots may take; 0: no limit. */
    const char *method; /**< NULL: the default for a `target`, and `random` for an `accuracy`. */
    /** An aim of HANDFUL_FOR_ANY becomes the one that suits the network. */
    handful_select_settings settings;
    handful_train_settings train; /**< The network that the answer is for. */
    /** A CSV of another trainer's runs. They join the history, and stand in for the pilots. */
    const char *import;
    handful_plan_watcher watcher;
} handful_plan_options;

typedef enum {
    HANDFUL_PLAN_FOUND = 0,
    HANDFUL_PLAN_UNSURE,      /**< The pilots cannot tell, and `size` errs toward more. */
    HANDFUL_PLAN_OUT_OF_REACH /**< Not even the band's top meets an `accuracy`. */
} handful_plan_outcome;

/** It holds for `setup.net` trained as `setup.regimen` says: name that wherever it is shown. */
typedef struct handful_planned {
    handful_train_setup setup; /**< Its test samples are those that the pilots are judged on. */
    const char *method;        /**< NULL for imported runs. */
    handful_aim aim;           /**< Select with it, as the pilots did. */
    double target, accuracy;   /**< As asked: one is 0. */
    size_t samples;            /**< In the whole set. */

    handful_plan_outcome outcome;
    const char *doubt; /**< Why it is not HANDFUL_PLAN_FOUND, as a clause; else NULL. */
    /**
     * The first sizes at which the band's top, middle and bottom meet the goal; `size` is the
     * answer. For an `accuracy` each may pass `samples`, and is 0 if the curve ends short of it.
     */
    size_t least, likely, size;
    /**
     * For `linear`, a small answer is instead the first size from `likely` up whose very subset,
     * selected with this seed, is seen to meet the target. This is its relative accuracy; else 0.
     * If none is, `size` is beyond all that were tried.
     */
    double confirmed;
    double seconds, whole_seconds; /**< To train on `size` and on `samples`; NaN if unknown. */

    /** By size, `samples` among them; for an `accuracy` it goes on to ten times that. */
    const handful_plan_point *curve;
    size_t curve_count;          /**< 0 if the pilots give no curve. */
    const handful_pilot *pilots; /**< By size. */
    size_t pilot_count;
    /**
     * Where groups, copies or rare classes make the held-out samples worth under a quarter as many
     * independent ones, and so widen the band: that number. Else 0.
     */
    size_t few_judges;
    size_t unjudged_classes; /**< That have no held-out sample, and count in no accuracy. */
    size_t unfinished_runs;  /**< Of the imported file's, those without an accuracy. */
    double pilot_seconds;    /**< That this call spent on them. */
    bool cut_short;          /**< The time limit made them fewer or smaller. */
} handful_planned;

/**
 * Trains pilots on subsets that the method selects, judges them on samples held out from `data`,
 * and fits a learning curve. For any network but `linear` they cost under half of one run on the
 * whole set. They are kept in the run history, so the same call after an interruption resumes.
 */
HANDFUL_API handful_status handful_plan_size(const handful_data *data,
                                             const handful_plan_options *options,
                                             const handful_context *context,
                                             handful_planned **planned, handful_error *err);

HANDFUL_API void handful_planned_free(handful_planned *planned);

#define HANDFUL_VERDICT_BAR 0.9    /**< The relative accuracy that the verdict is about. */
#define HANDFUL_SUBSET_EPOCHS 10   /**< The predictor sees these of a subset's run, */
#define HANDFUL_WHOLE_SET_EPOCHS 5 /**< and these of the whole set's. */

/** Give `subset` or `import`; the rest may be zero. */
typedef struct {
    const char *subset; /**< A selection, as CSV or .npy. */
    /** A CSV of another trainer's runs. They join the history; the unfinished ones are judged. */
    const char *import;
    handful_embed_options embed;
    handful_train_settings train; /**< As the history's runs had them. */
    handful_plan_watcher watcher;
} handful_verdict_options;

typedef struct {
    const char *name; /**< The subset's path, or an imported run's name. */
    double share;
    double probability; /**< That it reaches HANDFUL_VERDICT_BAR; the verdict is yes from 0.5. */
    /**
     * By the fit whose check has the higher R squared. NaN if the verdict is no, or too few runs
     * reach the bar.
     */
    handful_band relative;
    bool outside; /**< Its share is beyond those of the runs, so this is a guess. */
} handful_verdict;

/** From five 8:2 splits of the runs, none of which has a subset on both sides. */
typedef struct {
    double classifier_accuracy;
    double r_squared; /**< Among the runs that reach the bar; NaN if they are too few. */
} handful_predictor_check;

/** A finished run that the predictor is fitted on. */
typedef struct {
    double early;     /**< Its validation accuracy after HANDFUL_SUBSET_EPOCHS. */
    double relative;  /**< How it ended. */
    double predicted; /**< By a fit without its subset; NaN unless it reaches the bar. */
} handful_hindsight;

/** They hold for `setup.net` trained as `setup.regimen` says. */
typedef struct {
    handful_train_setup setup;
    const handful_verdict *verdicts;
    size_t count;
    size_t runs, reaching;               /**< That it is fitted on; those that reach the bar. */
    const handful_hindsight *hindsight;  /**< One for each of those runs. */
    handful_predictor_check check;       /**< With all 16 inputs. */
    handful_predictor_check share_alone; /**< With only the share kept. */
} handful_verdicts;

/**
 * The thesis's trade-off framework (Heng 2020, chapter 5): trains a subset's first epochs, and
 * predicts its relative accuracy from the finished runs of this network on this data. Fails, before
 * any training, if the history has too few.
 */
HANDFUL_API handful_status handful_plan_subset(const handful_data *data,
                                               const handful_verdict_options *options,
                                               const handful_context *context,
                                               handful_verdicts **verdicts, handful_error *err);

HANDFUL_API void handful_verdicts_free(handful_verdicts *verdicts);

#endif
