/** What every long-running call shares: threads, the seed, progress and the device. */
#ifndef HANDFUL_CONTEXT_H
#define HANDFUL_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "handful/status.h"

/** Where networks run and neighbours are found. All else is the processor's work. */
typedef enum {
    HANDFUL_DEVICE_CPU = 0,
    HANDFUL_DEVICE_CUDA /**< The first NVIDIA GPU. This has not yet run on one: see docs/cuda.md. */
} handful_device;

/**
 * Told that `done` of `total` units of `stage` are finished; `total` is 0 when unknown.
 * Called often, and only on the thread that called the library.
 *
 * @return true to go on, false to stop with HANDFUL_ERR_INTERRUPTED.
 */
typedef bool (*handful_progress_fn)(void *user, const char *stage, size_t done, size_t total);

/** All zeros is a valid context. Calls keep no pointer to it. */
typedef struct {
    int threads; /**< 0: one for each core. */
    uint64_t seed;
    handful_progress_fn progress; /**< May be NULL. */
    void *user;                   /**< Handed to `progress`. */
    handful_device device;
    struct handful_ranks *ranks; /**< Other processes that share the work; NULL: none. */
} handful_context;

/**
 * Whether a device can be used. A call that needs it fails in the same way, but maybe much later.
 *
 * @return HANDFUL_ERR_UNSUPPORTED without the CUDA module, a driver or a recent enough GPU.
 */
HANDFUL_API handful_status handful_device_check(handful_device device, handful_error *err);

#endif
