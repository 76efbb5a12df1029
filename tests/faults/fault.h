/* Decides which of a series of calls fail. Any thread may ask. */
#ifndef TESTS_FAULT_H
#define TESTS_FAULT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Calls count from 1, and those in [first, last] fail, so a zeroed fault never fires. Every access
 * is relaxed, so that the test does not order threads and hide a race from ThreadSanitizer. */
typedef struct fault {
    _Atomic uint64_t first;
    _Atomic uint64_t last;
    _Atomic uint64_t calls;
    _Atomic uint64_t fires;
} fault;

#define RELAXED_GET(counter) atomic_load_explicit(&(counter), memory_order_relaxed)
#define RELAXED_SET(counter, value) atomic_store_explicit(&(counter), value, memory_order_relaxed)
#define RELAXED_ADD(counter, by) atomic_fetch_add_explicit(&(counter), by, memory_order_relaxed)
#define RELAXED_SUB(counter, by) atomic_fetch_sub_explicit(&(counter), by, memory_order_relaxed)

static inline bool fault_fires(fault *plan)
{
    uint64_t call = RELAXED_ADD(plan->calls, 1) + 1;
    if (call < RELAXED_GET(plan->first) || call > RELAXED_GET(plan->last))
        return false;
    RELAXED_ADD(plan->fires, 1);
    return true;
}

#endif
