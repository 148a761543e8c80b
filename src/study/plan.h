#ifndef HANDFUL_STUDY_PLAN_H
#define HANDFUL_STUDY_PLAN_H

#include "base/memory.h"
#include "study/pilots.h"

typedef struct {
    const handful_data *data;
    const handful_plan_options *options;
    /* From a selection, with an item for each sample. Each may be NULL. */
    const int32_t *wanted; /* HANDFUL_UNLABELLED for one to leave out */
    const float *own_scores;
    handful_lender lender;
} handful_plan_task;

/* handful_plan_size, into a zeroed result whose memory is the arena's. */
handful_status handful_study_plan(const handful_plan_task *task, const handful_context *context,
                                  handful_arena *arena, handful_planned *plan, handful_error *err);

/* Checks the goal, the method and the recipe, which need no data. */
handful_status handful_plan_check(const handful_plan_options *options,
                                  const handful_method_info **method, handful_error *err);

#endif
