/* Plans. A plan decides which device holds which of a model's layers, before anything is allocated.
 * Add the pipeline stages and the layers, each in order, and then compute the plan. Each stage gets
 * one contiguous run of layers, or none. An integrated GPU gets only what the discrete GPUs cannot
 * hold, and a CPU device only what no GPU can.
 *
 * While one thread is adding to a plan or computing it, no other thread may use it. The sizes in a
 * plan may total at most 1 EiB. */
#ifndef TONNAGE_PLAN_H
#define TONNAGE_PLAN_H

#include <tonnage/budget.h>

TONN_BEGIN_DECLS

typedef struct tonn_plan tonn_plan;

/* An index that refers to no stage or layer. */
#define TONN_NO_INDEX SIZE_MAX

/* Creates an empty plan, which you must destroy. The context of its devices must be open while you
 * compute or apply it. */
TONN_API tonn_status tonn_plan_create(tonn_plan **out);

/* Destroys a plan. The buffers that it allocated stay valid. `plan` may be NULL, and its context
 * may already be closed. */
TONN_API tonn_status tonn_plan_destroy(tonn_plan *plan);

/* A stage is a device. To plan for another machine, leave `device` NULL and give only a
 * capacity. */
typedef struct tonn_stage {
    size_t struct_size;
    tonn_device *device;
    /* The most memory to use. 0 means no room, not the default, so you can pass a budget's
     * remaining bytes as they are. With a device, TONN_NO_LIMIT means all that the device has
     * left. */
    uint64_t capacity_bytes;
    uint64_t scratch_bytes; /* one extra buffer, needed if the stage gets any layer */
    double speed;           /* cost processed per unit of time; 0 means 1 */
} tonn_stage;

/* A plan can have up to 1,024 stages, and each device at most once. Adding a stage or a layer
 * discards the computed result. */
TONN_API tonn_status tonn_plan_add_stage(tonn_plan *plan, const tonn_stage *stage);

typedef struct tonn_layer {
    size_t struct_size;
    const char *name; /* for messages and labels; copied; at most 1,023 bytes; may be NULL */
    uint64_t bytes;
    uint64_t cache_bytes; /* a second buffer on the same device, such as its KV cache */
    double cost;          /* in any unit; if no layer has a cost, their sizes are used */
} tonn_layer;

/* A plan can have up to 16,777,216 layers. */
TONN_API tonn_status tonn_plan_add_layer(tonn_plan *plan, const tonn_layer *layer);

typedef enum tonn_strategy {
    TONN_STRATEGY_ADAPTIVE = 0, /* the exact optimum; by default, minimises the highest fill */
    TONN_STRATEGY_SINGLE = 1,   /* all layers on the first stage that can hold them */
    TONN_STRATEGY_FIXED = 2     /* `layers_per_stage` on each stage in turn */
} tonn_strategy;

/* Bits of `flags`. The first two are goals for TONN_STRATEGY_ADAPTIVE, and the first takes
 * priority. Ties go to the plan whose fullest stage is emptiest. */
enum {
    TONN_PLAN_FEWEST_STAGES = 1 << 0,
    TONN_PLAN_FASTEST = 1 << 1, /* minimise the slowest stage's cost divided by its speed */
    /* Leave layers on the host if the model does not fit: those that are too large for any stage,
     * and then as few of the last layers as possible. */
    TONN_PLAN_SPILL = 1 << 2
};

#define TONN_DEFAULT_LAYERS_PER_STAGE 4

typedef struct tonn_plan_options {
    size_t struct_size;
    /* For TONN_STRATEGY_FIXED this must be 1 or more, such as TONN_DEFAULT_LAYERS_PER_STAGE. For
     * the other strategies it must be 0. */
    size_t layers_per_stage;
    /* How many of the first layer's bytes the last layer also needs, as when a model's head is tied
     * to its embedding. Unless the two are on the same stage, the last layer is that much
     * larger. */
    uint64_t tied_bytes;
    uint32_t strategy; /* a tonn_strategy */
    uint32_t flags;
} tonn_plan_options;

typedef struct tonn_plan_refusal {
    size_t struct_size;
    size_t layer; /* a layer that is too large for every stage, or TONN_NO_INDEX */
    /* The stage that needs the least extra memory for the plan to fit, and how much. If enlarging
     * one stage cannot help, they are TONN_NO_INDEX and the total excess. */
    size_t stage;
    uint64_t shortfall_bytes;
} tonn_plan_refusal;

/* Opens the devices, and places the layers in the memory that they have left now. You can call it
 * again with other options. If it fails, the previous result is kept. `options` and `refusal` may
 * be NULL.
 *
 * Errors: TONN_OVER_BUDGET if the layers do not fit, whichever limit is the cause;
 * TONN_INVALID_ARGUMENT if there are no stages or no layers, or too many layers for a fixed plan.
 * `refusal` is filled in for TONN_OVER_BUDGET, and cleared otherwise. */
TONN_API tonn_status tonn_plan_compute(tonn_plan *plan, const tonn_plan_options *options,
                                       tonn_plan_refusal *refusal);

typedef struct tonn_layer_info {
    size_t struct_size;
    tonn_device *device; /* NULL if its stage has no device, or it stays on the host */
    size_t stage;        /* TONN_NO_INDEX if it stays on the host */
    uint64_t bytes;      /* including its copy of the tied bytes, if it needs one */
} tonn_layer_info;

typedef struct tonn_stage_info {
    size_t struct_size;
    tonn_device *device;
    size_t first_layer;      /* for an empty stage, where its run would start */
    size_t layer_count;      /* not counting layers in its run that stay on the host */
    uint64_t bytes;          /* of its layers, their caches and its scratch */
    uint64_t padded_bytes;   /* the same, with each buffer rounded up as the device needs */
    uint64_t capacity_bytes; /* the room that it had; its fill is padded_bytes divided by this */
    double time;             /* its layers' cost divided by its speed */
} tonn_stage_info;

/* These functions and tonn_plan_apply need a plan that has been computed. */
TONN_API tonn_status tonn_plan_describe_layer(const tonn_plan *plan, size_t index,
                                              tonn_layer_info *out);
TONN_API tonn_status tonn_plan_describe_stage(const tonn_plan *plan, size_t index,
                                              tonn_stage_info *out);

/* The arrays that tonn_plan_apply fills. If one is NULL, those buffers are not allocated. */
typedef struct tonn_plan_buffers {
    size_t struct_size;
    tonn_buffer *layers;  /* one for each layer */
    tonn_buffer *caches;  /* one for each layer */
    tonn_buffer *scratch; /* one for each stage */
} tonn_plan_buffers;

/* Allocates all the plan's buffers, each on its device's default stream, or none if it fails. You
 * must free them. A layer that stays on the host gets the zero buffer. There is room for all of
 * them, unless something else has taken memory since the plan was computed. Errors: those of
 * tonn_alloc; TONN_INVALID_ARGUMENT if a stage has layers but no device. */
TONN_API tonn_status tonn_plan_apply(const tonn_plan *plan, const tonn_plan_buffers *buffers);

TONN_END_DECLS

#endif
