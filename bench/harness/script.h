/* A workload as a list of steps, so that every allocator gets the same ones and no random number is
 * drawn while the clock runs. */
#ifndef BENCH_SCRIPT_H
#define BENCH_SCRIPT_H

#include <tonnage/types.h>

typedef enum step_kind {
    STEP_ALLOCATE,
    STEP_FREE,
    /* Only a script on streams has these. */
    STEP_CREATE_STREAM,
    STEP_DESTROY_STREAM,
    STEP_TAKE_NATIVE, /* after this, the stream may hold work that the allocator has not seen */
    STEP_QUEUE_WORK,  /* the work does not finish before the stream's next sync */
    STEP_SYNC,
    /* Only tonnage can take these. */
    STEP_ALLOCATE_GROWING, /* which may reach the script's `max_bytes` */
    STEP_GROW              /* to `bytes` */
} step_kind;

typedef struct step {
    uint64_t bytes; /* also set in a free, for allocators that need the size */
    uint32_t slot;  /* where the block's handle is kept */
    uint16_t stream;
    uint16_t kind; /* a step_kind */
} step;

enum {
    SCRIPT_MOST_STREAMS = 2048
};

/* The setup runs once. The cycle after it leaves each slot as it found it, so it can repeat; it is
 * timed in whole laps, each of which has as many allocations as frees. */
typedef struct script {
    step *steps;
    size_t setup_steps;
    size_t lap_steps;
    size_t lap_count;
    size_t lap_allocations;
    size_t warm_cycles; /* how many cycles an allocator needs to settle */
    size_t slot_count;
    uint64_t peak_live_bytes;
    uint64_t peak_in_use_bytes; /* includes the frees that are pending behind queued work */
    uint64_t max_bytes;         /* 0 if it has no growing buffer */
    size_t peak_growing_count;
} script;

/* For one stream. `name` is "pair", "churn", "many" or the path of a trace. Exits if it cannot be
 * read. */
script script_make(const char *name, uint64_t seed);

/* `name` is one that serving_script takes, or the path of a trace. A lap ends with every stream
 * synced. */
script script_make_on_streams(const char *name);

void script_free(script *made);

/* Counts the setup and one cycle. */
static inline size_t script_step_count(const script *made)
{
    return made->setup_steps + made->lap_steps * made->lap_count;
}

#endif
