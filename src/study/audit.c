/* From copies, doubts and distances to one ranked list of findings. */
#include "study/audit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/room.h"
#include "study/doubts.h"
#include "study/duplicates.h"
#include "study/examples.h"
#include "study/quantile.h"
#include "study/stack.h"

#define MOST_TEST_COPIES 32     /* that are compared with one leaked sample */
#define OUTLIER_DEVIATIONS 2.5f /* which one in 160 of a normal population passes */
#define QUARTILE_DEVIATIONS 0.6745f
#define BYTES_A_SAMPLE ((size_t)300) /* at least, as measured */

/* A set of copies. Rows of the test set are never 0, so that can mean none. */
typedef struct {
    size_t size;           /* without the test set's rows */
    size_t keeper, second; /* the row with the likeliest label, and another */
    size_t first_test;     /* the others follow by `next_test` */
    const char *label;     /* the first that was seen */
    bool conflict, test_conflict;
    float score; /* of its most alike members */
    size_t number;
} cluster;

typedef struct {
    handful_finding finding;
    cluster *cluster; /* NULL for a label or an outlier */
    float rank;       /* within its kind */
    bool leads;       /* its cluster */
} entry;

typedef struct {
    handful_stack stack;
    const handful_data_info *info;
    handful_duplicates duplicates;
    handful_doubt *doubts;
    cluster *clusters; /* at their lowest rows */
    size_t *next_test;
    entry *entries;
    size_t count, capacity;
    bool failed; /* for want of memory */
    bool exact;
    handful_audit_report *report;
} auditor;

const char *handful_finding_name(handful_finding_kind kind)
{
    static const char *const names[] = {"duplicate", "leak", "label", "outlier"};
    return (size_t)kind < HANDFUL_COUNT(names) ? names[kind] : "unknown";
}

static const handful_data *set_of(const auditor *a, size_t row)
{
    return row < a->stack.own ? a->stack.data : a->stack.test;
}

static const char *id_of(const auditor *a, size_t row)
{
    handful_id_buffer buffer;
    return handful_arena_format(a->stack.arena, "%s",
                                handful_data_id(set_of(a, row), a->stack.samples[row], &buffer));
}

static cluster *cluster_of(const auditor *a, size_t row)
{
    return &a->clusters[a->duplicates.cluster[row]];
}

static void add(auditor *a, size_t row, entry item)
{
    item.finding.sample = a->stack.samples[row];
    a->failed |= !handful_reserve(&a->entries, &a->capacity, a->count + 1, sizeof item);
    if (!a->failed)
        a->entries[a->count++] = item;
}

static handful_status examine(auditor *a, handful_error *err)
{
    const handful_stack *s = &a->stack;
    const size_t rows = s->features.rows;
    size_t *class_sizes = handful_arena_alloc(s->scratch, rows, sizeof *class_sizes);
    a->doubts = handful_arena_alloc(s->scratch, s->own, sizeof *a->doubts);
    a->clusters = handful_arena_alloc(s->scratch, rows, sizeof *a->clusters);
    a->next_test = handful_arena_alloc(s->scratch, rows, sizeof *a->next_test);
    const handful_examples examples = {
        s->features, s->labels, a->info->classes, .count = s->own,
        .groups = handful_gather_groups(a->info->groups, s->samples, s->own, s->scratch)};
    if (s->scratch->failed)
        return handful_fail_memory(err, "the audit");
    for (size_t row = 0; row < rows; row++)
        class_sizes[row] = row < s->own && s->labels[row] != HANDFUL_UNLABELLED
                               ? a->info->class_sizes[s->labels[row]]
                               : rows / HANDFUL_ASSUMED_CLASSES;
    a->duplicates =
        (handful_duplicates){s->features, s->thumbnails, class_sizes, .exact = a->exact};
    HANDFUL_CHECK(handful_duplicates_find(&a->duplicates, s->context, s->scratch, err));
    a->report->index_recall = a->duplicates.index_recall;
    return handful_doubts_find(&examples, a->duplicates.cluster, HANDFUL_MOST_FOLDS, s->context,
                               a->doubts, err);
}

