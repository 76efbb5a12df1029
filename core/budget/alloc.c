/* Every demand that the cache cannot serve. It makes a try, and if that is refused, asks the
 * reclaim callbacks and waits in the queue until its timeout. */
#include "budget/internal.h"

#include "text/text.h"
#include "util/numbers.h"

/* No signal comes when another program frees memory, when a graph ends, when a paused arena comes
 * to need less, or when a callback has something new to give. So the first waiter polls. */
enum {
    FIRST_POLL_US = 1000,
    LONGEST_POLL_US = 32000,
    LONGEST_RECLAIM_POLL_US = 128000,
    LONGEST_SLEEP_US = 1000000000
};

/* If the last refusal set no message, tries the pool once more to get one. */
static tonn_status explain(tonn_retry *retry, tonn_status status)
{
    return tonn_is_refusal(status) && retry->is_unexplained ? tonn_retry_now(retry) : status;
}

static tonn_status time_out(tonn_retry *retry, tonn_status refusal, uint64_t timeout_ms)
{
    const tonn_pool *pool = retry->demand->pool;
    bool is_in_arena = tonn_pool_settings_of(pool)->is_arena;
    if (tonn_retry_is_behind(retry))
        return TONN_FAIL(
            TONN_TIMEOUT,
            "cannot allocate %s%s%s on %s: for %llu ms it waited, with an earlier request "
            "still ahead of it",
            TONN_SIZE(retry->request->bytes), is_in_arena ? " for " : "",
            is_in_arena ? tonn_pool_arena_name(pool).text : "", retry->device->name,
            (unsigned long long)timeout_ms);
    tonn_status status = explain(retry, refusal);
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

static tonn_status lack_of_memory(const tonn_retry *retry, tonn_status refusal)
{
    bool passes_limit = retry->is_unexplained ||
                        (refusal == TONN_OVER_BUDGET && retry->device->limits.refusing_budget);
    return passes_limit ? TONN_OK : refusal;
}

static tonn_status try_and_reclaim(tonn_retry *retry, polls *next)
{
    tonn_status status = tonn_retry_in_turn(retry);
    if (!tonn_is_refusal(status) || !retry->device->reclaimers || tonn_retry_is_behind(retry) ||
        tonn_os_clock_us() < tonn_min(next->reclaim_at_us, retry->deadline_us))
        return status;
    status = tonn_retry_reclaim(retry, status);
    next->reclaim_at_us = tonn_os_clock_us() + next->reclaim_pause_us;
    next->reclaim_pause_us = tonn_min(2 * next->reclaim_pause_us, LONGEST_RECLAIM_POLL_US);
    return status;
}

static void sleep_until_woken(const tonn_retry *retry, polls *next, uint64_t now_us)
{
    tonn_device *device = retry->device;
    tonn_waiter *self = retry->waiter;
    uint64_t poll_at_us = UINT64_MAX;
    if (!tonn_retry_is_behind(retry)) {
        if (device->graph_mailbox || retry->trim_request.is_on_standby || retry->demand->update ||
            !tonn_retry_obstacle(retry).shortfall_bytes)
            poll_at_us = now_us + next->pause_us;
        if (device->reclaimers)
            poll_at_us = tonn_min(poll_at_us, tonn_max(next->reclaim_at_us, now_us + 1));
        next->pause_us = tonn_min(2 * next->pause_us, LONGEST_POLL_US);
    }
    uint64_t sleep_us = tonn_min(poll_at_us, retry->deadline_us) - now_us;
    self->is_not_polling = poll_at_us == UINT64_MAX;
    tonn_signal_wait(&self->signal, &device->driver.lock,
                     (unsigned)tonn_min(sleep_us, LONGEST_SLEEP_US));
    self->is_not_polling = false;
}

static tonn_status wait_in_queue(tonn_retry *retry, uint64_t timeout_ms)
{
    tonn_device *device = retry->device;
    polls next = {.pause_us = FIRST_POLL_US, .reclaim_pause_us = FIRST_POLL_US};
    for (;;) {
        if (device->is_closing)
            return TONN_FAIL(TONN_CLOSED, "the context closed while %s waited for %s", device->name,
                             TONN_SIZE(retry->request->bytes));
        if (!tonn_pool_could_ever_hold(retry->demand->pool, retry->request))
            return tonn_retry_now(retry);
        retry->waiter->is_woken = false;
        tonn_status status = try_and_reclaim(retry, &next);
        if (!tonn_is_refusal(status))
            return status;
        retry->waiter->lack_of_memory = lack_of_memory(retry, status);
        uint64_t now_us = tonn_os_clock_us();
        if (now_us >= retry->deadline_us)
            return time_out(retry, status, timeout_ms);
        tonn_trim_request_keep_place(device, &retry->trim_request,
                                     status == TONN_OVER_BUDGET && !tonn_retry_is_behind(retry));
        if (!retry->waiter->is_woken)
            sleep_until_woken(retry, &next, now_us);
    }
}

static void leave_queue(tonn_retry *retry)
{
    tonn_trim_request_keep_place(retry->device, &retry->trim_request, false);
    tonn_waiters_remove(retry->waiter);
    retry->waiter = NULL;
    tonn_pressure_leave(retry->device);
}

static void leave_queue_unwound(void *argument)
{
    tonn_retry *retry = argument;
    tonn_device_lock(retry->device);
    leave_queue(retry);
    tonn_device_unlock(retry->device);
}

static tonn_status wait_for_room(tonn_retry *retry, uint64_t timeout_ms)
{
    tonn_device *device = retry->device;
    tonn_status first_lack = TONN_OK;
    if (!tonn_waiters_count(device)) {
        /* This first try waits for no other process: the request has no place in the queue yet. */
        retry->trim_request.until_us = TONN_TRIM_NO_WAIT;
        tonn_status status = tonn_retry_in_turn(retry);
        if (!tonn_is_refusal(status))
            return status;
        first_lack = lack_of_memory(retry, status);
    }
    retry->deadline_us = tonn_os_clock_us() + tonn_min(timeout_ms, INT64_MAX / 1000) * 1000;
    tonn_trim_request_begin_wait(device, &retry->trim_request, retry->deadline_us);
    tonn_waiter self = {
        .pool = retry->demand->pool, .request = retry->request, .lack_of_memory = first_lack};
    tonn_stream *stream = retry->demand->stream;
    tonn_waiter *of_no_stream = NULL;
    if (!tonn_waiters_add(&self, stream ? &stream->waiters : &of_no_stream))
        return TONN_FAIL_HOST_MEMORY("a place in the queue");
    retry->waiter = &self;
    tonn_pressure_enter(device);
    TONN_UNWIND_GUARD guard = {leave_queue_unwound, retry};
    tonn_status status = wait_in_queue(retry, timeout_ms);
    tonn_unwind_guard_dismiss(&guard);
    leave_queue(retry);
    return status;
}

static tonn_status reclaim_if_refused(tonn_retry *retry)
{
    tonn_status status = tonn_retry_in_turn(retry);
    return tonn_is_refusal(status) ? explain(retry, tonn_retry_reclaim(retry, status)) : status;
}

/* A call that succeeds leaves the last error alone, whatever was refused on the way. */
static TONN_NOINLINE tonn_status wait_or_reclaim(tonn_retry *retry, uint64_t timeout_ms)
{
    tonn_error_message earlier = tonn_error_save();
    tonn_status status = timeout_ms ? wait_for_room(retry, timeout_ms) : reclaim_if_refused(retry);
    if (status == TONN_OK)
        tonn_error_restore(&earlier);
    return status;
}

tonn_status tonn_demand_retry(tonn_demand *demand, uint64_t timeout_ms)
{
    tonn_device *device = tonn_pool_device(demand->pool);
    const tonn_pool_request *request = demand->request;
    tonn_retry retry = {.demand = demand,
                        .device = device,
                        .request = request,
                        .generation = demand->stream ? demand->stream->generation : 0,
                        .deadline_us = UINT64_MAX,
                        .trim_request = {.ticket = demand->ticket}};
    tonn_reclaim_tally *tally = tonn_tally_for(device);
    uint64_t load = tally ? tonn_budget_demand(request->budget, request->bytes, tally->budget) : 0;
    bool may_retry = (timeout_ms || device->reclaimers) && !tonn_tally_of_thread &&
                     tonn_pool_could_ever_hold(demand->pool, request);
    tonn_status status = may_retry ? wait_or_reclaim(&retry, timeout_ms) : tonn_retry_now(&retry);
    if (tally && status == TONN_OK) {
        tally->freed_bytes -= (int64_t)load;
        tally->allocation_count++;
    }
    if (request->budget) {
        tonn_budget *full = status == TONN_OVER_BUDGET || status == TONN_TIMEOUT
                                ? tonn_retry_obstacle(&retry).budget
                                : NULL;
        if (full)
            full->refusal_count++;
    }
    /* This may have filled a waiter's own budget. Those behind it in other budgets can then go
     * ahead. */
    if (status == TONN_OK && request->budget)
        tonn_waiters_update(device, request->budget);
    return status;
}

static void release_budget_unwound(void *argument)
{
    const tonn_demand *demand = argument;
    tonn_device *device = tonn_pool_device(demand->pool);
    tonn_device_lock(device);
    if (demand->request->budget)
        demand->request->budget->holds--;
    tonn_device_unlock(device);
}

tonn_status tonn_demand_meet(tonn_demand *demand, uint64_t timeout_ms, tonn_site site)
{
    const tonn_pool_request *request = demand->request;
    if (request->budget)
        request->budget->holds++;
    TONN_UNWIND_GUARD guard = {release_budget_unwound, demand};
    tonn_status status =
        request->bytes ? tonn_on_request(tonn_pool_device(demand->pool), request, site) : TONN_OK;
    if (status == TONN_OK)
        status = tonn_demand_retry(demand, timeout_ms);
    tonn_unwind_guard_dismiss(&guard);
    if (request->budget)
        request->budget->holds--;
    return status;
}

void tonn_end_waiting(tonn_device *device)
{
    tonn_device_lock(device);
    device->is_closing = true;
    tonn_waiters_wake_all(device);
    tonn_device_unlock(device);
    /* Polled, since a waiter may not touch the device, even to signal, once it has lowered the
     * count. */
    for (unsigned count; (count = device->blocking_count);)
        tonn_os_wait(&device->blocking_count, count, FIRST_POLL_US);
}
