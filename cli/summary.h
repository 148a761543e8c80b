/* The parts of a summary, and of the JSON object, that several commands share. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "caller.h"

/* Where a summary goes: a stream, or NULL if it is not wanted; and the JSON object. */
typedef struct {
    FILE *stream;
    json_t *json;
} cli_summary;

/* On standard error, unless quiet or called from Python. It takes the progress bar away. */
cli_summary summary_start(const cli_arguments *arguments, json_t *json);

/* The layout, the counts, and the notes on what was ignored or assumed. */
void summarise_data(cli_summary summary, const char *key, const handful_data *data);

/* The model's work, and the skipped images; those are named even when quiet. */
void summarise_embedding(cli_summary summary, const handful_data *data,
                         const handful_embed_report *report);

/* Names at most `most` in text, and all in the JSON. */
void summarise_skips(cli_summary summary, const handful_data *data, const handful_skip *skipped,
                     size_t count, size_t most);

/* {"index": ..., "id": ..., "label": ...} */
json_t *json_sample(const handful_data *data, size_t sample);

/* Null for none, and for standard output. */
json_t *json_output(const char *path);

static inline json_t *json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

/* Says nothing for a recall of 0: all pairs were compared. */
void summarise_index(cli_summary summary, double recall);

#endif
