/* The parts of tonnage plan. */
#ifndef TONNAGE_TOOLS_PLAN_H
#define TONNAGE_TOOLS_PLAN_H

#include "common/context.h"
#include "common/json.h"
#include "common/output.h"
#include "models/shape.h"

/* The flags as they were typed. A text is NULL if its flag was not given. */
typedef struct plan_request {
    const char *strategy, *speeds, *cache, *scratch, *tied, *module_prefix;
    const char *context, *cache_type, *dtype;
    uint32_t layers_per_device, sequences;
    bool fewest_devices, fastest, spill, device_map, tensor_split, weights_only;
} plan_request;

/* A type in which keys and values are cached. */
typedef struct cache_type {
    const char *name;
    unsigned block_values;
    unsigned block_bytes;
} cache_type;

/* What is kept on the host. The first two are for llama.cpp, and the last for Transformers. */
typedef struct offload {
    size_t expert_blocks; /* the experts of the first so many blocks */
    size_t whole_layers;  /* the first so many of the blocks and then the head */
    size_t last_layers;
} offload;

typedef struct placed_layer {
    size_t stage;        /* TONN_NO_INDEX on the host, or with no plan */
    uint64_t bytes;      /* its weights, with any copy of the embedding */
    uint64_t host_bytes; /* those of them that stay on the host */
} placed_layer;

typedef struct placed_stage {
    tonn_stage_info info; /* its layers are indexes into the model's */
    uint64_t weight_bytes, cache_bytes, working_bytes;
} placed_stage;

/* The outcome of one attempt to place the model. Both arrays are from malloc. */
typedef struct layout {
    bool fits;
    offload offload;
    placed_layer *layers;
    placed_stage *stages; /* zeroed unless it fits */
    tonn_plan_refusal refusal;
    char *message; /* from malloc; NULL if it fits */
} layout;

/* One plan, filled in from top to bottom. */
typedef struct planner {
    const arguments *args;
    const plan_request *request;
    tonn_plan_options options;
    const char *strategy;
    model_tie tie;
    uint64_t cache_bytes; /* of each block, from --cache */
    uint64_t context;     /* tokens for each sequence; 0 if nothing depends on it */
    uint64_t sequences;
    const cache_type *cache_type;
    model model;
    model_shape shape;    /* read unless the model is a table, or only its weights count */
    const char *dtype;    /* that the weights were converted to, or NULL */
    unsigned value_bytes; /* of an activation in Transformers */
    bool is_for_llama_cpp;
    tonn_stage *stages;     /* one for each device; from malloc */
    uint64_t *driver_bytes; /* one for each device; from malloc */
    size_t stage_count;
    layout layout;
    uint64_t largest_context; /* with nothing offloaded; 0 if none fits */
} planner;

/* flags.c. The first needs no model or device, so that it can run before anything slow. */
exit_code read_plan_flags(planner *job);
exit_code read_model_flags(planner *job);
exit_code read_stage_flags(planner *job, tonn_context *context);

/* needs.c: what a run needs besides its weights. */

enum {
    LLAMA_CPP_BATCH_TOKENS = 512,    /* its default --ubatch-size */
    TRANSFORMERS_CHUNK_TOKENS = 4096 /* of each prompt, taken to be read at once */
};

/* Whether more than the weights and the given sizes count. */
bool counts_needs(const planner *job);
bool estimates_cache(const planner *job);
bool estimates_working_memory(const planner *job);
uint64_t layer_cache_bytes(const planner *job, size_t layer, uint64_t context);
uint64_t total_cache_bytes(const planner *job);

/* Working memory. A device needs `each_bytes` if it has any layer, `head_bytes` more if it has the
 * head, and each layer's own. */
typedef struct working_memory {
    uint64_t each_bytes;
    uint64_t head_bytes;
} working_memory;

working_memory estimate_working_memory(const planner *job, uint64_t context);
uint64_t layer_working_bytes(const planner *job, size_t layer, uint64_t context);
/* What a card's driver would take for itself. It is 0 on a real one, where that is measured. */
uint64_t driver_share(const planner *job, tonn_device *device);

/* layout.c: one attempt. The caller frees the layout. */
layout lay_out(const planner *job, uint64_t context, offload kept, bool may_spill);
void layout_free(layout *freed);
size_t count_main_blocks(const model *read);
/* Whether it failed for another reason than a lack of room. */
bool is_error(const layout *tried);

/* search.c: many attempts. */
layout find_layout(const planner *job, bool may_use_host);
uint64_t find_largest_context(const planner *job);

/* print.c */
void print_plan_json(const planner *job);
void print_plan_table(const planner *job);
/* Says on standard error which files were read, and what was counted, assumed or left out. */
void print_plan_notes(const planner *job);

/* assumptions.c. `stream` is stdout for sentences, or stderr for messages. */
void print_assumptions(const planner *job, FILE *stream);
/* Why the plan may count too little, from malloc; or NULL. */
char *describe_doubt(const planner *job);

/* device_map.c and llama_flags.c. Each check comes before the plan, and each print after. */
exit_code check_device_map(const planner *job);
exit_code print_device_map(const planner *job);
exit_code check_llama_flags(const planner *job);
void print_llama_flags(const planner *job);

/* omissions.c. `stream` is as above. */
json_t *omissions_json(const model *read);
void print_omissions(const model *read, FILE *stream);
__attribute__((format(printf, 2, 3))) void say(FILE *stream, const char *format, ...);

#endif
