#include "select/match.h"

#include <math.h>

#include "base/fail.h"
#include "base/random.h"
#include "geometry/herding.h"

/* The mean squared distance between two rows of a class, in the kernel's units. */
#define SPREAD 1.0
#define PROXY_SHARE 0.9 /* of that, in equal parts for its layers */
#define FEWEST_PICKS_A_PART ((size_t)64)

/* Writes the rows' values, centred and scaled to this mean squared distance, `step` apart. */
static void standardise(const handful_matrix *x, const handful_match *part, double spread,
                        double *mean, float *to, size_t step)
{
    const size_t columns = x->columns;
    for (size_t j = 0; j < columns; j++)
        mean[j] = 0;
    for (size_t i = 0; i < part->count; i++)
        for (size_t j = 0; j < columns; j++)
            mean[j] += x->values[part->rows[i] * columns + j];
    for (size_t j = 0; j < columns; j++)
        mean[j] /= (double)part->count;

    double squared = 0;
    for (size_t i = 0; i < part->count; i++) {
        const float *row = x->values + part->rows[i] * columns;
#pragma omp simd reduction(+ : squared)
        for (size_t j = 0; j < columns; j++)
            squared += (row[j] - mean[j]) * (row[j] - mean[j]);
    }
    const double scale = squared > 0 ? sqrt(spread * (double)part->count / (2 * squared)) : 0;
    for (size_t i = 0; i < part->count; i++)
        for (size_t j = 0; j < columns; j++)
            to[i * step + j] = (float)((x->values[part->rows[i] * columns + j] - mean[j]) * scale);
}

static handful_matrix join_views(const handful_method_input *input, const handful_match *part,
                                 handful_arena *arena)
{
    const handful_matrix *own = &input->features;
    const handful_matrix *proxy = input->evidence ? input->evidence->proxy : NULL;
    const size_t layers = proxy && proxy->values ? HANDFUL_PROXY_LAYERS : 0;
    size_t columns = own->columns;
    for (size_t i = 0; i < layers; i++)
        columns += proxy[i].columns;
    float *values = handful_arena_alloc(arena, part->count, columns * sizeof *values);
    double *mean = handful_arena_alloc(arena, columns, sizeof *mean);
    if (!values || !mean)
        return (handful_matrix){0};
    standardise(own, part, SPREAD * (layers ? 1 - PROXY_SHARE : 1), mean, values, columns);
    for (size_t i = 0, first = own->columns; i < layers; first += proxy[i++].columns)
        standardise(&proxy[i], part, SPREAD * PROXY_SHARE / (double)layers, mean, values + first,
                    columns);
    return (handful_matrix){values, part->count, columns};
}

static bool is_open(const handful_method_call *call, const handful_match *match, size_t i)
{
    return match->eligible[match->rows[i]] && !call->output->kept[match->rows[i]];
}

static size_t count_open(const handful_method_call *call, const handful_match *match)
{
    size_t count = 0;
    for (size_t i = 0; i < match->count; i++)
        count += is_open(call, match, i);
    return count;
}

static handful_status herd_part(const handful_method_call *call, const handful_match *part,
                                handful_error *err)
{
    bool *kept = call->output->kept;
    handful_status status;
    handful_arena scratch = {0};
    const handful_matrix x = join_views(call->input, part, &scratch);
    bool *candidates = handful_arena_alloc(&scratch, part->count, sizeof *candidates);
    uint8_t *weights = handful_arena_alloc(&scratch, part->count, sizeof *weights);
    handful_picks picks = {handful_arena_alloc(&scratch, part->count, sizeof *picks.rows)};
    HANDFUL_TRY(scratch.failed ? handful_fail_memory(err, "a class's features") : HANDFUL_OK);
    for (size_t i = 0; i < part->count; i++) {
        candidates[i] = is_open(call, part, i);
        weights[i] = part->weights[part->rows[i]];
        if (kept[part->rows[i]])
            picks.rows[picks.count++] = i;
    }
    picks.wanted = picks.count + part->wanted;
    HANDFUL_TRY(handful_kernel_herding(&x, weights, candidates, call->context, &picks, err));
    for (size_t i = 0; i < picks.count; i++)
        kept[part->rows[picks.rows[i]]] = true;
    /* Only exact copies of the picks are left. */
    for (size_t i = 0; picks.count < picks.wanted; i++)
        if (is_open(call, part, i)) {
            kept[part->rows[i]] = true;
            picks.count++;
        }
done:
    handful_arena_release(&scratch);
    return status;
}

/*
 * A large class is dealt at random into parts, each of which is matched alone, so time is linear in
 * its size. A few picks are better made together, so parts may be passed over.
 */
handful_status handful_keep_matching(const handful_method_call *call, const handful_match *match,
                                     handful_error *err)
{
    const size_t parts = handful_divide_up(match->count, HANDFUL_MOST_HERDED);
    if (parts > 1) {
        handful_random random = handful_random_stream(call->context->seed, "parts", *match->rows);
        handful_random_draw(&random, match->rows, match->count, match->count);
    }
    size_t wanted = match->wanted, open = count_open(call, match);
    for (size_t number = 0; number < parts && wanted > 0; number++) {
        const size_t first = number * match->count / parts;
        handful_match part = {match->rows + first, (number + 1) * match->count / parts - first,
                              match->eligible, .weights = match->weights};
        const size_t own = count_open(call, &part);
        const size_t share = handful_divide_up(wanted * own, open);
        part.wanted =
            HANDFUL_MAX(share, HANDFUL_MIN(HANDFUL_MIN(wanted, own), FEWEST_PICKS_A_PART));
        if (part.wanted > 0)
            HANDFUL_CHECK(herd_part(call, &part, err));
        wanted -= part.wanted;
        open -= own;
    }
    return HANDFUL_OK;
}
