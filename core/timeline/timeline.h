/* What is known of each stream's progress, with as few driver calls as possible.
 *
 * A stream's work is counted in epochs. A use of memory is stamped with the open epoch; recording a
 * fence or starting a sync closes it. Everything here needs the device's lock. After a failure, the
 * reason is in tonn_driver_message(). */
#ifndef TONN_TIMELINE_TIMELINE_H
#define TONN_TIMELINE_TIMELINE_H

#include "timeline/driver_link.h"

/* A driver event that closes an epoch. */
typedef struct tonn_fence {
    tonn_driver_event *event;
    struct tonn_timeline *timeline;
    uint64_t epoch;
    uint32_t references;
    bool for_pool;           /* its driver calls count in the pool's statistics */
    tonn_clock mark;         /* in the device's order */
    tonn_clock checked_mark; /* for an application's event, its place in the race checker's order */
} tonn_fence;

/* Lives as long as its device, through any number of streams: epochs never go back. */
typedef struct tonn_timeline {
    uint64_t epoch;     /* the open one; above `done` */
    uint64_t done;      /* work up to this epoch has run */
    uint64_t last_work; /* no later epoch holds work; UINT64_MAX if the application may add some */
    tonn_driver_stream *stream;
    tonn_fence *fence; /* the pool's, while it is pending */
    /* Some lent streams may be touched only during a call on them, so each such call ends with a
     * fence. Their oldest pending fence is kept too, or a busy one would never be seen to advance.
     */
    bool fences_every_call;
    tonn_status fence_status; /* the result of recording the newest of those fences */
    tonn_fence *oldest_fence;
    /* The last timeline that the pool made wait for this one, and up to which epoch. */
    const struct tonn_timeline *follower;
    uint64_t followed;
    /* The latest wait for this timeline by another of its device, until that wait is seen to end.
     */
    struct {
        struct tonn_timeline *waiter; /* NULL if there is none */
        uint64_t waiter_epoch;
        uint64_t epoch;
        struct tonn_timeline *prev;
        struct tonn_timeline *next;
    } join;
    /* The timelines that this one waits for, the earliest wait first. */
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

/* Whether a free on the timeline, which may be NULL, is a use that has yet to be stamped. If the
 * timeline fences every call, the free was stamped as it was fenced. */
static inline bool tonn_timeline_free_is_a_use(const tonn_timeline *timeline)
{
    return timeline && !timeline->fences_every_call && !tonn_timeline_is_idle(timeline);
}

static inline bool tonn_timeline_passed(const tonn_timeline *timeline, uint64_t epoch)
{
    return epoch <= timeline->done || tonn_timeline_is_idle(timeline);
}

/* Moves it to the front of the driver link's list, or adds it there if it is new. */
void tonn_timeline_move_to_front(tonn_driver_link *driver, tonn_timeline *timeline);

/* Call the first after work is queued. Call the second before the application gets the native
 * stream: from then on, the stream always counts as busy. */
void tonn_timeline_add_work(tonn_timeline *timeline);
void tonn_timeline_expose(tonn_timeline *timeline);

/* If the timeline fences every call, records this call's fence. After a failure, the call's work
 * counts as unfinished until the next fence or sync. */
tonn_status tonn_timeline_fence_call(tonn_driver_link *driver, tonn_timeline *timeline);
/* Adds work and then does the same, for work that has no uses to stamp. */
void tonn_timeline_add_fenced_work(tonn_driver_link *driver, tonn_timeline *timeline);

/* Call it after recording an event of the application's. If the timeline fences every call, this
 * covers the work that the application queued on the stream itself. */
static inline void tonn_timeline_on_event(tonn_driver_link *driver, tonn_timeline *timeline)
{
    if (timeline->fences_every_call)
        tonn_timeline_add_fenced_work(driver, timeline);
}

/* The first closes the open epoch and returns it. The second records that an epoch has run. */
uint64_t tonn_timeline_close_epoch(tonn_timeline *timeline);
void tonn_timeline_reach(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* Call it after making `waiter` wait for a fence of the same device. A sync of the waiter then also
 * shows progress on the fence's stream, which the application may never sync. */
void tonn_timeline_join(tonn_timeline *waiter, const tonn_fence *fence);
/* Call it after the application has seen `epoch` run. The work that it waited for then counts as
 * run too, unless some failed: in that case the driver must still be queried. */
void tonn_timeline_pass_joins(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch,
                              bool has_succeeded);

/* Call it when no more work will come. The stream then never needs another fence. */
tonn_status tonn_timeline_seal(tonn_driver_link *driver, tonn_timeline *timeline);

/* Queries the pending fence, and records one if none covers `epoch`. It never blocks, and a failure
 * only leaves the epoch unfinished. */
void tonn_timeline_probe(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* Makes later work on `follower` wait, on the device, for `epoch` of `leader`. */
tonn_status tonn_timeline_follow(tonn_driver_link *driver, tonn_timeline *follower,
                                 tonn_timeline *leader, uint64_t epoch);

/* Gives the caller a fence after all the work so far, to release; NULL if that has run. */
tonn_status tonn_timeline_hold_fence(tonn_driver_link *driver, tonn_timeline *timeline,
                                     tonn_fence **out);

/* Blocks until `epoch` has run, with the lock released meanwhile. */
tonn_status tonn_timeline_wait(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch);

/* Fences for the application's events and waits. */
tonn_status tonn_fence_record(tonn_driver_link *driver, tonn_timeline *timeline, bool timed,
                              tonn_fence **out);
/* Makes the follower's later work wait for the fence, on the device. */
tonn_status tonn_fence_precede(tonn_driver_link *driver, const tonn_fence *fence,
                               tonn_timeline *follower);
/* `fence` may be NULL. It needs no lock once the device has stopped. */
void tonn_fence_release(tonn_driver_link *driver, tonn_fence *fence);
tonn_status tonn_fence_query(tonn_driver_link *driver, tonn_fence *fence, bool *done);
/* Releases the lock meanwhile. */
tonn_status tonn_fence_wait(tonn_driver_link *driver, tonn_fence *fence);

#endif
