/* The object behind a tonn_plan. It belongs to no context. */
#ifndef TONN_RUNTIME_PLAN_H
#define TONN_RUNTIME_PLAN_H

#include "runtime/objects.h"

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

tonn_status tonn_plan_admit_computed(const tonn_plan *plan, const char *caller);

#endif
