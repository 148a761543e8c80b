/* Training options with every default filled in, and the learning rate that they give. */
#ifndef HANDFUL_NN_REGIMEN_H
#define HANDFUL_NN_REGIMEN_H

#include "nn/engine.h"
#include "nn/nets/nets.h"

/* Raise it whenever the same regimen would train another network: runs are remembered by it. */
#define HANDFUL_TRAINING_VERSION 2

typedef struct {
    const handful_backend *backend;
    const handful_net *net;
    handful_training_options options; /* no zero stands for a default, and decay is >= 0 */
    handful_arithmetic arithmetic;
    size_t lanes;   /* 0: one for each thread. A fixed number repeats at any thread count. */
    char text[256]; /* all of it but the pre-trained weights, for people and for keys */
} handful_regimen;

/* Needs no data, so a job can fail early. Keeps the pointer to `options->weights`. */
handful_status handful_regimen_resolve_on(handful_device device,
                                          const handful_training_options *options,
                                          handful_regimen *regimen, handful_error *err);

/* For a network that stays on the processor, whatever the context's device. */
static inline handful_status handful_regimen_resolve(const handful_training_options *options,
                                                     handful_regimen *regimen, handful_error *err)
{
    return handful_regimen_resolve_on(HANDFUL_DEVICE_CPU, options, regimen, err);
}

/* A step schedule has stages 0, 1 and 2; any other has only 0. */
size_t handful_regimen_stage(const handful_regimen *regimen, size_t epoch);

/* The update for `step`, counted from 0 over the whole run. */
handful_update handful_regimen_update(const handful_regimen *regimen, size_t step,
                                      size_t steps_in_epoch);

#endif
