/* The pupil: a small network that learns from a selection's first picks, and tries the rest. */
#ifndef HANDFUL_STUDY_PUPIL_H
#define HANDFUL_STUDY_PUPIL_H

#include "select/method.h"
#include "study/school.h"

/* The school must outlive it. A margin is the own class's logit less the others' log-sum-exp. */
handful_pupil handful_pupil_of(const handful_school *school);

#endif
