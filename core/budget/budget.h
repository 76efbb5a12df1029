/* Named budgets, reservations and charges, and what a request does when it is refused: it asks the
 * reclaim callbacks, and then waits its turn. */
#ifndef TONN_BUDGET_BUDGET_H
#define TONN_BUDGET_BUDGET_H

#include "stream/stream.h"

/* Makes the budgets of the option budget.named, before anyone else has the device. */
tonn_status tonn_budgets_configure(tonn_device *device);
/* Names match whatever their case, and NULL gives a NULL budget. Needs the lock. */
tonn_status tonn_budget_find(tonn_device *device, const char *name, const char *caller,
                             tonn_budget **out);

/* Something that needs room on a device: an allocation, a buffer's growth or an arena's resume. */
typedef struct tonn_demand {
    tonn_pool *pool;
    const tonn_pool_request *request;
    tonn_stream *stream; /* open, and pinned during each try; NULL if it has none */
    /* NULL, or for one with no stream, called before each look at its request. It may lower the
     * bytes, or fail to end the demand. */
    tonn_status (*update)(struct tonn_demand *demand);
    /* Asks the pool. It gets all that it needs or nothing, and may release the lock. */
    tonn_status (*try_once)(struct tonn_demand *demand);
    uint64_t ticket; /* its place in a shared budget's queue, if it has taken one already */
} tonn_demand;

/* After a refusal it pauses offered arenas, asks other processes to trim and the callbacks to
 * reclaim, and waits for up to `timeout_ms`. Needs the lock, and may release it. The caller keeps
 * the request's budget from being removed. */
tonn_status tonn_demand_retry(tonn_demand *demand, uint64_t timeout_ms);
/* The same, but it holds the budget itself, and first lets an injected fault refuse it. */
tonn_status tonn_demand_meet(tonn_demand *demand, uint64_t timeout_ms, tonn_site site);

/* At close, with no lock held. The first fails the requests that wait, and returns once they have
 * left the device. */
void tonn_end_waiting(tonn_device *device);
void tonn_reclaimers_destroy(tonn_device *device);

#endif
