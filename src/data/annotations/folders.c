/* Images sorted into a folder for each class: by a person, or by CVAT's ImageNet export. */
#include <stdlib.h>
#include <string.h>

#include "base/context.h"
#include "base/fail.h"
#include "data/annotations/annotations.h"
#include "data/layouts/tree.h"
#include "data/paths.h"
#include "data/split_names.h"

#define BATCH_FOLDER "unlabelled"
#define NO_LABEL_FOLDER "no_label"
#define SKIP_FOLDER "_skip"

typedef struct {
    handful_annotations *list;
    const char *root;
    handful_buffer file;
    size_t classes, splits; /* folders at the top, and those of them that are named as splits */
    size_t by_name;
} folder_reader;

/* Whether the top folder only wraps the classes, as an unpacked archive or a split does. */
static bool is_wrapper(const folder_reader *reader, const handful_tree_folder *folder,
                       const char *name)
{
    if (folder->parent == 0)
        return false;
    return reader->splits == reader->classes ||
           (reader->classes == 1 &&
            handful_id_find_exactly(reader->list->finder, name) == HANDFUL_NONE);
}

/* An export has no folders in there, so unless they are the data's own, someone sorted them. */
static handful_status check_unsorted(const folder_reader *reader, const char *whole,
                                     const char *name, handful_error *err)
{
    handful_id_finder *finder = reader->list->finder;
    if (!strchr(name, '/') || handful_id_find_exactly(finder, whole) != HANDFUL_NONE ||
        handful_id_find_exactly(finder, name) != HANDFUL_NONE)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "%s%s lies in a folder within " BATCH_FOLDER "/, where it gets no label: "
                        "move the classes' folders up beside that one",
                        reader->root, whole);
}

static handful_status take_file(folder_reader *reader, const handful_tree_folder *folder,
                                const char *base, handful_error *err)
{
    handful_annotations *list = reader->list;
    handful_pool *pool = &list->scratch.pool;
    const char *path = handful_pool_format(pool, "%s%s/%s", reader->root, folder->path, base);
    HANDFUL_CHECK(handful_pool_status(pool, HANDFUL_OK, err));
    const char *whole = path + strlen(reader->root), *name = whole + strlen(folder->top) + 1;
    if (handful_text_among(folder->top, strlen(folder->top), BATCH_FOLDER))
        return check_unsorted(reader, whole, name, err);
    if (is_wrapper(reader, folder, name))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s%s seems to hold the classes, not to be one: give that folder",
                            reader->root, folder->top);

    size_t named = handful_id_find_exactly(list->finder, name);
    if (named == HANDFUL_NONE)
        named = handful_id_find_exactly(list->finder, whole);
    if (named == HANDFUL_NONE)
        named = handful_annotations_find(list, name);
    size_t sample = HANDFUL_NONE;
    if (list->data->files &&
        handful_file_read(path, HANDFUL_MAX_IMAGE_BYTES, &reader->file, NULL) == HANDFUL_OK)
        sample = list->find_content(list->user, &reader->file, named);
    reader->by_name += list->data->files && sample == HANDFUL_NONE && named != HANDFUL_NONE;

    handful_answer answer = {sample == HANDFUL_NONE ? named : sample, HANDFUL_ACTION_SKIP};
    if (strcmp(folder->top, SKIP_FOLDER) != 0)
        answer = (handful_answer){answer.sample, HANDFUL_ACTION_LABEL, folder->top};
    return handful_annotations_add(list, whole, (handful_annotation){answer}, err);
}

static handful_status take_folder(folder_reader *reader, const handful_tree_folder *folder,
                                  handful_error *err)
{
    if (!*folder->path || folder->hidden || folder->repeated ||
        handful_text_among(folder->top, strlen(folder->top), NO_LABEL_FOLDER))
        return HANDFUL_OK;
    for (size_t i = 0; i < folder->listing.count; i++) {
        const handful_entry *entry = &folder->listing.entries[i];
        if (!entry->folder && *entry->name != '.' &&
            handful_path_has(entry->name, HANDFUL_IMAGE_EXTENSIONS))
            HANDFUL_CHECK(take_file(reader, folder, entry->name, err));
        HANDFUL_CHECK(
            handful_progress(reader->list->context, "matching", reader->list->count, 0, err));
    }
    return HANDFUL_OK;
}

handful_status handful_annotations_from_folders(handful_annotations *list, handful_error *err)
{
    list->format = "class folders";
    const char *path = list->options.path;
    handful_pool *pool = &list->scratch.pool;
    folder_reader reader = {
        list, handful_pool_format(pool, "%s%s", path, *handful_path_base(path) ? "/" : "")};
    handful_status status;
    handful_tree tree = {0};
    handful_listing listing;
    HANDFUL_TRY(handful_list(path, pool, &listing, err));
    for (const handful_entry *entry = listing.entries; entry < listing.entries + listing.count;
         entry++) {
        const bool visible = entry->folder && !handful_is_hidden(entry->name);
        reader.classes += visible;
        reader.splits += visible && handful_split_named(entry->name);
    }
    HANDFUL_TRY(handful_tree_walk(reader.root, listing, list->context, pool, &tree, err));
    for (size_t i = 0; i < tree.count; i++)
        HANDFUL_TRY(take_folder(&reader, &tree.folders[i], err));
    if (reader.by_name)
        handful_data_note(&list->scratch,
                          "Files whose bytes the data lacks were matched by name: %zu.",
                          reader.by_name);
done:
    free(tree.folders);
    free(reader.file.bytes);
    return status;
}
