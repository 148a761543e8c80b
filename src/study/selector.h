/*
 * From some rows of labelled features to selections. Opening a selector is cheap and needs no
 * features, so a budget can be tried before the long work; it is scored once, and selected from
 * many times. Everything lives in the caller's arena.
 */
#ifndef HANDFUL_STUDY_SELECTOR_H
#define HANDFUL_STUDY_SELECTOR_H

#include <stdio.h>

#include "select/method.h"
#include "study/examples.h"
#include "study/inspection.h"

typedef struct {
    handful_select_settings settings;
    handful_examples candidates;
    handful_examples validation; /* the thesis's recipe only */
    size_t filled_classes;
    handful_method_input input; /* a row for each candidate; its features are the network's own */
    handful_matrix compressed;  /* the head's, if a method needs them */
    const handful_inspection *inspection; /* likewise */
} handful_selector;

/* Only the thesis's recipe uses `validation`, and needs it. */
handful_status handful_selector_open(const handful_examples *candidates,
                                     const handful_examples *validation,
                                     const handful_select_settings *settings, handful_arena *arena,
                                     handful_selector *selector, handful_error *err);

/* A budget as a count, 0 for none. Fails, saying what is possible, if it cannot be met. */
handful_status handful_selector_size(const handful_selector *selector, handful_budget budget,
                                     size_t *size, handful_error *err);

typedef struct {
    unsigned features; /* a bit for each kind */
    bool scores;
    const float *own_scores;       /* in place of the head's: one for each row of the features */
    const handful_data *inspected; /* the data, if a method inspects it */
    bool hasty;                    /* no selection trains a network of its own */
} handful_selector_needs;

void handful_selector_need(handful_selector_needs *needs, const handful_method_info *method,
                           const handful_data *data);

/* Fails if even a low estimate of the method's memory is too much. Needs no features yet. */
handful_status handful_selector_check_memory(const handful_selector *selector,
                                             const handful_selector_needs *needs,
                                             const handful_method_info *method, handful_error *err);

/* Gets the features and scores that are asked for, fitting the head only if need be. */
handful_status handful_selector_score(handful_selector *selector,
                                      const handful_selector_needs *needs,
                                      const handful_context *context, handful_arena *arena,
                                      handful_error *err);

/* Fills in `method`, `count`, `samples` (rows), the figures for each, and `method_seconds`. */
handful_status handful_selector_run(const handful_selector *selector,
                                    const handful_method_info *method, size_t size,
                                    const handful_context *context, handful_arena *arena,
                                    handful_selection *selection, handful_error *err);

/* As CSV, with the scores and the method's own figure. */
void handful_selection_write(FILE *stream, const handful_data *data,
                             const handful_selection *selection);

#endif
