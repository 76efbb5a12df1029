#include "timeline/timeline.h"

#include "base/error.h"
#include "util/numbers.h"

tonn_status tonn_fence_record(tonn_driver_link *driver, tonn_timeline *timeline, bool timed,
                              tonn_fence **out)
{
    tonn_assert_locked(driver);
    tonn_fence *fence = malloc(sizeof *fence);
    if (!fence)
        return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                                "the host has no memory left for an event");
    *fence = (tonn_fence){.timeline = timeline, .references = 1};
    tonn_status status = driver->backend->event_record(timeline->stream, timed, &fence->event);
    if (status != TONN_OK) {
        free(fence);
        return status;
    }
    fence->epoch = tonn_timeline_close_epoch(timeline);
    fence->mark = tonn_order_mark(driver->order, timeline->actor);
    *out = fence;
    return TONN_OK;
}

tonn_status tonn_fence_precede(tonn_driver_link *driver, const tonn_fence *fence,
                               tonn_timeline *follower)
{
    tonn_assert_locked(driver);
    tonn_status status = driver->backend->stream_wait_event(follower->stream, fence->event);
    if (status == TONN_OK)
        tonn_order_stream_wait(driver->order, follower->actor, &fence->mark);
    return status;
}

void tonn_fence_release(tonn_driver_link *driver, tonn_fence *fence)
{
    if (!fence || --fence->references)
        return;
    driver->pool_call_count += fence->for_pool;
    driver->backend->event_release(fence->event);
    free(fence->mark.entries);
    free(fence->checked_mark.entries);
    free(fence);
}

tonn_status tonn_fence_query(tonn_driver_link *driver, tonn_fence *fence, bool *done)
{
    tonn_assert_locked(driver);
    driver->pool_call_count += fence->for_pool;
    tonn_status status = driver->backend->event_query(fence->event, done);
    if (status != TONN_OK)
        *done = false;
    if (*done) {
        tonn_order_host_wait(driver->order, &fence->mark);
        tonn_timeline_reach(driver, fence->timeline, fence->epoch);
    }
    return status;
}

tonn_status tonn_fence_wait(tonn_driver_link *driver, tonn_fence *fence)
{
    tonn_assert_locked(driver);
    driver->pool_call_count += fence->for_pool;
    fence->references++;
    tonn_lock_release(&driver->lock);
    tonn_status status = driver->backend->event_sync(fence->event);
    tonn_lock_acquire(&driver->lock);
    tonn_timeline *timeline = fence->timeline;
    uint64_t epoch = fence->epoch;
    if (status == TONN_OK)
        tonn_order_host_wait(driver->order, &fence->mark);
    tonn_fence_release(driver, fence);
    if (status == TONN_OK)
        tonn_timeline_reach(driver, timeline, epoch);
    return status;
}

void tonn_timeline_move_to_front(tonn_driver_link *driver, tonn_timeline *timeline)
{
    tonn_assert_locked(driver);
    timeline->advanced_at = ++driver->progress_count;
    if (driver->last_advanced == timeline)
        return;
    if (timeline->later)
        timeline->later->earlier = timeline->earlier;
    if (timeline->earlier)
        timeline->earlier->later = timeline->later;
    timeline->later = NULL;
    if ((timeline->earlier = driver->last_advanced))
        timeline->earlier->later = timeline;
    driver->last_advanced = timeline;
}

void tonn_timeline_add_work(tonn_timeline *timeline)
{
    /* What was freed while the stream was idle must stay finished. */
    if (tonn_timeline_is_idle(timeline))
        timeline->done = tonn_timeline_close_epoch(timeline);
    timeline->last_work = tonn_max(timeline->last_work, timeline->epoch);
}

void tonn_timeline_expose(tonn_timeline *timeline)
{
    tonn_timeline_add_work(timeline);
    timeline->last_work = UINT64_MAX;
}

uint64_t tonn_timeline_close_epoch(tonn_timeline *timeline)
{
    return timeline->epoch++;
}

static void drop_if_passed(tonn_driver_link *driver, const tonn_timeline *timeline,
                           tonn_fence **fence)
{
    if (*fence && tonn_timeline_passed(timeline, (*fence)->epoch)) {
        tonn_fence_release(driver, *fence);
        *fence = NULL;
    }
}

static void forget_join(tonn_timeline *timeline)
{
    tonn_timeline *waiter = timeline->join.waiter;
    tonn_timeline *prev = timeline->join.prev, *next = timeline->join.next;
    if (!waiter)
        return;
    *(prev ? &prev->join.next : &waiter->first_joined) = next;
    *(next ? &next->join.prev : &waiter->last_joined) = prev;
    timeline->join.waiter = NULL;
}

void tonn_timeline_join(tonn_timeline *waiter, const tonn_fence *fence)
{
    tonn_timeline *timeline = fence->timeline;
    if (timeline == waiter || tonn_timeline_passed(timeline, fence->epoch))
        return;
    forget_join(timeline);
    timeline->join.waiter = waiter;
    timeline->join.waiter_epoch = waiter->epoch;
    timeline->join.epoch = fence->epoch;
    timeline->join.prev = waiter->last_joined;
    timeline->join.next = NULL;
    *(waiter->last_joined ? &waiter->last_joined->join.next : &waiter->first_joined) = timeline;
    waiter->last_joined = timeline;
}

void tonn_timeline_reach(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch)
{
    tonn_assert_locked(driver);
    assert(epoch < timeline->epoch);
    if (epoch <= timeline->done)
        return;
    timeline->done = epoch;
    tonn_timeline_move_to_front(driver, timeline);
    drop_if_passed(driver, timeline, &timeline->oldest_fence);
    drop_if_passed(driver, timeline, &timeline->fence);
}

