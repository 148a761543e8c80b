#include "study/stack.h"

#include <string.h>

#include "base/fail.h"
#include "base/floats.h"
#include "base/room.h"
#include "features/embed.h"
#include "study/examples.h"

#define THUMBNAIL_BYTES (HANDFUL_THUMBNAIL_SIDE * HANDFUL_THUMBNAIL_SIDE * 3)

/* Features that were given, with no test set below them, are used where they lie. */
static handful_status make_room(handful_stack *s, size_t columns, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(s->data);
    const size_t rows = info->samples + (s->test ? handful_data_describe(s->test)->samples : 0);
    void *values = (void *)info->features.values;
    if (!values || s->test || !handful_all_finite(values, rows * columns))
        HANDFUL_CHECK(handful_arena_alloc_large(s->scratch, rows, columns * sizeof(float),
                                                "the features", &values, err));
    s->features = (handful_matrix){values, 0, columns};
    s->samples = handful_arena_alloc(s->scratch, rows, sizeof *s->samples);
    s->labels = handful_arena_alloc(s->scratch, rows, sizeof *s->labels);
    if (!info->features.values)
        s->thumbnails = handful_arena_alloc(s->scratch, rows, sizeof *s->thumbnails);
    return s->scratch->failed ? handful_fail_memory(err, "the features") : HANDFUL_OK;
}

static void append_rows(handful_stack *s, const handful_data_info *info, const float *features,
                        const uint8_t *pixels, const handful_embed_report *decoding)
{
    const size_t columns = s->features.columns;
    for (size_t sample = 0, skips = 0; sample < info->samples; sample++, features += columns) {
        const bool skipped =
            skips < decoding->skipped_count && decoding->skipped[skips].sample == sample;
        skips += skipped;
        if (skipped || !handful_all_finite(features, columns))
            continue;
        const size_t row = s->features.rows++;
        float *to = (float *)s->features.values + row * columns;
        if (to != features)
            memcpy(to, features, columns * sizeof *features);
        s->samples[row] = sample;
        s->labels[row] = info->labels[sample];
        if (pixels)
            handful_thumbnail_make(pixels + sample * THUMBNAIL_BYTES, &s->thumbnails[row]);
    }
}

static handful_status load(handful_stack *s, const handful_data *data, handful_embed_report *report,
                           handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    handful_status status;
    handful_arena passing = {0};
    handful_embedding embedding, decoding = {0};
    handful_embed_task task = {data, *s->options, .feature_arena = &passing};
    if (s->report.size)
        task.options.size = s->report.size;
    HANDFUL_TRY(handful_embed_all(&task, s->context, s->arena, &embedding, err));
    *report = embedding.report;
    if (!s->samples)
        HANDFUL_TRY(make_room(s, embedding.features.columns, err));
    if (s->thumbnails) {
        task.decode_only = true;
        task.side = HANDFUL_THUMBNAIL_SIDE;
        task.pixels = handful_arena_alloc(&passing, info->samples, THUMBNAIL_BYTES);
        HANDFUL_TRY(task.pixels ? handful_embed_all(&task, s->context, &passing, &decoding, err)
                                : handful_fail_memory(err, "the thumbnails"));
    }
    append_rows(s, info, embedding.features.values, task.pixels, &decoding.report);
done:
    handful_arena_release(&passing);
    return status;
}

handful_status handful_stack_load(handful_stack *s, handful_error *err)
{
    if (s->test)
        HANDFUL_CHECK(handful_check_same_form(s->data, s->test, err));
    HANDFUL_CHECK(load(s, s->data, &s->report, err));
    s->own = s->features.rows;
    if (s->own == 0)
        return handful_fail(err, HANDFUL_ERR_DATA, "the data has no sample that can be used");
    return s->test ? load(s, s->test, &s->test_report, err) : HANDFUL_OK;
}
