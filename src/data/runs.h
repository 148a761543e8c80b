/* Reads a CSV of runs from the user's own trainer. docs/plan.md has the columns. */
#ifndef HANDFUL_DATA_RUNS_H
#define HANDFUL_DATA_RUNS_H

#include "base/memory.h"
#include "handful/plan.h"

/* What a row leaves empty is NaN. Accuracies are from 0 to 1. */
typedef struct {
    const char *name;
    const char *subset; /* the run's own name, if it gives none */
    double share;       /* in (0, 1] */
    double accuracy;
    double seconds;
    double early[HANDFUL_SUBSET_EPOCHS];
    size_t epochs; /* of `early`, those before the first empty one */
    size_t line;
} handful_listed_run;

typedef struct {
    const char *net;
    handful_listed_run *runs;
    size_t count;
    const char **removed; /* the names of runs to forget; no name is in the list twice */
    size_t removed_count;
} handful_run_list;

/* A `size` column counts out of `samples`. Everything lives in the arena. */
handful_status handful_read_runs(const char *path, size_t samples, handful_arena *arena,
                                 handful_run_list *list, handful_error *err);

#endif
