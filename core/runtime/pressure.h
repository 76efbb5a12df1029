/* What a refused allocation does next: it asks the reclaim callbacks, and then waits its turn.
 *
 * Both need to hear of every allocation and free, so the fast paths are shut meanwhile. Everything
 * here needs the device's lock, unless it says otherwise. */
#ifndef TONN_RUNTIME_PRESSURE_H
#define TONN_RUNTIME_PRESSURE_H

#include "runtime/other_processes.h"
#include "runtime/waiters.h"

/* As tonn_pool_alloc, on a stream that is open, and as tonn_pool_free. */
tonn_status tonn_pressure_alloc(tonn_stream *stream, const tonn_pool_request *request,
                                uint64_t timeout_ms, tonn_ref *out);
tonn_status tonn_pressure_free(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref);

/* Call it after anything else that changes the room in the device or in a budget. */
static inline void tonn_device_wake_waiters(tonn_device *device)
{
    if (device->waiter_count)
        tonn_waiters_update_all(device);
}

static inline size_t tonn_pressure_waiting_count(const tonn_device *device)
{
    return device->waiter_count;
}

/* What an allocation holds from its start to its end. */
typedef struct tonn_alloc_holds {
    tonn_device *device;
    tonn_budget *budget;
    bool is_patient; /* it counts in the device's patient_count */
} tonn_alloc_holds;

/* Gives them up if a callback unwinds the allocation. Takes the lock. */
void tonn_alloc_holds_unwind(void *holds);

/* At close: sends the waiters away, and returns once they have left the device. Takes the lock. */
void tonn_pressure_end(tonn_device *device);

/* The rest is between pressure.c and reclaim.c. */

/* A request on its way. */
typedef struct tonn_claim {
    tonn_stream *stream;
    uint64_t generation; /* the stream's, as the request began */
    const tonn_pool_request *request;
    tonn_ref ref;
    uint64_t deadline_us; /* UINT64_MAX without a timeout */
    tonn_waiter *waiter;  /* NULL unless it is in the queue */
    bool is_unexplained;  /* its last refusal has no message */
    tonn_trim_request trim_request;
} tonn_claim;

/* Around a request's waiting or reclaiming. */
void tonn_pressure_enter(tonn_device *device);
void tonn_pressure_leave(tonn_device *device);

static inline bool tonn_claim_is_behind(const tonn_claim *claim)
{
    return claim->waiter && tonn_waiter_is_behind(claim->waiter);
}

/* Tries the pool, unless it is not the request's turn or its budgets have no room. It then gives
 * TONN_OVER_BUDGET with no message. This and the next may release the lock. */
tonn_status tonn_claim_try_in_turn(tonn_claim *claim);
/* Tries again after each callback, in that way. `refusal` is what the last try gave. */
tonn_status tonn_claim_reclaim(tonn_claim *claim, tonn_status refusal);

/* What the reclaim callback on this thread has done to the load of the budget that is full. */
typedef struct tonn_reclaim_tally {
    const tonn_device *device;
    const tonn_budget *budget;
    int64_t freed_bytes; /* less those that it has allocated */
    uint64_t allocation_count;
} tonn_reclaim_tally;

/* NULL outside a callback. Needs no lock. */
tonn_reclaim_tally *tonn_reclaim_tally_of_thread(void);
/* That of a named budget, or with NULL of the device. */
uint64_t tonn_reclaim_load(const tonn_pool *pool, const tonn_budget *budget);

void tonn_reclaimers_destroy(tonn_device *device);

#endif
