/* The run history: every finished training run, by a digest of all that decided it. */
#ifndef HANDFUL_STORE_HISTORY_H
#define HANDFUL_STORE_HISTORY_H

#include "base/memory.h"
#include "handful/train.h"
#include "store/digest.h"

typedef struct handful_database handful_history;

/* Opens or creates it in $HANDFUL_HISTORY, else in the XDG data folder. */
handful_status handful_history_open(handful_history **history, handful_error *err);
void handful_history_close(handful_history *history);

/* What a run was, for those who learn from the history. */
typedef struct {
    handful_digest key;
    const char *data;         /* the path as given */
    handful_digest test_key;  /* of the test samples: accuracies compare where it is equal */
    handful_digest train_key; /* of the samples trained on */
    const char *method, *parameters;
    size_t size;
    double share;
    const handful_train_setup *setup;
    uint64_t seed;
} handful_history_entry;

/* A run that is there already stays as it is. */
handful_status handful_history_add(handful_history *history, const handful_history_entry *entry,
                                   const handful_run *run, handful_error *err);

/* The run's arrays go into the arena. */
handful_status handful_history_find(handful_history *history, const handful_digest *key,
                                    handful_arena *arena, handful_run *run, bool *found,
                                    handful_error *err);

typedef struct {
    handful_history_entry entry;
    handful_run run;
} handful_past_run;

/*
 * Adds all the runs or none, each in place of any with its key. They have no `recall`. One without
 * a `setup` only removes.
 */
handful_status handful_history_replace(handful_history *history, const handful_past_run *runs,
                                       size_t count, handful_error *err);

/* An entry that is read back has its keys, size, share and seed; its setup lasts only for a call.
 */
typedef struct {
    const char *net;
    bool (*wanted)(const void *user, const handful_history_entry *entry);
    const void *user;
} handful_history_query;

/* The runs go into the arena, oldest first. */
handful_status handful_history_list(handful_history *history, const handful_history_query *query,
                                    handful_arena *arena, handful_past_run **runs, size_t *count,
                                    handful_error *err);

#endif
