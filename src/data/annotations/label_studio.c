/* Label Studio's exports: tasks with their annotations (JSON), or a record an annotation. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "data/annotations/annotations.h"
#include "data/annotations/tasks.h"
#include "data/paths.h"

#define OWN_KEYS                                                                                   \
    "id annotator annotation_id created_at updated_at lead_time agreement " HANDFUL_TASK_ID        \
    " " HANDFUL_TASK_IMAGE
#define HEX_DIGITS "0123456789abcdef"
#define UPLOADS "/data/upload/"
#define UPLOAD_PREFIX 8 /* hex digits, and then a dash */

/* A string, or a number as text; else empty. */
static const char *text_of(handful_annotations *list, const json_t *value)
{
    if (json_is_number(value))
        return handful_pool_format(&list->scratch.pool, "%.15g", json_number_value(value));
    return json_is_string(value) ? json_string_value(value) : "";
}

static const char *text_at(handful_annotations *list, const json_t *object, const char *key)
{
    return text_of(list, json_object_get(object, key));
}

static const char *percent_decoded(handful_pool *pool, const char *text, size_t length)
{
    char *decoded = (char *)handful_pool_format(pool, "%.*s", (int)length, text), *to = decoded;
    if (!*decoded)
        return decoded;
    for (const char *from = decoded; *from; to++) {
        const bool escape =
            *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to = (char)(escape ? strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from);
        from += escape ? 3 : 1;
    }
    *to = '\0';
    return decoded;
}

/* The file's path or name in the address of a local file, an upload, or anything with a host. */
static const char *path_in(handful_pool *pool, const char *url)
{
    const char *local = strstr(url, HANDFUL_LOCAL_FILES), *scheme = strstr(url, "://");
    if (local)
        return percent_decoded(pool, local + strlen(HANDFUL_LOCAL_FILES), strlen(local));
    if (strstr(url, UPLOADS)) {
        const char *name = handful_path_base(url);
        if (strspn(name, HEX_DIGITS) == UPLOAD_PREFIX && name[UPLOAD_PREFIX] == '-')
            name += UPLOAD_PREFIX + 1;
        return percent_decoded(pool, name, strlen(name));
    }
    const char *path = scheme ? strchr(scheme + 3, '/') : NULL;
    if (!path)
        return url;
    return strncmp(url, "http", 4) == 0 ? percent_decoded(pool, path + 1, strcspn(path + 1, "?#"))
                                        : path + 1;
}

/* The key that names the image: the user's, ours, the usual one, or any with a file's name. */
static const char *image_key(handful_annotations *list, json_t *data)
{
    const char *const keys[] = {list->options.id_column, HANDFUL_TASK_ID, HANDFUL_TASK_IMAGE};
    for (size_t i = 0; i < HANDFUL_COUNT(keys); i++)
        if (keys[i] && (i == 0 || *text_at(list, data, keys[i])))
            return keys[i];
    const char *key;
    json_t *value;
    json_object_foreach (data, key, value)
        if (handful_path_has(path_in(&list->scratch.pool, text_of(list, value)),
                             HANDFUL_IMAGE_EXTENSIONS))
            return key;
    return "";
}

static handful_status find_image(handful_annotations *list, json_t *data, const char **name,
                                 size_t *sample, handful_error *err)
{
    const char *key = image_key(list, data);
    *name = text_at(list, data, key);
    if (!**name)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s has a task that names no image: choose the key with --id-column",
                            list->options.path);
    const bool address = strcmp(key, HANDFUL_TASK_ID) != 0;
    const bool upload = address && strstr(*name, UPLOADS) && !strstr(*name, HANDFUL_LOCAL_FILES);
    if (address)
        *name = path_in(&list->scratch.pool, *name);
    *sample = upload ? handful_id_find_upload(list->finder, *name) : HANDFUL_NONE;
    if (*sample == HANDFUL_NONE)
        *sample = handful_annotations_find(list, *name);
    return HANDFUL_OK;
}

/* An account is a number, an address, or an object with both. */
static const char *person(handful_annotations *list, const json_t *account)
{
    const char *name = text_of(list, account);
    if (json_is_object(account))
        name = text_at(list, account, *text_at(list, account, "email") ? "email" : "id");
    double number = 0;
    return handful_text_number(name, &number)
               ? handful_pool_format(&list->scratch.pool, "Label Studio %.0f", number)
               : name;
}

static const char *time_of(handful_annotations *list, const json_t *annotation)
{
    const char *updated = text_at(list, annotation, "updated_at");
    return *updated ? updated : text_at(list, annotation, "created_at");
}

