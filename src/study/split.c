#include "study/split.h"

#include <string.h>

#include "base/fail.h"
#include "base/random.h"
#include "features/embed.h"
#include "nn/network.h"
#include "nn/room.h"
#include "study/examples.h"

#define SKEWED_RATIO 2 /* of the largest class to the smallest */
#define LARGEST_OWN_SIDE ((size_t)64)
#define PRETRAINED_SIDE ((size_t)224)
#define VALIDATION_ONE_IN 20
#define MOST_VALIDATION ((size_t)1000)

static handful_status check_forms(const handful_split *s, handful_error *err)
{
    const handful_data_info *train = handful_data_describe(s->data);
    const handful_net_info *net = &s->regimen->net->info;
    if (s->settings->side && net->on_features)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "%s is trained on features: give --size, not --net-size", net->name);
    if (s->settings->side > HANDFUL_MAX_NET_SIDE)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--net-size is at most %zu",
                            HANDFUL_MAX_NET_SIDE);
    if (train->labelled == 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "training needs labels: give --labels FILE or use class folders");
    if (train->features.values && !net->on_features)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s needs images, and the data are features: use --net linear or mlp",
                            net->name);
    if (!s->test_data)
        return HANDFUL_OK;

    const handful_data_info *test = handful_data_describe(s->test_data);
    if (test->labelled == 0)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the test data has no labels; give --test-labels FILE");
    return handful_check_same_form(s->data, s->test_data, err);
}

/* Gives each of the data's classes its number in the split, or HANDFUL_UNLABELLED. */
static handful_status choose_classes(const handful_split *s, int32_t *numbers, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(s->data);
    const size_t wanted = s->settings->classes;
    size_t *filled = handful_arena_alloc(s->scratch, info->classes, sizeof *filled);
    const char **names = handful_arena_alloc(s->arena, info->classes, sizeof *names);
    if (!filled || !names)
        return handful_fail_memory(err, "the classes");
    size_t count = 0;
    for (size_t c = 0; c < info->classes; c++) {
        numbers[c] = wanted ? HANDFUL_UNLABELLED : 0;
        if (info->class_sizes[c] > 0)
            filled[count++] = c;
    }
    if (wanted == 1 || wanted > count)
        return handful_fail(err, HANDFUL_ERR_DATA, "--classes must be from 2 to the data's %zu",
                            count);
    handful_random random = handful_random_stream(s->context->seed, "classes", 0);
    handful_random_draw(&random, filled, count, wanted);
    for (size_t i = 0; i < wanted; i++)
        numbers[filled[i]] = 0;

    for (size_t c = 0; c < info->classes; c++)
        if (numbers[c] != HANDFUL_UNLABELLED) {
            names[s->setup->classes] = handful_arena_format(s->arena, "%s", info->class_names[c]);
            numbers[c] = (int32_t)s->setup->classes++;
        }
    s->setup->class_names = names;
    return s->arena->failed ? handful_fail_memory(err, "the classes") : HANDFUL_OK;
}

static handful_status open_source(const handful_split *s, const handful_data *data,
                                  const int32_t *numbers, handful_split_source *source,
                                  handful_error *err)
{
    const handful_data_info *info = handful_data_describe(data);
    int32_t *labels = handful_arena_alloc(s->scratch, info->samples, sizeof *labels);
    if (!labels)
        return handful_fail_memory(err, "the labels");
    for (size_t i = 0; i < info->samples; i++)
        labels[i] = info->labels[i] < 0 || (data == s->data && s->wanted && s->wanted[i] < 0)
                        ? HANDFUL_UNLABELLED
                        : numbers[info->labels[i]];
    *source = (handful_split_source){data, labels};
    return HANDFUL_OK;
}

