/* Convolution: chooses a lowering, and drives its chunks through oneDNN's matrix product. */
#include <string.h>

#include "base/fail.h"
#include "nn/cpu/cpu.h"

/* What a chunk's panels may take of a second-level cache, which also holds the filter. */
#define CHUNK_BYTES ((size_t)256 << 10)
/* A filter that does not fit the cache streams through once a chunk: enough rows hide that. */
#define FEWEST_ROWS ((size_t)48)
#define FEWEST_ROWS_LARGE_FILTER ((size_t)256)
#define MOST_ROWS ((size_t)1024)
/* Keeps planes from being a power of two apart, where they would share one cache set. */
#define PLANE_GAP ((size_t)32)
#define FILTER_BLOCK ((size_t)4096)

typedef struct {
    const handful_lowering *lowering;
    handful_window window;
    size_t filter;    /* where the weights under that window start */
    size_t positions; /* for each sample */
    size_t rows, k, n;
    size_t k_plane, n_plane, filter_plane;
    size_t operand, gradient, result, filter_gradient;   /* offsets in a lane's scratch memory */
    handful_matmul *to_output, *to_input, *to_filter[2]; /* the second accumulates */
    handful_panel *lane_gradients;
} conv_setup;

static void choose_shape(const handful_engine *engine, const handful_op *op, conv_setup *conv)
{
    /* On a single pixel, all of a filter but its centre meets padding, and has no gradient. */
    const bool centre_only =
        op->in.height * op->in.width == 1 && op->window.size == 2 * op->window.pad + 1;
    const handful_window window = conv->window = centre_only ? (handful_window){1, 1} : op->window;
    const size_t stride = engine->graph->storages[op->in.storage].stride;
    const size_t channels = HANDFUL_MIN(handful_padded(op->in.channels), stride);
    const bool winograd = window.size == 3 && window.step == 1 && window.pad == 1 &&
                          channels % HANDFUL_CHANNEL_BLOCK == 0;
    const handful_lowering *lowering = conv->lowering =
        winograd ? HANDFUL_DISPATCH(handful_winograd) : HANDFUL_DISPATCH(handful_patches);
    conv->k = winograd ? channels : window.size * window.size * channels;
    conv->n = handful_padded(op->out.channels);
    conv->filter =
        op->weight + (centre_only ? op->window.size * op->window.size / 2 * conv->k * conv->n : 0);
    conv->positions = handful_divide_up(op->out.height, lowering->tile) *
                      handful_divide_up(op->out.width, lowering->tile);

    const size_t size = handful_element_size(engine->options.arithmetic.bf16);
    const size_t row_bytes = lowering->planes * (conv->k * size + conv->n * sizeof(float));
    const size_t filter_bytes = lowering->planes * conv->k * conv->n * size;
    const size_t fewest = filter_bytes > CHUNK_BYTES ? FEWEST_ROWS_LARGE_FILTER : FEWEST_ROWS;
    const size_t most = HANDFUL_MAX(fewest, HANDFUL_MIN(CHUNK_BYTES / row_bytes, MOST_ROWS));
    conv->rows = handful_cpu_chunk_rows(conv->positions * engine->options.lane_batch, most);
    conv->k_plane = conv->rows * conv->k + PLANE_GAP;
    conv->n_plane = conv->rows * conv->n + PLANE_GAP;
    conv->filter_plane = conv->k * conv->n + PLANE_GAP;
}

static handful_status create_products(handful_engine *engine, const handful_op *op,
                                      conv_setup *conv, handful_error *err)
{
    const handful_number number = engine->options.arithmetic.bf16 ? HANDFUL_BF16 : HANDFUL_F32;
    const size_t planes = conv->lowering->planes, m = conv->rows, k = conv->k, n = conv->n;
    const handful_strides input = {conv->k_plane, k, 1}, input_turned = {conv->k_plane, 1, k};
    const handful_strides filter = {conv->filter_plane, n, 1};
    const handful_strides filter_turned = {conv->filter_plane, 1, n};
    const handful_strides output = {conv->n_plane, n, 1};

    handful_product product = {number, planes, m, k, n, input, filter, output, .packed = true};
    HANDFUL_CHECK(handful_matmul_create(engine->multiplier, &product, &conv->to_output, err));
    if (!engine->options.training)
        return HANDFUL_OK;

    product = (handful_product){number, planes, k, m, n, input_turned, output, filter};
    HANDFUL_CHECK(handful_matmul_create(engine->multiplier, &product, &conv->to_filter[0], err));
    product.accumulates = true;
    HANDFUL_CHECK(handful_matmul_create(engine->multiplier, &product, &conv->to_filter[1], err));
    if (engine->graph->storages[op->in.storage].stride % HANDFUL_CHANNEL_BLOCK)
        return HANDFUL_OK;

    product =
        (handful_product){number, planes, m, n, k, output, filter_turned, input, .packed = true};
    return handful_matmul_create(engine->multiplier, &product, &conv->to_input, err);
}

