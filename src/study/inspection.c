#include "study/inspection.h"

#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/copies.h"
#include "study/doubts.h"
#include "study/duplicates.h"
#include "study/examples.h"
#include "study/forest.h"
#include "study/proxy.h"
#include "study/pupil.h"
#include "study/themes.h"

#define AMPLE_CLASS ((size_t)400) /* half of it is enough to fit a head */
#define LEAST_SIMILARITY 0.5f     /* of a near-copy to the row that stands for it */
#define SURE_SIMILARITY 0.95f
#define MOST_FOLLOWERS 32 /* that are less alike than that */
#define MOST_LEADERS_TRIED 64
#define PRIOR_ROWS 20 /* pull a small class's error toward that of all */

typedef struct {
    handful_inspection *inspection;
    const handful_context *context;
    handful_arena *arena, scratch;
    size_t *original; /* a forest */
    int32_t *guesses; /* the proxy's, or else the heads'; may be NULL */
} inspector;

static handful_status consult_proxy(inspector *s, handful_error *err)
{
    handful_inspection *inspection = s->inspection;
    handful_examples seen = inspection->all;
    if (!inspection->data || seen.count < HANDFUL_LEAST_PROXY_IMAGES || seen.classes < 2)
        return HANDFUL_OK;
    const double started = handful_seconds();
    inspection->school = (handful_school){inspection->data, inspection->samples, seen,
                                          s->context->seed, inspection->no_cache};
    handful_proxy proxy;
    HANDFUL_CHECK(handful_proxy_find(&inspection->school, s->context, s->arena, &proxy, err));
    inspection->report.proxy = proxy.cached ? HANDFUL_PROXY_CACHED : HANDFUL_PROXY_TRAINED;
    inspection->report.proxy_seconds = handful_seconds() - started;

    handful_head_outputs outputs = {
        .scores = handful_arena_alloc(s->arena, seen.count, sizeof *outputs.scores),
        .guesses = handful_arena_alloc(&s->scratch, seen.count, sizeof *outputs.guesses)};
    if (!outputs.scores || !outputs.guesses)
        return handful_fail_memory(err, "the proxy's scores");
    memcpy(inspection->evidence.proxy, proxy.layers, sizeof proxy.layers);
    seen.features = *proxy.layers;
    if (!inspection->evidence.themes && !inspection->hasty)
        inspection->evidence.pupil = handful_pupil_of(&inspection->school);
    inspection->evidence.proxy_scores = outputs.scores;
    inspection->evidence.error_rows = HANDFUL_MIN(seen.count, HANDFUL_MOST_SCHOOL_IMAGES);
    s->guesses = outputs.guesses;
    return handful_probe(&seen, &seen, s->context, &outputs, err);
}

/* For a cluster, at its lowest row, and for a leader in it. Links are 1 + a row. */
typedef struct {
    size_t size, latest_leader;
    size_t followers, leader_before;
} crowd;

/*
 * A cluster may be a long chain, such as a video's frames, or a class that is merely compact. To
 * miss a burst costs little, and to merge distinct rows a lot, so a row must be like its own
 * leader.
 */
static bool may_follow(const handful_duplicates *d, const crowd *crowds, size_t leader, size_t row)
{
    const float similarity = handful_duplicates_similarity(d, leader, row);
    const bool is_the_class = 2 * crowds[d->cluster[row]].size > d->class_sizes[row];
    return similarity >= SURE_SIMILARITY || (similarity >= LEAST_SIMILARITY && !is_the_class &&
                                             crowds[leader].followers < MOST_FOLLOWERS);
}

static handful_status join_copies(inspector *s, const handful_matrix *features, handful_error *err)
{
    const handful_examples *all = &s->inspection->all;
    const size_t *sizes = handful_count_classes(all, &s->scratch);
    size_t *class_sizes = handful_arena_alloc(&s->scratch, all->count, sizeof *class_sizes);
    crowd *crowds = handful_arena_alloc(&s->scratch, all->count, sizeof *crowds);
    if (s->scratch.failed)
        return handful_fail_memory(err, "finding copies");
    for (size_t row = 0; row < all->count; row++)
        class_sizes[row] = s->inspection->evidence.themes ? all->count / HANDFUL_ASSUMED_CLASSES
                                                          : sizes[all->labels[row]];
    handful_duplicates d = {*features,
                            NULL,
                            class_sizes,
                            .quick = !s->inspection->exact,
                            .exact = s->inspection->exact,
                            .index_recall = s->inspection->index_recall};
    HANDFUL_CHECK(handful_duplicates_find(&d, s->context, &s->scratch, err));
    s->inspection->index_recall = d.index_recall;

    for (size_t row = 0; row < all->count; row++)
        crowds[d.cluster[row]].size++;
    for (size_t row = 0; row < all->count; row++) {
        size_t *latest = &crowds[d.cluster[row]].latest_leader, leader = *latest, tried = 0;
        while (leader && !may_follow(&d, crowds, leader - 1, row))
            leader = ++tried < MOST_LEADERS_TRIED ? crowds[leader - 1].leader_before : 0;
        if (leader) {
            handful_forest_join(s->original, leader - 1, row);
            crowds[leader - 1].followers++;
        } else {
            crowds[row].leader_before = *latest;
            *latest = row + 1;
        }
    }
    return HANDFUL_OK;
}

