/* Places the model once: gives the library the layers that are to go on devices, with all that they
 * need, and turns its answer back into the model's layers. */
#include <stdlib.h>
#include <string.h>

#include "plan.h"
#include "util/numbers.h"

enum {
    PAGE_BYTES = 2 << 20 /* in which a GPU's driver allocates */
};

/* What one of the model's layers needs on a device. */
typedef struct layer_needs {
    size_t item; /* its index in the library's plan, or TONN_NO_INDEX if it stays on the host */
    uint64_t weight_bytes, cache_bytes, working_bytes;
} layer_needs;

typedef struct attempt {
    const planner *job;
    uint64_t unit_bytes; /* to which buffers are rounded up */
    layer_needs *needs;
    uint64_t *working_bytes; /* for each stage */
    size_t item_count;
    uint64_t tied_bytes; /* that the head needs unless it is beside the embedding */
} attempt;

size_t count_main_blocks(const model *read)
{
    size_t count = 0;
    for (size_t i = 0; i < read->layer_count; i++)
        count += read->layers[i].role == ROLE_BLOCK && !read->layers[i].is_tower;
    return count;
}

/* llama.cpp keeps the embedding on the host, and loads a tower only from a file of its own. A
 * table says nothing of who loads it, so its embedding leaves the devices only if it must. */
static bool stays_on_host(const planner *job, const model_layer *row, size_t block, offload kept)
{
    if (!job->is_for_llama_cpp)
        return false;
    if (row->role == ROLE_EMBEDDING)
        return job->model.tensor_count || kept.whole_layers;
    return row->is_tower || block < kept.whole_layers;
}

static void list_needs(attempt *try, uint64_t context, uint64_t head_working_bytes, layout *out)
{
    const planner *job = try->job;
    const model *read = &job->model;
    for (size_t i = 0, block = 0; i < read->layer_count; i++) {
        const model_layer *row = &read->layers[i];
        /* A device_map names a tower as a whole, so it goes with the layer before it. */
        bool joins = job->request->device_map && row->is_tower && i > 0;
        bool is_on_host = joins ? try->needs[i - 1].item == TONN_NO_INDEX
                                : stays_on_host(job, row, block, out->offload) ||
                                      i + out->offload.last_layers >= read->layer_count;
        uint64_t expert_bytes = block < out->offload.expert_blocks ? row->expert_bytes : 0;
        block += row->role == ROLE_BLOCK && !row->is_tower;
        out->layers[i] =
            (placed_layer){TONN_NO_INDEX, row->bytes, is_on_host ? row->bytes : expert_bytes};
        try->item_count += !is_on_host && !joins;
        try->needs[i] = (layer_needs){is_on_host ? TONN_NO_INDEX : try->item_count - 1,
                                      row->bytes - expert_bytes, layer_cache_bytes(job, i, context),
                                      layer_working_bytes(job, i, context)};
    }
    try->needs[read->layer_count - 1].working_bytes += head_working_bytes;
}

/* Accelerate needs a tied head on the embedding's device, where it has no copy. One that is stored
 * goes there too, and counts, since the loader may or may not tie it. */
static void move_head_to_embedding(attempt *try, layout *out)
{
    const model *read = &try->job->model;
    uint64_t bytes = read->may_tie_output ? output_matrix_bytes(read) : 0;
    try->needs[read->layer_count - 1].weight_bytes -= bytes;
    out->layers[read->layer_count - 1].bytes -= bytes;
    try->needs[0].weight_bytes += bytes;
    out->layers[0].bytes += bytes;
}

static void copy_embedding_to_head(attempt *try, layout *out)
{
    const model *read = &try->job->model;
    layer_needs *last = &try->needs[read->layer_count - 1];
    bool has_embedding = try->needs[0].item != TONN_NO_INDEX;
    if (has_embedding && last->item != TONN_NO_INDEX) {
        try->tied_bytes = read->tied_bytes;
    } else if (has_embedding || last->item != TONN_NO_INDEX) {
        last->weight_bytes += read->tied_bytes;
        out->layers[read->layer_count - 1].bytes += read->tied_bytes;
    }
}

