#include "features/embed.h"

#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/floats.h"
#include "base/ranks.h"
#include "base/room.h"
#include "features/embed_ranks.h"

#define NO_SAMPLE SIZE_MAX

typedef struct {
    size_t sample;
    handful_digest digest;
} batch_entry;

typedef struct {
    size_t number;
    handful_feature_cache *cache; /* NULL finds nothing and keeps nothing */
    handful_image_loader *loader;
    handful_buffer buffer;
    size_t deferred; /* a sample that waits for the network to be loaded */
    size_t filled;   /* images in the batch */
    batch_entry *entries;
    uint8_t *rgb;
    float *rows;
    handful_status status;
    handful_error err;
} worker;

struct handful_embedder {
    handful_embed_task task;
    const handful_context *context;
    handful_arena *arena; /* the caller's, for the report */
    handful_arena scratch;
    const handful_data_info *data;
    handful_reader *reader;
    handful_model *model;
    const handful_model_info *info;
    handful_encoder *encoder;
    size_t batch; /* 0 until the first miss; until then each worker has room for one image */
    worker *workers;
    size_t worker_count;
    size_t total;
    double started;
    bool spreads; /* images that the cache lacks go into the load, for all the ranks */
    handful_load load;

    /* The current run. */
    size_t first, end;
    float *features;
    atomic_size_t next;
    atomic_bool stop;

    atomic_size_t computed, cached, skipped;
    handful_skip *skips;
    size_t skip_capacity;
};

static size_t image_bytes(const handful_embedder *e)
{
    return e->info->resize.side * e->info->resize.side * 3;
}

static float *row_of(const handful_embedder *e, size_t sample)
{
    return e->features + (sample - e->first) * e->info->columns;
}

static size_t skips_allowed(const handful_embedder *e)
{
    if (e->task.options.strict)
        return 0;
    if (e->task.tolerant)
        return SIZE_MAX;
    return handful_losses_allowed(e->total);
}

/* Records the failure in w->err as the sample's own, unless it would befall every sample. */
static handful_status skip(handful_embedder *e, worker *w, size_t sample, handful_status cause)
{
    if (cause == HANDFUL_ERR_MEMORY || !handful_data_has_files(e->task.data))
        return cause;
    for (size_t i = 0; e->features && i < e->info->columns; i++)
        row_of(e, sample)[i] = NAN;

    bool stored = false;
#pragma omp critical(handful_embed_skips)
    {
        const char *reason = handful_arena_format(e->arena, "%s", w->err.message);
        stored = reason &&
                 handful_reserve(&e->skips, &e->skip_capacity, e->skipped + 1, sizeof *e->skips);
        if (stored)
            e->skips[e->skipped++] = (handful_skip){sample, reason};
    }
    if (e->skipped > skips_allowed(e))
        e->stop = true;
    return stored ? HANDFUL_OK : handful_fail_memory(&w->err, "the list of unreadable images");
}

static handful_status keep_row(handful_embedder *e, worker *w, batch_entry entry, const float *row)
{
    if (!handful_all_finite(row, e->info->columns))
        return handful_fail(&w->err, HANDFUL_ERR_DATA,
                            "model %s gives features that are not finite; check its weights",
                            e->task.options.model);
    memcpy(row_of(e, entry.sample), row, e->info->columns * sizeof *row);
    return handful_feature_cache_put(w->cache, &entry.digest, row, &w->err);
}

static handful_status run_batch(handful_embedder *e, worker *w)
{
    const size_t count = w->filled, columns = e->info->columns;
    w->filled = 0;
    if (e->encoder)
        HANDFUL_CHECK(handful_encoder_run(e->encoder, w->number, w->rgb, count, w->rows, &w->err));
    for (size_t i = 0; e->encoder && i < count; i++)
        HANDFUL_CHECK(keep_row(e, w, w->entries[i], w->rows + i * columns));
    e->computed += count;
    return HANDFUL_OK;
}

static handful_status decode(handful_embedder *e, worker *w, size_t sample,
                             const handful_image *image)
{
    const size_t side = e->task.side;
    const handful_resize resize =
        e->task.pixels ? (handful_resize){side, side, true} : e->info->resize;
    const size_t place = e->task.places ? e->task.places[sample] : sample;
    uint8_t *rgb = e->task.pixels ? e->task.pixels + place * side * side * 3
                                  : w->rgb + w->filled * image_bytes(e);
    HANDFUL_CHECK(handful_image_load(w->loader, image, &resize, rgb, &w->err));
    if (e->task.sizes) {
        size_t width = 0, height = 0;
        HANDFUL_CHECK(handful_image_measure(image, &width, &height, &w->err));
        e->task.sizes[sample] = (handful_image_size){(uint32_t)width, (uint32_t)height};
    }
    return HANDFUL_OK;
}

