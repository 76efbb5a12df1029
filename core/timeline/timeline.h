/* What is known of each stream's progress, without asking the driver more than is needed.
 *
 * A stream's work is counted in epochs. A use of memory is stamped with the open epoch; recording a
 * fence or starting a sync closes it. Everything here needs the device's lock. */
#ifndef TONN_TIMELINE_TIMELINE_H
#define TONN_TIMELINE_TIMELINE_H

#include <assert.h>
#include <tonnage/backend.h>

#include "order/order.h"

/* A device's way to its driver, shared by its pools and streams. */
typedef struct tonn_driver_link {
    tonn_lock lock; /* the device's one lock; never held across a wait or a driver's memory call */
    tonn_signal changed; /* raised when a thread hands back blocks that it took past the lock */
    const tonn_backend *backend;
    tonn_driver_device *device;
    uint64_t pool_call_count;
    /* Its timelines in the order that they last advanced, so that a pool need not visit the rest.
     */
    struct tonn_timeline *last_advanced;
    uint64_t progress_count;
    /* What the driver itself was told and has said, to judge the pool by; NULL if nobody does. */
    tonn_order *order;
} tonn_driver_link;

static inline void tonn_assert_locked(const tonn_driver_link *driver)
{
    assert(driver->lock.held);
    (void)driver;
}

static inline tonn_driver_memory_request tonn_memory_request_of(uint64_t bytes, uint64_t flags)
{
    return (tonn_driver_memory_request){
        .struct_size = sizeof(tonn_driver_memory_request), .flags = flags, .bytes = bytes};
}

static inline tonn_driver_location tonn_location_in(tonn_driver_memory memory, uint64_t offset)
{
    return (tonn_driver_location){.struct_size = sizeof(tonn_driver_location),
                                  .handle = memory.handle,
                                  .offset = offset,
                                  .address =
                                      memory.address ? (char *)memory.address + offset : NULL};
}

/* For host memory that the device did not pin. */
static inline tonn_driver_location tonn_location_on_host(const void *address)
{
    return (tonn_driver_location){
        .struct_size = sizeof(tonn_driver_location), .address = (void *)address, .on_host = true};
}

static inline tonn_driver_location tonn_location_after(tonn_driver_location at, uint64_t bytes)
{
    at.offset += at.handle ? bytes : 0;
    at.address = at.address ? (char *)at.address + bytes : NULL;
    return at;
}

/* NULL where the backend has none. */
static inline void *tonn_native_stream(const tonn_driver_link *driver, tonn_driver_stream *stream)
{
    return driver->backend->stream_native ? driver->backend->stream_native(stream) : NULL;
}

/* A driver event that closes an epoch. */
typedef struct tonn_fence {
    tonn_driver_event *event;
    struct tonn_timeline *timeline;
    uint64_t epoch;
    uint32_t references;
    bool for_pool;           /* its calls count as the pool's */
    tonn_clock mark;         /* in the device's order */
    tonn_clock checked_mark; /* of an application's event, in the checker's */
} tonn_fence;

/* Lives as long as its device, through any number of streams: epochs never go back. */
typedef struct tonn_timeline {
    uint64_t epoch;     /* the open one; above `done` */
    uint64_t done;      /* work up to this epoch has run */
    uint64_t last_work; /* no later epoch holds work; UINT64_MAX if the application may add some */
    tonn_driver_stream *stream;
    tonn_fence *fence; /* the pool's, while it is pending */
    /* An eager timeline's stream may be touched only inside calls on it, so each of those ends with
     * a fence. It keeps its oldest pending one too, or a busy stream would never be seen to
     * advance. */
    bool fences_every_call;
    tonn_status cap_status; /* how recording the latest of them went */
    tonn_fence *elder;
    /* The last timeline that the pool made wait for this one, and up to which epoch. */
    const struct tonn_timeline *follower;
    uint64_t followed;
    /* The latest wait for this timeline by another of its device, until that one has passed it. */
    struct {
        struct tonn_timeline *waiter; /* NULL if there is none */
        uint64_t waiter_epoch;
        uint64_t epoch;
        struct tonn_timeline *prev;
        struct tonn_timeline *next;
    } join;
    /* Those whose waiter this is, the earliest wait first. */
    struct tonn_timeline *first_joined;
    struct tonn_timeline *last_joined;
    uint64_t advanced_at; /* the device's progress count */
    struct tonn_timeline *earlier;
    struct tonn_timeline *later;
    uint32_t slot;
    tonn_actor *actor; /* in the device's order */
} tonn_timeline;