void tonn_timeline_pass_joins(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch,
                              bool has_succeeded)
{
    tonn_assert_locked(driver);
    /* A chain of waits can be as long as there are streams, so this stacks them by `join.next`. */
    for (tonn_timeline *stack = NULL; timeline;) {
        tonn_timeline *joined = timeline->first_joined;
        if (joined && joined->join.waiter_epoch <= epoch) {
            forget_join(joined);
            if (!has_succeeded)
                continue;
            tonn_timeline_reach(driver, joined, joined->join.epoch);
            joined->join.next = stack;
            stack = joined;
        } else if ((timeline = stack)) {
            epoch = stack->join.epoch;
            stack = stack->join.next;
        }
    }
}

static tonn_status renew_fence(tonn_driver_link *driver, tonn_timeline *timeline)
{
    tonn_fence *fence = NULL;
    driver->pool_call_count++;
    tonn_status status = tonn_fence_record(driver, timeline, false, &fence);
    if (!fence)
        return status;
    fence->for_pool = true;
    if (timeline->fences_every_call && !timeline->oldest_fence)
        timeline->oldest_fence = timeline->fence;
    else
        tonn_fence_release(driver, timeline->fence);
    timeline->fence = fence;
    return TONN_OK;
}

tonn_status tonn_timeline_fence_call(tonn_driver_link *driver, tonn_timeline *timeline)
{
    tonn_assert_locked(driver);
    timeline->fence_status = timeline->fences_every_call ? renew_fence(driver, timeline) : TONN_OK;
    return timeline->fence_status;
}

void tonn_timeline_add_fenced_work(tonn_driver_link *driver, tonn_timeline *timeline)
{
    tonn_timeline_add_work(timeline);
    (void)tonn_timeline_fence_call(driver, timeline);
}

/* Makes sure that the pool's fence covers an epoch which has not passed. */
static tonn_status cover(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch)
{
    if (timeline->fence && timeline->fence->epoch >= tonn_min(epoch, timeline->last_work))
        return TONN_OK;
    tonn_status cause = timeline->fence_status;
    if (timeline->fences_every_call && (cause == TONN_CLOSED || cause == TONN_DEVICE_LOST))
        return TONN_DRIVER_FAIL(
            cause, "no event could be recorded after a lent stream's work, as %s",
            cause == TONN_CLOSED ? "the driver has unloaded" : "the device is lost");
    if (timeline->fences_every_call)
        return TONN_DRIVER_FAIL(cause == TONN_OUT_OF_HOST_MEMORY ? cause : TONN_DRIVER_ERROR,
                                "no event could be recorded after a lent stream's work; sync it");
    return renew_fence(driver, timeline);
}

/* The earliest fence that covers an epoch. There must be one. */
static tonn_fence *fence_for(const tonn_timeline *timeline, uint64_t epoch)
{
    return timeline->oldest_fence && timeline->oldest_fence->epoch >= epoch ? timeline->oldest_fence
                                                                            : timeline->fence;
}

tonn_status tonn_timeline_seal(tonn_driver_link *driver, tonn_timeline *timeline)
{
    tonn_assert_locked(driver);
    if (tonn_timeline_is_idle(timeline))
        return TONN_OK;
    tonn_status status = cover(driver, timeline, timeline->epoch);
    if (status == TONN_OK)
        timeline->last_work = timeline->fence->epoch;
    return status;
}

void tonn_timeline_probe(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch)
{
    tonn_assert_locked(driver);
    bool done = true;
    if (timeline->oldest_fence && !tonn_timeline_passed(timeline, epoch))
        (void)tonn_fence_query(driver, timeline->oldest_fence, &done);
    if (done && timeline->fence && !tonn_timeline_passed(timeline, epoch))
        (void)tonn_fence_query(driver, timeline->fence, &done);
    /* A pending fence is never replaced here, or a busy stream would never be seen to advance. */
    if (!timeline->fence && !tonn_timeline_passed(timeline, epoch) &&
        cover(driver, timeline, epoch) == TONN_OK)
        (void)tonn_fence_query(driver, timeline->fence, &done);
}

tonn_status tonn_timeline_follow(tonn_driver_link *driver, tonn_timeline *follower,
                                 tonn_timeline *leader, uint64_t epoch)
{
    tonn_assert_locked(driver);
    if (follower == leader || tonn_timeline_passed(leader, epoch) ||
        (leader->follower == follower && leader->followed >= tonn_min(epoch, leader->last_work)))
        return TONN_OK;
    tonn_status status = cover(driver, leader, epoch);
    if (status != TONN_OK)
        return status;
    const tonn_fence *fence = fence_for(leader, epoch);
    driver->pool_call_count++;
    status = tonn_fence_precede(driver, fence, follower);
    if (status != TONN_OK)
        return status;
    leader->follower = follower;
    leader->followed = fence->epoch;
    tonn_timeline_add_fenced_work(driver, follower);
    return TONN_OK;
}

tonn_status tonn_timeline_wait(tonn_driver_link *driver, tonn_timeline *timeline, uint64_t epoch)
{
    tonn_assert_locked(driver);
    if (tonn_timeline_passed(timeline, epoch))
        return TONN_OK;
    tonn_status status = cover(driver, timeline, epoch);
    return status == TONN_OK ? tonn_fence_wait(driver, fence_for(timeline, epoch)) : status;
}

tonn_status tonn_timeline_hold_fence(tonn_driver_link *driver, tonn_timeline *timeline,
                                     tonn_fence **out)
{
    tonn_assert_locked(driver);
    *out = NULL;
    if (tonn_timeline_is_idle(timeline))
        return TONN_OK;
    tonn_status status = cover(driver, timeline, timeline->epoch);
    if (status == TONN_OK)
        (*out = timeline->fence)->references++;
    return status;
}
