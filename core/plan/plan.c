/* Building a plan, computing it, and describing the result. */
#include "plan/internal.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "base/structs.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    MOST_STAGES = 1024,
    MOST_LAYERS = 1 << 24,
    LONGEST_NAME_BYTES = 1023,
    GOALS = TONN_PLAN_FEWEST_STAGES | TONN_PLAN_FASTEST
};
#define MOST_BYTES ((uint64_t)1 << 60)

tonn_status tonn_plan_create(tonn_plan **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = calloc(1, sizeof **out);
    return *out ? TONN_OK : TONN_FAIL_HOST_MEMORY("a plan");
}

static void replace_result(tonn_plan *plan, tonn_layer_info *layers, tonn_stage_info *stages)
{
    free(plan->placed_layers);
    free(plan->placed_stages);
    plan->placed_layers = layers;
    plan->placed_stages = stages;
}

tonn_status tonn_plan_destroy(tonn_plan *plan)
{
    if (!plan)
        return TONN_OK;
    replace_result(plan, NULL, NULL);
    for (size_t i = 0; i < plan->layer_count; i++)
        free((char *)plan->layers[i].name);
    free(plan->layers);
    free(plan->stages);
    free(plan);
    return TONN_OK;
}

static tonn_status check_bytes(uint64_t bytes, uint64_t earlier, const char *what, size_t index)
{
    if (bytes <= MOST_BYTES - earlier)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s %zu, %" PRIu64 " bytes, takes the plan past its limit of 1 EiB%s", what,
                     index, bytes, bytes > INT64_MAX ? "; is it a negative number?" : "");
}

static tonn_status check_amount(double amount, double earlier, const char *what, size_t index)
{
    if (amount >= 0 && earlier + amount <= DBL_MAX)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s %zu is negative, too large or not a number", what,
                     index);
}

static tonn_status check_stage(const tonn_plan *plan, const tonn_stage *stage)
{
    size_t index = plan->stage_count;
    if (index == MOST_STAGES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "a plan has at most %d stages", MOST_STAGES);
    bool has_capacity = stage->capacity_bytes != TONN_NO_LIMIT;
    if (!stage->device && !has_capacity)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "stage %zu has neither a device nor a capacity",
                         index);
    for (size_t i = 0; stage->device && i < index; i++)
        if (plan->stages[i].device == stage->device)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s is stage %zu of the plan already",
                             stage->device->name, i);
    tonn_status status = has_capacity
                             ? check_bytes(stage->capacity_bytes, 0, "the capacity of stage", index)
                             : TONN_OK;
    if (status == TONN_OK)
        status =
            check_bytes(stage->scratch_bytes, plan->total_bytes, "the scratch of stage", index);
    return status == TONN_OK ? check_amount(stage->speed, 0, "the speed of stage", index) : status;
}

tonn_status tonn_plan_add_stage(tonn_plan *plan, const tonn_stage *stage)
{
    if (!plan || !stage)
        return TONN_FAIL_NULL(plan ? "stage" : "plan");
    tonn_stage known;
    tonn_status status = tonn_struct_load(&known, sizeof known, stage, __func__);
    if (status == TONN_OK)
        status = check_stage(plan, &known);
    if (status != TONN_OK)
        return status;
    tonn_stage *stages =
        tonn_array_grow(plan->stages, plan->stage_count, &plan->stage_capacity, sizeof *stages);
    if (!stages)
        return TONN_FAIL_HOST_MEMORY("a plan's stages");
    plan->stages = stages;
    stages[plan->stage_count++] = known;
    plan->total_bytes += known.scratch_bytes;
    replace_result(plan, NULL, NULL);
    return TONN_OK;
}

static tonn_status check_layer(const tonn_plan *plan, const tonn_layer *layer)
{
    size_t index = plan->layer_count;
    if (index == MOST_LAYERS)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "a plan has at most %d layers", MOST_LAYERS);
    if (layer->name && !memchr(layer->name, '\0', LONGEST_NAME_BYTES + 1))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "the name of layer %zu is over %d bytes long",
                         index, LONGEST_NAME_BYTES);
    tonn_status status = check_bytes(layer->bytes, plan->total_bytes, "layer", index);
    if (status == TONN_OK)
        status = check_bytes(layer->cache_bytes, plan->total_bytes + layer->bytes,
                             "the cache of layer", index);
    if (status == TONN_OK)
        status = check_amount(layer->cost, plan->total_cost, "the cost of layer", index);
    return status;
}

tonn_status tonn_plan_add_layer(tonn_plan *plan, const tonn_layer *layer)
{
    if (!plan || !layer)
        return TONN_FAIL_NULL(plan ? "layer" : "plan");
    tonn_layer known;
    tonn_status status = tonn_struct_load(&known, sizeof known, layer, __func__);
    if (status == TONN_OK)
        status = check_layer(plan, &known);
    if (status != TONN_OK)
        return status;
    tonn_layer *layers =
        tonn_array_grow(plan->layers, plan->layer_count, &plan->layer_capacity, sizeof *layers);
    if (!layers)
        return TONN_FAIL_HOST_MEMORY("a plan's layers");
    plan->layers = layers;
    if (known.name) {
        known.name = strdup(known.name);
        if (!known.name)
            return TONN_FAIL_HOST_MEMORY("a layer's name");
    }
    layers[plan->layer_count++] = known;
    plan->total_bytes += known.bytes + known.cache_bytes;
    plan->total_cost += known.cost;
    replace_result(plan, NULL, NULL);
    return TONN_OK;
}

