/* The requests that lack room on a device, and the frees that make room for them. Everything here
 * needs the device's lock. */
#ifndef TONN_PRESSURE_PRESSURE_H
#define TONN_PRESSURE_PRESSURE_H

#include "device/device.h"

/* waiters.c */

/* A waiter's place in one queue: a node of a skew heap, with the earliest waiter at its root. */
typedef struct tonn_wait_place {
    struct tonn_waiter *waiter; /* NULL if it is in no queue */
    struct tonn_wait_place *left;
    struct tonn_wait_place *right;
    struct tonn_wait_place **link; /* what points to it */
} tonn_wait_place;

/* A request that waits for room. It lives on its thread's stack. */
typedef struct tonn_waiter {
    tonn_pool *pool;
    const tonn_pool_request *request;
    tonn_signal signal;
    bool is_woken;       /* the waiter clears it before each try */
    bool is_not_polling; /* so it must be woken if it should begin to */
    /* Of its last try, if that passed no limit but found no memory. Otherwise TONN_OK. */
    tonn_status lack_of_memory;
    uint64_t ticket; /* an earlier waiter has a lower one */

    /* The rest is private to waiters.c. */
    struct tonn_wait_queue *queue;
    tonn_wait_place place;
    struct tonn_waiter *earlier; /* on the device */
    struct tonn_waiter *later;
    struct tonn_waiter *next_of_stream;
    struct tonn_waiter **link_of_stream;
} tonn_waiter;

/* It also joins the list of its stream. False if memory ran out. */
bool tonn_waiters_add(tonn_waiter *waiter, tonn_waiter **stream_list);
void tonn_waiters_remove(tonn_waiter *waiter);
size_t tonn_waiters_count(const tonn_device *device);
/* NULL if there is none. */
const tonn_waiter *tonn_waiters_earliest(const tonn_device *device);
/* The earliest that has at least this ticket, and is behind no other. */
const tonn_waiter *tonn_waiters_next_in_turn(const tonn_device *device, uint64_t least_ticket);

/* Whether an earlier request has the first claim on room that this one wants. */
bool tonn_waiter_is_behind(const tonn_waiter *waiter);

/* These wake the waiters that can now act. Call the first after a change to what is live in a
 * budget, or with NULL outside them all. Call the second after any other change to the room. */
void tonn_waiters_update(tonn_device *device, const tonn_budget *budget);
void tonn_device_wake_waiters(tonn_device *device);

/* These wake waiters whether or not it is their turn: those in a stream's list, those of a pool,
 * and all. */
void tonn_waiters_wake_stream(tonn_waiter *stream_list);
void tonn_waiters_wake_pool(const tonn_pool *pool);
void tonn_waiters_wake_all(const tonn_device *device);

/* frees.c */

/* As tonn_pool_free, and tells the observers, the waiters and the tally. */
tonn_status tonn_return_block(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref);

/* What the reclaim callback on this thread has done to the load of the budget that is full. */
typedef struct tonn_reclaim_tally {
    const tonn_device *device;
    const tonn_budget *budget;
    int64_t freed_bytes; /* less those that it has allocated */
    uint64_t allocation_count;
} tonn_reclaim_tally;

/* NULL outside a callback. */
extern _Thread_local tonn_reclaim_tally *tonn_tally_of_thread;

/* NULL unless this thread is in one of the device's reclaim callbacks. */
static inline tonn_reclaim_tally *tonn_tally_for(const tonn_device *device)
{
    tonn_reclaim_tally *tally = device->pressure_count ? tonn_tally_of_thread : NULL;
    return tally && tally->device == device ? tally : NULL;
}

/* The load of a named budget, or with NULL that of the device. */
static inline uint64_t tonn_load_of(const tonn_device *device, const tonn_budget *budget)
{
    return budget ? tonn_budget_load(budget) : tonn_limits_used_bytes(&device->limits);
}

#endif