/* The two sets' classes are matched by name. */
static bool label_differs(const auditor *a, size_t row, cluster *c)
{
    const int32_t label = a->stack.labels[row];
    if (label == HANDFUL_UNLABELLED)
        return false;
    const char *name = handful_data_describe(set_of(a, row))->class_names[label];
    c->label = c->label ? c->label : name;
    return strcmp(c->label, name) != 0;
}

static float trust(const auditor *a, size_t row)
{
    return a->stack.labels[row] == HANDFUL_UNLABELLED ? -1 : a->doubts[row].own;
}

static void gather_clusters(const auditor *a)
{
    for (size_t row = 0; row < a->stack.own; row++) {
        cluster *c = cluster_of(a, row);
        c->conflict |= label_differs(a, row, c);
        if (c->size == 0 || trust(a, row) > trust(a, c->keeper)) {
            c->second = c->keeper;
            c->keeper = row;
        } else if (c->size == 1) {
            c->second = row;
        }
        c->size++;
    }
    for (size_t row = a->stack.features.rows; row-- > a->stack.own;) {
        cluster *c = cluster_of(a, row);
        c->test_conflict |= label_differs(a, row, c);
        a->next_test[row] = c->first_test;
        c->first_test = row;
        a->report->leaked_test_samples += c->size > 0;
    }
}

static void list_duplicate(auditor *a, size_t row, cluster *c)
{
    const size_t other = row == c->keeper ? c->second : c->keeper;
    const float score = handful_duplicates_similarity(&a->duplicates, HANDFUL_MIN(row, other),
                                                      HANDFUL_MAX(row, other));
    c->score = fmaxf(c->score, score);
    a->report->clusters += row == c->keeper;
    a->report->conflicts += row == c->keeper && c->conflict;
    add(a, row,
        (entry){{HANDFUL_FINDING_DUPLICATE, .other_id = id_of(a, other), .score = score,
                 .conflict = c->conflict},
                c,
                .leads = row == c->keeper});
}

static void list_leak(auditor *a, size_t row, cluster *c)
{
    size_t best = 0;
    float score = -1;
    for (size_t i = 0, other = c->first_test; other && i < MOST_TEST_COPIES && score < 1;
         i++, other = a->next_test[other]) {
        const float similarity = handful_duplicates_similarity(&a->duplicates, row, other);
        best = similarity > score ? other : best;
        score = fmaxf(score, similarity);
    }
    add(a, row,
        (entry){{HANDFUL_FINDING_LEAK, .other_id = id_of(a, best), .score = score,
                 .conflict = c->conflict || c->test_conflict},
                c});
}

static void list_doubt(auditor *a, size_t row, const handful_doubt *doubt)
{
    const char *name =
        handful_arena_format(a->stack.arena, "%s", a->info->class_names[doubt->guess]);
    add(a, row, (entry){{HANDFUL_FINDING_LABEL, .score = 1 - doubt->own, .likely_label = name}});
}

/*
 * Isolation is judged on a log scale, and its deviation comes from the upper half alone, since
 * dense clumps stretch the lower. A sparse or rare class is judged from its own median.
 */
static handful_status list_outliers(auditor *a, handful_error *err)
{
    const handful_stack *s = &a->stack;
    float *logs = handful_arena_alloc(s->scratch, s->own, sizeof *logs);
    float *sorted = handful_arena_alloc(s->scratch, s->own, sizeof *sorted);
    if (!logs || !sorted)
        return handful_fail_memory(err, "the outliers");
    size_t count = 0;
    for (size_t row = 0; row < s->own; row++) {
        logs[row] = a->duplicates.cluster[row] == row ? logf(a->duplicates.isolation[row]) : NAN;
        if (!isnan(logs[row]))
            sorted[count++] = logs[row];
    }
    const float *medians =
        handful_class_medians(logs, s->labels, s->own, a->info->classes, s->scratch);
    if (!medians)
        return handful_fail_memory(err, "the outliers");
    const float median = handful_quantile(sorted, count, 0.5);
    const float deviation = (handful_quantile(sorted, count, 0.75) - median) / QUARTILE_DEVIATIONS;
    for (size_t row = 0; deviation > 0 && row < s->own; row++) {
        const int32_t label = s->labels[row];
        const float usual = label == HANDFUL_UNLABELLED ? median : fmaxf(median, medians[label]);
        const float score = (logs[a->duplicates.cluster[row]] - usual) / deviation;
        if (score > OUTLIER_DEVIATIONS)
            add(a, row, (entry){{HANDFUL_FINDING_OUTLIER, .score = score}});
    }
    return HANDFUL_OK;
}

