/**
 * Work on several machines. Rank 0 calls the library as usual, with these in its context, and the
 * others call handful_serve. Only rank 0 reads the data, opens a database or writes a result. See
 * docs/clusters.md.
 */
#ifndef HANDFUL_RANKS_H
#define HANDFUL_RANKS_H

#include "handful/context.h"

/**
 * How the processes talk: MPI, or anything like it. Each runs the same build. The functions are
 * called on the thread that called the library, and end the whole job if they fail.
 */
typedef struct handful_ranks {
    int rank, count;
    int on_this_machine;                         /**< How many of them share its memory. */
    void (*broadcast)(void *bytes, size_t size); /**< From rank 0 to all. */
    void (*send)(int to, const void *bytes, size_t size);
    void (*receive)(int from, void *bytes, size_t size);
    /** A rank that has sent something to rank 0, or else 0: at once, or after a short `wait`. */
    int (*sender)(bool wait);
    bool at_task; /**< The library's own; starts as false. */
} handful_ranks;

/** For ranks above 0: works until dismissed. After a failure the caller must end the whole job. */
HANDFUL_API handful_status handful_serve(const handful_context *context, handful_error *err);

/**
 * For rank 0, when it has no more calls to make.
 *
 * @return false if a failure left the others at a task: the caller must then end the whole job.
 */
HANDFUL_API bool handful_dismiss(handful_ranks *ranks);

#endif
