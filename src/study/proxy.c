#include "study/proxy.h"

#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"
#include "data/image/image.h"
#include "features/embed.h"
#include "nn/ask.h"
#include "nn/train.h"
#include "store/feature_cache.h"
#include "store/fold.h"
#include "study/examples.h"

/* Raise it whenever the same images and labels would give other features. */
#define PROXY_VERSION 1

#define SIDE ((size_t)32)
#define COLUMNS HANDFUL_PROXY_COLUMNS
#define WIDTH (COLUMNS / 8)
#define EPOCHS 2
#define LANES 4 /* fixed, so that the thread count changes nothing */
#define IMAGES_AT_ONCE ((size_t)65536)

typedef struct {
    handful_proxy *proxy;
    const handful_context *context;
    handful_regimen regimen;
    handful_network network;
    float *features;
} job;

/* The images of some rows, and their labels, in the arena. */
static handful_status load(const job *j, const size_t *rows, size_t count, handful_arena *arena,
                           handful_samples *loaded, handful_error *err)
{
    const handful_proxy *p = j->proxy;
    const size_t samples = handful_data_describe(p->data)->samples;
    int32_t *wanted = handful_arena_alloc(arena, samples, sizeof *wanted);
    size_t *places = handful_arena_alloc(arena, samples, sizeof *places);
    size_t *order = handful_arena_alloc(arena, count, sizeof *order);
    const int32_t *labels = handful_gather(p->all.labels, sizeof *labels, rows, count, arena);
    uint8_t *pixels = handful_arena_alloc(arena, count, SIDE * SIDE * 3);
    if (arena->failed)
        return handful_fail_memory(err, "the proxy's images");
    for (size_t sample = 0; sample < samples; sample++)
        wanted[sample] = HANDFUL_UNLABELLED;
    for (size_t i = 0; i < count; i++) {
        wanted[p->samples[rows[i]]] = labels[i];
        places[p->samples[rows[i]]] = order[i] = i;
    }

    const handful_embed_task task = {p->data,          .labels = wanted, .decode_only = true,
                                     .tolerant = true, .pixels = pixels, .side = SIDE,
                                     .places = places};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, j->context, arena, &embedding, err));
    *loaded = (handful_samples){pixels, labels, order, count};
    return handful_check_still_readable(p->data, &embedding.report, err);
}

static bool tell_training(void *user, const char *stage, size_t done, size_t total)
{
    (void)stage;
    return handful_progress(user, "training a proxy", done, total, NULL) == HANDFUL_OK;
}

static handful_status train(job *j, size_t *rows, handful_arena *arena, handful_error *err)
{
    const handful_examples *all = &j->proxy->all;
    const size_t count = HANDFUL_MIN(all->count, HANDFUL_MOST_PROXY_IMAGES);
    handful_random random = handful_random_stream(j->context->seed, "proxy", 0);
    handful_random_draw(&random, rows, all->count, count);
    handful_lesson lesson = {0};
    HANDFUL_CHECK(load(j, rows, count, arena, &lesson.training, err));

    const handful_context told =
        handful_context_within(j->context, j->context->seed, tell_training, (void *)j->context);
    double loss[EPOCHS], unused[EPOCHS];
    HANDFUL_CHECK(handful_network_create(&j->regimen, SIDE, all->classes, &told, &j->network, err));
    return handful_network_train(&j->network, &lesson, &told,
                                 &(handful_training_record){loss, unused}, err);
}

static handful_status describe(const job *j, const size_t *rows, size_t count, handful_arena *arena,
                               handful_error *err)
{
    handful_samples images;
    handful_matrix features;
    HANDFUL_CHECK(load(j, rows, count, arena, &images, err));
    HANDFUL_CHECK(
        handful_network_describe(&j->network, &images, j->context, arena, &features, err));
    for (size_t i = 0; i < count; i++)
        memcpy(j->features + rows[i] * COLUMNS, features.values + i * COLUMNS,
               COLUMNS * sizeof(float));
    return HANDFUL_OK;
}