/* The one choice among an annotation's results; empty if there is none. */
static handful_status find_choice(handful_annotations *list, const json_t *results,
                                  const char *name, const char **label, handful_error *err)
{
    const char *wanted = list->options.label_column, *control = NULL;
    *label = "";
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const json_t *value = json_object_get(result, "value");
        const json_t *choices = json_object_get(value, "choices");
        const char *from = text_at(list, result, "from_name");
        /* A choice with a position is about a region. */
        if (!json_array_size(choices) || json_object_get(value, "x") ||
            json_object_get(value, "points") || (wanted && strcmp(from, wanted) != 0))
            continue;
        if (control && strcmp(control, from) != 0)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "%s: both \"%s\" and \"%s\" could hold the labels; choose one with "
                                "--label-column",
                                list->options.path, control, from);
        if (control || json_array_size(choices) > 1)
            return handful_annotations_fail_several(list, name, err);
        control = from;
        *label = text_of(list, json_array_get(choices, 0));
    }
    return HANDFUL_OK;
}

static handful_status read_task(handful_annotations *list, const json_t *task, handful_error *err)
{
    const json_t *annotations = json_object_get(task, "annotations");
    const char *name = NULL;
    size_t sample = HANDFUL_NONE;
    HANDFUL_CHECK(find_image(list, json_object_get(task, "data"), &name, &sample, err));
    for (size_t i = 0; i < json_array_size(annotations); i++) {
        const json_t *annotation = json_array_get(annotations, i);
        handful_annotation item = {{sample},
                                   person(list, json_object_get(annotation, "completed_by")),
                                   time_of(list, annotation)};
        if (json_is_true(json_object_get(annotation, "was_cancelled")))
            item.answer.action = HANDFUL_ACTION_SKIP;
        else
            HANDFUL_CHECK(find_choice(list, json_object_get(annotation, "result"), name,
                                      &item.answer.label, err));
        if (!item.answer.label || *item.answer.label)
            HANDFUL_CHECK(handful_annotations_add(list, name, item, err));
    }
    return HANDFUL_OK;
}

/* The control's name: the usual one, or else the only key that is not Label Studio's own. */
static handful_status find_control(handful_annotations *list, json_t *records, const char **control,
                                   handful_error *err)
{
    const char *rival = NULL, *key;
    json_t *value;
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        const char *image = image_key(list, record);
        json_object_foreach (record, key, value) {
            if (strcmp(key, HANDFUL_TASK_CONTROL) == 0) {
                *control = key;
                return HANDFUL_OK;
            }
            if (!*key || handful_text_among(key, strlen(key), OWN_KEYS) || !strcmp(key, image))
                continue;
            *control = *control ? *control : key;
            rival = strcmp(*control, key) != 0 ? key : rival;
        }
    }
    if (!rival)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s: both \"%s\" and \"%s\" could hold the labels; choose one with "
                        "--label-column",
                        list->options.path, *control, rival);
}

handful_status handful_annotations_from_records(handful_annotations *list, json_t *records,
                                                handful_error *err)
{
    const char *control = list->options.label_column;
    if (!control)
        HANDFUL_CHECK(find_control(list, records, &control, err));
    for (size_t i = 0; control && i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        const json_t *value = json_object_get(record, control);
        const char *name = NULL, *label = text_of(list, value);
        handful_annotation item = {{.label = label},
                                   person(list, json_object_get(record, "annotator")),
                                   time_of(list, record)};
        /* Anything but one choice is a list or an object, which the CSV has as text. */
        const bool several = json_array_size(value) || json_object_size(value) ||
                             strncmp(label, "{\"", 2) == 0 || strncmp(label, "[{", 2) == 0 ||
                             strncmp(label, "[\"", 2) == 0;
        if (!several && !*label)
            continue;
        HANDFUL_CHECK(find_image(list, record, &name, &item.answer.sample, err));
        HANDFUL_CHECK(several ? handful_annotations_fail_several(list, name, err)
                              : handful_annotations_add(list, name, item, err));
    }
    return HANDFUL_OK;
}

static handful_status read_export(handful_annotations *list, json_t *root, handful_error *err)
{
    if (!json_is_array(root))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s is not a list of tasks: export JSON or JSON-MIN from Label Studio",
                            list->options.path);
    const bool full = json_is_object(json_object_get(json_array_get(root, 0), "data"));
    list->format = full ? "Label Studio JSON" : "Label Studio JSON-MIN";
    if (!full)
        return handful_annotations_from_records(list, root, err);
    for (size_t i = 0; i < json_array_size(root); i++)
        HANDFUL_CHECK(read_task(list, json_array_get(root, i), err));
    return HANDFUL_OK;
}

handful_status handful_annotations_from_json(handful_annotations *list, handful_error *err)
{
    handful_status status;
    handful_buffer file = {0};
    json_t *root = NULL;
    json_error_t problem;
    HANDFUL_TRY(handful_file_read(list->options.path, HANDFUL_MAX_TABLE_BYTES, &file, err));
    const char *text = (const char *)file.bytes;
    const size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    root = json_loadb(text + mark, file.size - mark, 0, &problem);
    status = root ? read_export(list, root, err)
                  : handful_fail(err, HANDFUL_ERR_DATA,
                                 "%s, line %d: not JSON in UTF-8 (%s); export it again",
                                 list->options.path, problem.line, problem.text);
done:
    json_decref(root);
    free(file.bytes);
    return status;
}
