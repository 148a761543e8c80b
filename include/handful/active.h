/** Active learning: which samples to label next. docs/labelling.md defines the strategies. */
#ifndef HANDFUL_ACTIVE_H
#define HANDFUL_ACTIVE_H

#include "handful/training.h"

/** What a strategy asks of a classifier. */
typedef enum {
    HANDFUL_ASKS_NOTHING,
    HANDFUL_ASKS_DOUBT, /**< How unsure it is of each sample: scores or probabilities serve. */
    HANDFUL_ASKS_PROBABILITIES,
    HANDFUL_ASKS_PAIR /**< The outputs of two networks. */
} handful_strategy_asks;

typedef struct {
    const char *name;
    const char *summary; /**< One line. */
    handful_strategy_asks asks;
    bool needs_features;
    bool timed; /**< It searches until its time limit. */
} handful_strategy_info;

/** The strategies in turn, then NULL. The first is the default. */
HANDFUL_API const handful_strategy_info *handful_strategy_at(size_t position);

/** All zeros gives the defaults: a linear head on the features, fitted anew for each batch. */
typedef struct {
    const char *strategy; /**< NULL: the default, or `das` under its recipe. */
    handful_embed_options embed;
    /**
     * A `net` other than linear takes the head's place, and carries on from batch to batch, also
     * between processes: its state is in the cache folder. `weights` may be "imagenet".
     */
    handful_training_options training;
    size_t side;        /**< Of a network's images. 0: their own, up to 64, or 224 with weights. */
    double time_limit;  /**< Seconds for a timed strategy's search; 0: ten. */
    const char *scores; /**< A file of scores (higher is easier), in place of the head. */
    const char *probabilities; /**< Or of probabilities, for the data set's own classes. */
    const char *exclude;       /**< A list of samples never to offer. Their labels still count. */
    const bool *excluded;      /**< Likewise, for each sample; may be NULL. */
} handful_active_options;

/** All that the labellers have said so far. It may differ in any way from the last time. */
typedef struct {
    const int32_t *labels; /**< A class or HANDFUL_UNLABELLED for each sample; NULL: none yet. */
    size_t classes;
    const char *const *class_names; /**< Tell a network that the classes changed; may be NULL. */
    const bool *skipped;            /**< For each sample: never offer it, or a copy. May be NULL. */
    /** Likewise, for those being labelled now. A batch also keeps away from what is like them. */
    const bool *out;
} handful_answers;

/** The data set's own labels, and the skips that their table marks. */
HANDFUL_API handful_answers handful_data_answers(const handful_data *data);

/** A batch to label. */
typedef struct {
    const char *strategy;
    /** The strategy that stood in, while the labels were too few for this one; else NULL. */
    const char *stand_in;
    size_t count; /**< As asked for, or all that are left; 0 when none is. */
    const size_t
        *samples; /**< In the order chosen. No two are copies, or copies of a labelled one. */
    /** The likeliest class of each; NULL with scores, or until two classes have labels. */
    const int32_t *guesses;
    /** The chance that it is right, as handful_predict has it; without the head, a probability. */
    const float *confidences;
    size_t labelled;   /**< Readable samples with a label. */
    size_t candidates; /**< The distinct samples that the batch was chosen from. */
    double fit_seconds, choose_seconds, guess_seconds;
} handful_questions;

HANDFUL_API void handful_questions_free(handful_questions *questions);

/** Holds a data set's features or images, and a classifier. For one thread at a time. */
typedef struct handful_active handful_active;

typedef struct {
    const char *net;     /**< NULL if the user's own figures take its place. */
    const char *regimen; /**< The network and one round's schedule, in a line; likewise. */
    size_t side;         /**< 0 on features. */
    size_t excluded,
        unknown_exclusions; /**< Samples that `exclude` lists, and rows that name none. */
    size_t not_finite;      /**< Rows of given features that are left out for NaN. */
    handful_embed_report embedding;
} handful_active_info;

/** Embeds or loads every image. `data` must outlive the learner; the options need not. */
HANDFUL_API handful_status handful_active_open(const handful_data *data,
                                               const handful_active_options *options,
                                               const handful_context *context,
                                               handful_active **learner, handful_error *err);

HANDFUL_API void handful_active_close(handful_active *learner);

/** It lives as long as the learner. */
HANDFUL_API const handful_active_info *handful_active_describe(const handful_active *learner);

/**
 * Learns from the answers, and chooses up to `count` samples. The same answers and seed give the
 * same batch, at any thread count with the head. The seed is the one that the learner was opened
 * with. The learner stays usable after a failure.
 */
HANDFUL_API handful_status handful_active_ask(handful_active *learner,
                                              const handful_answers *answers, size_t count,
                                              const handful_context *context,
                                              handful_questions **questions, handful_error *err);

/** All zeros gives the defaults. */
typedef struct {
    handful_active_options learner;
    size_t count;                   /**< 0: a hundred. */
    const handful_answers *answers; /**< NULL: the data set's own labels. */
    /**
     * Indices if it ends in ".npy", Label Studio's tasks if in ".json", else CSV; "-" is CSV on
     * standard output; NULL: no file.
     */
    const char *output;
    const char *export_folder; /**< Receives links to the batch's images; may be NULL. */
    bool copy;                 /**< Export copies, not links. */
    /** The answers' source, or NULL. With it, `output` may hold answers that were since changed. */
    struct handful_project *project;
} handful_next_options;

typedef struct {
    const handful_questions *questions;
    const handful_active_info *info;
} handful_next_batch;

/**
 * Opens a learner, asks for one batch, and writes the outputs, whole or not at all. Options and
 * paths are checked first. HANDFUL_ERR_DATA if nothing is left to label.
 */
HANDFUL_API handful_status handful_next(const handful_data *data,
                                        const handful_next_options *options,
                                        const handful_context *context, handful_next_batch **batch,
                                        handful_error *err);

HANDFUL_API void handful_next_free(handful_next_batch *batch);

#endif
