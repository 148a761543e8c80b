/* Picks from a class so that the picks are distributed as the class is. */
#ifndef HANDFUL_SELECT_MATCH_H
#define HANDFUL_SELECT_MATCH_H

#include "select/table.h"

typedef struct {
    size_t *rows; /* what is matched, the kept included; it may be reordered */
    size_t count;
    bool *eligible;   /* for each row of the input */
    size_t wanted;    /* more than are kept; at most the eligible that are not */
    uint8_t *weights; /* for each row of the input, how much it counts; at least 1 */
} handful_match;

/* Marks that many more as kept, by kernel herding in the features and the proxy's together. */
handful_status handful_keep_matching(const handful_method_call *call, const handful_match *match,
                                     handful_error *err);

#endif