/* The same bytes are another picture in an array of another shape. */
static handful_digest digest_image(const handful_image *image)
{
    const handful_digest content = handful_digest_of(image->bytes, image->size);
    if (image->channels == 0)
        return content;
    uint64_t key[6] = {image->width, image->height, image->channels, image->planar};
    memcpy(key + 4, &content, sizeof content);
    return handful_digest_of(key, sizeof key);
}

static handful_status look_up(handful_embedder *e, worker *w, const batch_entry *entry, bool *found)
{
    HANDFUL_CHECK(handful_feature_cache_get(w->cache, &entry->digest, row_of(e, entry->sample),
                                            found, &w->err));
    e->cached += *found;
    return HANDFUL_OK;
}

static handful_status add_to_load(handful_embedder *e, worker *w, batch_entry entry,
                                  const handful_image *image)
{
    bool added = false;
#pragma omp critical(handful_embed_load)
    {
        added = handful_load_add(&e->load, entry.sample, entry.digest, image);
        if (handful_load_is_full(&e->load))
            e->stop = true;
    }
    return added ? HANDFUL_OK : handful_fail_memory(&w->err, "the other ranks' images");
}

/* Takes a sample as far as it must go: its file's stamp, its content's digest, or the batch. */
static handful_status take(handful_embedder *e, worker *w, size_t sample)
{
    batch_entry entry = {sample};
    bool found = false;
    handful_stamp stamp;
    const char *path = w->cache ? handful_data_file(e->task.data, sample) : NULL;
    const bool stamped = path && handful_stamp_take(path, &stamp, NULL) == HANDFUL_OK;
    if (stamped)
        HANDFUL_CHECK(
            handful_feature_cache_recall(w->cache, &stamp, &entry.digest, &found, &w->err));
    if (found)
        HANDFUL_CHECK(look_up(e, w, &entry, &found));
    if (found)
        return HANDFUL_OK;

    handful_image image;
    handful_status status = handful_reader_read(e->reader, sample, &w->buffer, &image, &w->err);
    if (status != HANDFUL_OK)
        return skip(e, w, sample, status);
    if (w->cache) {
        entry.digest = digest_image(&image);
        if (stamped)
            HANDFUL_CHECK(handful_feature_cache_remember(w->cache, &stamp, &entry.digest, &w->err));
        HANDFUL_CHECK(look_up(e, w, &entry, &found));
    }
    if (found)
        return HANDFUL_OK;
    if (e->spreads)
        return add_to_load(e, w, entry, &image);

    status = decode(e, w, sample, &image);
    if (status != HANDFUL_OK)
        return skip(e, w, sample, status);
    /* After decoding, so that an image which is skipped on every run never loads the network. */
    if (e->batch == 0) {
        w->deferred = sample;
        e->stop = true;
        return HANDFUL_OK;
    }
    w->entries[w->filled++] = entry;
    return w->filled == e->batch ? run_batch(e, w) : HANDFUL_OK;
}

static handful_status work(handful_embedder *e, worker *w)
{
    const size_t deferred = w->deferred;
    w->deferred = NO_SAMPLE;
    if (deferred != NO_SAMPLE)
        HANDFUL_CHECK(take(e, w, deferred));
    while (!e->stop) {
        const size_t sample = e->next++;
        if (sample >= e->end)
            break;
        if (e->task.labels && e->task.labels[sample] == HANDFUL_UNLABELLED)
            continue;
        HANDFUL_CHECK(take(e, w, sample));
        if (omp_get_thread_num() == 0)
            HANDFUL_CHECK(
                handful_progress(e->context, e->task.decode_only ? "reading images" : "embedding",
                                 e->computed + e->cached + e->skipped, e->total, &w->err));
    }
    return w->filled > 0 && !e->stop ? run_batch(e, w) : HANDFUL_OK;
}

static int by_sample(const void *a, const void *b)
{
    const handful_skip *left = a, *right = b;
    return (left->sample > right->sample) - (left->sample < right->sample);
}

