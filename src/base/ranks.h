/*
 * Rank 0 begins a task, and every rank then runs that task's function. Outside a task, and without
 * ranks, the calls that share something do nothing, so one function serves for both.
 */
#ifndef HANDFUL_BASE_RANKS_H
#define HANDFUL_BASE_RANKS_H

#include "base/memory.h"
#include "handful/matrix.h"
#include "handful/ranks.h"

typedef enum {
    HANDFUL_TASK_LEAVE,
    HANDFUL_TASK_NEIGHBOURS,
    HANDFUL_TASK_CELLS,
    HANDFUL_TASK_IMAGES,
    HANDFUL_TASK_RUNS,
    HANDFUL_TASKS
} handful_task;

typedef struct {
    size_t rank, count;
} handful_share;

/* This process's place in the task at hand: the only one, outside a task. */
handful_share handful_share_of(const handful_context *context);

static inline bool handful_has_ranks(const handful_context *context)
{
    return context->ranks && context->ranks->count > 1;
}

/* For rank 0. A task that fails is never ended. */
void handful_ranks_begin(const handful_context *context, handful_task task);
void handful_ranks_end(const handful_context *context);

/* Fails unless this rank describes some work as rank 0 does. */
handful_status handful_ranks_check_alike(const char *told, const char *own, handful_error *err);

/* For every rank at a task: fails unless its file there is as rank 0's. Accepts NULL. */
handful_status handful_ranks_check_file(const handful_context *context, const char *path,
                                        handful_error *err);

/* Gives the other ranks rank 0's struct, and the values of a matrix in it unless that is NULL. */
handful_status handful_ranks_tell(const handful_context *context, void *request, size_t size,
                                  handful_matrix *matrix, handful_arena *arena, handful_error *err);

/*
 * Follows a struct that was told: gives them what one of its pointers leads to, unless it is NULL.
 * `pointer` is that field's address.
 */
handful_status handful_ranks_tell_array(const handful_context *context, void *pointer, size_t count,
                                        size_t size, handful_arena *arena, handful_error *err);

/* Gives them a string, or NULL. */
handful_status handful_ranks_tell_text(const handful_context *context, const char **text,
                                       handful_arena *arena, handful_error *err);

#endif
