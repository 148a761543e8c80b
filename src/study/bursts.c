#include "study/bursts.h"

#include <string.h>

#include "base/fail.h"
#include "base/gather.h"
#include "data/image/image.h"
#include "study/duplicates.h"
#include "study/examples.h"
#include "study/forest.h"

#define LEAST_OUTSIDE 5 /* of a class's samples: a fifth of fewer is none */
#define STRETCHES ((size_t)10)

/* The cluster that has most of a class, if any has. Its members are counted by their positions. */
typedef struct {
    size_t cluster, votes, size;
    size_t seen, leaders[STRETCHES], leader_count;
} chain;

static handful_status make_thumbnails(const handful_bursts *b, const handful_examples *examples,
                                      handful_thumbnail *thumbnails, handful_error *err)
{
    const handful_resize resize = {HANDFUL_THUMBNAIL_SIDE, HANDFUL_THUMBNAIL_SIDE};
    const size_t size = b->side * b->side * 3;
    handful_status status;
    handful_image_loader *loader = NULL;
    HANDFUL_TRY(handful_image_loader_create(&loader, err));
    for (size_t i = 0; i < examples->count; i++) {
        const handful_image image = {b->pixels + examples->rows[i] * size, size, b->side, b->side,
                                     3};
        uint8_t rgb[HANDFUL_THUMBNAIL_SIDE * HANDFUL_THUMBNAIL_SIDE * 3];
        HANDFUL_TRY(handful_image_load(loader, &image, &resize, rgb, err));
        handful_thumbnail_make(rgb, &thumbnails[i]);
    }
done:
    handful_image_loader_destroy(loader);
    return status;
}

/* Among the examples alone, numbered by their positions. */
static handful_status find_duplicates(const handful_bursts *b, const handful_examples *examples,
                                      const size_t *sizes, const handful_context *context,
                                      handful_arena *scratch, handful_duplicates *d,
                                      handful_error *err)
{
    const size_t count = examples->count;
    handful_matrix content;
    HANDFUL_CHECK(handful_gather_rows(&b->content, examples->rows, count, scratch, &content, err));
    size_t *class_sizes = handful_arena_alloc(scratch, count, sizeof *class_sizes);
    handful_thumbnail *thumbnails =
        b->pixels ? handful_arena_alloc(scratch, count, sizeof *thumbnails) : NULL;
    if (scratch->failed)
        return handful_fail_memory(err, "finding copies");
    for (size_t i = 0; i < count; i++)
        class_sizes[i] = sizes[examples->labels[examples->rows[i]]];
    if (thumbnails)
        HANDFUL_CHECK(make_thumbnails(b, examples, thumbnails, err));
    *d = (handful_duplicates){content, thumbnails, class_sizes, .pictures_only = thumbnails != NULL,
                              .quick = true};
    return handful_duplicates_find(d, context, scratch, err);
}

/*
 * Gives evenly spaced leaders to each cluster that swallows a class. A rare class that is one burst
 * gets none: it is better left untested than tested on copies.
 */
static void choose_leaders(const handful_examples *examples, const size_t *sizes,
                           const size_t *cluster, chain *chains)
{
    const int32_t *labels = examples->labels;
    for (size_t i = 0; i < examples->count; i++) { /* Boyer and Moore's majority vote */
        chain *c = &chains[labels[examples->rows[i]]];
        c->cluster = c->votes ? c->cluster : cluster[i];
        c->votes = c->cluster == cluster[i] ? c->votes + 1 : c->votes - 1;
    }
    for (size_t i = 0; i < examples->count; i++) {
        chain *c = &chains[labels[examples->rows[i]]];
        c->size += c->cluster == cluster[i];
    }
    for (size_t i = 0; i < examples->count; i++) {
        chain *c = &chains[labels[examples->rows[i]]];
        const size_t size = sizes[labels[examples->rows[i]]];
        const bool swallows = 2 * c->size > size && size - c->size < LEAST_OUTSIDE;
        const bool rare = 2 * size * examples->classes < examples->count;
        if (swallows && !rare && c->cluster == cluster[i] &&
            c->seen++ * STRETCHES >= c->leader_count * c->size)
            c->leaders[c->leader_count++] = i;
    }
}

/* Of those that are as alike, the last before it: frames tend to come in order. */
static size_t likest_leader(const handful_duplicates *d, const chain *c, size_t member)
{
    size_t likest = c->leaders[0];
    float best = -1;
    for (size_t i = 0; i < c->leader_count; i++) {
        const float similarity = handful_duplicates_similarity(d, c->leaders[i], member);
        if (similarity > best || (similarity == best && c->leaders[i] <= member)) {
            best = similarity;
            likest = c->leaders[i];
        }
    }
    return likest;
}

handful_status handful_bursts_find(handful_bursts *b, const handful_examples *examples,
                                   const handful_context *context, handful_arena *arena,
                                   handful_error *err)
{
    const size_t *rows = examples->rows;
    handful_status status;
    handful_arena scratch = {0};
    handful_duplicates d;
    const size_t *sizes = handful_count_classes(examples, &scratch);
    chain *chains = handful_arena_alloc(&scratch, examples->classes, sizeof *chains);
    b->cluster = handful_forest_plant(b->content.rows, arena);
    b->groups = handful_forest_plant(b->content.rows, arena);
    if (!sizes || !chains || !b->cluster || !b->groups)
        HANDFUL_TRY(handful_fail_memory(err, "finding copies"));
    HANDFUL_TRY(find_duplicates(b, examples, sizes, context, &scratch, &d, err));
    choose_leaders(examples, sizes, d.cluster, chains);
    for (size_t i = 0; i < examples->count; i++) {
        const chain *c = &chains[examples->labels[rows[i]]];
        const bool is_cut = c->leader_count > 0 && c->cluster == d.cluster[i];
        b->cluster[rows[i]] = rows[d.cluster[i]];
        handful_forest_join(b->groups, rows[i],
                            rows[is_cut ? likest_leader(&d, c, i) : d.cluster[i]]);
        if (examples->groups)
            handful_forest_join(b->groups, rows[i], examples->groups[rows[i]]);
    }
done:
    handful_arena_release(&scratch);
    return status;
}

size_t handful_bursts_count_parted(const handful_bursts *b, const handful_examples *kept,
                                   const handful_examples *held, handful_arena *arena)
{
    bool *is_kept = handful_arena_alloc(arena, b->content.rows, sizeof *is_kept);
    size_t count = 0;
    for (size_t i = 0; is_kept && i < kept->count; i++)
        is_kept[b->cluster[kept->rows[i]]] = true;
    for (size_t i = 0; is_kept && i < held->count; i++)
        count += is_kept[b->cluster[held->rows[i]]];
    return count;
}
