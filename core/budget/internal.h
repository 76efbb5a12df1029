/* What the files of this folder share. Everything here needs the device's lock. */
#ifndef TONN_BUDGET_INTERNAL_H
#define TONN_BUDGET_INTERNAL_H

#include "budget/budget.h"
#include "trim/trim.h"

/* named.c */

/* Finds a budget or makes it, with those around it. New ones go at the end of the device's list. */
tonn_status tonn_budget_make(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out);
/* Removes those from index `count` on in the list, as far as they are still unused. */
void tonn_budgets_roll_back(tonn_device *device, size_t count);

/* A demand that may be tried several times. */
typedef struct tonn_retry {
    tonn_demand *demand;
    tonn_device *device;
    const tonn_pool_request *request;
    uint64_t generation;  /* its stream's, as the request began */
    uint64_t deadline_us; /* UINT64_MAX without a timeout */
    tonn_waiter *waiter;  /* NULL unless it is in the queue */
    bool is_unexplained;  /* its last refusal set no error message */
    tonn_trim_request trim_request;
} tonn_retry;

static inline bool tonn_retry_is_behind(const tonn_retry *retry)
{
    return retry->waiter && tonn_waiter_is_behind(retry->waiter);
}

static inline tonn_obstacle tonn_retry_obstacle(const tonn_retry *retry)
{
    return tonn_pool_obstacle(retry->demand->pool, retry->request);
}

/* try.c. The first two may release the lock. */

/* Tries the pool, and again each time that other processes have trimmed. */
tonn_status tonn_retry_now(tonn_retry *retry);
/* The same, unless it is not the request's turn or its budgets have no room. It then returns
 * TONN_OVER_BUDGET, and sets no message. */
tonn_status tonn_retry_in_turn(tonn_retry *retry);
/* A request that waits or reclaims must hear of every allocation and free, so these keep the fast
 * path shut meanwhile. */
void tonn_pressure_enter(tonn_device *device);
void tonn_pressure_leave(tonn_device *device);

/* reclaim.c. Calls each callback, and tries in turn after it. `refusal` is what the last try gave.
 */
tonn_status tonn_retry_reclaim(tonn_retry *retry, tonn_status refusal);

#endif
