#include "data/annotations/annotations.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "data/annotations/times.h"
#include "data/paths.h"

size_t handful_annotations_find(handful_annotations *list, const char *name)
{
    if (!list->data->files && handful_path_has(name, HANDFUL_IMAGE_EXTENSIONS)) {
        name = handful_path_base(name);
        name = handful_pool_format(&list->scratch.pool, "%.*s",
                                   (int)(handful_path_extension(name) - name), name);
    }
    return handful_id_find(list->finder, name);
}

static const char *copy_of(handful_annotations *list, const char *text)
{
    const char *copy = text ? handful_text_trimmed(&list->scratch.pool, text) : "";
    return *copy ? copy : NULL;
}

static handful_status settle_time(handful_annotations *list, const char *name, const char **time,
                                  handful_error *err)
{
    const char *given = copy_of(list, *time);
    *time = given ? handful_time_in_utc(&list->scratch.pool, given) : NULL;
    if (*time || !given || handful_text_among(given, strlen(given), "nan nat none null"))
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s: the time of \"%s\" is \"%.40s\"; write times as 2026-03-15 10:00, or "
                        "remove that column",
                        list->options.path, name, given);
}

handful_status handful_annotations_add(handful_annotations *list, const char *name,
                                       handful_annotation item, handful_error *err)
{
    if (item.answer.sample == HANDFUL_AMBIGUOUS)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s: \"%s\" fits more than one file; give its folders and extension",
                            list->options.path, name);
    if (item.answer.sample == HANDFUL_NONE) {
        if (!list->unknown++)
            list->first_unknown = handful_pool_format(&list->scratch.pool, "%s", name);
        return HANDFUL_OK;
    }
    if (!handful_reserve(&list->items, &list->capacity, list->count + 1, sizeof item))
        return handful_fail_memory(err, "the labels");
    item.answer.label = copy_of(list, item.answer.label);
    if (item.answer.action == HANDFUL_ACTION_LABEL && !item.answer.label)
        return HANDFUL_OK;
    item.who = copy_of(list, item.who);
    HANDFUL_CHECK(settle_time(list, name, &item.time, err));
    list->items[list->count++] = item;
    return HANDFUL_OK;
}

handful_status handful_annotations_fail_several(const handful_annotations *list, const char *name,
                                                handful_error *err)
{
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s: \"%s\" has several labels, or regions; give each image one class",
                        list->options.path, name);
}

handful_status handful_annotations_from_data(handful_annotations *list, const handful_data *view,
                                             handful_error *err)
{
    const handful_data_info *info = &view->info;
    for (size_t i = 0; i < info->samples; i++) {
        if (info->labels[i] == HANDFUL_UNLABELLED)
            continue;
        const handful_answer answer = {i, HANDFUL_ACTION_LABEL, info->class_names[info->labels[i]]};
        HANDFUL_CHECK(handful_annotations_add(list, "", (handful_annotation){answer}, err));
    }
    return HANDFUL_OK;
}

static handful_status read_file(handful_annotations *list, handful_error *err)
{
    const char *path = list->options.path;
    char head[256] = "";
    handful_stream_peek(path, head, sizeof head - 1);
    const char *start = head + (strncmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    start += strspn(start, " \t\r\n");
    if (handful_path_has(path, ".zip"))
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is an archive: unpack it, and give that",
                            path);
    if (handful_path_has(path, ".xml") || strncmp(start, "<?xml", 5) == 0)
        return handful_annotations_from_cvat(list, path, err);
    const bool lists_objects = *start == '[' && start[1 + strspn(start + 1, " \t\r\n")] == '{';
    if (handful_path_has(path, ".json") || lists_objects)
        return handful_annotations_from_json(list, err);
    return handful_annotations_from_table(list, err);
}

static handful_status read_source(handful_annotations *list, handful_error *err)
{
    const char *path = list->options.path;
    if (!path) {
        list->options.path = list->data->info.path ? list->data->info.path : "the data";
        list->format = list->data->info.layout;
        return handful_annotations_from_data(list, list->data, err);
    }
    struct stat about;
    if (stat(path, &about) != 0)
        return handful_fail_file(err, "read", path);
    if (S_ISREG(about.st_mode))
        return read_file(list, err);
    if (!S_ISDIR(about.st_mode))
        return handful_fail(err, HANDFUL_ERR_IO, "cannot read %s: not a file or folder", path);
    const char *xml = handful_pool_format(&list->scratch.pool, "%s/annotations.xml", path);
    return access(xml, F_OK) == 0 ? handful_annotations_from_cvat(list, xml, err)
                                  : handful_annotations_from_folders(list, err);
}

handful_status handful_annotations_read(handful_annotations *list, handful_error *err)
{
    handful_pool *pool = &list->scratch.pool;
    list->scratch.info.notes = list->scratch.notes;
    list->finder = handful_id_finder_create(list->data, pool);
    if (!list->finder)
        return handful_fail_memory(err, "the labels");
    HANDFUL_CHECK(handful_pool_status(pool, read_source(list, err), err));
    handful_id_buffer buffer;
    if (!list->count && list->unknown)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s: none of its images is a sample (it has \"%s\"; the data's ids are "
                            "like \"%s\")",
                            list->options.path, list->first_unknown,
                            handful_data_id(list->data, 0, &buffer));
    if (!list->count)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s (read as %s) has no label for any image as a whole: fill some "
                            "in, or give another file",
                            list->options.path, list->format);
    if (list->unknown)
        handful_data_note(&list->scratch,
                          "Answers that name no sample were ignored: %zu, such as \"%s\".",
                          list->unknown, list->first_unknown);
    return HANDFUL_OK;
}

void handful_annotations_free(handful_annotations *list)
{
    handful_pool_close(&list->scratch.pool, HANDFUL_OK, NULL);
    free(list->items);
}
