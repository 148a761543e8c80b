#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "base/room.h"
#include "data/annotations/sheets.h"
#include "data/groups.h"
#include "data/labels.h"
#include "data/layouts/arrays.h"
#include "data/layouts/layout.h"
#include "data/paths.h"

/* The first that recognises the data reads it. */
static const handful_layout *const layouts[] = {
    &handful_layout_cifar,  &handful_layout_idx,      &handful_layout_numpy,
    &handful_layout_shards, &handful_layout_manifest, &handful_layout_folders,
};

void handful_data_note(handful_data *data, const char *format, ...)
{
    handful_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    handful_set_message(&note, "%s", note.message); /* one line, whatever the names in it */
    if (data->info.note_count < HANDFUL_MAX_NOTES)
        data->notes[data->info.note_count++] = handful_pool_format(&data->pool, "%s", note.message);
}

void handful_data_add_input(handful_data *data, const char *path)
{
    if (handful_reserve(&data->inputs, &data->input_capacity, data->input_count + 1, sizeof path))
        data->inputs[data->input_count++] = handful_path_real(&data->pool, path);
    else
        data->pool.arena.failed = true;
}

handful_status handful_data_set_count(handful_data *data, size_t samples, handful_error *err)
{
    const char *name = data->info.path ? data->info.path : "the data";
    if (!samples)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has no samples", name);
    if (samples > HANDFUL_MAX_SAMPLES)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has %zu samples; the limit is %zu", name,
                            samples, HANDFUL_MAX_SAMPLES);
    data->info.samples = samples;
    if (!data->files)
        data->index_count = samples;
    return HANDFUL_OK;
}

handful_status handful_data_align(const handful_data *data, size_t rows, const char *name,
                                  handful_pool *pool, size_t **row_of, handful_error *err)
{
    const size_t samples = data->info.samples;
    const bool by_index = rows && rows == data->index_count;
    if (!by_index && rows != samples)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s has %zu rows, but the data has %zu samples",
                            name, rows, samples);
    *row_of = handful_arena_alloc(&pool->arena, samples, sizeof **row_of);
    if (!*row_of)
        return handful_fail_memory(err, name);
    for (size_t sample = 0; sample < samples; sample++) {
        const int64_t row = by_index ? handful_data_index(data, sample) : (int64_t)sample;
        (*row_of)[sample] = row == HANDFUL_NO_INDEX ? HANDFUL_NONE : (size_t)row;
    }
    return HANDFUL_OK;
}

handful_status handful_fail_split(const handful_request *request, handful_error *err)
{
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s has splits, but none named %s; give the one you mean by itself",
                        request->path, handful_split_name(request->split));
}

static handful_status open_layout(const handful_request *request, handful_data *data,
                                  handful_error *err)
{
    const char *known = "";
    for (size_t i = 0; i < HANDFUL_COUNT(layouts); i++) {
        if (layouts[i]->recognises(request))
            return layouts[i]->open(request, data, err);
        known = handful_pool_format(request->scratch, "%s%s%s", layouts[i]->description,
                                    i ? "; " : "", known);
    }
    return handful_fail(err, HANDFUL_ERR_DATA, "%s is not recognised as a data set. These are: %s",
                        request->path, known);
}

static handful_status read_split(handful_request *request, handful_error *err)
{
    const handful_data_options *options = request->options;
    request->split = handful_split_named(options->split ? options->split : "train");
    if (!request->split)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "there is no split \"%s\": choose train, val or test", options->split);
    return HANDFUL_OK;
}

static handful_status apply_options(const handful_request *request, handful_data *data,
                                    handful_error *err)
{
    const handful_data_options *options = request->options;
    const char *path = request->path;
    if (options->labels && strcmp(options->labels, "none") != 0)
        HANDFUL_CHECK(handful_labels_from_file(data, options, request->scratch, err));
    if (request->split != HANDFUL_SPLIT_TRAIN && !data->info.split &&
        handful_split_column(&data->label_table.table, request->scratch) == HANDFUL_NONE)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s has no splits: drop --split %s to use it all", path,
                            options->split);
    if (!options->labels && !data->manifest.rows && (options->id_column || options->label_column))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s has no columns to choose from: name the table with --labels", path);
    return options->group_column ? handful_groups_read(data, options, request->scratch, err)
                                 : HANDFUL_OK;
}

/* Images are read later, and perhaps not all of them, so damage has to be looked for now. */
static handful_status verify_parts(const handful_data *data, handful_error *err)
{
    handful_status status = HANDFUL_OK;
    for (size_t i = 0; i < data->part_count && status == HANDFUL_OK; i++) {
        const handful_source source = data->parts[i].source;
        if (i > 0 && strcmp(source.path, data->parts[i - 1].source.path) == 0)
            continue;
        handful_stream stream;
        status = handful_stream_open(source, &stream, err);
        if (status == HANDFUL_OK)
            status = handful_stream_verify(&stream, err);
        handful_stream_close(&stream);
    }
    return status;
}

