#include "runtime/pressure.h"

#include "runtime/deferred.h"
#include "runtime/stream.h"
#include "text/text.h"
#include "util/numbers.h"

/* Nothing tells of room that another program makes, of a graph's end, or of a callback that has
 * something new to give. So the first waiter polls for those. */
enum {
    FIRST_POLL_US = 1000,
    LONGEST_POLL_US = 32000,
    LONGEST_RECLAIM_POLL_US = 128000,
    LONGEST_SLEEP_US = 1000000000
};

void tonn_pressure_enter(tonn_device *device)
{
    if (device->pressed_count++ == 0)
        tonn_streams_update_fast_path(device);
}

void tonn_pressure_leave(tonn_device *device)
{
    device->pressed_count--;
}

static tonn_status check_stream(const tonn_claim *claim)
{
    if (TONN_UNLIKELY(claim->stream->device->graph_post))
        tonn_deferred_collect(claim->stream->device);
    return tonn_stream_recheck(claim->stream, claim->generation, "tonn_alloc");
}

static tonn_status try_pool(tonn_claim *claim)
{
    tonn_stream *stream = claim->stream;
    tonn_status status = check_stream(claim);
    if (status != TONN_OK)
        return status;
    /* The pool may release the lock, and then make the stream wait for another. */
    tonn_pin pin = tonn_stream_pin_locked(stream);
    status = tonn_pool_alloc(&stream->device->pool, stream->cache, claim->request, &claim->ref);
    tonn_pin_release_locked(&pin);
    return status;
}

static tonn_status try_now(tonn_claim *claim)
{
    tonn_status status;
    do
        status = try_pool(claim);
    while (tonn_trim_request_after(claim->stream->device, &claim->trim_request, status));
    return status;
}

static bool lacks_room(const tonn_claim *claim)
{
    return tonn_pool_obstacle(&claim->stream->device->pool, claim->request).shortfall_bytes != 0;
}

tonn_status tonn_claim_try_in_turn(tonn_claim *claim)
{
    tonn_status status = check_stream(claim);
    if (status != TONN_OK)
        return status;
    claim->is_unexplained = tonn_claim_is_behind(claim) || lacks_room(claim);
    return claim->is_unexplained ? TONN_OVER_BUDGET : try_now(claim);
}

/* Has the pool put a refusal into words, if that was left out. */
static tonn_status explain(tonn_claim *claim, tonn_status status)
{
    return tonn_is_refusal(status) && claim->is_unexplained ? try_now(claim) : status;
}

static tonn_status time_out(tonn_claim *claim, tonn_status refusal, uint64_t timeout_ms)
{
    if (tonn_claim_is_behind(claim))
        return TONN_FAIL(TONN_TIMEOUT,
                         "cannot allocate %s on %s: for %llu ms it waited, with an earlier request "
                         "still ahead of it",
                         TONN_SIZE(claim->request->bytes), claim->stream->device->name,
                         (unsigned long long)timeout_ms);
    tonn_status status = explain(claim, refusal);
    return tonn_is_refusal(status) ? TONN_FAIL(TONN_TIMEOUT, "after waiting %llu ms, %s",
                                               (unsigned long long)timeout_ms, tonn_last_error())
                                   : status;
}

/* When a waiter next polls the pool, and the callbacks. Each pause is twice the last. */
typedef struct polls {
    uint64_t pause_us;
    uint64_t reclaim_pause_us;
    uint64_t reclaim_at_us;
} polls;

static tonn_status try_and_reclaim(tonn_claim *claim, polls *next)
{
    tonn_status status = tonn_claim_try_in_turn(claim);
    if (!tonn_is_refusal(status) || !claim->stream->device->reclaimers ||
        tonn_claim_is_behind(claim) ||
        tonn_os_clock_us() < tonn_min(next->reclaim_at_us, claim->deadline_us))
        return status;
    status = tonn_claim_reclaim(claim, status);
    next->reclaim_at_us = tonn_os_clock_us() + next->reclaim_pause_us;
    next->reclaim_pause_us = tonn_min(2 * next->reclaim_pause_us, LONGEST_RECLAIM_POLL_US);
    return status;
}

