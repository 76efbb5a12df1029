/* Estimates what a run needs besides its weights, by the rules of llama.cpp or of Transformers. */
#include <string.h>

#include "plan.h"
#include "util/numbers.h"

enum {
    FLOAT_BYTES = 4,
    LLAMA_CPP_CELLS = 256, /* it pads each sequence's cache to a multiple of this */
    MASK_BYTES = 6,        /* for each pair of tokens: a float32 and its float16 copy */
    HIDDEN_COPIES = 6,     /* of each token, that are alive around a block */
    DRIVER_MIB = 550,      /* a CUDA context takes 300 to 550 MiB */
    SMALLEST_CARD_MIB = 64 /* a smaller emulated device stands for no real card */
};

static double least(double a, double b)
{
    return a < b ? a : b;
}

static double most(double a, double b)
{
    return a > b ? a : b;
}

/* Sizes stop at the plan's limit, which the library then refuses. */
static uint64_t whole_bytes(double bytes)
{
    return (uint64_t)least(bytes, (double)MODEL_MAX_BYTES);
}

bool counts_needs(const planner *job)
{
    return job->shape.blocks != NULL;
}

bool estimates_cache(const planner *job)
{
    return job->shape.certainty != SHAPE_UNKNOWN && !job->request->cache;
}

bool estimates_working_memory(const planner *job)
{
    return job->shape.certainty != SHAPE_UNKNOWN && !job->request->scratch;
}

static double cached_value_bytes(const planner *job)
{
    const cache_type *type = job->cache_type;
    return type ? (double)type->block_bytes / type->block_values : job->value_bytes;
}

static double padded_cells(double tokens)
{
    return (double)tonn_round_up((uint64_t)tokens, LLAMA_CPP_CELLS);
}

/* llama.cpp keeps a batch beyond the window. Transformers keeps all of it but the next token. */
static double kept_tokens(const planner *job, const block_shape *block, double context)
{
    if (job->is_for_llama_cpp)
        return padded_cells(
            block->window > 0 ? least(context, block->window + LLAMA_CPP_BATCH_TOKENS) : context);
    return block->window > 0 ? least(context, block->window - 1) : context;
}

static double state_bytes(const planner *job, const block_shape *block)
{
    double inputs = job->is_for_llama_cpp ? most(block->conv_kernel - 1, 0) * FLOAT_BYTES
                                          : block->conv_kernel * job->value_bytes;
    return block->conv_channels * inputs + block->state_values * FLOAT_BYTES;
}

static double estimate_cache(const planner *job, size_t layer, uint64_t context)
{
    const block_shape *block = &job->shape.blocks[layer];
    double values =
        kept_tokens(job, block, (double)context) * block->token_values + block->source_values;
    return (double)job->sequences * (values * cached_value_bytes(job) + state_bytes(job, block));
}

uint64_t layer_cache_bytes(const planner *job, size_t layer, uint64_t context)
{
    if (estimates_cache(job))
        return whole_bytes(estimate_cache(job, layer, context));
    const model_layer *row = &job->model.layers[layer];
    bool is_encoder = job->model.tensor_count && !row->is_main && strstr(row->name, "encoder");
    return row->role == ROLE_BLOCK && !row->is_tower && !is_encoder ? job->cache_bytes : 0;
}

uint64_t total_cache_bytes(const planner *job)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < job->model.layer_count && bytes < MODEL_MAX_BYTES; i++)
        bytes += tonn_min(layer_cache_bytes(job, i, job->context), MODEL_MAX_BYTES);
    return bytes;
}

/* What the working memory depends on, over all blocks. */
typedef struct extremes {
    double full_tokens;   /* the most that a block without a window keeps */
    double window_tokens; /* and one with a window */
    double state_bytes;
    double cache_bytes; /* of the largest block */
    double all_cache_bytes;
} extremes;

