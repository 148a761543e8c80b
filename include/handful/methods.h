/** The selection methods, and their parameters. docs/methods.md defines each. */
#ifndef HANDFUL_METHODS_H
#define HANDFUL_METHODS_H

#include <stdbool.h>
#include <stddef.h>

#include "handful/status.h"

typedef enum {
    HANDFUL_BUDGET_NEEDED,
    HANDFUL_BUDGET_OPTIONAL,
    HANDFUL_BUDGET_REFUSED /**< The method sets its own size. */
} handful_budget_use;

/** The bits for the parameters. A comparison can sweep the first three. */
enum {
    HANDFUL_USES_ET = 1,
    HANDFUL_USES_K = 2,
    HANDFUL_USES_P = 4,
    HANDFUL_USES_AIM = 8
};

/** The bits for the kinds of features. */
enum {
    HANDFUL_FEATURES_OWN = 1,       /**< The network's, or those that were given. */
    HANDFUL_FEATURES_COMPRESSED = 2 /**< The head's, unless compression is turned off. */
};

typedef struct {
    const char *name;
    const char *summary; /**< One line. */
    handful_budget_use budget;
    bool needs_labels;
    unsigned needs_features; /**< Which kind, or 0. */
    bool needs_scores;
    unsigned uses; /**< Which parameters it has. */
    bool inspects; /**< It looks for copies and doubtful labels, and may train a proxy. */
} handful_method_info;

/** The methods in turn, then NULL. The first is the default. */
HANDFUL_API const handful_method_info *handful_method_at(size_t position);

/** How a budget is shared among classes. */
typedef enum {
    HANDFUL_BALANCE_PROTECT = 0, /**< Between the other two: rare classes keep a larger share. */
    HANDFUL_BALANCE_PROPORTIONAL,
    HANDFUL_BALANCE_EQUAL
} handful_balance;

/** The network that will learn from a subset. */
typedef enum {
    HANDFUL_FOR_ANY = 0,
    HANDFUL_FOR_SCRATCH,
    HANDFUL_FOR_FINETUNE /**< A pre-trained one, or a head on its features. */
} handful_aim;

typedef struct {
    handful_balance balance;
    handful_aim aim; /**< auto. */
    double et;       /**< pop: values this close count as equal. */
    size_t weakness; /**< pop without a budget: keep below this; 0: the number of columns. */
    size_t k;        /**< egdis, bwcl: neighbours. */
    double p;        /**< bwcl: the largest share of a quota that boundary samples take. */
    bool exact;      /**< auto, bwcl: compare all pairs, however large the set. */
} handful_method_parameters;

/** The thesis's values. */
HANDFUL_API handful_method_parameters handful_method_defaults(void);

#endif
