/* What the harness asks of an allocator, and the one loop that drives them all. */
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

#include "script.h"

TONN_BEGIN_DECLS

typedef struct allocator {
    const char *name;
    void *(*open)(uint64_t capacity_bytes);
    void (*close)(void *state);
    /* play_steps with its two calls. False if one of them failed. */
    bool (*play)(void *state, const step *first, const step *end, uint64_t *handles);
    /* Where a live block lies; NULL for an allocator that gives no blocks. */
    uint64_t (*address)(void *state, uint64_t handle);
} allocator;

extern const allocator bench_nothing, bench_tonnage, bench_tonnage_slabs;
extern const allocator bench_rmm, bench_umf, bench_vma;

/* Inlined into each allocator's `play`, so that its calls are as direct as an application's. */
static inline __attribute__((always_inline)) bool
play_steps(void *state, const step *first, const step *end, uint64_t *handles,
           bool (*allocate)(void *state, uint64_t bytes, uint64_t *handle),
           bool (*release)(void *state, uint64_t bytes, uint64_t handle))
{
    for (const step *next = first; next != end; next++) {
        bool worked = next->is_free ? release(state, next->bytes, handles[next->slot])
                                    : allocate(state, next->bytes, &handles[next->slot]);
        if (!worked)
            return false;
    }
    return true;
}

TONN_END_DECLS

#endif