static extremes find_extremes(const planner *job, uint64_t context)
{
    extremes found = {0};
    for (size_t i = 0; i < job->model.layer_count; i++) {
        const block_shape *block = &job->shape.blocks[i];
        double *tokens = block->window > 0 ? &found.window_tokens : &found.full_tokens;
        if (block->token_values > 0)
            *tokens = most(*tokens, kept_tokens(job, block, (double)context));
        found.state_bytes = most(found.state_bytes, state_bytes(job, block));
        found.cache_bytes = most(found.cache_bytes, estimate_cache(job, i, context));
        found.all_cache_bytes += estimate_cache(job, i, context);
    }
    return found;
}

/* llama.cpp reserves one buffer for a batch's whole graph, in float32. Its peak is inside a block,
 * beside the attention masks, or at the logits. Those may not fit in the hole that the masks leave,
 * for which up to a fortieth of the weights and cache is allowed. The result is doubled, for the
 * memory that a GPU's kernels take outside that buffer. */
static working_memory for_llama_cpp(const planner *job, extremes all)
{
    const model_shape *shape = &job->shape;
    double batch_bytes = LLAMA_CPP_BATCH_TOKENS * FLOAT_BYTES;
    double masks = LLAMA_CPP_BATCH_TOKENS * (all.full_tokens + all.window_tokens) * MASK_BYTES;
    double block = masks + batch_bytes * (shape->widest + HIDDEN_COPIES * shape->hidden) +
                   3 * (double)job->sequences * all.state_bytes;
    double logits = batch_bytes * shape->vocabulary;
    double hole =
        least(least(masks, logits), ((double)job->model.bytes + all.all_cache_bytes) / 40);
    double head = logits + hole + batch_bytes * (HIDDEN_COPIES + 2) * shape->hidden;
    return (working_memory){whole_bytes(2 * block), whole_bytes(2 * most(head - block, 0))};
}

static double chunk_tokens(const planner *job, uint64_t context)
{
    return job->shape.is_encoder ? (double)context
                                 : least((double)context, TRANSFORMERS_CHUNK_TOKENS);
}

/* Transformers computes logits only for the last token. It grows a block's cache by copying it. */
static working_memory for_transformers(const planner *job, extremes all, uint64_t context)
{
    const model_shape *shape = &job->shape;
    double chunk = chunk_tokens(job, context), tokens = chunk * (double)job->sequences;
    bool has_mask = all.window_tokens > 0 || chunk < (double)context;
    double scores = (3 * shape->scoring_heads + 2 * has_mask) * (double)context;
    double values = tokens * (shape->widest + HIDDEN_COPIES * shape->hidden + scores);
    return (working_memory){
        whole_bytes(values * job->value_bytes + all.cache_bytes),
        whole_bytes(2 * (double)job->sequences * shape->vocabulary * FLOAT_BYTES)};
}

working_memory estimate_working_memory(const planner *job, uint64_t context)
{
    if (!estimates_working_memory(job))
        return (working_memory){0};
    extremes all = find_extremes(job, context);
    return job->is_for_llama_cpp ? for_llama_cpp(job, all) : for_transformers(job, all, context);
}

/* Transformers cuts a cache to its window by a view, so the last chunk stays allocated. */
uint64_t layer_working_bytes(const planner *job, size_t layer, uint64_t context)
{
    if (!estimates_working_memory(job) || job->is_for_llama_cpp)
        return 0;
    const block_shape *block = &job->shape.blocks[layer];
    double dropped = (double)context - kept_tokens(job, block, (double)context);
    return whole_bytes(least(dropped, chunk_tokens(job, context)) * (double)job->sequences *
                       block->token_values * cached_value_bytes(job));
}

uint64_t driver_share(const planner *job, tonn_device *device)
{
    tonn_device_info info = describe_device(device);
    bool is_described = strcmp(info.backend, "emu") == 0 && info.type != TONN_DEVICE_CPU &&
                        info.total_bytes > (uint64_t)SMALLEST_CARD_MIB << 20;
    return counts_needs(job) && is_described ? (uint64_t)DRIVER_MIB << 20 : 0;
}
