#include "features/embed_model.h"

#include <stdlib.h>

#include "base/fail.h"
#include "features/embed.h"
#include "features/hub.h"

#define SAMPLED_HEADERS ((size_t)15)
#define USUAL_SIDE ((size_t)224)

/* The median short side of a few evenly spaced images. The pipeline reports the unreadable. */
static size_t typical_side(handful_reader *reader, size_t samples)
{
    const size_t wanted = HANDFUL_MIN(samples, SAMPLED_HEADERS);
    size_t sides[SAMPLED_HEADERS] = {USUAL_SIDE};
    size_t count = 0;
    handful_buffer buffer = {0};
    for (size_t i = 0; i < wanted; i++) {
        handful_image image;
        size_t width = 0, height = 0;
        if (handful_reader_read(reader, i * samples / wanted, &buffer, &image, NULL) !=
                HANDFUL_OK ||
            handful_image_measure(&image, &width, &height, NULL) != HANDFUL_OK)
            continue;
        const size_t side = HANDFUL_MIN(width, height);
        size_t at = count++;
        for (; at > 0 && sides[at - 1] > side; at--)
            sides[at] = sides[at - 1];
        sides[at] = side;
        if (image.channels != 0)
            break; /* the rows of an array are all alike */
    }
    free(buffer.bytes);
    return sides[count / 2];
}

handful_status handful_typical_side(const handful_data *data, size_t *side, handful_error *err)
{
    handful_reader *reader = NULL;
    HANDFUL_CHECK(handful_reader_open(data, &reader, err));
    *side = typical_side(reader, handful_data_describe(data)->samples);
    handful_reader_close(reader);
    return HANDFUL_OK;
}

handful_status handful_model_order_for(const handful_embed_options *options, handful_reader *reader,
                                       size_t samples, const handful_context *context,
                                       handful_arena *arena, handful_model_order *order,
                                       handful_error *err)
{
    const char *folder = NULL;
    HANDFUL_CHECK(handful_hub_resolve(options->model, context, arena, &folder, err));
    const size_t side = options->size ? options->size : typical_side(reader, samples);
    *order = (handful_model_order){context->device, folder, *options, side};
    return HANDFUL_OK;
}

handful_status handful_model_open_cache(const handful_model *model, const char *name,
                                        handful_feature_cache **cache, handful_error *err)
{
    const handful_model_info *info = handful_model_describe(model);
    handful_digest weights;
    HANDFUL_CHECK(handful_feature_cache_open(cache, err));
    HANDFUL_CHECK(handful_feature_cache_digest_file(*cache, info->weights, &weights, err));

    handful_arena arena = {0};
    const char *space = handful_arena_format(&arena, "engine %d, images %d, weights %s, %s",
                                             HANDFUL_ENGINE_VERSION, HANDFUL_IMAGE_VERSION,
                                             handful_digest_text(&weights).text, info->recipe);
    const char *title = handful_arena_format(&arena, "%s, %zu px, %s%s", name, info->resize.side,
                                             handful_precision_name(info->precision), info->mark);
    const handful_status status =
        arena.failed ? handful_fail_memory(err, "the cache's key")
                     : handful_feature_cache_use(*cache, space, title, info->columns, err);
    handful_arena_release(&arena);
    return status;
}

const char *handful_precision_name(handful_precision precision)
{
    static const char *const names[] = {"auto", "float32", "bf16", "int8"};
    return (size_t)precision < HANDFUL_COUNT(names) ? names[precision] : "unknown";
}
