/** The main job: from a data set to the subset worth training on. */
#ifndef HANDFUL_SELECT_H
#define HANDFUL_SELECT_H

#include "handful/embed.h"
#include "handful/methods.h"
#include "handful/recipe.h"

/** How many to keep: a count, or else a share in (0, 1]. All zeros is no budget. */
typedef struct {
    size_t count;
    double share;
} handful_budget;

/** Reads "20%", "0.2" or "5000". Refuses "1", which could mean one sample or all. */
HANDFUL_API handful_status handful_budget_parse(const char *text, handful_budget *budget,
                                                handful_error *err);

/** What decides a selection, besides the method, the budget and the seed. */
typedef struct {
    handful_embed_options embed;
    handful_method_parameters parameters;
    /** The thesis's holds out 20%, selects from the rest, and makes the default quotas equal. */
    handful_recipe recipe;
    bool no_compress; /**< The thesis's methods see the features, not the head's 128. */
} handful_select_settings;

HANDFUL_API handful_select_settings handful_select_defaults(void);

struct handful_plan_options;
struct handful_planned;

/** Set `settings` to handful_select_defaults(); the rest may be zero. */
typedef struct {
    const char *method; /**< NULL: the default. */
    handful_budget keep;
    handful_select_settings settings;
    const char *scores;        /**< A file of scores (higher is easier), in place of the head's. */
    const char *probabilities; /**< Or a file of class probabilities. */
    const char *have;          /**< An earlier selection, which stays and counts toward `keep`. */
    /** A list of samples to leave out. Of an audit's CSV, one of each cluster of duplicates stays.
     */
    const char *exclude;
    /** Indices if it ends in ".npy", else CSV; "-" is CSV on standard output; NULL: no file. */
    const char *output;
    const char *export_folder; /**< Receives class folders of links; may be NULL. */
    bool copy;                 /**< Export copies, not links. */
    bool glance;               /**< After a method that inspects, fill in the result's `glance`. */
    /**
     * In place of `keep`: plans a `target` first (plan.h), with this method and these settings. All
     * of the planned subset is kept, beside any that `have` lists.
     */
    const struct handful_plan_options *plan;
} handful_select_options;

/** Whether an output of this name gets indices, not CSV. */
HANDFUL_API bool handful_output_is_npy(const char *path);

typedef enum {
    HANDFUL_PROXY_NONE = 0,
    HANDFUL_PROXY_TRAINED,
    HANDFUL_PROXY_CACHED
} handful_proxy_use;

/** What a method that inspects saw among the candidates. An audit looks harder. */
typedef struct {
    bool made;
    size_t copies;       /**< Exact or near copies of another candidate. */
    size_t doubtful;     /**< Labels that are probably wrong. */
    bool labels_checked; /**< Else the features are too weak, or the classes too small, to tell. */
    handful_proxy_use proxy;
    double proxy_seconds;
} handful_inspection_report;

/**
 * The balanced accuracy of linear heads fitted on the selection and on a random subset. It is
 * judged on candidates that neither has; the selection saw those, so it is no test.
 */
typedef struct {
    size_t samples; /**< That it was judged on; 0 if it was not. */
    double accuracy, random_accuracy;
} handful_glance;

typedef struct {
    const char *method;
    size_t count;
    const size_t *samples; /**< Ascending. */
    const float *scores;   /**< One for each of `samples`; NULL if the method uses none. */
    const float *details;  /**< Likewise the method's own figure, named by `detail_name`. */
    const char *detail_name;
    const size_t *class_counts; /**< How many were kept of each of the data set's classes. */
    size_t candidates;          /**< Labelled, readable, not excluded or held out. */
    size_t unlabelled;          /**< Left out for want of a label. */
    size_t excluded;            /**< Left out by `exclude`. */
    size_t unknown_exclusions;  /**< Its rows that name no sample. */
    size_t held_out;            /**< By the thesis's recipe. */
    size_t had;                 /**< Of `count`, from `have`. */
    size_t lost;                /**< Its rows that are not candidates, or name no sample. */
    handful_embed_report embedding;
    handful_inspection_report inspection;
    handful_glance glance;
    double index_recall; /**< Of the method's cluster index, on a sample; 0 if it used none. */
    double head_seconds; /**< The inspection's too. */
    double method_seconds;
    const struct handful_planned *plan; /**< NULL unless one was asked for. */
} handful_selection;

/**
 * Embeds and fits the head if the method needs them, selects, and writes the outputs, whole or not
 * at all. Options, budget and paths are checked first. Never selects an unreadable image. The same
 * at any thread count.
 */
HANDFUL_API handful_status handful_select(const handful_data *data,
                                          const handful_select_options *options,
                                          const handful_context *context,
                                          handful_selection **selection, handful_error *err);

HANDFUL_API void handful_selection_free(handful_selection *selection);

#endif
