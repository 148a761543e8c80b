/* Fits a model to a data set's images, and to the cache. */
#ifndef HANDFUL_FEATURES_EMBED_MODEL_H
#define HANDFUL_FEATURES_EMBED_MODEL_H

#include "data/reader.h"
#include "features/model.h"
#include "store/feature_cache.h"

/* All that opens a model. */
typedef struct {
    handful_device device;
    const char *path;
    handful_embed_options options;
    size_t image_side;
} handful_model_order;

/* Resolves `options->model`, downloading it if need be, and finds the size that suits. */
handful_status handful_model_order_for(const handful_embed_options *options, handful_reader *reader,
                                       size_t samples, const handful_context *context,
                                       handful_arena *arena, handful_model_order *order,
                                       handful_error *err);

static inline handful_status handful_model_open_as(const handful_model_order *order,
                                                   handful_model **model, handful_error *err)
{
    return handful_model_open_on(order->device, order->path, &order->options, order->image_side,
                                 model, err);
}

/* Opens a handle on this model's features. Close it even if this fails. */
handful_status handful_model_open_cache(const handful_model *model, const char *name,
                                        handful_feature_cache **cache, handful_error *err);

#endif
