#include "study/themes.h"

#include <math.h>

#include "base/fail.h"
#include "base/gather.h"
#include "base/random.h"
#include "geometry/kmeans.h"
#include "study/examples.h"

#define MOST_THEMES ((size_t)64)
#define ROWS_A_THEME ((size_t)128) /* that are clustered; a head then carries the themes over */

handful_status handful_themes_find(handful_examples *all, const handful_context *context,
                                   handful_arena *arena, handful_error *err)
{
    const size_t themes = HANDFUL_MIN((size_t)sqrt((double)all->count) / 10, MOST_THEMES);
    int32_t *labels = handful_arena_alloc(arena, all->count, sizeof *labels);
    all->labels = labels;
    all->classes = HANDFUL_MAX(themes, 1);
    if (!labels || themes < 2)
        return labels ? HANDFUL_OK : handful_fail_memory(err, "the clusters");

    handful_status status;
    handful_arena scratch = {0};
    const size_t count = HANDFUL_MIN(all->count, themes * ROWS_A_THEME);
    size_t *rows = handful_arena_alloc(&scratch, all->count, sizeof *rows);
    int32_t *clusters = handful_arena_alloc(&scratch, count, sizeof *clusters);
    HANDFUL_TRY(scratch.failed ? handful_fail_memory(err, "the clusters") : HANDFUL_OK);
    for (size_t row = 0; row < all->count; row++)
        rows[row] = row;
    handful_random random = handful_random_stream(context->seed, "themes", 0);
    handful_random_draw(&random, rows, all->count, count);

    handful_examples sample = {.labels = clusters, .classes = themes, .count = count};
    HANDFUL_TRY(handful_gather_rows(&all->features, rows, count, &scratch, &sample.features, err));
    HANDFUL_TRY(handful_kmeans(&sample.features, themes, context, clusters, err));
    status = handful_probe(&sample, all, context, &(handful_head_outputs){.guesses = labels}, err);
done:
    handful_arena_release(&scratch);
    return status;
}
