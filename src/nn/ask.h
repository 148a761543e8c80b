/* What a network makes of samples, whose labels are not read. */
#ifndef HANDFUL_NN_ASK_H
#define HANDFUL_NN_ASK_H

#include "handful/matrix.h"
#include "nn/network.h"

/* The likeliest class for each. */
handful_status handful_network_guess(const handful_network *network, const handful_samples *samples,
                                     const handful_context *context, int32_t *guesses,
                                     handful_error *err);

/* A row of the classes' logits for each. `noise` seeds dropout; 0 leaves it off. */
handful_status handful_network_logits(const handful_network *network,
                                      const handful_samples *samples, uint64_t noise,
                                      const handful_context *context, float *logits,
                                      handful_error *err);

/* All zeros is the body's output for the image as it is. */
typedef struct {
    bool flip;
    size_t
        stages; /* the mean of each channel follows, for this many earlier poolings, latest first */
} handful_description;

/* A row for each, in the arena. The body's channels must be whole blocks, if stages follow. */
handful_status handful_network_describe(const handful_network *network,
                                        const handful_samples *samples, handful_description wanted,
                                        const handful_context *context, handful_arena *arena,
                                        handful_matrix *features, handful_error *err);

#endif
