#include "summary.h"

#include <stdlib.h>

#include "progress.h"
#include "text.h"

#define MOST_NAMED_SKIPS 10

cli_summary summary_start(const cli_arguments *arguments, json_t *json)
{
    progress_clear();
    FILE *stream = arguments->quiet || arguments->caller ? NULL : stderr;
    if (arguments->context.ranks)
        say(stream, "Ran on %d ranks", arguments->context.ranks->count);
    return (cli_summary){stream, json};
}

void summarise_data(cli_summary summary, const char *key, const handful_data *data)
{
    const handful_data_info *info = handful_data_describe(data);
    char kind[64] = "images", labels[96] = "no labels";
    if (info->features.values)
        snprintf(kind, sizeof kind, "rows of %zu features", info->features.columns);
    if (info->labelled == info->samples)
        snprintf(labels, sizeof labels, "%zu class%s", info->classes,
                 info->classes == 1 ? "" : "es");
    else if (info->labelled > 0)
        snprintf(labels, sizeof labels, "%zu of them labelled, %zu class%s", info->labelled,
                 info->classes, info->classes == 1 ? "" : "es");
    say(summary.stream, "%s: %zu %s, %s (%s%s%s)", info->path, info->samples, kind, labels,
        info->layout, info->split ? ", split " : "", info->split ? info->split : "");

    json_t *notes = json_array();
    for (size_t i = 0; i < info->note_count; i++) {
        say(summary.stream, "  %s", info->notes[i]);
        json_array_append_new(notes, json_text(info->notes[i]));
    }
    json_object_set_new(
        summary.json, key,
        json_pack("{so ss ss? so so so so so so}", "path", json_text(info->path), "layout",
                  info->layout, "split", info->split, "image_folder", json_text(info->image_folder),
                  "samples", json_count(info->samples), "labelled", json_count(info->labelled),
                  "classes", json_count(info->classes), "columns",
                  info->features.values ? json_count(info->features.columns) : json_null(), "notes",
                  notes));
}

static void name_lost_classes(FILE *stream, const handful_data_info *info,
                              const handful_skip *skipped, size_t count)
{
    size_t *lost = calloc(info->classes + 1, sizeof *lost);
    for (size_t i = 0; lost && i < count; i++) {
        const int32_t label = info->labels[skipped[i].sample];
        if (label != HANDFUL_UNLABELLED && ++lost[label] == info->class_sizes[label])
            say(stream, "The class %s has no readable image", info->class_names[label]);
    }
    free(lost);
}

void summarise_skips(cli_summary summary, const handful_data *data, const handful_skip *skipped,
                     size_t count, size_t most)
{
    if (count > 0)
        say(summary.stream, "Skipped %zu unreadable image%s:", count, count == 1 ? "" : "s");
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        handful_id_buffer buffer;
        if (i < most)
            say(summary.stream, "  %s: %s", handful_data_id(data, skipped[i].sample, &buffer),
                skipped[i].reason);
        json_t *entry = json_sample(data, skipped[i].sample);
        json_object_set_new(entry, "reason", json_text(skipped[i].reason));
        json_array_append_new(list, entry);
    }
    if (count > most)
        say(summary.stream, "  and %zu more; `handful info` lists them all", count - most);
    name_lost_classes(summary.stream, handful_data_describe(data), skipped, count);
    json_object_set_new(summary.json, "skipped", list);
}

void summarise_embedding(cli_summary summary, const handful_data *data,
                         const handful_embed_report *report)
{
    if (report->model) {
        const char *precision = handful_precision_name(report->precision);
        say(summary.stream, "Features: %s at %zu px, %s; %zu computed and %zu cached, in %s",
            report->model, report->size, precision, report->computed, report->cached,
            duration(report->seconds).text);
        json_object_set_new(summary.json, "model", json_text(report->model));
        json_object_set_new(summary.json, "embedding",
                            json_pack("{so ss so so sf}", "size", json_count(report->size),
                                      "precision", precision, "computed",
                                      json_count(report->computed), "cached",
                                      json_count(report->cached), "seconds", report->seconds));
    }
    summarise_skips((cli_summary){stderr, summary.json}, data, report->skipped,
                    report->skipped_count, MOST_NAMED_SKIPS);
}

json_t *json_sample(const handful_data *data, size_t sample)
{
    const handful_data_info *info = handful_data_describe(data);
    const int64_t index = handful_data_index(data, sample);
    const int32_t label = info->labels[sample];
    handful_id_buffer buffer;
    return json_pack("{so so so}", "index",
                     index == HANDFUL_NO_INDEX ? json_null() : json_integer(index), "id",
                     json_text(handful_data_id(data, sample, &buffer)), "label",
                     json_text(label == HANDFUL_UNLABELLED ? NULL : info->class_names[label]));
}

json_t *json_output(const char *path)
{
    return json_text(is_standard_output(path) ? NULL : path);
}

void summarise_index(cli_summary summary, double recall)
{
    json_object_set_new(summary.json, "index_recall", recall > 0 ? json_real(recall) : json_null());
    if (recall > 0)
        say(summary.stream,
            "Neighbours came from a cluster index, which finds %.1f%% of a sample's true ones; "
            "--exact compares all pairs",
            100 * recall);
}
