/* The object behind a tonn_plan, which belongs to no context, and what the files of this folder
 * share. */
#ifndef TONN_PLAN_INTERNAL_H
#define TONN_PLAN_INTERNAL_H

#include "buffer/buffer.h"
#include "placement/problem.h"

struct tonn_plan {
    tonn_layer *layers; /* their names are the plan's own */
    size_t layer_count;
    size_t layer_capacity;
    tonn_stage *stages;
    size_t stage_count;
    size_t stage_capacity;
    uint64_t total_bytes; /* of layers, caches and scratch */
    double total_cost;
    /* Both NULL until it is computed. */
    tonn_layer_info *placed_layers;
    tonn_stage_info *placed_stages;
};

tonn_status tonn_plan_check_computed(const tonn_plan *plan, const char *caller);

/* host.c: stages that draw on the host's memory. Each was measured as if it had that alone. */

bool tonn_stage_draws_on_host(const tonn_stage *stage);

/* If `placed` takes more of the host's memory than it can spare, divides that among the bins and
 * returns true. NULL stands for a plan that would fill every bin. */
bool tonn_plan_divide_host(const tonn_plan *plan, const tonn_stage_info *placed, tonn_bin *bins);

/* capacity.c: how much more a device can hold. These take locks themselves. */

/* An emulated device has the tier of the one that it plays. */
tonn_tier tonn_device_tier(const tonn_device *device);

/* Within the budget and what is free; cache counts as free. Quick, and not exact. */
uint64_t tonn_device_available_bytes(tonn_device *device);

/* Measures the room that up to `buffer_count` new buffers are sure to get, either in one gap or as
 * dedicated buffers. Sets the bin's name, total, capacity, alignment, largest buffer and tier.
 * Opens the device. */
tonn_status tonn_device_measure(tonn_device *device, uint64_t buffer_count, tonn_bin *bin);

#endif