/* Altering a small image moves its features far, and the proxy's much less. */
static handful_status find_copies(inspector *s, handful_error *err)
{
    handful_inspection *inspection = s->inspection;
    inspection->evidence.original = s->original =
        handful_forest_plant(inspection->all.count, s->arena);
    if (!s->original)
        return handful_fail_memory(err, "finding copies");
    handful_copies exact;
    HANDFUL_CHECK(handful_copies_find(&inspection->all.features, &s->scratch, &exact, err));
    for (size_t row = 0; row < inspection->all.count; row++)
        if (exact.next[row])
            handful_forest_join(s->original, row, exact.next[row]);
    HANDFUL_CHECK(join_copies(s, &inspection->all.features, err));
    if (inspection->evidence.proxy->values)
        HANDFUL_CHECK(join_copies(s, inspection->evidence.proxy, err));
    for (size_t row = 0; row < inspection->all.count; row++) {
        s->original[row] = handful_forest_root(s->original, row);
        inspection->report.copies += s->original[row] != row;
    }
    return HANDFUL_OK;
}

static handful_status check_labels(inspector *s, handful_error *err)
{
    handful_inspection *inspection = s->inspection;
    const handful_examples *all = &inspection->all;
    handful_doubt *doubts = handful_arena_alloc(&s->scratch, all->count, sizeof *doubts);
    float *scores = handful_arena_alloc(s->arena, all->count, sizeof *scores);
    bool *doubtful = handful_arena_alloc(s->arena, all->count, sizeof *doubtful);
    int32_t *guesses = handful_arena_alloc(&s->scratch, all->count, sizeof *guesses);
    if (!doubts || !scores || !doubtful || !guesses)
        return handful_fail_memory(err, "checking the labels");
    const size_t folds = all->count >= AMPLE_CLASS * all->classes ? 2 : HANDFUL_MOST_FOLDS;
    HANDFUL_CHECK(handful_doubts_find(all, s->original, folds, s->context, doubts, err));
    for (size_t row = 0; row < all->count; row++) {
        scores[row] = doubts[row].checked ? doubts[row].own : 1;
        guesses[row] = doubts[row].checked ? doubts[row].guess : all->labels[row];
        doubtful[row] = doubts[row].doubtful && !inspection->evidence.themes;
        inspection->report.labels_checked |= doubts[row].judged && !inspection->evidence.themes;
        inspection->report.doubtful += doubtful[row];
    }
    inspection->scores = scores;
    inspection->evidence.doubtful = doubtful;
    if (!s->guesses) {
        s->guesses = guesses;
        inspection->evidence.error_rows = all->count;
    }
    return HANDFUL_OK;
}

static handful_status measure_error(inspector *s, handful_error *err)
{
    handful_evidence *evidence = &s->inspection->evidence;
    const handful_examples *all = &s->inspection->all;
    double *wrong = handful_arena_alloc(s->arena, all->classes, sizeof *wrong);
    double *sound = handful_arena_alloc(&s->scratch, all->classes, sizeof *sound);
    if (!wrong || !sound)
        return handful_fail_memory(err, "the classes' errors");
    double all_wrong = 0, all_sound = 0;
    for (size_t row = 0; row < all->count; row++)
        if (!evidence->doubtful || !evidence->doubtful[row]) {
            const bool missed = s->guesses[row] != all->labels[row];
            sound[all->labels[row]]++;
            wrong[all->labels[row]] += missed;
            all_sound++;
            all_wrong += missed;
        }
    evidence->error = all_wrong / (all_sound + 1);
    for (size_t c = 0; c < all->classes; c++)
        wrong[c] = (wrong[c] + PRIOR_ROWS * evidence->error) / (sound[c] + PRIOR_ROWS);
    evidence->class_errors = evidence->themes ? NULL : wrong;
    return HANDFUL_OK;
}

handful_status handful_inspect(handful_inspection *inspection, const handful_context *context,
                               handful_arena *arena, handful_error *err)
{
    handful_status status;
    inspector s = {inspection, context, arena};
    inspection->report.made = true;
    if (!inspection->all.labels) {
        HANDFUL_TRY(handful_themes_find(&inspection->all, context, arena, err));
        inspection->evidence.themes = inspection->all.labels;
        inspection->evidence.theme_count = inspection->all.classes;
    }
    HANDFUL_TRY(consult_proxy(&s, err));
    HANDFUL_TRY(find_copies(&s, err));
    if (!inspection->trusts_labels)
        HANDFUL_TRY(check_labels(&s, err));
    if (s.guesses)
        status = measure_error(&s, err);
done:
    handful_arena_release(&s.scratch);
    return status;
}