static void sleep_until_woken(const tonn_claim *claim, polls *next, uint64_t now_us)
{
    tonn_device *device = claim->stream->device;
    tonn_waiter *self = claim->waiter;
    uint64_t poll_at_us = UINT64_MAX;
    if (!tonn_claim_is_behind(claim)) {
        if (device->graph_post || !lacks_room(claim))
            poll_at_us = now_us + next->pause_us;
        if (device->reclaimers)
            poll_at_us = tonn_min(poll_at_us, tonn_max(next->reclaim_at_us, now_us + 1));
        next->pause_us = tonn_min(2 * next->pause_us, LONGEST_POLL_US);
    }
    uint64_t sleep_us = tonn_min(poll_at_us, claim->deadline_us) - now_us;
    self->sleeps_soundly = poll_at_us == UINT64_MAX;
    tonn_signal_wait(&self->signal, &device->driver.lock,
                     (unsigned)tonn_min(sleep_us, LONGEST_SLEEP_US));
    self->sleeps_soundly = false;
}

static tonn_status wait_in_line(tonn_claim *claim, uint64_t timeout_ms)
{
    tonn_device *device = claim->stream->device;
    polls next = {.pause_us = FIRST_POLL_US, .reclaim_pause_us = FIRST_POLL_US};
    for (;;) {
        if (device->is_closing)
            return TONN_FAIL(TONN_CLOSED, "the context closed while %s waited for %s", device->name,
                             TONN_SIZE(claim->request->bytes));
        if (!tonn_pool_could_ever_hold(&device->pool, claim->request))
            return try_now(claim);
        claim->waiter->is_woken = false;
        tonn_status status = try_and_reclaim(claim, &next);
        if (!tonn_is_refusal(status))
            return status;
        uint64_t now_us = tonn_os_clock_us();
        if (now_us >= claim->deadline_us)
            return time_out(claim, status, timeout_ms);
        if (!claim->waiter->is_woken)
            sleep_until_woken(claim, &next, now_us);
    }
}

static void leave_line(tonn_claim *claim)
{
    tonn_waiters_remove(claim->waiter);
    claim->waiter = NULL;
    tonn_pressure_leave(claim->stream->device);
}

static void leave_line_unwound(void *argument)
{
    tonn_claim *claim = argument;
    tonn_device_lock(claim->stream->device);
    leave_line(claim);
    tonn_device_unlock(claim->stream->device);
}

static tonn_status wait_for_room(tonn_claim *claim, uint64_t timeout_ms)
{
    tonn_device *device = claim->stream->device;
    if (!device->waiter_count) {
        /* It waits for neighbours only once it has its place in the line. */
        claim->trim_request.until_us = 1;
        tonn_status status = tonn_claim_try_in_turn(claim);
        if (!tonn_is_refusal(status))
            return status;
    }
    claim->deadline_us = tonn_os_clock_us() + tonn_min(timeout_ms, INT64_MAX / 1000) * 1000;
    claim->trim_request.until_us = claim->deadline_us;
    tonn_waiter self = {.stream = claim->stream, .request = claim->request};
    if (!tonn_waiters_add(&self))
        return TONN_FAIL_HOST_MEMORY("a place in the queue");
    claim->waiter = &self;
    tonn_pressure_enter(device);
    TONN_UNWIND_GUARD guard = {leave_line_unwound, claim};
    tonn_status status = wait_in_line(claim, timeout_ms);
    tonn_unwind_guard_dismiss(&guard);
    leave_line(claim);
    return status;
}

static tonn_status reclaim_if_refused(tonn_claim *claim)
{
    tonn_status status = tonn_claim_try_in_turn(claim);
    return tonn_is_refusal(status) ? explain(claim, tonn_claim_reclaim(claim, status)) : status;
}

/* A call that succeeds leaves the last error alone, whatever was refused on the way. */
static TONN_NOINLINE tonn_status persist(tonn_claim *claim, uint64_t timeout_ms)
{
    tonn_error_message earlier = tonn_error_save();
    tonn_status status = timeout_ms ? wait_for_room(claim, timeout_ms) : reclaim_if_refused(claim);
    if (status == TONN_OK)
        tonn_error_restore(&earlier);
    return status;
}