static handful_status open_test_source(handful_split *s, const int32_t *train_numbers,
                                       handful_error *err)
{
    const handful_data_info *train = handful_data_describe(s->data);
    const handful_data_info *test = handful_data_describe(s->test_data);
    int32_t *numbers = handful_arena_alloc(s->scratch, test->classes, sizeof *numbers);
    if (!numbers)
        return handful_fail_memory(err, "the test labels");
    for (size_t c = 0; c < test->classes; c++) {
        size_t match = 0;
        while (match < train->classes &&
               strcmp(train->class_names[match], test->class_names[c]) != 0)
            match++;
        if (match < train->classes)
            numbers[c] = train_numbers[match];
        else if (test->class_sizes[c] > 0)
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "the test data has the class %s, which the training data lacks",
                                test->class_names[c]);
    }
    return open_source(s, s->test_data, numbers, &s->other, err);
}

handful_status handful_split_list(const handful_split *s, const handful_split_source *source,
                                  handful_examples *examples, handful_error *err)
{
    const size_t samples = handful_data_describe(source->data)->samples;
    size_t *rows = handful_arena_alloc(s->scratch, samples, sizeof *rows);
    if (!rows)
        return handful_fail_memory(err, "the list of samples");
    *examples = (handful_examples){source->features, source->labels, s->setup->classes, rows,
                                   .groups = handful_data_describe(source->data)->groups};
    for (size_t i = 0; i < samples; i++)
        if (source->labels[i] != HANDFUL_UNLABELLED)
            rows[examples->count++] = i;
    return examples->count > 0
               ? HANDFUL_OK
               : handful_fail(err, HANDFUL_ERR_DATA, "the %s data has no sample that can be used",
                              source == &s->own ? "training" : "test");
}

static handful_status hold_out_validation(handful_split *s, const handful_matrix *content,
                                          handful_error *err)
{
    const uint64_t seed = s->context->seed;
    const handful_budget given = s->settings->validation;
    s->validation = (handful_examples){0};
    if (s->settings->no_validation)
        return HANDFUL_OK;
    if (given.count || given.share || s->thesis)
        return handful_hold_out(&s->candidates, content,
                                given.count || given.share ? given : HANDFUL_A_FIFTH, "validation",
                                seed, s->scratch, &s->validation, err);

    const size_t small = HANDFUL_MIN(MOST_VALIDATION, s->candidates.count / VALIDATION_ONE_IN);
    /* Fewer than one a class would pick the best epoch by chance. */
    if (!s->validates || !s->regimen->net->body || small < s->setup->classes)
        return HANDFUL_OK;
    /* Nobody asked for this one, so it is not worth a failure, or a large group. */
    handful_examples kept = s->candidates, held;
    const handful_status status = handful_hold_out(&kept, content, (handful_budget){small},
                                                   "validation", seed, s->scratch, &held, err);
    if (status == HANDFUL_OK && held.count <= HANDFUL_MOST_EXCESS * small) {
        s->candidates = kept;
        s->validation = held;
    }
    return status == HANDFUL_ERR_DATA ? HANDFUL_OK : status;
}

/* `groups`, unless NULL, replace the data's own. */
static handful_status part_samples(handful_split *s, const handful_matrix *content,
                                   const size_t *groups, handful_error *err)
{
    HANDFUL_CHECK(handful_split_list(s, &s->own, &s->candidates, err));
    if (groups)
        s->candidates.groups = groups;
    if (s->test_data)
        HANDFUL_CHECK(handful_split_list(s, &s->other, &s->test, err));
    else if (!s->untested)
        HANDFUL_CHECK(handful_hold_out(&s->candidates, content, HANDFUL_A_FIFTH, "testing",
                                       s->context->seed, s->scratch, &s->test, err));
    HANDFUL_CHECK(hold_out_validation(s, content, err));
    s->unseen = s->candidates;
    s->setup->candidates = s->candidates.count;
    s->setup->validation_samples = s->validation.count;
    s->setup->test_samples = s->test.count;
    return HANDFUL_OK;
}

