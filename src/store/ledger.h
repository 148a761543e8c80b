/*
 * A project file: steps, each with its events, that are only ever added. An undo is a step that
 * names another. Every call is one transaction.
 */
#ifndef HANDFUL_STORE_LEDGER_H
#define HANDFUL_STORE_LEDGER_H

#include <time.h>

#include "data/text.h"
#include "handful/project.h"
#include "store/digest.h"

typedef struct handful_database handful_ledger;

handful_status handful_ledger_open(const char *path, bool create, handful_ledger **ledger,
                                   handful_error *err);
void handful_ledger_close(handful_ledger *ledger);

typedef struct {
    handful_digest content;
    const char *path, *who;
    handful_action action;
    const char *label;
    const char *time; /* ISO 8601; NULL is now */
} handful_event;

typedef struct {
    const char *name;
    bool declared; /* it was added by itself, and not only with a label */
} handful_ledger_class;

typedef struct {
    const handful_event *events;
    size_t event_count;
    const handful_ledger_class *classes;
    size_t class_count;
} handful_entries;

/*
 * Each person's last event for each image, by content and then by time; and every class that was
 * ever named, oldest first. The memory is the pool's.
 */
handful_status handful_ledger_read(handful_ledger *ledger, handful_pool *pool,
                                   handful_entries *standing, handful_error *err);

/* A number, not 0, that changes whenever another handle has written. */
handful_status handful_ledger_revision(handful_ledger *ledger, int64_t *revision,
                                       handful_error *err);

/* Whether the image was given this label (empty for a skip), and another answer since that time. */
handful_status handful_ledger_recall(handful_ledger *ledger, const handful_digest *content,
                                     const char *label, time_t since, bool *said,
                                     handful_error *err);

typedef struct {
    handful_step_kind kind;
    const char *who, *source;
} handful_step;

/*
 * Adds the events and the declared classes. An import leaves out what is known or outdated, and
 * counts in `tally`. A step that would be empty is not written.
 */
handful_status handful_ledger_append(handful_ledger *ledger, const handful_step *step,
                                     const handful_entries *entries, const handful_context *context,
                                     handful_import_report *tally, handful_error *err);

/* Undoes the person's last step of that kind, and gives its source (or NULL) and its events. */
handful_status handful_ledger_undo(handful_ledger *ledger, const handful_step *step,
                                   handful_pool *pool, const char **source, handful_entries *undone,
                                   handful_error *err);

#endif
