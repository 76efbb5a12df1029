/* A seeded, model-based run of the pool through the public API, which verifies the data that it
 * moves. A seed fixes each thread's choices; how far the streams have got when it makes them is up
 * to the scheduler. */
#ifndef STRESS_STRESS_H
#define STRESS_STRESS_H

#include <tonnage/tonnage.h>

enum {
    STRESS_MOST_THREADS = 16
};

/* Driver calls of the kinds that show a pool under pressure. */
typedef struct stress_calls {
    uint64_t unmaps;
    uint64_t releases;
    uint64_t waits;
} stress_calls;

/* Counters that a wrapper of one backend keeps, below the library. They make the model exact. */
typedef struct driver_counters {
    const char *backend;
    uint64_t (*held_bytes)(size_t ordinal);
    uint64_t (*peak_held_bytes)(size_t ordinal);
    uint64_t (*page_bytes)(size_t ordinal);
    /* The size of a driver allocation; 0 for anything else, such as an address range. */
    uint64_t (*allocation_bytes)(size_t ordinal, const void *memory);
    stress_calls (*thread_calls)(void); /* so far, by the calling thread */
} driver_counters;

typedef struct stress_plan {
    uint64_t seed;
    size_t steps; /* over all threads */
    size_t thread_count;
    size_t largest_bytes;            /* of a request */
    bool may_refuse;                 /* memory is short; otherwise any refusal is a failure */
    const driver_counters *counters; /* or NULL */
    bool bounds_footprint;           /* reserved bytes must stay near what is live or pending */
    bool has_bystander; /* every other round runs beside stalled streams; see bystander.h */
    bool decays;        /* pool.decay is a few milliseconds: pause for it, and wait for it */
    bool has_arenas;    /* and growing buffers; not with a bystander or a bound on the footprint */
    bool has_handles;   /* a buffer's `memory` is no address, though the buffer has one */
} stress_plan;

/* Counts of what a run did, to show that it exercised the pool. */
typedef struct stress_totals {
    uint64_t allocations;
    uint64_t refusals;
    uint64_t handovers;
    uint64_t verified_reads;
    uint64_t managed_allocations;
    uint64_t stale_calls; /* on a destroyed stream */
    uint64_t raced_calls; /* of those, the first after another thread had destroyed it */
    uint64_t pauses;
    uint64_t yields;
    uint64_t resumes;
    uint64_t resizes;
    /* Of the first device, if the plan bounds the footprint. */
    uint64_t peak_demand_bytes; /* live or pending */
    uint64_t footprint_percent; /* the largest share of the bound that was used */
    stress_calls slow_paths;    /* with counters: the allocations that made each kind of call */
} stress_totals;

/* Uses up to four devices of a fresh context, and closes it. A failure can be found on any thread,
 * the driver's too, so it is written to standard error and ends the process with status 1. */
stress_totals stress_run(tonn_context *context, const stress_plan *plan);

#endif
