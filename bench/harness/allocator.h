/* What the harness asks of an allocator, and the one loop that drives them all. */
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

#include "script.h"

TONN_BEGIN_DECLS

typedef struct allocator {
    const char *name;
    void *(*open)(uint64_t capacity_bytes); /* `capacity_bytes` is enough for the script; an
                                               allocator that can grow may ignore it */
    void (*close)(void *state);
    /* Calls play_steps with this allocator's two functions. Returns false if one of them failed. */
    bool (*play)(void *state, const step *first, const step *end, uint64_t *handles);
    /* Returns a live block's address. It is NULL for an allocator that gives out no real blocks. */
    uint64_t (*address)(void *state, uint64_t handle);
} allocator;

extern const allocator bench_nothing, bench_tonnage, bench_tonnage_slabs;
extern const allocator bench_rmm, bench_umf, bench_vma;

/* Totals since an allocator was opened. */
typedef struct driver_usage {
    uint64_t peak_reserved_bytes;
    uint64_t memory_calls;
    uint64_t event_calls;
    uint64_t stream_waits; /* the event calls that make one stream wait for another */
    uint64_t copied_bytes;
} driver_usage;

/* An allocator with default settings, whose `play` takes a script on streams. */
typedef struct stream_allocator {
    allocator calls;
    driver_usage (*usage)(void *state); /* correct only if the process has one allocator */
    /* Gives it a script's `max_bytes`. NULL if it has no growing buffers. */
    void (*set_max_bytes)(void *state, uint64_t max_bytes);
} stream_allocator;

extern const stream_allocator bench_tonnage_on_streams, bench_tonnage_slabs_on_streams;
extern const stream_allocator bench_rmm_on_streams;

/* Inlined into each allocator's `play`, so that its calls are as direct as an application's. */
static inline __attribute__((always_inline)) bool
play_steps(void *state, const step *first, const step *end, uint64_t *handles,
           bool (*allocate)(void *state, uint64_t bytes, uint64_t *handle),
           bool (*release)(void *state, uint64_t bytes, uint64_t handle))
{
    for (const step *next = first; next != end; next++) {
        bool worked = next->kind == STEP_FREE ? release(state, next->bytes, handles[next->slot])
                                              : allocate(state, next->bytes, &handles[next->slot]);
        if (!worked)
            return false;
    }
    return true;
}

TONN_END_DECLS

#endif