static bool is_skewed(const handful_examples *examples, handful_arena *arena)
{
    const size_t *sizes = handful_count_classes(examples, arena);
    size_t smallest = examples->count, largest = 0;
    for (size_t c = 0; sizes && c < examples->classes; c++) {
        smallest = sizes[c] > 0 ? HANDFUL_MIN(smallest, sizes[c]) : smallest;
        largest = HANDFUL_MAX(largest, sizes[c]);
    }
    return largest > 0 && largest >= SKEWED_RATIO * smallest;
}

handful_status handful_split_plan(handful_split *s, handful_error *err)
{
    HANDFUL_CHECK(check_forms(s, err));
    int32_t *numbers =
        handful_arena_alloc(s->scratch, handful_data_describe(s->data)->classes, sizeof *numbers);
    if (!numbers)
        return handful_fail_memory(err, "the classes");
    HANDFUL_CHECK(choose_classes(s, numbers, err));
    HANDFUL_CHECK(open_source(s, s->data, numbers, &s->own, err));
    if (s->test_data)
        HANDFUL_CHECK(open_test_source(s, numbers, err));
    HANDFUL_CHECK(part_samples(s, &(handful_matrix){0}, NULL, err));
    s->skewed = is_skewed(&s->candidates, s->scratch);
    s->setup->balanced = s->skewed || is_skewed(&s->test, s->scratch);
    return s->scratch->failed ? handful_fail_memory(err, "the classes' sizes") : HANDFUL_OK;
}

static size_t count_in_use(const handful_split_source *source)
{
    size_t count = 0;
    for (size_t i = 0; source->data && i < handful_data_describe(source->data)->samples; i++)
        count += source->labels[i] != HANDFUL_UNLABELLED;
    return count;
}

static handful_status choose_side(const handful_split *s, handful_error *err)
{
    size_t side = s->settings->side;
    if (!side && s->regimen->options.weights) {
        HANDFUL_CHECK(handful_checkpoint_input(s->regimen->options.weights, &side, err));
        side = side && side <= HANDFUL_MAX_NET_SIDE ? side : PRETRAINED_SIDE;
    }
    if (!side) {
        HANDFUL_CHECK(handful_typical_side(s->data, &side, err));
        side = HANDFUL_MIN(side, LARGEST_OWN_SIDE);
    }
    s->setup->side = side;
    return handful_check_room(count_in_use(&s->own) + count_in_use(&s->other), side,
                              "use --net linear", err);
}

/* The pixels if the setup has a side, else the features. */
static handful_status load_source(const handful_split *s, handful_split_source *source,
                                  handful_embed_report *report, handful_error *err)
{
    const size_t side = s->setup->side;
    handful_embed_task task = {source->data,   s->embed,
                               source->labels, .decode_only = side > 0,
                               .side = side,   .feature_arena = s->scratch};
    if (source == &s->other)
        task.options.size = s->setup->embedding.size;
    if (side) {
        source->pixels = task.pixels = handful_arena_alloc(
            s->scratch, handful_data_describe(source->data)->samples, side * side * 3);
        if (!task.pixels)
            return handful_fail_memory(err, "the images: give a smaller --net-size");
    }
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, s->context, s->arena, &embedding, err));
    source->features = embedding.features;
    *report = embedding.report;
    for (size_t i = 0; i < report->skipped_count; i++)
        source->labels[report->skipped[i].sample] = HANDFUL_UNLABELLED;
    return HANDFUL_OK;
}

/* Where near-copies tie so much together that no split is left, they are parted, and counted. */
handful_status handful_split_part(handful_split *s, handful_error *err)
{
    const handful_bursts *bursts = &s->bursts;
    const handful_status status = part_samples(s, &bursts->content, bursts->groups, err);
    HANDFUL_CHECK(status == HANDFUL_ERR_DATA ? part_samples(s, &bursts->content, NULL, err)
                                             : status);
    s->setup->parted_copies =
        handful_bursts_count_parted(bursts, &s->candidates, &s->validation, s->scratch);
    if (!s->test_data)
        s->setup->parted_copies +=
            handful_bursts_count_parted(bursts, &s->candidates, &s->test, s->scratch);
    return HANDFUL_OK;
}