static handful_status compute(job *j, handful_error *err)
{
    const size_t count = j->proxy->all.count;
    handful_status status;
    handful_arena scratch = {0}, images = {0};
    size_t *rows = handful_arena_alloc(&scratch, count, sizeof *rows);
    HANDFUL_TRY(rows ? HANDFUL_OK : handful_fail_memory(err, "the proxy's images"));
    for (size_t row = 0; row < count; row++)
        rows[row] = row;
    HANDFUL_TRY(train(j, rows, &images, err));
    for (size_t first = 0; first < count; first += IMAGES_AT_ONCE) {
        handful_arena_release(&images);
        HANDFUL_TRY(
            describe(j, rows + first, HANDFUL_MIN(IMAGES_AT_ONCE, count - first), &images, err));
    }
done:
    handful_network_destroy(&j->network);
    handful_arena_release(&images);
    handful_arena_release(&scratch);
    return status;
}

static handful_status use_space(const job *j, handful_feature_cache *cache, handful_error *err)
{
    const handful_examples *all = &j->proxy->all;
    const uint64_t figures[] = {PROXY_VERSION, HANDFUL_TRAINING_VERSION, HANDFUL_IMAGE_VERSION,
                                j->context->seed, all->classes};
    handful_digest key = handful_digest_of(figures, sizeof figures);
    handful_digest_fold(&key, j->regimen.text, strlen(j->regimen.text));
    handful_digest_fold(&key, all->labels, all->count * sizeof *all->labels);
    handful_digest_fold(&key, all->features.values,
                        all->count * all->features.columns * sizeof(float));
    return handful_feature_cache_use(cache, handful_digest_text(&key).text,
                                     "a proxy for one data set", COLUMNS, err);
}

/* The space stands for the whole set, so a row's number names its image. */
static handful_digest name_row(uint64_t row)
{
    handful_digest name = {0};
    for (size_t i = 0; i < sizeof row; i++)
        name.bytes[i] = (uint8_t)(row >> (8 * (sizeof row - 1 - i)));
    return name;
}

static handful_status recall_or_compute(job *j, handful_feature_cache *cache, handful_error *err)
{
    handful_proxy *p = j->proxy;
    HANDFUL_CHECK(use_space(j, cache, err));
    p->cached = true;
    for (size_t row = 0; p->cached && row < p->all.count; row++) {
        const handful_digest name = name_row(row);
        HANDFUL_CHECK(
            handful_feature_cache_get(cache, &name, j->features + row * COLUMNS, &p->cached, err));
    }
    if (p->cached)
        return HANDFUL_OK;
    HANDFUL_CHECK(compute(j, err));
    for (size_t row = 0; row < p->all.count; row++) {
        const handful_digest name = name_row(row);
        HANDFUL_CHECK(handful_feature_cache_put(cache, &name, j->features + row * COLUMNS, err));
    }
    return HANDFUL_OK;
}

handful_status handful_proxy_find(handful_proxy *proxy, const handful_context *context,
                                  handful_arena *arena, handful_error *err)
{
    job j = {proxy, context};
    j.features = handful_arena_alloc(arena, proxy->all.count, COLUMNS * sizeof *j.features);
    if (!j.features)
        return handful_fail_memory(err, "the proxy's features");
    proxy->features = (handful_matrix){j.features, proxy->all.count, COLUMNS};
    const handful_training_options options = {"resnet9", .width = WIDTH, .epochs = EPOCHS};
    HANDFUL_CHECK(handful_regimen_resolve_on(context->device, &options, &j.regimen, err));
    j.regimen.lanes = LANES;

    handful_feature_cache *cache = NULL;
    if (!proxy->no_cache)
        HANDFUL_CHECK(handful_feature_cache_open(&cache, err));
    return handful_feature_cache_close(cache, recall_or_compute(&j, cache, err), err);
}
