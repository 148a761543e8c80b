/*
 * A learning curve between many pilots, by local regression (Cleveland 1979). It assumes no shape,
 * so it follows a method whose subsets beat the whole set.
 */
#ifndef HANDFUL_STUDY_SMOOTHING_H
#define HANDFUL_STUDY_SMOOTHING_H

#include "study/readings.h"

/*
 * Fills in the bands of a point, from its size, which is within the readings'. The last reading is
 * of all that they were selected from, and `whole` is the accuracy that counts as a relative 1.
 */
void handful_smooth_at(const handful_readings *readings, double whole, handful_plan_point *point);

/* The variance, from its judges alone, of the gap between the whole set's accuracy and a share's.
 */
double handful_gap_variance(double accuracy, double whole, double share, double judges);

#endif