static handful_status set_up(handful_engine *engine, const handful_op *op, void **setup,
                             handful_error *err)
{
    conv_setup *conv = *setup = handful_arena_alloc(&engine->arena, 1, sizeof *conv);
    handful_panel *lanes =
        handful_arena_alloc(&engine->arena, engine->options.lanes, sizeof *lanes);
    if (!conv || !lanes)
        return handful_fail_memory(err, "the network");
    conv->lane_gradients = lanes;
    choose_shape(engine, op, conv);

    const size_t planes = conv->lowering->planes;
    const size_t narrow = planes * handful_element_size(engine->options.arithmetic.bf16);
    const size_t wide = planes * sizeof(float);
    size_t used = 0;
    conv->operand = handful_cpu_take_scratch(engine, &used, conv->k_plane * narrow);
    conv->result = handful_cpu_take_scratch(engine, &used, conv->n_plane * wide);
    if (engine->options.training) {
        /* The input's gradient overwrites the saved input, which is spent by then. */
        used = 0;
        conv->operand = handful_cpu_take_scratch(engine, &used, conv->k_plane * wide);
        conv->gradient = handful_cpu_take_scratch(engine, &used, conv->n_plane * narrow);
        conv->filter_gradient = handful_cpu_take_scratch(engine, &used, conv->filter_plane * wide);
    }
    engine->staging_bytes = HANDFUL_MAX(engine->staging_bytes, conv->filter_plane * narrow);
    return create_products(engine, op, conv, err);
}

static handful_status pack(handful_engine *engine, const handful_op *op, void *setup,
                           handful_error *err)
{
    (void)op;
    const conv_setup *conv = setup;
    const float *filter = engine->state[HANDFUL_STATE_WEIGHTS] + conv->filter;
    const handful_panel lowered = {engine->staging, conv->filter_plane,
                                   engine->options.arithmetic.bf16};
    const size_t size = conv->k * conv->n;
#pragma omp parallel for num_threads(engine->options.threads)
    for (size_t first = 0; first < size; first += FILTER_BLOCK)
        conv->lowering->lower_filter(filter, size, first, HANDFUL_MIN(first + FILTER_BLOCK, size),
                                     lowered);
    HANDFUL_CHECK(handful_matmul_pack(conv->to_output, lowered.rows, err));
    return conv->to_input ? handful_matmul_pack(conv->to_input, lowered.rows, err) : HANDFUL_OK;
}

static handful_chunk before_first_chunk(const handful_call *call)
{
    const handful_engine *engine = call->engine;
    const conv_setup *conv = call->setup;
    const size_t bias = call->op->bias;
    return (handful_chunk){call->in, call->out, conv->window,
                           bias == HANDFUL_NONE ? engine->identity.shift
                                                : engine->state[HANDFUL_STATE_WEIGHTS] + bias};
}

static bool next_chunk(const conv_setup *conv, handful_chunk *chunk)
{
    chunk->first += chunk->count;
    chunk->count = HANDFUL_MIN(conv->rows, conv->positions * chunk->in.samples - chunk->first);
    return chunk->count > 0;
}

static void forward(const handful_call *call)
{
    const conv_setup *conv = call->setup;
    char *scratch = call->engine->lanes[call->lane].scratch;
    const handful_panel input = {scratch + conv->operand, conv->k_plane,
                                 call->engine->options.arithmetic.bf16};
    const handful_panel output = {scratch + conv->result, conv->n_plane};
    for (handful_chunk chunk = before_first_chunk(call); next_chunk(conv, &chunk);) {
        conv->lowering->gather_input(&chunk, input);
        handful_matmul_run(conv->to_output, call->lane, input.rows, NULL, output.rows);
        conv->lowering->scatter_output(&chunk, output);
    }
}

/* The filter's gradient sums over every row, those that a short chunk leaves over too. */
static void clear_unused_rows(const conv_setup *conv, size_t used, handful_panel panel,
                              size_t columns)
{
    const size_t size = handful_element_size(panel.bf16);
    for (size_t plane = 0; used < conv->rows && plane < conv->lowering->planes; plane++)
        memset((char *)panel.rows + (plane * panel.plane + used * columns) * size, 0,
               (conv->rows - used) * columns * size);
}

static void backward(handful_call *call)
{
    const conv_setup *conv = call->setup;
    char *scratch = call->engine->lanes[call->lane].scratch;
    const bool bf16 = call->engine->options.arithmetic.bf16;
    const handful_panel saved = {scratch + conv->operand, conv->k_plane, bf16};
    const handful_panel gradient = {scratch + conv->gradient, conv->n_plane, bf16};
    const handful_panel input_gradient = {scratch + conv->operand, conv->k_plane};
    if (conv->lowering->tile == 1)
        handful_cpu_allow_for_window(call);

    for (handful_chunk chunk = before_first_chunk(call); next_chunk(conv, &chunk);) {
        conv->lowering->gather_saved(&chunk, saved);
        conv->lowering->gather_gradient(&chunk, gradient);
        clear_unused_rows(conv, chunk.count, saved, conv->k);
        clear_unused_rows(conv, chunk.count, gradient, conv->n);
        handful_matmul_run(conv->to_filter[chunk.first > 0], call->lane, saved.rows, gradient.rows,
                           scratch + conv->filter_gradient);
        if (conv->to_input) {
            handful_matmul_run(conv->to_input, call->lane, gradient.rows, NULL,
                               input_gradient.rows);
            conv->lowering->scatter_gradient(&chunk, input_gradient);
        }
    }
}

static void collect(handful_engine *engine, const handful_op *op, void *setup, size_t lanes)
{
    (void)op;
    const conv_setup *conv = setup;
    for (size_t lane = 0; lane < lanes; lane++)
        conv->lane_gradients[lane] = (handful_panel){
            engine->lanes[lane].scratch + conv->filter_gradient, conv->filter_plane};
    float *gradient = engine->state[HANDFUL_STATE_GRADIENT] + conv->filter;
    const size_t size = conv->k * conv->n;
#pragma omp parallel for num_threads(engine->options.threads)
    for (size_t first = 0; first < size; first += FILTER_BLOCK)
        conv->lowering->raise_gradient(conv->lane_gradients, lanes, size, first,
                                       HANDFUL_MIN(first + FILTER_BLOCK, size), gradient);
}

const handful_cpu_op handful_cpu_conv = {set_up, pack, forward, backward, collect};
