#include "study/imports.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "store/fold.h"

/* By ids and labels, so that the data may move, and no image need be read. */
static handful_digest name_data(const handful_data *data)
{
    const handful_data_info *info = handful_data_describe(data);
    handful_digest key = handful_digest_of(info->labels, info->samples * sizeof *info->labels);
    for (size_t i = 0; i < info->samples; i++) {
        handful_id_buffer buffer;
        const char *id = handful_data_id(data, i, &buffer);
        handful_digest_fold(&key, id, strlen(id));
    }
    return key;
}

static handful_status store(handful_history *history, const handful_history_entry *common,
                            const handful_run_list *file, handful_arena *arena, handful_error *err)
{
    handful_past_run *runs = handful_arena_alloc(arena, file->count + file->removed_count,
                                                 sizeof *runs),
                     *to = runs;
    if (!runs)
        return handful_fail_memory(err, "the imported runs");
    for (const handful_listed_run *r = file->runs; r < file->runs + file->count; r++) {
        if (isnan(r->accuracy))
            continue;
        *to = (handful_past_run){*common,
                                 {r->accuracy, r->epochs, NULL, r->early, .seconds = r->seconds}};
        handful_digest_fold(&to->entry.key, r->name, strlen(r->name));
        to->entry.train_key = handful_digest_of(r->subset, strlen(r->subset));
        to->entry.parameters = r->name;
        to->entry.share = r->share;
        to->entry.size = (size_t)fmax(round(r->share * (double)common->setup->candidates), 1);
        to++;
    }
    for (size_t i = 0; i < file->removed_count; i++, to++) {
        to->entry.key = common->key;
        handful_digest_fold(&to->entry.key, file->removed[i], strlen(file->removed[i]));
    }
    return handful_history_replace(history, runs, (size_t)(to - runs), err);
}

static bool is_of_data(const void *key, const handful_history_entry *entry)
{
    return memcmp(&entry->test_key, key, sizeof entry->test_key) == 0;
}

handful_status handful_import_runs(const handful_data *data, const char *path, handful_arena *arena,
                                   handful_train_setup *setup, handful_imports *imports,
                                   handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    *setup = (handful_train_setup){.regimen = "imported", .candidates = info->labelled};
    const char **names = handful_arena_alloc(arena, info->classes, sizeof *names);
    for (size_t c = 0; names && c < info->classes; c++)
        if (info->class_sizes[c] > 0)
            names[setup->classes++] = handful_arena_format(arena, "%s", info->class_names[c]);
    if (arena->failed)
        return handful_fail_memory(err, "the classes");
    if (setup->classes < 2)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "a plan needs labels of two classes: give --labels FILE or use class "
                            "folders");
    HANDFUL_CHECK(handful_read_runs(path, info->labelled, arena, &imports->file, err));
    setup->class_names = names;
    setup->net = imports->file.net;
    setup->regimen = handful_arena_format(arena, "%s, by your own trainer", setup->net);
    if (!setup->regimen)
        return handful_fail_memory(err, "the imported runs");

    const handful_digest key = name_data(data);
    handful_history_entry common = {key, info->path, key, .method = "imported", .setup = setup};
    handful_digest_fold(&common.key, setup->net, strlen(setup->net));
    handful_status status;
    handful_history *history = NULL;
    HANDFUL_TRY(handful_history_open(&history, err));
    HANDFUL_TRY(store(history, &common, &imports->file, arena, err));
    status = handful_history_list(history, &(handful_history_query){setup->net, is_of_data, &key},
                                  arena, &imports->runs, &imports->count, err);
done:
    handful_history_close(history);
    return status;
}