static handful_status check_skips(handful_embedder *e, handful_error *err)
{
    if (e->skipped == 0)
        return HANDFUL_OK;
    qsort(e->skips, e->skipped, sizeof *e->skips, by_sample);
    if (e->skipped <= skips_allowed(e))
        return HANDFUL_OK;
    handful_id_buffer buffer;
    const char *id = handful_data_id(e->task.data, e->skips->sample, &buffer);
    if (e->task.options.strict)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s: %s; without --strict it would be skipped",
                            id, e->skips->reason);
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "too many of the %zu images are unreadable, first %s: %s; is a drive "
                        "missing, or a copy under way? `handful info` lists them",
                        e->total, id, e->skips->reason);
}

static handful_status run_workers(handful_embedder *e, handful_error *err)
{
    e->stop = false;
#pragma omp parallel for schedule(static, 1) num_threads(e->worker_count)
    for (size_t i = 0; i < e->worker_count; i++) {
        /* A team of one is not a parallel region to oneDNN, which would then take every core. */
        omp_set_num_threads(1);
        worker *w = &e->workers[i];
        w->status = work(e, w);
        if (w->status != HANDFUL_OK)
            e->stop = true;
    }
    for (size_t i = 0; i < e->worker_count; i++)
        if (e->workers[i].status != HANDFUL_OK)
            return handful_fail(err, e->workers[i].status, "%s", e->workers[i].err.message);
    return check_skips(e, err);
}

static handful_status make_batches(handful_embedder *e, size_t batch, handful_error *err)
{
    for (worker *w = e->workers; w < e->workers + e->worker_count; w++) {
        w->entries = handful_arena_alloc(&e->scratch, batch, sizeof *w->entries);
        w->rgb = handful_arena_alloc(&e->scratch, batch, image_bytes(e));
        w->rows = handful_arena_alloc(&e->scratch, batch, e->info->columns * sizeof *w->rows);
    }
    return e->scratch.failed ? handful_fail_memory(err, "a batch of images") : HANDFUL_OK;
}

static handful_status run_load(handful_embedder *e, worker *w)
{
    handful_load *load = &e->load;
    load->done = e->computed + e->cached + e->skipped;
    load->total = e->total;
    HANDFUL_CHECK(handful_load_run(load, &w->err));
    for (size_t i = 0; i < load->count; i++) {
        const handful_cargo *item = &load->items[i];
        w->err = item->err;
        HANDFUL_CHECK(item->status == HANDFUL_OK
                          ? keep_row(e, w, (batch_entry){item->sample, item->digest},
                                     load->rows + i * e->info->columns)
                          : skip(e, w, item->sample, item->status));
        e->computed += item->status == HANDFUL_OK;
    }
    handful_load_clear(load);
    return w->cache ? handful_feature_cache_commit(w->cache, &w->err) : HANDFUL_OK;
}

static handful_status run_loads(handful_embedder *e, handful_error *err)
{
    while (e->next < e->end) {
        HANDFUL_CHECK(run_workers(e, err));
        const handful_status status = e->load.count ? run_load(e, e->workers) : HANDFUL_OK;
        if (status != HANDFUL_OK)
            return handful_fail(err, status, "%s", e->workers->err.message);
        HANDFUL_CHECK(check_skips(e, err));
    }
    return HANDFUL_OK;
}

handful_status handful_embedder_run(handful_embedder *embedder, size_t first, size_t count,
                                    float *features, handful_error *err)
{
    handful_embedder *e = embedder;
    e->first = first;
    e->next = first;
    e->end = first + count;
    e->features = features;
    if (e->spreads)
        return run_loads(e, err);
    HANDFUL_CHECK(run_workers(e, err));
    if (!e->stop)
        return HANDFUL_OK;

    /* They stopped at the first miss. */
    HANDFUL_CHECK(handful_encoder_create(e->model, e->worker_count, &e->encoder, err));
    e->batch = handful_encoder_batch(e->encoder);
    HANDFUL_CHECK(make_batches(e, e->batch, err));
    return run_workers(e, err);
}

static handful_status open_workers(handful_embedder *e, handful_error *err)
{
    const size_t count = HANDFUL_MIN((size_t)handful_threads(e->context), HANDFUL_MAX(e->total, 1));
    e->workers = handful_arena_alloc(&e->scratch, count, sizeof *e->workers);
    if (!e->workers)
        return handful_fail_memory(err, "the workers");
    e->worker_count = count;
    const bool caches = e->info->weights && !e->task.options.no_cache;
    for (size_t i = 0; i < count; i++) {
        worker *w = &e->workers[i];
        *w = (worker){.number = i, .deferred = NO_SAMPLE};
        HANDFUL_CHECK(handful_image_loader_create(&w->loader, err));
        if (caches)
            HANDFUL_CHECK(
                handful_model_open_cache(e->model, e->task.options.model, &w->cache, err));
    }
    return make_batches(e, 1, err);
}

