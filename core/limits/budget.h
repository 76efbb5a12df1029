/* The sums of named budgets. The device's lock guards them.
 *
 * A budget's load is its live bytes plus what is set aside inside it. Its parent counts the larger
 * of its load and its reservation. A NULL budget stands for the device, which encloses them all. */
#ifndef TONN_LIMITS_BUDGET_H
#define TONN_LIMITS_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tonn_budget {
    uint64_t live_bytes;
    uint64_t fast_limit_bytes; /* the lesser of peak and limit; the fast path stays within it */
    struct tonn_budget *parent;
    uint64_t allocation_count; /* its own, and those of budgets removed from inside it */
    uint64_t limit_bytes;
    uint64_t peak_bytes;
    uint64_t aside_bytes; /* the unused part of the reservations inside it */
    uint64_t reservation_bytes;
    uint64_t charged_bytes;
    uint64_t refusal_count;
    /* References from budgets inside it, calls in progress, and blocks that may have no live bytes
     * in it: growing, paused and scratch ones. */
    size_t holds;
    struct tonn_stream *first_stream; /* of the streams whose allocations count in it */
    struct tonn_budget *first_child;
    struct tonn_budget *next_sibling;
    char name[];
} tonn_budget;

typedef struct tonn_budgets {
    uint64_t aside_bytes;
    uint64_t charged_bytes;         /* to the device and to all its budgets */
    uint64_t unnamed_charged_bytes; /* to the device alone */
    size_t reservation_count;       /* while it is 0, nothing is set aside anywhere */
    tonn_budget **items;
    size_t count;
    size_t capacity;
} tonn_budgets;

/* The limit that a request would pass. */
typedef struct tonn_obstacle {
    tonn_budget *budget;      /* NULL for the device */
    uint64_t shortfall_bytes; /* 0 if it passes none */
} tonn_obstacle;

static inline uint64_t tonn_budget_load(const tonn_budget *budget)
{
    return budget->live_bytes + budget->aside_bytes;
}

/* Whether `inner`, which may be NULL, is `outer` or lies inside it. */
static inline bool tonn_budget_encloses(const tonn_budget *outer, const tonn_budget *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

/* What `bytes` more in `budget` add to the load of `around`; 0 if that does not enclose it. */
uint64_t tonn_budget_demand(const tonn_budget *budget, uint64_t bytes, const tonn_budget *around);

/* The innermost limit that `bytes` more would pass, where the device has `device_room` left. */
tonn_obstacle tonn_budget_obstacle(tonn_budget *budget, uint64_t bytes, uint64_t device_room);

/* The largest request that the budget would admit. */
uint64_t tonn_budget_remaining(const tonn_budget *budget, uint64_t device_room);

/* These check no limit and touch no peak. */
void tonn_budget_add(tonn_budgets *all, tonn_budget *budget, int64_t bytes);
void tonn_budget_set_reservation(tonn_budgets *all, tonn_budget *budget, uint64_t bytes);

/* After a change to live bytes, a peak or a limit. */
void tonn_budget_update_peaks(tonn_budget *budget);

#endif