/* To read a prompt, llama.cpp copies the host's weights to the first device, a tensor at a time. */
static uint64_t largest_offloaded_tensor(const planner *job, offload kept)
{
    uint64_t bytes = 0;
    if (!estimates_working_memory(job) || (!kept.expert_blocks && !kept.whole_layers))
        return 0;
    for (size_t i = 0; i < job->model.tensor_count; i++)
        if (job->model.layers[job->model.tensors[i].layer].is_main)
            bytes = tonn_max(bytes, job->model.tensors[i].bytes);
    return bytes;
}

/* Accelerate runs the host's layers on the first device, one at a time, and their caches stay
 * there. */
static uint64_t room_for_last_layers(const attempt *try, offload kept)
{
    const model *read = &try->job->model;
    uint64_t largest = 0, lasting = 0;
    for (size_t i = read->layer_count - kept.last_layers; i < read->layer_count; i++) {
        const layer_needs *needs = &try->needs[i];
        largest = tonn_max(largest, needs->weight_bytes);
        lasting = tonn_min(lasting + needs->cache_bytes + needs->working_bytes, MODEL_MAX_BYTES);
    }
    return largest + lasting;
}

/* Allocators pack small buffers into shared pages. */
static uint64_t padded(const attempt *try, uint64_t bytes)
{
    return bytes < PAGE_BYTES / 2 || bytes > MODEL_MAX_BYTES
               ? bytes
               : tonn_round_up(bytes, try->unit_bytes);
}

static tonn_status add_stage(const attempt *try, size_t index, tonn_plan *plan)
{
    tonn_stage stage = try->job->stages[index];
    stage.scratch_bytes = try->item_count ? padded(try, try->working_bytes[index]) : 0;
    uint64_t share = try->job->driver_bytes[index];
    if (share) {
        /* If the share is more than the card has, the rest must still count as a shortfall. */
        tonn_device_info info = describe_device(stage.device);
        uint64_t room = info.free_known ? info.free_bytes : info.total_bytes;
        stage.capacity_bytes = tonn_max(tonn_sub_or_zero(room, share), 1);
        stage.scratch_bytes += try->item_count ? tonn_sub_or_zero(share + 1, room) : 0;
    }
    return tonn_plan_add_stage(plan, &stage);
}

static tonn_status add_layers(const attempt *try, tonn_plan *plan)
{
    const model *read = &try->job->model;
    /* If all stay on the host, an empty layer still has the library measure the devices. */
    if (!try->item_count)
        return tonn_plan_add_layer(plan, &(tonn_layer){.struct_size = sizeof(tonn_layer)});
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < read->layer_count;) {
        size_t item = try->needs[i].item;
        tonn_layer layer = {.struct_size = sizeof layer, .name = read->layers[i].name};
        for (; i < read->layer_count && try->needs[i].item == item; i++) {
            layer.bytes += try->needs[i].weight_bytes;
            layer.cache_bytes += try->needs[i].cache_bytes + try->needs[i].working_bytes;
            layer.cost += read->layers[i].cost;
        }
        layer.bytes = padded(try, layer.bytes);
        layer.cache_bytes = padded(try, layer.cache_bytes);
        if (item != TONN_NO_INDEX)
            status = tonn_plan_add_layer(plan, &layer);
    }
    return status;
}

static void read_layers(const attempt *try, const tonn_plan *plan, layout *out)
{
    const model *read = &try->job->model;
    for (size_t i = 0; i < read->layer_count; i++) {
        const layer_needs *needs = &try->needs[i];
        placed_layer *layer = &out->layers[i];
        tonn_layer_info info = {.struct_size = sizeof info, .stage = TONN_NO_INDEX};
        if (needs->item != TONN_NO_INDEX)
            tonn_plan_describe_layer(plan, needs->item, &info);
        layer->stage = info.stage;
        if (i + 1 == read->layer_count && info.stage != out->layers[0].stage)
            layer->bytes += try->tied_bytes;
        if (info.stage == TONN_NO_INDEX) {
            layer->host_bytes = layer->bytes;
            continue;
        }
        placed_stage *stage = &out->stages[info.stage];
        if (stage->info.layer_count++ == 0) {
            stage->info.first_layer = i;
            stage->working_bytes = try->working_bytes[info.stage];
        }
        stage->weight_bytes += layer->bytes - layer->host_bytes;
        stage->cache_bytes += needs->cache_bytes;
        stage->working_bytes += needs->working_bytes;
    }
}

