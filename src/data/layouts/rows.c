/* Arrays whose rows are the samples, whichever file they came from. */
#include "base/fail.h"
#include "data/layouts/layout.h"

static bool is_channel_count(size_t size)
{
    return size == 1 || size == 3 || size == 4;
}

bool handful_find_image_shape(const handful_array *array, handful_image *image)
{
    const size_t *shape = array->shape;
    if (array->kind != 'u' || array->item != 1 || !array->columns)
        return false;
    *image = (handful_image){.size = array->columns, .height = shape[1], .width = shape[2]};
    if (array->rank == 3) {
        image->channels = 1;
    } else if (array->rank == 4 && is_channel_count(shape[3])) {
        image->channels = shape[3];
    } else if (array->rank == 4 && is_channel_count(shape[1])) {
        *image = (handful_image){NULL, array->columns, shape[3], shape[2], shape[1], true};
    }
    return image->channels > 0;
}

static handful_status open_images(const handful_array *array, handful_data *data,
                                  handful_error *err)
{
    if (data->shape.width * data->shape.height > HANDFUL_MAX_PIXELS)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s has images of %zu by %zu; the limit is %zu pixels", array->name,
                            data->shape.width, data->shape.height, HANDFUL_MAX_PIXELS);
    if (array->fortran)
        return handful_items_load(array, &data->items, err);
    data->parts[data->part_count++] =
        (handful_part){array->source, array->offset, array->columns, array->rows};
    return HANDFUL_OK;
}

/* Also (N, D, 1, 1), which is what a network's pooling layer gives. */
static bool is_matrix(const handful_array *array)
{
    return array->kind == 'f' && array->rank >= 2 && array->columns &&
           (array->columns == array->shape[1] || array->columns == array->shape[array->rank - 1]);
}

static handful_status open_features(const handful_array *array, handful_data *data,
                                    handful_error *err)
{
    if (array->columns > HANDFUL_MAX_FEATURES)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has %zu columns; the limit is %zu",
                            array->name, array->columns, HANDFUL_MAX_FEATURES);
    HANDFUL_CHECK(handful_items_load(array, &data->items, err));
    const float *values = NULL;
    HANDFUL_CHECK(handful_array_floats(array, data->items.bytes, &data->pool.arena, &values, err));
    if ((const uint8_t *)values != data->items.bytes)
        handful_items_release(&data->items);
    data->info.features = (handful_matrix){values, array->rows, array->columns};
    return HANDFUL_OK;
}

handful_status handful_open_rows(const handful_request *request, const handful_array *array,
                                 handful_data *data, handful_error *err)
{
    HANDFUL_CHECK(handful_array_check_type(array, false, err));
    HANDFUL_CHECK(handful_data_set_count(data, array->rows, err));
    if (handful_find_image_shape(array, &data->shape))
        return open_images(array, data, err);
    if (is_matrix(array))
        return open_features(array, data, err);
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s is %s, but images are uint8 (0 to 255) of shape (N, H, W), "
                        "(N, H, W, C) or (N, C, H, W), and features are float of shape (N, D)",
                        array->name, handful_array_describe(array, request->scratch));
}
