/* Training runs over several ranks. Each takes the next run when it is free. */
#ifndef HANDFUL_STUDY_TRAINER_RANKS_H
#define HANDFUL_STUDY_TRAINER_RANKS_H

#include "study/trainer.h"

typedef struct {
    handful_trial trial;
    const handful_history_entry *entry;
} handful_errand;

/*
 * Makes the runs, largest first, and adds each to the history as it ends, even if it diverged.
 * Reorders the errands. Progress is in samples.
 */
handful_status handful_trainer_spread(const handful_trainer *trainer, handful_errand *errands,
                                      size_t count, handful_error *err);

/* Another rank's part in that. */
handful_status handful_trainer_serve(const handful_context *context, handful_arena *arena,
                                     handful_error *err);

#endif
