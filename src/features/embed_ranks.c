#include "features/embed_ranks.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"

/* A load is a few seconds' work, which is all that a failure can lose. */
#define IMAGES_A_THREAD ((size_t)256)
#define MOST_BYTES ((size_t)1 << 30)

bool handful_load_add(handful_load *load, size_t sample, handful_digest digest,
                      const handful_image *image)
{
    uint8_t *bytes = handful_arena_alloc(&load->arena, image->size, 1);
    if (!bytes ||
        !handful_reserve(&load->items, &load->capacity, load->count + 1, sizeof *load->items))
        return false;
    handful_cargo *item = &load->items[load->count++];
    *item = (handful_cargo){sample, digest, *image};
    item->image.bytes = image->size ? memcpy(bytes, image->bytes, image->size) : bytes;
    load->bytes += image->size;
    return true;
}

bool handful_load_is_full(const handful_load *load)
{
    const size_t threads = (size_t)handful_threads(load->context) * load->context->ranks->count;
    return load->count >= IMAGES_A_THREAD * threads || load->bytes >= MOST_BYTES;
}

void handful_load_clear(handful_load *load)
{
    handful_arena_release(&load->arena);
    load->count = load->bytes = 0;
}

/* An image that cannot be decoded keeps its place in the batch, and its row means nothing. */
static handful_status run_batch(const handful_load *load, size_t first, size_t count, uint8_t *rgb,
                                handful_error *err)
{
    const handful_model_info *info = handful_model_describe(load->model);
    handful_image_loader *loader = NULL;
    HANDFUL_CHECK(handful_image_loader_create(&loader, err));
    for (size_t i = 0; i < count; i++) {
        handful_cargo *item = &load->items[first + i];
        item->status =
            handful_image_load(loader, &item->image, &info->resize,
                               rgb + i * info->resize.side * info->resize.side * 3, &item->err);
    }
    handful_image_loader_destroy(loader);
    return handful_encoder_run(load->encoder, omp_get_thread_num(), rgb, count,
                               load->rows + first * info->columns, err);
}

/* Runs the first `count` items. */
static handful_status run_own(handful_load *load, size_t count, handful_error *err)
{
    const size_t threads = handful_threads(load->context);
    const size_t side = handful_model_describe(load->model)->resize.side;
    if (!load->encoder)
        HANDFUL_CHECK(handful_encoder_create(load->model, threads, &load->encoder, err));
    const size_t batch = handful_encoder_batch(load->encoder), bytes = batch * side * side * 3;
    uint8_t *rgb = handful_arena_alloc(&load->arena, threads, bytes);
    if (!rgb)
        return handful_fail_memory(err, "a batch of images");

    const size_t ranks = load->context->ranks->count;
    atomic_int status = HANDFUL_OK;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t first = 0; first < count; first += batch) {
        if (status != HANDFUL_OK)
            continue;
        omp_set_num_threads(1); /* or oneDNN would take every core for a team of one */
        handful_error own;
        handful_status ran = run_batch(load, first, HANDFUL_MIN(batch, count - first),
                                       rgb + omp_get_thread_num() * bytes, &own);
        if (ran == HANDFUL_OK && omp_get_thread_num() == 0)
            ran = handful_progress(load->context, "embedding", load->done + first * ranks,
                                   load->total, &own);
        if (ran != HANDFUL_OK)
#pragma omp critical(handful_load_failure)
            status = handful_fail(err, ran, "%s", own.message);
    }
    return status;
}

static size_t row_bytes(const handful_load *load)
{
    return handful_model_describe(load->model)->columns * sizeof *load->rows;
}

static handful_status make_rows(handful_load *load, handful_error *err)
{
    load->rows = handful_arena_alloc(&load->arena, load->count, row_bytes(load));
    return load->rows ? HANDFUL_OK : handful_fail_memory(err, "the features");
}