static int in_order(const void *left, const void *right)
{
    const entry *x = left, *y = right;
    if (x->finding.kind != y->finding.kind)
        return x->finding.kind < y->finding.kind ? -1 : 1;
    if (x->rank != y->rank)
        return x->rank > y->rank ? -1 : 1;
    if (x->cluster != y->cluster)
        return x->cluster < y->cluster ? -1 : 1;
    if (x->leads != y->leads)
        return x->leads ? -1 : 1;
    if (x->finding.score != y->finding.score)
        return x->finding.score > y->finding.score ? -1 : 1;
    return (x->finding.sample > y->finding.sample) - (x->finding.sample < y->finding.sample);
}

static handful_status rank_findings(auditor *a, handful_error *err)
{
    handful_finding *findings = handful_arena_alloc(a->stack.arena, a->count, sizeof *findings);
    if (a->failed || a->stack.arena->failed)
        return handful_fail_memory(err, "the findings");
    for (size_t i = 0; i < a->count; i++) {
        entry *e = &a->entries[i];
        e->rank =
            e->finding.kind == HANDFUL_FINDING_DUPLICATE ? e->cluster->score : e->finding.score;
    }
    if (a->count > 0)
        qsort(a->entries, a->count, sizeof *a->entries, in_order);
    for (size_t i = 0, numbered = 0; i < a->count; i++) {
        cluster *c = a->entries[i].cluster;
        if (c && !c->number)
            c->number = ++numbered;
        findings[i] = a->entries[i].finding;
        findings[i].cluster = c ? c->number : 0;
        a->report->counts[findings[i].kind]++;
    }
    a->report->findings = findings;
    a->report->count = a->count;
    return HANDFUL_OK;
}

static handful_status list_findings(auditor *a, handful_error *err)
{
    gather_clusters(a);
    for (size_t row = 0; row < a->stack.own; row++) {
        cluster *c = cluster_of(a, row);
        if (c->size > 1)
            list_duplicate(a, row, c);
        if (c->first_test)
            list_leak(a, row, c);
        if (a->doubts[row].doubtful)
            list_doubt(a, row, &a->doubts[row]);
        a->report->labels_checked += a->doubts[row].judged;
        a->report->weak_features |= a->doubts[row].checked && !a->doubts[row].judged;
        HANDFUL_CHECK(handful_progress(a->stack.context, "ranking", row, a->stack.own, err));
    }
    HANDFUL_CHECK(list_outliers(a, err));
    return rank_findings(a, err);
}

static handful_status check_memory(const auditor *a, handful_error *err)
{
    const handful_data *test = a->stack.test;
    const size_t samples = a->info->samples + (test ? handful_data_describe(test)->samples : 0);
    const size_t picture =
        sizeof(handful_thumbnail) + HANDFUL_THUMBNAIL_SIDE * HANDFUL_THUMBNAIL_SIDE * 3;
    const size_t each = BYTES_A_SAMPLE + (a->info->features.values ? 0 : picture);
    return handful_check_memory((double)samples * (double)each, "this audit's lists",
                                "audit the data in parts", err);
}

handful_status handful_study_audit(const handful_data *data, const handful_data *test,
                                   const handful_audit_options *options,
                                   const handful_context *context, handful_arena *arena,
                                   handful_audit_report *report, handful_error *err)
{
    const double started = handful_seconds();
    handful_status status;
    handful_arena scratch = {0};
    auditor a = {{data, test, &options->embed, context, arena, &scratch},
                 handful_data_describe(data),
                 .exact = options->exact,
                 .report = report};
    HANDFUL_TRY(check_memory(&a, err));
    HANDFUL_TRY(handful_stack_load(&a.stack, err));
    HANDFUL_TRY(examine(&a, err));
    HANDFUL_TRY(list_findings(&a, err));
    report->embedding = a.stack.report;
    report->test_embedding = a.stack.test_report;
    report->seconds =
        handful_seconds() - started - report->embedding.seconds - report->test_embedding.seconds;
done:
    free(a.entries);
    handful_arena_release(&scratch);
    return status;
}
