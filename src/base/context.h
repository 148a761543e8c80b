#ifndef HANDFUL_BASE_CONTEXT_H
#define HANDFUL_BASE_CONTEXT_H

#include "handful/context.h"
#include "handful/status.h"

/* For a part of a call: its threads, device and ranks, with another seed and listener, or none. */
static inline handful_context handful_context_within(const handful_context *whole, uint64_t seed,
                                                     handful_progress_fn progress, void *user)
{
    return (handful_context){whole->threads, seed, progress, user, whole->device, whole->ranks};
}

/* The number of threads that a parallel region should ask for. */
int handful_threads(const handful_context *context);

/* Reports progress, from the calling thread only. HANDFUL_ERR_INTERRUPTED if told to stop. */
handful_status handful_progress(const handful_context *context, const char *stage, size_t done,
                                size_t total, handful_error *err);

/* Seconds on a clock that never goes back. */
double handful_seconds(void);

#endif
