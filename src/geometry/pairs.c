#include "geometry/pairs.h"

#include "base/context.h"
#include "base/fail.h"
#include "base/ranks.h"

handful_status handful_pairs_sweep(const handful_points *points, handful_pairs_fn visit,
                                   void *consumer, const char *stage,
                                   const handful_context *context, handful_error *err)
{
    /* A round pairs the blocks whose numbers sum to its own, so each block is in one pair. */
    const size_t blocks = handful_divide_up(points->count, HANDFUL_BLOCK);
    const handful_share share = handful_share_of(context);
    for (size_t round = share.rank; round < blocks; round += share.count) {
#pragma omp parallel for schedule(dynamic) num_threads(handful_threads(context))
        for (size_t a = 0; a < blocks; a++) {
            const size_t b = (blocks + round - a) % blocks;
            if (a <= b)
                visit(points, a * HANDFUL_BLOCK, b * HANDFUL_BLOCK, consumer);
        }
        HANDFUL_CHECK(handful_progress(context, stage, round + 1, blocks, err));
    }
    return HANDFUL_OK;
}
