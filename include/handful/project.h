/** A project: every answer about a data set's images, in one file. docs/projects.md has the rules.
 */
#ifndef HANDFUL_PROJECT_H
#define HANDFUL_PROJECT_H

#include "handful/active.h"

/** For one thread at a time. Any number of handles and processes may use one file at once. */
typedef struct handful_project handful_project;

/** What becomes of a label whose image is gone, when its path now holds other bytes. */
typedef enum {
    HANDFUL_CHANGED_AUTO, /**< A few files keep theirs and a few rows do not; many is an error. */
    HANDFUL_CHANGED_KEEP,
    HANDFUL_CHANGED_DROP
} handful_changed;

/** All zeros gives the defaults. */
typedef struct {
    bool create;        /**< The file need not exist: the first write makes it. */
    const char *who;    /**< The person who answers; NULL: the login name. */
    const char *source; /**< What the history says that direct answers came from; NULL: "api". */
    handful_changed changed;
    bool no_cache; /**< Read every file, where the feature cache knows the unchanged ones. */
} handful_project_options;

/** Identifies every sample by its content. `data` must outlive the project; its labels are unused.
 */
HANDFUL_API handful_status handful_project_open(const char *path, const handful_data *data,
                                                const handful_project_options *options,
                                                const handful_context *context,
                                                handful_project **project, handful_error *err);

HANDFUL_API void handful_project_close(handful_project *project);

typedef enum {
    HANDFUL_ACTION_LABEL,
    HANDFUL_ACTION_SKIP,
    HANDFUL_ACTION_RETRACT /**< Withdraws this person's label or skip. */
} handful_action;

typedef struct {
    size_t sample;
    handful_action action;
    const char *label; /**< A class's name, new or known; only for HANDFUL_ACTION_LABEL. */
} handful_answer;

/** Records the answers as one step: all or none. With HANDFUL_OK they have reached the disk. */
HANDFUL_API handful_status handful_project_answer(handful_project *project,
                                                  const handful_answer *answers, size_t count,
                                                  handful_error *err);

/** Keeps a class in the state even while no sample has it. A second call does nothing. */
HANDFUL_API handful_status handful_project_add_class(handful_project *project, const char *name,
                                                     handful_error *err);

typedef enum {
    HANDFUL_STEP_ANSWER,
    HANDFUL_STEP_IMPORT,
    HANDFUL_STEP_CLASS
} handful_step_kind;

/** It lives until the next undo, or the project's close. */
typedef struct {
    const char *source; /**< Of the step; NULL if there was none to undo. */
    size_t count;
    const size_t *samples; /**< Those of its images that the data has, in the step's order. */
} handful_undone;

/** Takes back this person's latest step of a kind; called again, the one before. */
HANDFUL_API handful_status handful_project_undo(handful_project *project, handful_step_kind kind,
                                                handful_undone *undone, handful_error *err);

typedef struct {
    const char *who, *label;
    const char *time; /**< UTC, as in 2025-01-31T09:30:00.000Z. */
} handful_opinion;

/** An image to which people gave different labels. */
typedef struct {
    size_t sample;
    size_t count;
    const handful_opinion *opinions; /**< The last is the latest, and counts. */
} handful_conflict;

/** A snapshot, which needs nothing else to live and which threads may share. */
typedef struct {
    bool exists; /**< The file does. */
    /** Classes are in order of first use. Their numbers may differ in the next snapshot. */
    handful_answers answers;
    const size_t *class_sizes;
    size_t labelled, skipped; /**< Samples; a copy has its original's answer. */
    const handful_conflict *conflicts;
    size_t conflict_count;
    const size_t *changed; /**< Samples that have an answer only by their path; ascending. */
    size_t changed_count;
    size_t missing; /**< Images with an answer that the data lacks. The file keeps them. */
} handful_project_state;

/** The state now, with all that other processes have written. Linear in samples and events. */
HANDFUL_API handful_status handful_project_read(handful_project *project,
                                                handful_project_state **state, handful_error *err);

HANDFUL_API void handful_project_state_free(handful_project_state *state);

/**
 * Whether the file has been made, or another handle or process has written to it, since this
 * handle's last read. Constant time.
 */
HANDFUL_API handful_status handful_project_outdated(handful_project *project, bool *outdated,
                                                    handful_error *err);

typedef struct {
    /** A table, .npy, export of Label Studio or CVAT, folder or project; NULL: the data's labels.
     */
    const char *path;
    const char *id_column, *label_column; /**< NULL: recognise them. */
} handful_import_options;

typedef struct {
    const char *format;
    size_t added;             /**< Answers that are new, or replace the same person's. */
    size_t replaced;          /**< Those of them that do replace one. */
    size_t unchanged;         /**< The person had said so already. */
    size_t outdated;          /**< Passed over, because the person has said otherwise since. */
    const char *const *notes; /**< Sentences that say what was ignored or assumed. */
    size_t note_count;
} handful_import_report;

/** Adds what a source says, as one step: all or none. It never removes an answer by omission. */
HANDFUL_API handful_status handful_project_import(handful_project *project,
                                                  const handful_import_options *options,
                                                  const handful_context *context,
                                                  handful_import_report **report,
                                                  handful_error *err);

HANDFUL_API void handful_import_report_free(handful_import_report *report);

typedef struct {
    const char *output; /**< A CSV of the labels and skips; "-" is standard output; may be NULL. */
    const char *folder; /**< Receives class folders of links to the labelled images; may be NULL. */
    bool copy;          /**< Copies, not links. */
    /** The answers' source, or NULL. With it, `output` may hold answers that were since changed. */
    handful_project *project;
} handful_export_options;

/** Writes the answers so far, whole or not at all. */
HANDFUL_API handful_status handful_answers_export(const handful_data *data,
                                                  const handful_answers *answers,
                                                  const handful_export_options *options,
                                                  const handful_context *context,
                                                  handful_error *err);

#endif