static handful_status tell_order(const handful_context *context, handful_model_order *order,
                                 const char **recipe, handful_arena *arena, handful_error *err)
{
    HANDFUL_CHECK(handful_ranks_tell(context, order, sizeof *order, NULL, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_text(context, &order->path, arena, err));
    HANDFUL_CHECK(handful_ranks_tell_text(context, &order->options.model, arena, err));
    return handful_ranks_tell_text(context, recipe, arena, err);
}

static size_t share_start(const handful_load *load, int rank)
{
    return handful_divide_up(load->count * rank, load->context->ranks->count);
}

handful_status handful_load_run(handful_load *load, handful_error *err)
{
    const handful_ranks *ranks = load->context->ranks;
    HANDFUL_CHECK(make_rows(load, err));
    if (!ranks->at_task) {
        const char *recipe = handful_model_describe(load->model)->recipe;
        handful_ranks_begin(load->context, HANDFUL_TASK_IMAGES);
        HANDFUL_CHECK(tell_order(load->context, &load->order, &recipe, &load->arena, err));
        HANDFUL_CHECK(handful_ranks_check_file(load->context,
                                               handful_model_describe(load->model)->weights, err));
    }
    load->between_runs = false;
    for (int rank = 1; rank < ranks->count; rank++) {
        const size_t first = share_start(load, rank), count = share_start(load, rank + 1) - first;
        if (count == 0)
            continue;
        ranks->send(rank, &count, sizeof count);
        ranks->send(rank, load->items + first, count * sizeof *load->items);
        for (size_t i = first; i < first + count; i++)
            ranks->send(rank, load->items[i].image.bytes, load->items[i].image.size);
    }
    HANDFUL_CHECK(run_own(load, share_start(load, 1), err));
    for (int rank = 1; rank < ranks->count; rank++) {
        const size_t first = share_start(load, rank), count = share_start(load, rank + 1) - first;
        if (count == 0)
            continue;
        ranks->receive(rank, load->items + first, count * sizeof *load->items);
        ranks->receive(rank, (char *)load->rows + first * row_bytes(load), count * row_bytes(load));
    }
    load->between_runs = true;
    return HANDFUL_OK;
}

void handful_load_close(handful_load *load)
{
    for (int rank = 1; load->between_runs && rank < load->context->ranks->count; rank++)
        load->context->ranks->send(rank, &(size_t){0}, sizeof(size_t));
    if (load->between_runs)
        handful_ranks_end(load->context);
    handful_load_clear(load);
    handful_encoder_destroy(load->encoder);
    free(load->items);
}

static handful_status serve_share(handful_load *load, handful_error *err)
{
    const handful_ranks *ranks = load->context->ranks;
    if (!handful_reserve(&load->items, &load->capacity, load->count, sizeof *load->items))
        return handful_fail_memory(err, "rank 0's images");
    ranks->receive(0, load->items, load->count * sizeof *load->items);
    for (handful_cargo *item = load->items; item < load->items + load->count; item++) {
        uint8_t *bytes = handful_arena_alloc(&load->arena, item->image.size, 1);
        if (!bytes)
            return handful_fail_memory(err, "rank 0's images");
        ranks->receive(0, bytes, item->image.size);
        item->image.bytes = bytes;
    }
    HANDFUL_CHECK(make_rows(load, err));
    HANDFUL_CHECK(run_own(load, load->count, err));
    ranks->send(0, load->items, load->count * sizeof *load->items);
    ranks->send(0, load->rows, load->count * row_bytes(load));
    return HANDFUL_OK;
}

handful_status handful_load_serve(const handful_context *context, handful_arena *arena,
                                  handful_error *err)
{
    handful_status status;
    handful_load load = {.context = context};
    handful_model *model = NULL;
    const char *recipe = NULL;
    HANDFUL_TRY(tell_order(context, &load.order, &recipe, arena, err));
    HANDFUL_TRY(handful_model_open_as(&load.order, &model, err));
    HANDFUL_TRY(handful_ranks_check_alike(recipe, handful_model_describe(model)->recipe, err));
    HANDFUL_TRY(handful_ranks_check_file(context, handful_model_describe(model)->weights, err));
    load.model = model;
    for (;;) {
        context->ranks->receive(0, &load.count, sizeof load.count);
        if (load.count == 0)
            break;
        HANDFUL_TRY(serve_share(&load, err));
        handful_load_clear(&load);
    }
done:
    handful_load_close(&load);
    handful_model_close(model);
    return status;
}
