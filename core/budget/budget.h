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

/* As tonn_pool_alloc, from the pool of an open stream. After a refusal it asks other processes to
 * trim and the callbacks to reclaim, and waits for up to `timeout_ms`. Needs the lock, and may
 * release it. */
tonn_status tonn_alloc_with_retries(tonn_stream *stream, const tonn_pool_request *request,
                                    uint64_t timeout_ms, tonn_ref *out);

/* At close, with no lock held. The first fails the requests that wait, and returns once they have
 * left the device. */
void tonn_end_waiting(tonn_device *device);
void tonn_reclaimers_destroy(tonn_device *device);

#endif