static handful_status open_path(handful_request *request, handful_data *data, handful_error *err)
{
    const char *path = request->path;
    HANDFUL_CHECK(read_split(request, err));
    struct stat about;
    if (stat(path, &about) != 0)
        return handful_fail_file(err, "read", path);
    if (S_ISDIR(about.st_mode)) {
        request->folder =
            handful_pool_format(&data->pool, "%s%s", path, *handful_path_base(path) ? "/" : "");
        HANDFUL_CHECK(handful_list(path, request->scratch, &request->listing, err));
    } else if (S_ISREG(about.st_mode)) {
        request->format = handful_format_of(path);
        request->size = (size_t)about.st_size;
        if (handful_is_tar(path))
            HANDFUL_CHECK(handful_tar_list(path, request->scratch, &request->tar, err));
    } else {
        return handful_fail(err, HANDFUL_ERR_IO, "cannot read %s: not a file or folder", path);
    }
    handful_data_add_input(data, path);
    const char *root = request->folder ? path : handful_path_folder(request->scratch, path);
    data->root_name =
        handful_text_composed(&data->pool, handful_path_base(handful_path_real(&data->pool, root)));

    HANDFUL_CHECK(open_layout(request, data, err));
    HANDFUL_CHECK(apply_options(request, data, err));
    return verify_parts(data, err);
}

static handful_status open_arrays(handful_request *request, const handful_arrays *arrays,
                                  handful_data *data, handful_error *err)
{
    HANDFUL_CHECK(read_split(request, err));
    HANDFUL_CHECK(handful_open_arrays(request, arrays, data, err));
    return apply_options(request, data, err);
}

static handful_status create(handful_data **data, handful_error *err)
{
    *data = calloc(1, sizeof **data);
    if (!*data)
        return handful_fail_memory(err, "the data set");
    (*data)->info.notes = (*data)->notes;
    return HANDFUL_OK;
}

static handful_status finish(handful_data **data, handful_pool *scratch, handful_status status,
                             handful_error *err)
{
    if (status == HANDFUL_OK && !(*data)->info.labels)
        status = handful_labels_assign(*data, NULL, "", scratch, err);
    if (status == HANDFUL_OK)
        handful_sheet_read_skips(*data);
    /* Beside labelled rows, the unlabelled are never used. */
    const handful_data_info *info = &(*data)->info;
    if (status == HANDFUL_OK && info->features.values)
        status = handful_check_finite(info->features.values, info->samples, info->features.columns,
                                      info->labelled ? info->labels : NULL,
                                      info->path ? info->path : "the features", err);
    if (status == HANDFUL_OK && (*data)->items.mapping.bytes && info->features.values)
        handful_expect_random_reads(info->features.values,
                                    info->samples * info->features.columns * sizeof(float));
    status = handful_pool_close(scratch, handful_pool_status(&(*data)->pool, status, err), err);
    if (status != HANDFUL_OK) {
        handful_data_close(*data);
        *data = NULL;
    }
    return status;
}

handful_status handful_data_open(const char *path, const handful_data_options *options,
                                 const handful_context *context, handful_data **data,
                                 handful_error *err)
{
    HANDFUL_CHECK(create(data, err));
    handful_pool scratch = {0};
    (*data)->info.path = handful_pool_format(&(*data)->pool, "%s", path);
    handful_request request = {
        .path = (*data)->info.path,
        .options = options ? options : &(handful_data_options){0},
        .context = context ? context : &(handful_context){0},
        .scratch = &scratch,
    };
    return finish(data, &scratch, open_path(&request, *data, err), err);
}

handful_status handful_data_from_arrays(const handful_arrays *arrays,
                                        const handful_data_options *options, handful_data **data,
                                        handful_error *err)
{
    HANDFUL_CHECK(create(data, err));
    handful_pool scratch = {0};
    handful_request request = {
        .path = arrays->name ? arrays->name : "the data",
        .options = options ? options : &(handful_data_options){0},
        .scratch = &scratch,
    };
    return finish(data, &scratch, open_arrays(&request, arrays, *data, err), err);
}

handful_status handful_data_from_features(const handful_matrix *features, const int64_t *labels,
                                          handful_data **data, handful_error *err)
{
    *data = NULL;
    if (!features->values || !features->columns || features->columns > HANDFUL_MAX_FEATURES)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "features need 1 to %zu columns",
                            HANDFUL_MAX_FEATURES);
    const handful_arrays arrays = {
        .rows = {features->values, 'f', sizeof(float), 2, {features->rows, features->columns}},
        .labels = {labels, 'i', sizeof *labels, labels ? 1 : 0, {features->rows}},
    };
    return handful_data_from_arrays(&arrays, NULL, data, err);
}

void handful_data_close(handful_data *data)
{
    if (!data)
        return;
    handful_items_release(&data->items);
    handful_table_free(&data->manifest.table);
    handful_table_free(&data->label_table.table);
    handful_arena_release(&data->pool.arena);
    free(data->inputs);
    free(data);
}

const handful_data_info *handful_data_describe(const handful_data *data)
{
    return &data->info;
}

const char *handful_data_id(const handful_data *data, size_t sample, handful_id_buffer *buffer)
{
    if (data->files)
        return data->files[sample].id;
    snprintf(buffer->text, sizeof buffer->text, "%zu", sample);
    return buffer->text;
}

int64_t handful_data_index(const handful_data *data, size_t sample)
{
    return data->files ? data->files[sample].index : (int64_t)sample;
}
