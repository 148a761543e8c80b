#include "study/proxy.h"

#include <string.h>

#include "base/fail.h"
#include "base/random.h"
#include "nn/ask.h"

#define EPOCHS 3

static const size_t widths[HANDFUL_PROXY_LAYERS] = {8, 8, 4}; /* times the network's */

static handful_status describe(const handful_network *network, const handful_samples *images,
                               const handful_context *context, handful_arena *scratch,
                               float *answers, handful_error *err)
{
    handful_matrix sides[2];
    for (size_t flip = 0; flip < 2; flip++)
        HANDFUL_CHECK(handful_network_describe(
            network, images, (handful_description){flip, HANDFUL_PROXY_LAYERS - 1}, context,
            scratch, &sides[flip], err));
    for (size_t i = 0; i < images->count * HANDFUL_PROXY_COLUMNS; i++)
        answers[i] = (sides[0].values[i] + sides[1].values[i]) / 2;
    return HANDFUL_OK;
}

static handful_status part_layers(const float *joined, size_t rows, handful_arena *arena,
                                  handful_proxy *proxy, handful_error *err)
{
    for (size_t layer = 0; layer < HANDFUL_PROXY_LAYERS; layer++) {
        const size_t columns = widths[layer] * HANDFUL_SCHOOL_WIDTH;
        float *values = handful_arena_alloc(arena, rows, columns * sizeof *values);
        if (!values)
            return handful_fail_memory(err, "the proxy's features");
        for (size_t row = 0; row < rows; row++)
            memcpy(values + row * columns, joined + row * HANDFUL_PROXY_COLUMNS,
                   columns * sizeof *values);
        proxy->layers[layer] = (handful_matrix){values, rows, columns};
        joined += columns;
    }
    return HANDFUL_OK;
}

handful_status handful_proxy_find(const handful_school *school, const handful_context *context,
                                  handful_arena *arena, handful_proxy *proxy, handful_error *err)
{
    const size_t count = school->all.count, taught = HANDFUL_MIN(count, HANDFUL_MOST_SCHOOL_IMAGES);
    handful_status status;
    handful_arena scratch = {0};
    size_t *rows = handful_arena_alloc(&scratch, count, sizeof *rows);
    size_t *drawn = handful_arena_alloc(&scratch, count, sizeof *drawn);
    float *joined = handful_arena_alloc(&scratch, count, HANDFUL_PROXY_COLUMNS * sizeof *joined);
    HANDFUL_TRY(scratch.failed ? handful_fail_memory(err, "the proxy's features") : HANDFUL_OK);
    for (size_t row = 0; row < count; row++)
        rows[row] = drawn[row] = row;
    handful_random random = handful_random_stream(school->seed, "proxy", 0);
    handful_random_draw(&random, drawn, count, taught);
    const handful_course course = {
        "a proxy", EPOCHS, drawn, rows, taught, count, HANDFUL_PROXY_COLUMNS, describe};
    HANDFUL_TRY(handful_school_run(school, &course, context, joined, &proxy->cached, err));
    status = part_layers(joined, count, arena, proxy, err);
done:
    handful_arena_release(&scratch);
    return status;
}
