/* Tests the very subset that a linear plan stands for, so that the answer owes nothing to luck. */
#ifndef HANDFUL_STUDY_CONFIRM_H
#define HANDFUL_STUDY_CONFIRM_H

#include "study/pilots.h"

/*
 * For a plan with a curve from spanning pilots. Where the answer is a small part of the set, moves
 * it to the first size, from the likely one up, whose subset is seen to meet the target.
 */
handful_status handful_confirm(const handful_pilot_brief *brief, handful_planned *plan,
                               handful_error *err);

#endif
