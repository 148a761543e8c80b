#include "select/members.h"

#include <omp.h>
#include <stdatomic.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/gather.h"
#include "select/ranking.h"

/* Rows of a class: more would keep an interruption waiting. */
#define LARGEST_ON_ONE_THREAD ((size_t)8192)

handful_status handful_class_members(const handful_method_call *call, handful_members **classes,
                                     handful_error *err)
{
    const handful_method_input *input = call->input;
    size_t *quotas = NULL;
    HANDFUL_CHECK(handful_class_room(call, &quotas, err));
    handful_members *all = handful_arena_alloc(call->arena, input->classes, sizeof *all);
    size_t *rows = handful_arena_alloc(call->arena, input->rows, sizeof *rows);
    if (!all || !rows)
        return handful_fail_memory(err, "the classes");

    for (size_t row = 0; row < input->rows; row++)
        all[input->labels[row]].count++;
    for (size_t c = 0; c < input->classes; c++) {
        const size_t count = all[c].count;
        all[c] = (handful_members){rows, 0, quotas[c]};
        rows += count;
    }
    for (size_t row = 0; row < input->rows; row++) {
        handful_members *members = &all[input->labels[row]];
        members->rows[members->count++] = row;
        members->had += call->output->kept[row];
        members->quota += call->output->kept[row];
    }
    *classes = all;
    return HANDFUL_OK;
}

/* Turns one class's progress into the whole budget's. */
typedef struct {
    const handful_method_call *call;
    size_t earlier; /* picks in the classes before it */
} tally;

static bool report_whole(void *user, const char *stage, size_t done, size_t total)
{
    (void)total;
    const tally *whole = user;
    return handful_progress(whole->call->context, stage, whole->earlier + done,
                            whole->call->input->budget, NULL) == HANDFUL_OK;
}

static handful_status spread_class(const handful_method_call *call, const handful_members *members,
                                   handful_spread_fn spread, const handful_context *context,
                                   handful_error *err)
{
    handful_arena scratch = {0};
    handful_matrix x;
    handful_picks picks = {handful_arena_alloc(&scratch, members->quota, sizeof *picks.rows), 0,
                           members->quota};
    for (size_t i = 0; picks.rows && i < members->count; i++)
        if (call->output->kept[members->rows[i]])
            picks.rows[picks.count++] = i;
    handful_status status = scratch.failed
                                ? handful_fail_memory(err, "a class's picks")
                                : handful_gather_rows(&call->input->features, members->rows,
                                                      members->count, &scratch, &x, err);
    if (status == HANDFUL_OK)
        status = spread(&x, context, &picks, err);
    for (size_t i = 0; i < picks.count; i++) {
        const size_t row = members->rows[picks.rows[i]];
        call->output->kept[row] = true;
        call->output->detail[row] = (float)(i + 1);
    }
    handful_arena_release(&scratch);
    return status;
}

static handful_status spread_in_turn(const handful_method_call *call,
                                     const handful_members *classes, handful_spread_fn spread,
                                     handful_error *err)
{
    tally whole = {call};
    const handful_context context =
        handful_context_within(call->context, call->context->seed, report_whole, &whole);
    for (size_t c = 0; c < call->input->classes; c++) {
        HANDFUL_CHECK(spread_class(call, &classes[c], spread, &context, err));
        whole.earlier += classes[c].quota;
    }
    return HANDFUL_OK;
}

static handful_status spread_side_by_side(const handful_method_call *call,
                                          const handful_members *classes, handful_spread_fn spread,
                                          handful_error *err)
{
    const size_t count = call->input->classes;
    atomic_int status = HANDFUL_OK;
#pragma omp parallel for schedule(dynamic) num_threads(handful_threads(call->context))
    for (size_t c = 0; c < count; c++) {
        if (status != HANDFUL_OK)
            continue;
        handful_error own;
        handful_status made = spread_class(call, &classes[c], spread, &(handful_context){1}, &own);
        if (made == HANDFUL_OK && omp_get_thread_num() == 0)
            made = handful_progress(call->context, "picking samples", c, count, &own);
        if (made != HANDFUL_OK)
#pragma omp critical(handful_spread_failure)
            status = handful_fail(err, made, "%s", own.message);
    }
    return status;
}

handful_status handful_keep_spread(const handful_method_call *call, handful_spread_fn spread,
                                   handful_error *err)
{
    handful_members *classes = NULL;
    HANDFUL_CHECK(handful_class_members(call, &classes, err));
    call->output->detail_name = "order";
    size_t largest = 0;
    for (size_t c = 0; c < call->input->classes; c++)
        largest = HANDFUL_MAX(largest, classes[c].count);
    const bool all_small = largest <= LARGEST_ON_ONE_THREAD &&
                           largest * handful_threads(call->context) <= call->input->rows;
    return (all_small ? spread_side_by_side : spread_in_turn)(call, classes, spread, err);
}
