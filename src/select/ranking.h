/* Most methods with a budget give each row a key, and keep the highest keys that have room. */
#ifndef HANDFUL_SELECT_RANKING_H
#define HANDFUL_SELECT_RANKING_H

#include "base/random.h"
#include "select/table.h"

typedef struct {
    double key;
    size_t index;
} handful_ranked;

/* Highest key first; ties go to the lowest index. */
void handful_sort_ranked(handful_ranked *items, size_t count);

/* Sorts likewise, and then makes each key its rank from 0. Ties share the first one's. */
void handful_sort_to_ranks(handful_ranked *items, size_t count);

/* Puts the first `wanted` of that order in front, and spoils the rest. Quick if they are few. */
void handful_sort_first(handful_ranked *items, size_t count, size_t wanted);

/* Called for each row in turn, with one stream of random numbers. */
typedef double (*handful_key_fn)(const handful_method_call *call, size_t row,
                                 handful_random *random);

/* All rows, sorted by key. The result lives in the call's arena, as does the next one's. */
handful_status handful_rank_rows(const handful_method_call *call, handful_key_fn key,
                                 handful_ranked **ranking, handful_error *err);

/* What each class lacks of its share of the budget, given the rows that are already kept. */
handful_status handful_class_room(const handful_method_call *call, size_t **room,
                                  handful_error *err);

/* Fills each class's quota with its highest keys. */
handful_status handful_keep_highest(const handful_method_call *call, handful_key_fn key,
                                    handful_error *err);

#endif
