/* Runs a selection method on arrays. */
#ifndef HANDFUL_SELECT_METHOD_H
#define HANDFUL_SELECT_METHOD_H

#include "handful/context.h"
#include "handful/matrix.h"
#include "handful/methods.h"

#define HANDFUL_PROXY_LAYERS ((size_t)3)

/* A small network that learns from some rows, to show which of the others they leave unlearnt. */
typedef struct {
    /* Sets each asked row's margin, which is lower the worse it does. NULL: there is no pupil. */
    handful_status (*examine)(const void *school, const bool *taught, const bool *asked,
                              const handful_context *context, float *margins, handful_error *err);
    const void *school;
    size_t least_taught, most_taught;
} handful_pupil;

/* What an inspection found, with an item for each row. Any of it may be missing. */
typedef struct {
    const size_t *original; /* the lowest of its near-copies and itself */
    const bool *doubtful;   /* its label is probably wrong */
    const int32_t *themes;  /* stand in for labels, where there are none */
    size_t theme_count;
    /* How a small network that was trained briefly on the images sees it, last layer first. */
    handful_matrix proxy[HANDFUL_PROXY_LAYERS];
    const float *proxy_scores; /* higher is easier */
    handful_pupil pupil;
    /* The share of sound labels that the proxy, or else the head, gets wrong. */
    double error;
    const double *class_errors; /* the same in each class, where the labels are real */
    size_t error_rows;          /* that it learnt from; 0 if the error is not known */
} handful_evidence;

/* What the method's info does not call for may be NULL. */
typedef struct {
    size_t rows;
    handful_matrix features;
    const int32_t *labels; /* each in [0, classes); a class may be empty */
    size_t classes;
    const float *scores; /* finite, higher is easier; draws need them >= 0 */
    size_t budget;       /* at most `rows`; 0: none */
    handful_method_parameters parameters;
    const bool *have; /* marks rows that must be kept, within the budget; may be NULL */
    const handful_evidence *evidence; /* may be NULL, even for a method that inspects */
} handful_method_input;

/* The caller provides both arrays, zeroed, with one item for each row. */
typedef struct {
    bool *kept;
    float *detail;           /* the method's own figure for each row, if it has one */
    const char *detail_name; /* such as "weakness"; NULL if `detail` was not filled */
    double index_recall;     /* 0 unless it used a cluster index */
} handful_method_output;

/* NULL is the default method. An unknown name's message lists the known ones. */
handful_status handful_method_find(const char *name, const handful_method_info **method,
                                   handful_error *err);

/* Checks all that needs no data, so that a job can fail before it embeds. */
handful_status handful_method_check(const handful_method_info *method,
                                    const handful_method_parameters *parameters, bool has_budget,
                                    handful_error *err);

/* Keeps exactly `budget` rows, if there is one. The same at any thread count. */
handful_status handful_method_run(const handful_method_info *method,
                                  const handful_method_input *input, const handful_context *context,
                                  handful_method_output *output, handful_error *err);

/* Shares `budget` (at most the sum of `sizes`) among classes. Refuses to leave one without any. */
handful_status handful_quotas(const size_t *sizes, size_t classes, size_t budget,
                              handful_balance balance, size_t *quotas, handful_error *err);

#endif
