/* Which of a class's samples a network can use: not the hardest, and least of all the easiest. */
#ifndef HANDFUL_SELECT_FOCUS_H
#define HANDFUL_SELECT_FOCUS_H

#include "select/match.h"

/*
 * For the sound rows of one class, `had` kept and `open` not: makes the hardest ineligible, and
 * lowers the weights of those that the picks need not stand for. `depth`, up to 1, scales the cut.
 */
handful_status handful_focus(const handful_method_call *call, size_t label, size_t had, size_t open,
                             double depth, const handful_match *match, handful_error *err);

/* Leaves eligible only those of the eligible rows that have the lowest margins. */
handful_status handful_focus_on_unlearnt(const handful_method_call *call, const float *margins,
                                         const handful_match *match, handful_error *err);

#endif
