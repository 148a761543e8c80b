/* Chooses the sizes of a plan's pilots, and selects, trains and judges each. */
#ifndef HANDFUL_STUDY_PILOTS_H
#define HANDFUL_STUDY_PILOTS_H

#include "study/forecast.h"
#include "study/selector.h"
#include "study/trainer.h"

/* A selection lends the plan its selector of the whole set, so that it is readied only once. */
typedef struct {
    /* May be NULL. It is called at most once, when the plan's aim is settled. */
    handful_status (*lend)(void *owner, handful_selector *selector, handful_error *err);
    void *owner;
} handful_lender;

typedef struct {
    handful_trainer *trainer; /* loaded, and holding out a fifth */
    const handful_plan_options *options;
    const handful_method_info *method;
    handful_select_settings settings; /* with the aim settled */
    const float *own_scores;          /* one for each sample; may be NULL */
    handful_lender lender;
} handful_pilot_brief;

/* Readies a selector on some of the split's samples, embedding them first if need be. */
handful_status handful_pilots_prepare(const handful_pilot_brief *brief,
                                      const handful_examples *pool, bool hasty,
                                      handful_arena *arena, handful_selector *selector,
                                      handful_error *err);

/* The pilots go into the split's arena. Sets the plan's `pilot_seconds` and `cut_short`. */
handful_status handful_pilots_run(const handful_pilot_brief *brief, handful_pilot_set *set,
                                  handful_planned *plan, handful_error *err);

#endif