/* The first layer that is that item of the plan, or a later one; else the number of layers. */
static size_t layer_of(const attempt *try, size_t item)
{
    size_t layer = 0;
    while (layer < try->job->model.layer_count &&
           (try->needs[layer].item == TONN_NO_INDEX || try->needs[layer].item < item))
        layer++;
    return layer;
}

static void read_plan(const attempt *try, const tonn_plan *plan, layout *out)
{
    for (size_t i = 0; i < try->job->stage_count; i++) {
        tonn_stage_info *info = &out->stages[i].info;
        info->struct_size = sizeof *info;
        tonn_plan_describe_stage(plan, i, info);
        info->first_layer = layer_of(try, info->first_layer);
        info->layer_count = 0;
    }
    read_layers(try, plan, out);
    for (placed_stage *stage = out->stages; stage < out->stages + try->job->stage_count; stage++)
        stage->info.bytes = stage->weight_bytes + stage->cache_bytes + stage->working_bytes;
}

static tonn_status solve(const attempt *try, bool may_spill, layout *out)
{
    tonn_plan *plan;
    tonn_status status = tonn_plan_create(&plan);
    for (size_t i = 0; status == TONN_OK && i < try->job->stage_count; i++)
        status = add_stage(try, i, plan);
    if (status == TONN_OK)
        status = add_layers(try, plan);
    tonn_plan_options options = try->job->options;
    options.tied_bytes = padded(try, try->tied_bytes);
    options.flags |= may_spill ? TONN_PLAN_SPILL : 0U;
    if (status == TONN_OK)
        status = tonn_plan_compute(plan, &options, &out->refusal);
    if (status == TONN_OK)
        read_plan(try, plan, out);
    else
        out->message = or_exit(strdup(tonn_last_error()));
    tonn_plan_destroy(plan);
    return status;
}

/* Up to `runner_count` of the first devices leave room to run what is on the host. */
static layout try_layout(const planner *job, uint64_t context, offload kept, bool may_spill,
                         size_t runner_count)
{
    size_t layer_count = job->model.layer_count;
    layout out = {.offload = kept,
                  .layers = or_exit(calloc(layer_count, sizeof *out.layers)),
                  .stages = or_exit(calloc(job->stage_count, sizeof *out.stages)),
                  .refusal.struct_size = sizeof out.refusal};
    attempt try = {job, .unit_bytes = 1, .needs = or_exit(calloc(layer_count, sizeof *try.needs)),
                   .working_bytes = or_exit(calloc(job->stage_count, sizeof *try.working_bytes))};
    working_memory working = estimate_working_memory(job, context);
    list_needs(&try, context, working.head_bytes, &out);
    if (job->request->device_map && job->model.tensor_count)
        move_head_to_embedding(&try, &out);
    else
        copy_embedding_to_head(&try, &out);
    uint64_t running_bytes = largest_offloaded_tensor(job, kept) + room_for_last_layers(&try, kept);
    for (size_t i = 0; i < job->stage_count; i++) {
        try.working_bytes[i] = job->stages[i].scratch_bytes + working.each_bytes +
                               (i < runner_count ? running_bytes : 0);
        try.unit_bytes = job->driver_bytes[i] ? PAGE_BYTES : try.unit_bytes;
    }
    out.fits = solve(&try, may_spill, &out) == TONN_OK;
    if (out.refusal.shortfall_bytes && out.refusal.layer != TONN_NO_INDEX)
        out.refusal.layer = layer_of(&try, out.refusal.layer);
    free(try.needs);
    free(try.working_bytes);
    return out;
}

layout lay_out(const planner *job, uint64_t context, offload kept, bool may_spill)
{
    layout out = try_layout(job, context, kept, may_spill, 1);
    bool offloads = kept.expert_blocks || kept.whole_layers || kept.last_layers;
    if (!out.fits || !offloads || out.stages[0].info.layer_count)
        return out;
    /* The first device is unused, so another one runs what is on the host. */
    layout_free(&out);
    return try_layout(job, context, kept, may_spill, job->stage_count);
}

bool is_error(const layout *tried)
{
    return !tried->fits && !tried->refusal.shortfall_bytes;
}

void layout_free(layout *freed)
{
    free(freed->layers);
    free(freed->stages);
    free(freed->message);
}
