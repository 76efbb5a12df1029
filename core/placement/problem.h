/* The planner: assigns layers to pipeline stages, as a pure function of their sizes. As in bin
 * packing, a stage's capacity and limits are called a bin. */
#ifndef TONN_PLACEMENT_PROBLEM_H
#define TONN_PLACEMENT_PROBLEM_H

#include <tonnage/plan.h>

/* Kinds of device, from fastest to slowest. A device gets only what the faster tiers cannot
 * hold. */
typedef enum tonn_tier {
    TONN_TIER_DISCRETE,
    TONN_TIER_INTEGRATED,
    TONN_TIER_CPU,
    TONN_TIER_COUNT
} tonn_tier;

/* The capacity and limits of one stage. */
typedef struct tonn_bin {
    const char *name; /* for messages; NULL if the stage has no device */
    uint64_t capacity_bytes;
    uint64_t total_bytes; /* the device's total memory; 0 if the stage has no device */
    uint64_t scratch_bytes;
    uint64_t alignment_bytes; /* of each buffer; a power of two */
    uint64_t largest_bytes;   /* of any one buffer */
    double speed;
    tonn_tier tier;
} tonn_bin;

/* The caller ensures that neither count is zero, that the options are valid, and that no sum of
 * sizes or costs overflows. */
typedef struct tonn_problem {
    const tonn_layer *layers;
    size_t layer_count;
    const tonn_bin *bins;
    size_t bin_count;
    tonn_plan_options options;
} tonn_problem;

/* Fills one element of `layers` for each layer and one of `stages` for each bin, except for their
 * `device` members. If the layers do not fit, it fills `refusal` and returns TONN_OVER_BUDGET. */
tonn_status tonn_problem_solve(const tonn_problem *problem, tonn_layer_info *layers,
                               tonn_stage_info *stages, tonn_plan_refusal *refusal);

#endif
