/* Reclaim callbacks, which let you free something before an allocation fails. */
#ifndef TONNAGE_RECLAIM_H
#define TONNAGE_RECLAIM_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* This is valid only during the callback. */
typedef struct tonn_pressure {
    size_t struct_size;
    tonn_device *device;
    const char *budget; /* the named budget that is full; NULL if the device is */
    uint64_t request_bytes;
    uint64_t wanted_bytes; /* about how much to free from that budget */
} tonn_pressure;

/* A reclaim callback runs on the allocating thread with no lock held, so it may run on several
 * threads at once. It may free, copy and allocate, but must not close the context. Its own
 * allocations do not run callbacks or wait for room.
 *
 * If it throws a C++ exception, or its thread is cancelled, the stack unwinds through the
 * allocation, which allocates nothing and leaves the queue. It must not exit with longjmp. */
typedef void (*tonn_reclaim_function)(const tonn_pressure *pressure, void *user_data);

/* Adds a callback to a device. `user_data` must stay valid until the callback is removed.
 *
 * Callbacks run from the highest priority down, and those of equal priority in the order that they
 * were added. The allocation is retried after each call. A callback is called repeatedly, before
 * the next one, for as long as it makes progress. It makes progress if it frees more than it
 * allocates in the budget that is full, even if other threads then take the room. Reclaiming stops
 * when no callback makes progress, or when other threads have taken as much as the budget held.
 *
 * An allocation with a timeout keeps running the callbacks while it waits. Once it is first in the
 * queue, it does so at least every 128 ms. */
TONN_API tonn_status tonn_reclaim_add(tonn_device *device, int priority,
                                      tonn_reclaim_function function, void *user_data);

/* Removes a callback, and waits until no other thread is running it. It does not wait if you call
 * it from a callback. Errors: TONN_STALE_HANDLE if the device does not have that callback. */
TONN_API tonn_status tonn_reclaim_remove(tonn_device *device, tonn_reclaim_function function,
                                         void *user_data);

TONN_END_DECLS

#endif
