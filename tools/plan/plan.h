/* The parts of tonnage plan. */
#ifndef TONNAGE_TOOLS_PLAN_H
#define TONNAGE_TOOLS_PLAN_H

#include "common/context.h"
#include "common/json.h"
#include "common/output.h"
#include "models/model.h"

/* The flags as they were typed. A text is NULL if its flag was not given. */
typedef struct plan_request {
    const char *strategy, *speeds, *cache, *scratch, *tied, *module_prefix;
    uint32_t layers_per_device;
    bool fewest_devices, fastest, spill, device_map, tensor_split;
} plan_request;

/* One plan, filled in from top to bottom. */
typedef struct planner {
    const arguments *args;
    const plan_request *request;
    tonn_plan_options options;
    const char *strategy;
    model_tie tie;
    uint64_t cache_bytes; /* of each block */
    model model;
    tonn_stage *stages; /* one for each device; from malloc */
    size_t stage_count;
    const tonn_plan *plan; /* NULL if the model does not fit */
    tonn_plan_refusal refusal;
    char *refusal_message; /* from malloc */
} planner;

/* flags.c. The first needs no device, so that it can run before anything slow. */
exit_code read_plan_flags(planner *job);
exit_code read_stage_flags(planner *job, tonn_context *context);

/* print.c. With no plan, a stage is empty and a layer is on no stage. */
tonn_layer_info planned_layer(const planner *job, size_t index);
tonn_stage_info planned_stage(const planner *job, size_t index);
void print_plan_json(const planner *job);
void print_plan_table(const planner *job);
/* Says on standard error which files were read, what was not counted and any assumed tie. */
void print_plan_notes(const planner *job);

/* export.c. Both need a plan that fits. */
exit_code print_device_map(const planner *job);
exit_code print_tensor_split(const planner *job);

/* omissions.c. `stream` is stdout for sentences, or stderr for messages. */
json_t *omissions_json(const model *read);
void print_omissions(const model *read, FILE *stream);

#endif
