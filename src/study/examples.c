#include "study/examples.h"

#include <string.h>

#include "base/fail.h"
#include "store/digest.h"

handful_status handful_usable_examples(const handful_data *data, const handful_embedding *embedding,
                                       const int32_t *wanted, handful_arena *arena,
                                       handful_examples *examples, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    const int32_t *labels = info->labelled > 0 ? info->labels : NULL;
    size_t *rows = handful_arena_alloc(arena, info->samples, sizeof *rows);
    if (!rows)
        return handful_fail_memory(err, "the list of samples");
    const handful_embed_report *report = &embedding->report;
    size_t count = 0, skips = 0;
    for (size_t sample = 0; sample < info->samples; sample++) {
        if (skips < report->skipped_count && report->skipped[skips].sample == sample)
            skips++;
        else if (wanted[sample] != HANDFUL_UNLABELLED)
            rows[count++] = sample;
    }
    *examples =
        (handful_examples){embedding->features, labels, info->classes, rows, count, info->groups};
    return HANDFUL_OK;
}

handful_status handful_check_same_form(const handful_data *data, const handful_data *test_data,
                                       handful_error *err)
{
    const handful_data_info *train = handful_data_describe(data);
    const handful_data_info *test = handful_data_describe(test_data);
    if (!train->features.values != !test->features.values)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the training and test data must both be images, or both features");
    if (train->features.columns != test->features.columns)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the training features have %zu columns, but the test features %zu",
                            train->features.columns, test->features.columns);
    return HANDFUL_OK;
}

void *handful_gather(const void *items, size_t size, const size_t *rows, size_t count,
                     handful_arena *arena)
{
    char *gathered = items ? handful_arena_alloc(arena, count, size) : NULL;
    for (size_t i = 0; gathered && i < count; i++)
        memcpy(gathered + i * size, (const char *)items + rows[i] * size, size);
    return gathered;
}

const size_t *handful_gather_groups(const size_t *groups, const size_t *rows, size_t count,
                                    handful_arena *arena)
{
    if (!groups || count == 0)
        return NULL;
    size_t *first = handful_arena_alloc(arena, rows[count - 1] + 1, sizeof *first);
    size_t *gathered = first ? handful_arena_alloc(arena, count, sizeof *gathered) : NULL;
    for (size_t i = count; gathered && i-- > 0;)
        first[groups[rows[i]]] = i;
    for (size_t i = 0; gathered && i < count; i++)
        gathered[i] = first[groups[rows[i]]];
    return gathered;
}

handful_status handful_probe(const handful_examples *training, const handful_examples *asked,
                             const handful_context *context, const handful_head_outputs *outputs,
                             handful_error *err)
{
    handful_head *head = NULL;
    handful_status status = handful_head_fit(HANDFUL_HEAD_LINEAR, HANDFUL_RECIPE_DEFAULT, training,
                                             NULL, context, &head, err);
    if (status == HANDFUL_OK)
        status = handful_head_apply(head, asked, context, outputs, err);
    handful_head_destroy(head);
    return status;
}

handful_status handful_check_still_readable(const handful_data *data,
                                            const handful_embed_report *report, handful_error *err)
{
    if (report->skipped_count == 0)
        return HANDFUL_OK;
    handful_id_buffer buffer;
    return handful_fail(err, HANDFUL_ERR_DATA, "%s could be read a moment ago, but not now: %s",
                        handful_data_id(data, report->skipped->sample, &buffer),
                        report->skipped->reason);
}

size_t *handful_count_classes(const handful_examples *examples, handful_arena *arena)
{
    size_t *sizes = handful_arena_alloc(arena, examples->classes, sizeof *sizes);
    for (size_t i = 0; sizes && examples->labels && i < examples->count; i++)
        sizes[examples->labels[examples->rows ? examples->rows[i] : i]]++;
    return sizes;
}

handful_matrix handful_fingerprints(const uint8_t *pixels, size_t samples, size_t side,
                                    handful_arena *arena)
{
    const size_t size = side * side * 3, columns = sizeof(handful_digest);
    float *values = handful_arena_alloc(arena, samples, columns * sizeof *values);
    for (size_t i = 0; values && i < samples; i++) {
        const handful_digest digest = handful_digest_of(pixels + i * size, size);
        for (size_t j = 0; j < columns; j++)
            values[i * columns + j] = digest.bytes[j];
    }
    return (handful_matrix){values, samples, columns};
}

size_t handful_count_filled(const handful_examples *examples, handful_arena *arena)
{
    const size_t *sizes = handful_count_classes(examples, arena);
    size_t filled = 0;
    for (size_t c = 0; sizes && c < examples->classes; c++)
        filled += sizes[c] > 0;
    return filled;
}

double handful_count_judges(const handful_examples *judges, bool balanced, handful_arena *arena)
{
    if (judges->count == 0)
        return 1;
    const size_t *sizes = handful_count_classes(judges, arena);
    double *weights =
        handful_arena_alloc(arena, judges->rows[judges->count - 1] + 1, sizeof *weights);
    double sum = 0, squares = 0;
    for (size_t i = 0; sizes && weights && i < judges->count; i++) {
        const size_t row = judges->rows[i], group = handful_group_of(judges, row);
        const double weight = balanced ? 1 / (double)sizes[judges->labels[row]] : 1;
        squares += weight * (2 * weights[group] + weight);
        weights[group] += weight;
        sum += weight;
    }
    return squares > 0 ? sum * sum / squares : 1;
}
