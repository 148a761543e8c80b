/* What judges a subset: a network is trained on it and tested, and the run is remembered. */
#ifndef HANDFUL_STUDY_TRAINER_H
#define HANDFUL_STUDY_TRAINER_H

#include "store/history.h"
#include "study/split.h"

/* Points into itself, so it must not be copied. */
typedef struct {
    handful_split split;
    handful_regimen regimen;
    handful_history *history; /* NULL on a rank that only serves */
    const char *state_folder;
    handful_digest weights_key, test_key, validation_key;
} handful_trainer;

/*
 * Checks all that needs no image, and plans `trainer->split`, whose inputs but the regimen the
 * caller has filled in. Close the trainer even after a failure.
 */
handful_status handful_trainer_open(handful_trainer *trainer, handful_error *err);

/* Opens the history, and gets the pre-trained weights and the images or features. */
handful_status handful_trainer_load(handful_trainer *trainer, handful_error *err);
void handful_trainer_close(handful_trainer *trainer);

/* Each parts the loaded split anew: as handful_split_next_fold, or to end its being `untested`. */
handful_status handful_trainer_next_fold(handful_trainer *trainer, bool *moved, handful_error *err);
handful_status handful_trainer_hold_out_test(handful_trainer *trainer, handful_error *err);

/* Times a few steps of a network: the seconds that each sample adds to a run of all its epochs. */
handful_status handful_trainer_pace(const handful_trainer *trainer, double *seconds,
                                    handful_error *err);

/* The history's runs with this network, schedule and validation split, whatever their test data. */
handful_status handful_trainer_list_kin(const handful_trainer *trainer, handful_past_run **runs,
                                        size_t *count, handful_error *err);

typedef struct {
    const size_t *rows; /* some of the split's candidates */
    size_t count;
    const char *method, *parameters; /* for the history */
    const char *checkpoint;          /* where the weights go; may be NULL */
    /* Unless 0, it stops after these, untested; its accuracy is the last on the validation split.
     */
    size_t first_epochs;
} handful_trial;

/* Marks each sample that a selection's file names, and counts them. */
handful_status handful_trainer_read_subset(const handful_trainer *trainer, const char *path,
                                           bool **chosen, size_t *count, handful_error *err);

/* Gives the trial the candidates that are chosen; NULL chooses all. Fails if that is under two. */
handful_status handful_trainer_list(const handful_trainer *trainer, const bool *chosen,
                                    handful_trial *trial, handful_error *err);

/* Names a run by the content of all that decides it. */
handful_history_entry handful_trainer_name(const handful_trainer *trainer,
                                           const handful_trial *trial, uint64_t seed);

/*
 * Trains from the entry's seed, or resumes; tests; and adds the run to the history, even if it
 * ends in HANDFUL_ERR_DIVERGED. Progress is told to `context`, in steps.
 */
handful_status handful_trainer_run(const handful_trainer *trainer, const handful_trial *trial,
                                   const handful_history_entry *entry,
                                   const handful_context *context, handful_run *run,
                                   handful_error *err);

/* The history's run, or else a new one. Either way, HANDFUL_ERR_DIVERGED if it diverged. */
handful_status handful_trainer_recall(const handful_trainer *trainer, const handful_trial *trial,
                                      const handful_history_entry *entry,
                                      const handful_context *context, handful_run *run,
                                      bool *reused, handful_error *err);

#endif
