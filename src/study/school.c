#include "study/school.h"

#include <stdio.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/image/image.h"
#include "features/embed.h"
#include "nn/train.h"
#include "store/feature_cache.h"
#include "store/fold.h"
#include "study/examples.h"

/* Raise it whenever the same images and labels would give a proxy or a pupil other answers. */
#define SCHOOL_VERSION 2

#define SIDE ((size_t)32)
#define LANES 4 /* fixed, so that the thread count changes nothing */
#define IMAGES_AT_ONCE ((size_t)65536)

typedef struct {
    const handful_school *school;
    const handful_course *course;
    handful_context context; /* with the school's seed */
    handful_regimen regimen;
    handful_network network;
    float *answers;
} job;

/* The images of some rows, and their labels, in the arena. */
static handful_status load(const job *j, const size_t *rows, size_t count, handful_arena *arena,
                           handful_samples *loaded, handful_error *err)
{
    const handful_school *school = j->school;
    const size_t samples = handful_data_describe(school->data)->samples;
    int32_t *wanted = handful_arena_alloc(arena, samples, sizeof *wanted);
    size_t *places = handful_arena_alloc(arena, samples, sizeof *places);
    size_t *order = handful_arena_alloc(arena, count, sizeof *order);
    const int32_t *labels = handful_gather(school->all.labels, sizeof *labels, rows, count, arena);
    uint8_t *pixels = handful_arena_alloc(arena, count, SIDE * SIDE * 3);
    if (arena->failed)
        return handful_fail_memory(err, "the small network's images");
    for (size_t sample = 0; sample < samples; sample++)
        wanted[sample] = HANDFUL_UNLABELLED;
    for (size_t i = 0; i < count; i++) {
        wanted[school->samples[rows[i]]] = labels[i];
        places[school->samples[rows[i]]] = order[i] = i;
    }

    const handful_embed_task task = {school->data,     .labels = wanted, .decode_only = true,
                                     .tolerant = true, .pixels = pixels, .side = SIDE,
                                     .places = places};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, &j->context, arena, &embedding, err));
    *loaded = (handful_samples){pixels, labels, order, count};
    return handful_check_still_readable(school->data, &embedding.report, err);
}

static bool tell_training(void *user, const char *stage, size_t done, size_t total)
{
    const job *j = user;
    char own[64];
    snprintf(own, sizeof own, "%s %s", stage, j->course->name);
    return handful_progress(&j->context, own, done, total, NULL) == HANDFUL_OK;
}

static handful_status train(job *j, handful_arena *arena, handful_error *err)
{
    const handful_course *course = j->course;
    handful_training_record record = {handful_arena_alloc(arena, course->epochs, sizeof(double)),
                                      handful_arena_alloc(arena, course->epochs, sizeof(double))};
    if (arena->failed)
        return handful_fail_memory(err, "training");
    handful_lesson lesson = {0};
    HANDFUL_CHECK(load(j, course->taught, course->taught_count, arena, &lesson.training, err));
    const handful_context told =
        handful_context_within(&j->context, j->context.seed, tell_training, j);
    HANDFUL_CHECK(
        handful_network_create(&j->regimen, SIDE, j->school->all.classes, &told, &j->network, err));
    return handful_network_train(&j->network, &lesson, &told, &record, err);
}

static handful_status compute(job *j, handful_error *err)
{
    const handful_course *course = j->course;
    handful_status status;
    handful_arena scratch = {0};
    HANDFUL_TRY(train(j, &scratch, err));
    for (size_t first = 0; first < course->asked_count; first += IMAGES_AT_ONCE) {
        handful_arena_release(&scratch);
        handful_samples images;
        HANDFUL_TRY(load(j, course->asked + first,
                         HANDFUL_MIN(IMAGES_AT_ONCE, course->asked_count - first), &scratch,
                         &images, err));
        HANDFUL_TRY(course->ask(&j->network, &images, &j->context, &scratch,
                                j->answers + first * course->columns, err));
    }
done:
    handful_network_destroy(&j->network);
    handful_arena_release(&scratch);
    return status;
}

static handful_status use_space(const job *j, handful_feature_cache *cache, handful_error *err)
{
    const handful_examples *all = &j->school->all;
    const handful_course *course = j->course;
    const uint64_t figures[] = {SCHOOL_VERSION,        HANDFUL_TRAINING_VERSION,
                                HANDFUL_IMAGE_VERSION, j->context.seed,
                                all->classes,          course->columns};
    handful_digest key = handful_digest_of(figures, sizeof figures);
    handful_digest_fold(&key, j->regimen.text, strlen(j->regimen.text));
    handful_digest_fold(&key, all->labels, all->count * sizeof *all->labels);
    handful_digest_fold(&key, all->features.values,
                        all->count * all->features.columns * sizeof(float));
    handful_digest_fold(&key, course->taught, course->taught_count * sizeof *course->taught);
    handful_digest_fold(&key, course->asked, course->asked_count * sizeof *course->asked);
    char title[64];
    snprintf(title, sizeof title, "%s for one data set", course->name);
    return handful_feature_cache_use(cache, handful_digest_text(&key).text, title, course->columns,
                                     err);
}

/* The space stands for the whole course, so a number names an answer. */
static handful_digest name_row(uint64_t row)
{
    handful_digest name = {0};
    for (size_t i = 0; i < sizeof row; i++)
        name.bytes[i] = (uint8_t)(row >> (8 * (sizeof row - 1 - i)));
    return name;
}

static handful_status recall_or_compute(job *j, handful_feature_cache *cache, bool *cached,
                                        handful_error *err)
{
    const size_t count = j->course->asked_count, columns = j->course->columns;
    HANDFUL_CHECK(use_space(j, cache, err));
    *cached = true;
    for (size_t i = 0; *cached && i < count; i++) {
        const handful_digest name = name_row(i);
        HANDFUL_CHECK(
            handful_feature_cache_get(cache, &name, j->answers + i * columns, cached, err));
    }
    if (*cached)
        return HANDFUL_OK;
    HANDFUL_CHECK(compute(j, err));
    for (size_t i = 0; i < count; i++) {
        const handful_digest name = name_row(i);
        HANDFUL_CHECK(handful_feature_cache_put(cache, &name, j->answers + i * columns, err));
    }
    return HANDFUL_OK;
}

handful_status handful_school_run(const handful_school *school, const handful_course *course,
                                  const handful_context *context, float *answers, bool *cached,
                                  handful_error *err)
{
    job j = {school, course, *context};
    j.context.seed = school->seed;
    j.answers = answers;
    const handful_training_options options = {"resnet9", .width = HANDFUL_SCHOOL_WIDTH,
                                              .epochs = course->epochs};
    HANDFUL_CHECK(handful_regimen_resolve_on(context->device, &options, &j.regimen, err));
    j.regimen.lanes = LANES;

    handful_feature_cache *cache = NULL;
    if (!school->no_cache)
        HANDFUL_CHECK(handful_feature_cache_open(&cache, err));
    return handful_feature_cache_close(cache, recall_or_compute(&j, cache, cached, err), err);
}
