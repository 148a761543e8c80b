/** What is wrong with a data set: copies, leaks, doubtful labels, outliers. See docs/audit.md. */
#ifndef HANDFUL_AUDIT_H
#define HANDFUL_AUDIT_H

#include "handful/embed.h"

typedef enum {
    HANDFUL_FINDING_DUPLICATE,
    HANDFUL_FINDING_LEAK,
    HANDFUL_FINDING_LABEL,
    HANDFUL_FINDING_OUTLIER,
    HANDFUL_FINDING_KINDS
} handful_finding_kind;

/** "duplicate", "leak", "label" or "outlier". */
HANDFUL_API const char *handful_finding_name(handful_finding_kind kind);

/** One thing about one sample of the audited data. */
typedef struct {
    handful_finding_kind kind;
    size_t sample;
    size_t cluster;       /**< Its set of copies, counted from 1; 0 for a label or an outlier. */
    const char *other_id; /**< Of a duplicate's cluster, or a leak's test sample; else NULL. */
    float score;          /**< Higher is surer. Only those of one kind compare. */
    const char *likely_label; /**< For a doubtful label; else NULL. */
    bool conflict;            /**< The cluster's samples have different labels. */
} handful_finding;

/** All zeros gives the defaults. */
typedef struct {
    handful_embed_options embed;
    const char *output; /**< A CSV; "-" is standard output; NULL: no file. */
    bool exact;         /**< Compare all pairs, even where a large set would get a cluster index. */
} handful_audit_options;

typedef struct {
    /** By kind, and then surest first. A cluster is together, led by the sample to keep. */
    const handful_finding *findings;
    size_t count;
    size_t counts[HANDFUL_FINDING_KINDS];
    size_t clusters;            /**< Of duplicates. */
    size_t conflicts;           /**< Those of them whose labels differ. */
    size_t leaked_test_samples; /**< Test samples with a copy in the data. */
    size_t labels_checked;      /**< Samples whose label was judged. */
    bool weak_features;         /**< None was, since the heads dispute most labels. */
    double index_recall; /**< Of the cluster index, on a sample; 0 if all pairs were compared. */
    handful_embed_report embedding, test_embedding;
    double seconds; /**< Without the embedding. */
} handful_audit_report;

/**
 * Audits the data, and writes the CSV whole or not at all. Needs no labels. The same at any thread
 * count. Without the index, O(n^2 d) time for the n samples of both sets.
 *
 * @param test  Only searched for copies of the data's samples; may be NULL.
 */
HANDFUL_API handful_status handful_audit(const handful_data *data, const handful_data *test,
                                         const handful_audit_options *options,
                                         const handful_context *context,
                                         handful_audit_report **report, handful_error *err);

HANDFUL_API void handful_audit_report_free(handful_audit_report *report);

#endif
