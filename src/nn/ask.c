#include "nn/ask.h"

#include <stdlib.h>

#include "base/context.h"
#include "base/fail.h"
#include "base/random.h"

typedef struct {
    const handful_network *network;
    handful_engine *engine;
    const handful_samples *samples;
    size_t width;     /* of the engine's output */
    float *outputs;   /* receives every sample's; may be NULL */
    int32_t *guesses; /* likewise, the place of its largest value */
    uint64_t noise;   /* seeds dropout; 0 leaves it off */
    bool flip;
} question;

typedef struct {
    handful_pick *picks;
    float *outputs;
    handful_status status;
    handful_error error;
} lane_memory;

static void ask_in_lane(const question *q, size_t first, size_t lane, lane_memory *memory)
{
    const size_t count = HANDFUL_MIN(q->network->lane_batch, q->samples->count - first);
    for (size_t i = 0; i < count; i++)
        memory->picks[i] = (handful_pick){.row = q->samples->rows[first + i], .flip = q->flip};
    const handful_batch batch = {q->samples->samples, .picks = memory->picks, .count = count,
                                 .noise = handful_random_stream(q->noise, "asking", first).state,
                                 .drops = q->noise != 0};
    float *outputs = q->outputs ? q->outputs + first * q->width : memory->outputs;
    memory->status =
        q->network->regimen.backend->infer(q->engine, lane, &batch, outputs, &memory->error);
    for (size_t i = 0; q->guesses && i < count; i++) {
        const float *logits = outputs + i * q->width;
        size_t best = 0;
        for (size_t c = 1; c < q->width; c++)
            best = logits[c] > logits[best] ? c : best;
        q->guesses[first + i] = (int32_t)best;
    }
}

static handful_status ask(const question *q, const char *stage, const handful_context *context,
                          handful_error *err)
{
    const handful_network *network = q->network;
    const size_t lane_batch = network->lane_batch, count = q->samples->count;
    handful_arena arena = {0};
    lane_memory *lanes = handful_arena_alloc(&arena, network->lanes, sizeof *lanes);
    for (size_t lane = 0; lanes && lane < network->lanes; lane++) {
        lanes[lane].picks = handful_arena_alloc(&arena, lane_batch, sizeof(handful_pick));
        lanes[lane].outputs = handful_arena_alloc(&arena, lane_batch * q->width, sizeof(float));
    }

    handful_status status;
    HANDFUL_TRY(!lanes || arena.failed ? handful_fail_memory(err, "the network's outputs")
                                       : HANDFUL_OK);
    HANDFUL_TRY(network->regimen.backend->prepare(q->engine, err));
    for (size_t first = 0; first < count; first += network->lanes * lane_batch) {
        HANDFUL_TRY(handful_progress(context, stage, first, count, err));
#pragma omp parallel for num_threads(network->threads) schedule(static, 1)
        for (size_t lane = 0; lane < network->lanes; lane++)
            if (first + lane * lane_batch < count)
                ask_in_lane(q, first + lane * lane_batch, lane, &lanes[lane]);
        for (size_t lane = 0; lane < network->lanes; lane++)
            if (lanes[lane].status != HANDFUL_OK)
                HANDFUL_TRY(handful_fail(err, lanes[lane].status, "%s", lanes[lane].error.message));
    }
done:
    handful_arena_release(&arena);
    return status;
}

handful_status handful_network_guess(const handful_network *network, const handful_samples *samples,
                                     const handful_context *context, int32_t *guesses,
                                     handful_error *err)
{
    question q = {network, network->engine, samples, network->classes};
    q.guesses = guesses;
    return ask(&q, "testing", context, err);
}

handful_status handful_network_logits(const handful_network *network,
                                      const handful_samples *samples, uint64_t noise,
                                      const handful_context *context, float *logits,
                                      handful_error *err)
{
    question q = {network, network->engine, samples, network->classes, .noise = noise};
    q.outputs = logits;
    return ask(&q, "scoring", context, err);
}

static void add_stages(handful_graph *body, handful_value joined, size_t stages)
{
    for (size_t i = body->op_count - 1; stages > 0 && i-- > 0;)
        if (body->ops[i].kind == HANDFUL_OP_MAX_POOL) {
            handful_graph_global_pool(body, HANDFUL_OP_MEAN_POOL, body->ops[i].out);
            joined = handful_graph_join(body, joined);
            stages--;
        }
    /* The output is one operation's, so this one copies them all. */
    handful_graph_global_pool(body, HANDFUL_OP_MEAN_POOL, joined);
}

handful_status handful_network_describe(const handful_network *network,
                                        const handful_samples *samples, handful_description wanted,
                                        const handful_context *context, handful_arena *arena,
                                        handful_matrix *features, handful_error *err)
{
    handful_graph *body = handful_graph_create();
    if (!body)
        return handful_fail_memory(err, "the network");
    const handful_value output = handful_network_body(network, body);
    if (wanted.stages)
        add_stages(body, output, wanted.stages);
    question q = {network, NULL, samples, handful_graph_widen(body).channels, .flip = wanted.flip};
    q.outputs = handful_arena_alloc(arena, samples->count, q.width * sizeof *q.outputs);
    *features = (handful_matrix){q.outputs, samples->count, q.width};

    const handful_backend *backend = network->regimen.backend;
    const handful_engine_options options = {network->regimen.arithmetic, network->lanes,
                                            network->lane_batch, .threads = network->threads};
    handful_status status;
    HANDFUL_TRY(q.outputs ? HANDFUL_OK : handful_fail_memory(err, "the network's features"));
    HANDFUL_TRY(backend->read(network->engine, HANDFUL_STATE_WEIGHTS, network->weights, err));
    HANDFUL_TRY(backend->create(body, &options, &q.engine, err));
    HANDFUL_TRY(backend->write(q.engine, HANDFUL_STATE_WEIGHTS, network->weights, err));
    status = ask(&q, "describing", context, err);
done:
    if (q.engine)
        backend->destroy(q.engine);
    free(body);
    return status;
}