handful_status handful_embedder_open(const handful_embed_task *task, const handful_context *context,
                                     handful_arena *arena, handful_embedder **embedder,
                                     handful_error *err)
{
    handful_embedder *e = *embedder = calloc(1, sizeof *e);
    if (!e)
        return handful_fail_memory(err, "the workers");
    e->task = *task;
    e->context = context;
    e->arena = arena;
    e->data = handful_data_describe(task->data);
    for (size_t i = 0; i < e->data->samples; i++)
        e->total += !task->labels || task->labels[i] != HANDFUL_UNLABELLED;
    e->started = handful_seconds();
    handful_embed_options *options = &e->task.options;
    if (task->decode_only) {
        *options = (handful_embed_options){.model = "pixels", .strict = options->strict};
        e->batch = 1;
    }
    if (!options->model)
        options->model = handful_model_name_at(0);

    HANDFUL_CHECK(handful_reader_open(task->data, &e->reader, err));
    HANDFUL_CHECK(handful_model_order_for(options, e->reader, e->data->samples, context,
                                          &e->scratch, &e->load.order, err));
    HANDFUL_CHECK(handful_model_open_as(&e->load.order, &e->model, err));
    e->info = handful_model_describe(e->model);
    e->load.model = e->model;
    e->load.context = context;
    e->spreads = handful_has_ranks(context) && !task->decode_only && !task->sizes;
    return open_workers(e, err);
}

size_t handful_embedder_columns(const handful_embedder *embedder)
{
    return embedder->info->columns;
}

static handful_status fill_report(const handful_embedder *e, handful_embed_report *report,
                                  handful_error *err)
{
    handful_skip *skips = handful_arena_alloc(e->arena, e->skipped, sizeof *skips);
    const char *model = handful_arena_format(e->arena, "%s", e->task.options.model);
    if (e->arena->failed)
        return handful_fail_memory(err, "the list of unreadable images");
    for (size_t i = 0; i < e->skipped; i++)
        skips[i] = e->skips[i];
    *report = (handful_embed_report){
        .skipped = skips, .skipped_count = e->skipped, .seconds = handful_seconds() - e->started};
    if (!e->task.decode_only) {
        report->model = model;
        report->size = e->info->resize.side;
        report->precision = e->info->precision;
        report->computed = e->computed;
        report->cached = e->cached;
    }
    return HANDFUL_OK;
}

handful_status handful_embedder_close(handful_embedder *embedder, handful_status status,
                                      handful_embed_report *report, handful_error *err)
{
    if (!embedder)
        return status;
    for (size_t i = 0; i < embedder->worker_count; i++) {
        worker *w = &embedder->workers[i];
        status = handful_feature_cache_close(w->cache, status, err);
        handful_image_loader_destroy(w->loader);
        free(w->buffer.bytes);
    }
    if (status == HANDFUL_OK)
        status = fill_report(embedder, report, err);
    handful_load_close(&embedder->load);
    handful_encoder_destroy(embedder->encoder);
    handful_model_close(embedder->model);
    handful_reader_close(embedder->reader);
    handful_arena_release(&embedder->scratch);
    free(embedder->skips);
    free(embedder);
    return status;
}

handful_status handful_embed_all(const handful_embed_task *task, const handful_context *context,
                                 handful_arena *arena, handful_embedding *embedding,
                                 handful_error *err)
{
    const handful_data_info *data = handful_data_describe(task->data);
    *embedding = (handful_embedding){.features = data->features};
    /* Only files are ever skipped, so the rows of an array need no check. */
    if (data->features.values ||
        (task->decode_only && !task->sizes && !task->pixels && !handful_data_has_files(task->data)))
        return HANDFUL_OK;

    handful_status status;
    handful_embedder *embedder = NULL;
    void *features = NULL;
    HANDFUL_TRY(handful_embedder_open(task, context, arena, &embedder, err));
    if (!task->decode_only) {
        const size_t columns = embedder->info->columns;
        HANDFUL_TRY(handful_arena_alloc_large(task->feature_arena ? task->feature_arena : arena,
                                              data->samples, columns * sizeof(float),
                                              "the features", &features, err));
        embedding->features = (handful_matrix){features, data->samples, columns};
    }
    status = handful_embedder_run(embedder, 0, data->samples, features, err);
done:
    return handful_embedder_close(embedder, status, &embedding->report, err);
}