/* NULL unless this thread is in one of the device's reclaim callbacks. */
static tonn_reclaim_tally *tally_for(const tonn_device *device)
{
    tonn_reclaim_tally *tally = device->pressed_count ? tonn_reclaim_tally_of_thread() : NULL;
    return tally && tally->device == device ? tally : NULL;
}

tonn_status tonn_pressure_alloc(tonn_stream *stream, const tonn_pool_request *request,
                                uint64_t timeout_ms, tonn_ref *out)
{
    tonn_device *device = stream->device;
    tonn_claim claim = {.stream = stream,
                        .generation = stream->generation,
                        .request = request,
                        .deadline_us = UINT64_MAX};
    tonn_reclaim_tally *tally = tally_for(device);
    uint64_t demand =
        tally ? tonn_budget_demand(request->budget, request->bytes, tally->budget) : 0;
    bool persists = (timeout_ms || device->reclaimers) && !tonn_reclaim_tally_of_thread() &&
                    tonn_pool_could_ever_hold(&device->pool, request);
    tonn_status status = persists ? persist(&claim, timeout_ms) : try_now(&claim);
    if (tally && status == TONN_OK) {
        tally->freed_bytes -= (int64_t)demand;
        tally->allocation_count++;
    }
    if (request->budget) {
        tonn_budget *full = status == TONN_OVER_BUDGET || status == TONN_TIMEOUT
                                ? tonn_pool_obstacle(&device->pool, request).budget
                                : NULL;
        if (full)
            full->refusal_count++;
    }
    /* What a waiter lacks may now be its own budget, which those behind it need not wait for. */
    if (device->waiter_count && status == TONN_OK && request->budget)
        tonn_waiters_update(device, request->budget);
    *out = claim.ref;
    return status;
}

static TONN_NOINLINE tonn_status free_under_pressure(tonn_device *device, tonn_stream_cache *cache,
                                                     tonn_ref ref)
{
    tonn_pool *pool = &device->pool;
    const tonn_block *block = tonn_block_at(&pool->blocks, ref);
    tonn_budget *budget = tonn_pool_budget(pool, ref);
    tonn_reclaim_tally *tally = tally_for(device);
    uint64_t bytes = block->requested, allocation_count = pool->allocation_count;
    uint64_t load = tally ? tonn_reclaim_load(pool, tally->budget) : 0;
    if (budget)
        budget->holds++;
    tonn_status status = tonn_pool_free(pool, cache, ref);
    if (budget)
        budget->holds--;
    /* If the pool released the lock, other threads' allocations may hide the fall in the load. */
    if (tally && pool->allocation_count == allocation_count)
        bytes = tonn_min(bytes, load - tonn_min(load, tonn_reclaim_load(pool, tally->budget)));
    if (tally && status == TONN_OK)
        tally->freed_bytes += (int64_t)bytes;
    if (device->waiter_count)
        tonn_waiters_update(device, budget);
    return status;
}

tonn_status tonn_pressure_free(tonn_device *device, tonn_stream_cache *cache, tonn_ref ref)
{
    if (device->pressed_count)
        return free_under_pressure(device, cache, ref);
    tonn_status status = tonn_pool_free(&device->pool, cache, ref);
    tonn_device_wake_waiters(device); /* a waiter may have come while the pool released the lock */
    return status;
}

void tonn_alloc_holds_unwind(void *holds)
{
    const tonn_alloc_holds *held = holds;
    tonn_device_lock(held->device);
    if (held->budget)
        held->budget->holds--;
    tonn_device_unlock(held->device);
    if (held->is_patient)
        held->device->patient_count--;
}

void tonn_pressure_end(tonn_device *device)
{
    tonn_device_lock(device);
    device->is_closing = true;
    for (size_t i = 0; i < device->stream_count; i++)
        tonn_waiters_wake_stream(device->streams[i]);
    tonn_device_unlock(device);
    /* Polled, since a waiter may not touch the device after it has counted itself out. */
    for (unsigned count; (count = device->patient_count);)
        tonn_os_wait(&device->patient_count, count, FIRST_POLL_US);
}
