/* Arenas: what each is, and pausing one that no stream is using. That needs no stream, so a request
 * that lacks room can do it, and so can the thread that answers other processes. core/arena has the
 * public calls. Everything here needs the device's lock. */
#ifndef TONN_PAUSE_PAUSE_H
#define TONN_PAUSE_PAUSE_H

#include "device/device.h"

/* An arena and its pool stay allocated until their context closes. Both are reused, the arena only
 * late, so that a call on a destroyed one is an error and not a crash. */
struct tonn_arena {
    tonn_device *device; /* never changes */
    tonn_pool *pool;     /* NULL once it is destroyed */
    tonn_arena_state state;
    bool is_changing;        /* a thread is changing its state, and has released the lock */
    bool is_yielding;        /* that thread is pausing it for a request */
    uint64_t yields_from_us; /* after a failed pause, when it may be tried again */
    char yield_failure[400];
    uint64_t offer; /* the number of its last offer; the lowest has been idle longest */
    uint64_t pause_count;
    tonn_arena *next; /* of its device, or among the destroyed ones */
};

/* Refuses an arena that is destroyed, or is not on the device of the stream that is to use it. */
tonn_status tonn_arena_check(const tonn_arena *arena, const tonn_device *device,
                             const char *caller);
void tonn_arena_set_state(tonn_arena *arena, tonn_arena_state state);
/* Clears `is_changing`, and tells other threads and processes. */
void tonn_arena_end_change(tonn_arena *arena);
/* For an arena that this thread is changing, and whose pool is idle. Releases the lock meanwhile.
 */
tonn_status tonn_arena_pause_idle(tonn_arena *arena, tonn_pause_mode mode, bool is_yield);

/* What a device's arenas hold, for other processes to see. */
typedef struct tonn_arena_sums {
    uint64_t awake_count;
    uint64_t offered_count;
    uint64_t paused_count;
    uint64_t offered_bytes; /* that they have reserved */
    uint64_t paused_bytes;  /* that were live, and will be again */
    /* Of the offered arenas that can yield: what their pauses would free, and the earliest offer or
     * 0. Room that a reservation would keep is not freed. */
    uint64_t yieldable_bytes;
    uint64_t first_offer;
    /* The same of the awake arenas that have been offered before. */
    uint64_t resumed_bytes;
    uint64_t first_resumed_offer;
} tonn_arena_sums;

tonn_arena_sums tonn_arenas_sum(const tonn_device *device);
/* An offered arena cannot if it is empty, if the memory is unified, if the host has no room for it,
 * or if a pause of it has just failed. */
bool tonn_arena_can_yield(const tonn_arena *arena);

/* For a request that this process's own limits or its driver have just refused. It pauses the
 * offered arena that has been idle longest, with the lock released meanwhile, unless no pauses
 * could make room. If it returns true, try the request again. It leaves the last error alone. */
bool tonn_arenas_yield_for(const tonn_pool *pool, const tonn_pool_request *request,
                           tonn_status refusal);

/* The two halves of that, for a shared budget. The first gives the number of the offer whose arena
 * should be paused, or 0. The second pauses that arena if it is still offered. */
uint64_t tonn_arenas_offer_for(const tonn_pool *pool, const tonn_pool_request *request);
void tonn_arenas_yield_offer(tonn_device *device, uint64_t offer);

/* Adds to the last error why offered arenas did not yield, if that is not for lack of need. */
void tonn_arenas_explain_refusal(const tonn_device *device);
/* The same for those of the other processes in a shared budget. */
void tonn_arenas_explain_shared_refusal(const tonn_device *device);

/* NULL if the device is in no shared budget, or if that has a damaged ledger. */
static inline tonn_shared_quota *tonn_device_shared_quota(const tonn_device *device)
{
    tonn_shared_quota *quota = device->limits.quota;
    return quota && !tonn_quota_damage(quota) ? quota : NULL;
}

/* publish.c. Call the first after any change to the sums. The second numbers an offer. The third
 * tells the requests that wait in a shared budget of an offer, or of an owner's pause. */
void tonn_arenas_publish(tonn_device *device);
uint64_t tonn_arenas_next_offer(tonn_device *device);
void tonn_arenas_announce(tonn_device *device);

#endif