static handful_status part_around_copies(handful_split *s, handful_error *err)
{
    const size_t samples = handful_data_describe(s->data)->samples, side = s->setup->side;
    const uint8_t *pixels = s->own.pixels;
    s->bursts = (handful_bursts){pixels ? handful_fingerprints(pixels, samples, side, s->scratch)
                                        : s->own.features,
                                 pixels, side};
    if (!s->bursts.content.values)
        return handful_fail_memory(err, "finding copies");
    HANDFUL_CHECK(handful_split_list(s, &s->own, &s->candidates, err));
    HANDFUL_CHECK(handful_bursts_find(&s->bursts, &s->candidates, s->context, s->scratch, err));
    return handful_split_part(s, err);
}

handful_status handful_split_next_fold(handful_split *s, bool *moved, handful_error *err)
{
    const handful_budget fifth = {.share = 1 / (1 / HANDFUL_A_FIFTH.share - (double)++s->fold)};
    handful_examples unseen = s->unseen, test, all;
    const handful_status status =
        handful_hold_out(&unseen, &s->bursts.content, fifth, "testing", s->context->seed + s->fold,
                         s->scratch, &test, err);
    *moved = status == HANDFUL_OK;
    if (!*moved)
        return status == HANDFUL_ERR_DATA ? HANDFUL_OK : status;
    HANDFUL_CHECK(handful_split_list(s, &s->own, &all, err));
    size_t *rows = handful_arena_alloc(s->scratch, all.count, sizeof *rows), count = 0;
    if (!rows)
        return handful_fail_memory(err, "the held-out samples");
    for (size_t i = 0, held = 0; i < all.count; i++)
        if (held < test.count && test.rows[held] == all.rows[i])
            held++;
        else
            rows[count++] = all.rows[i];
    s->candidates.rows = rows;
    s->candidates.count = count;
    s->unseen = unseen;
    s->test = test;
    return HANDFUL_OK;
}

handful_status handful_split_load(handful_split *s, handful_error *err)
{
    if (!s->regimen->net->info.on_features)
        HANDFUL_CHECK(choose_side(s, err));
    HANDFUL_CHECK(load_source(s, &s->own, &s->setup->embedding, err));
    if (s->test_data)
        HANDFUL_CHECK(load_source(s, &s->other, &s->setup->test_embedding, err));
    const bool holds_out = !s->test_data || s->validation.count > 0;
    s->validates &= s->validation.count > 0;
    HANDFUL_CHECK(holds_out ? part_around_copies(s, err)
                            : part_samples(s, &(handful_matrix){0}, NULL, err));
    s->setup->balanced |= is_skewed(&s->test, s->scratch);
    return s->scratch->failed ? handful_fail_memory(err, "the held-out samples") : HANDFUL_OK;
}

handful_status handful_split_embed(handful_split *s, handful_error *err)
{
    if (s->own.features.values)
        return HANDFUL_OK;
    const size_t samples = handful_data_describe(s->data)->samples;
    int32_t *labels = handful_arena_alloc(s->scratch, samples, sizeof *labels);
    if (!labels)
        return handful_fail_memory(err, "the labels");
    memcpy(labels, s->own.labels, samples * sizeof *labels);
    for (size_t i = 0; !s->test_data && i < s->test.count; i++)
        labels[s->test.rows[i]] = HANDFUL_UNLABELLED;

    const handful_embed_task task = {s->data, s->embed, labels, .feature_arena = s->scratch};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, s->context, s->arena, &embedding, err));
    handful_embed_report *report = &embedding.report;
    HANDFUL_CHECK(handful_check_still_readable(s->data, report, err));
    report->skipped = s->setup->embedding.skipped;
    report->skipped_count = s->setup->embedding.skipped_count;
    s->setup->embedding = *report;
    s->own.features = s->candidates.features = s->validation.features = embedding.features;
    return HANDFUL_OK;
}
