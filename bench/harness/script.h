/* A workload as a list of steps, so that every allocator gets the same ones and no random number is
 * drawn while the clock runs. */
#ifndef BENCH_SCRIPT_H
#define BENCH_SCRIPT_H

#include <tonnage/types.h>

typedef struct step {
    uint64_t bytes; /* in a free too, for allocators that ask */
    uint32_t slot;  /* where the block's handle is kept */
    uint32_t is_free;
} step;

/* The setup runs once. The cycle after it leaves each slot as it found it, so it can repeat; it is
 * timed in whole laps, each of which has as many allocations as frees. */
typedef struct script {
    step *steps;
    size_t setup_steps;
    size_t lap_steps;
    size_t lap_count;
    size_t slot_count;
    uint64_t peak_live_bytes;
} script;

/* `name` is "pair", "churn", "many" or the path of a trace. Exits if it cannot be read. */
script script_make(const char *name, uint64_t seed);
void script_free(script *made);

/* Of the setup and one cycle. */
static inline size_t script_step_count(const script *made)
{
    return made->setup_steps + made->lap_steps * made->lap_count;
}

#endif