static tonn_status check_request(const tonn_plan *plan, const tonn_plan_options *options)
{
    const char *reason = NULL;
    if (!plan->stage_count)
        reason = "the plan has no stage; add a device";
    else if (!plan->layer_count)
        reason = "the plan has no layer";
    else if (options->strategy > TONN_STRATEGY_FIXED)
        reason = "the strategy is not a tonn_strategy";
    else if (options->flags & ~(uint32_t)(GOALS | TONN_PLAN_SPILL))
        reason = "the flags have a bit that is no TONN_PLAN_* constant";
    else if ((options->flags & GOALS) && options->strategy != TONN_STRATEGY_ADAPTIVE)
        reason = "only the adaptive strategy seeks the fewest stages or the fastest";
    else if (options->layers_per_stage && options->strategy != TONN_STRATEGY_FIXED)
        reason = "only the fixed strategy takes layers_per_stage";
    else if (!options->layers_per_stage && options->strategy == TONN_STRATEGY_FIXED)
        reason = "layers_per_stage is 0; give 1 or more, such as TONN_DEFAULT_LAYERS_PER_STAGE";
    else if (options->tied_bytes > plan->layers[0].bytes)
        reason = "tied_bytes is more than the first layer has";
    return reason ? TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_plan_compute: %s", reason) : TONN_OK;
}

static tonn_status measure(const tonn_plan *plan, const tonn_stage *stage, tonn_bin *bin)
{
    *bin =
        (tonn_bin){.capacity_bytes = MOST_BYTES, .alignment_bytes = 1, .largest_bytes = UINT64_MAX};
    tonn_status status = TONN_OK;
    if (stage->device)
        status = tonn_device_measure(stage->device, 2 * plan->layer_count + 1, bin);
    bin->capacity_bytes = tonn_min(bin->capacity_bytes, stage->capacity_bytes);
    bin->scratch_bytes = stage->scratch_bytes;
    bin->speed = stage->speed > 0 ? stage->speed : 1;
    return status;
}

/* If so, a refusal is most likely due to a field that was left at zero. */
static bool gives_no_room(const tonn_plan *plan)
{
    for (size_t i = 0; i < plan->stage_count; i++)
        if (plan->stages[i].capacity_bytes)
            return false;
    return true;
}

static tonn_status compute(tonn_plan *plan, const tonn_plan_options *options,
                           tonn_plan_refusal *refusal)
{
    tonn_bin *bins = calloc(plan->stage_count, sizeof *bins);
    tonn_layer_info *layers = calloc(plan->layer_count, sizeof *layers);
    tonn_stage_info *stages = calloc(plan->stage_count, sizeof *stages);
    tonn_status status = bins && layers && stages ? TONN_OK : TONN_FAIL_HOST_MEMORY("a plan");
    for (size_t i = 0; status == TONN_OK && i < plan->stage_count; i++)
        status = measure(plan, &plan->stages[i], &bins[i]);
    tonn_problem problem = {plan->layers, plan->layer_count, bins, plan->stage_count, *options};
    if (status == TONN_OK)
        status = tonn_problem_solve(&problem, layers, stages, refusal);
    if ((status == TONN_OK || status == TONN_OVER_BUDGET) &&
        tonn_plan_divide_host(plan, status == TONN_OK ? stages : NULL, bins))
        status = tonn_problem_solve(&problem, layers, stages, refusal);
    if (status == TONN_OVER_BUDGET && gives_no_room(plan))
        status = TONN_FAIL(status,
                           "the plan is %s short: each stage's capacity_bytes is 0, which is no "
                           "room; give TONN_NO_LIMIT for all that a device has left",
                           TONN_SIZE(refusal->shortfall_bytes));
    if (status == TONN_OK) {
        replace_result(plan, layers, stages);
    } else {
        free(stages);
        free(layers);
    }
    free(bins);
    return status;
}

tonn_status tonn_plan_compute(tonn_plan *plan, const tonn_plan_options *options,
                              tonn_plan_refusal *refusal)
{
    tonn_status status = refusal ? tonn_struct_clear(refusal, __func__) : TONN_OK;
    if (status != TONN_OK)
        return status;
    if (!plan)
        return TONN_FAIL_NULL("plan");
    tonn_plan_options known;
    tonn_plan_refusal why = {0};
    status = tonn_struct_load(&known, sizeof known, options, __func__);
    if (status == TONN_OK)
        status = check_request(plan, &known);
    if (status == TONN_OK)
        status = compute(plan, &known, &why);
    if (refusal)
        tonn_struct_store(refusal, &why, sizeof why);
    return status;
}

tonn_status tonn_plan_check_computed(const tonn_plan *plan, const char *caller)
{
    if (plan && plan->placed_layers)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %s", caller,
                     plan ? "the plan is not computed; call tonn_plan_compute after adding to it"
                          : "plan is NULL");
}

static tonn_status check_query(const tonn_plan *plan, size_t index, bool of_layer, void *out,
                               const char *caller)
{
    tonn_status status = tonn_struct_clear(out, caller);
    if (status == TONN_OK)
        status = tonn_plan_check_computed(plan, caller);
    if (status != TONN_OK)
        return status;
    size_t count = of_layer ? plan->layer_count : plan->stage_count;
    return index < count
               ? TONN_OK
               : TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the index is %zu, and the last %zu", caller,
                           index, count - 1);
}

tonn_status tonn_plan_describe_layer(const tonn_plan *plan, size_t index, tonn_layer_info *out)
{
    tonn_status status = check_query(plan, index, true, out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_layer_info info = plan->placed_layers[index];
    info.device = info.stage == TONN_NO_INDEX ? NULL : plan->stages[info.stage].device;
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}

tonn_status tonn_plan_describe_stage(const tonn_plan *plan, size_t index, tonn_stage_info *out)
{
    tonn_status status = check_query(plan, index, false, out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_stage_info info = plan->placed_stages[index];
    info.device = plan->stages[index].device;
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}