static inline bool tonn_timeline_is_idle(const tonn_timeline *timeline)
{
    return timeline->last_work <= timeline->done;
}

/* Whether the stream may hold work, seen or not. */
static inline bool tonn_timeline_may_be_busy(const tonn_timeline *timeline)
{
    return timeline->fences_every_call || !tonn_timeline_is_idle(timeline);
}

static inline bool tonn_timeline_passed(const tonn_timeline *timeline, uint64_t epoch)
{
    return epoch <= timeline->done || tonn_timeline_is_idle(timeline);
}

/* Puts it first in the device's list, which it joins if it is new. */
void tonn_timeline_note_progress(tonn_driver_link *driver, tonn_timeline *timeline);

/* Call these after the work is queued, or before the application gets the native stream. */
void tonn_timeline_add_work(tonn_timeline *timeline);
void tonn_timeline_expose(tonn_timeline *timeline);

/* Fences an eager timeline's work; does nothing to another. After a failure, that work counts as
 * unfinished until the next cap or sync. */
tonn_status tonn_timeline_cap(tonn_driver_link *driver, tonn_timeline *timeline);
/* Adds work and caps it, where there is nothing to stamp in between. */
void tonn_timeline_add_capped(tonn_driver_link *driver, tonn_timeline *timeline);

/* After an event of the application's: an eager timeline's work before it is then known of. */
static inline void tonn_timeline_note_event(tonn_driver_link *driver, tonn_timeline *timeline)
{
    if (timeline->fences_every_call)
        tonn_timeline_add_capped(driver, timeline);
}

/* Closes the open epoch and returns it; tonn_timeline_reach then says that it has run. */
uint64_t tonn_timeline_close_epoch(tonn_timeline *timeline);
void tonn_timeline_reach(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* After `waiter` was made to wait for a fence of the same device: a sync of the waiter then tells
 * of the fence's stream too, which the application may never sync. */
void tonn_timeline_join(tonn_timeline *waiter, const tonn_fence *fence);
/* After the application has seen `epoch` run. What it waited for then counts as run too, unless any
 * of it failed: the driver must still be asked about that. */
void tonn_timeline_pass_joins(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch,
                              bool has_succeeded);

/* No more work will come: from here on the stream needs no new fence. */
tonn_status tonn_timeline_seal(tonn_driver_link *driver, tonn_timeline *timeline);

/* Asks after the pending fence, and records one if `epoch` is still not covered by any. Never
 * blocks; a failure only leaves the epoch unfinished. True if it recorded one. */
bool tonn_timeline_probe(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* Makes later work on `follower` wait, on the device, for `epoch` of `leader`. */
tonn_status tonn_timeline_follow(tonn_driver_link *driver, tonn_timeline *follower,
                                 tonn_timeline *leader, uint64_t epoch);

/* Blocks until `epoch` has run, with the lock released meanwhile. */
tonn_status tonn_timeline_wait(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* Fences for the application's events and waits. Failures leave their words with the driver's. */
tonn_status tonn_fence_record(tonn_driver_link *driver, tonn_timeline *timeline, bool timed,
                              tonn_fence **out);
/* Has the driver keep the follower's later work behind the fence. */
tonn_status tonn_fence_precede(tonn_driver_link *driver, const tonn_fence *fence,
                               tonn_timeline *follower);
void tonn_fence_release(tonn_driver_link *driver, tonn_fence *fence);
tonn_status tonn_fence_query(tonn_driver_link *driver, tonn_fence *fence, bool *done);
/* Releases the lock meanwhile. */
tonn_status tonn_fence_wait(tonn_driver_link *driver, tonn_fence *fence);

#endif
