/* Pausing an idle arena, for its owner or for a request that needs its room. */
#include "pause/pause.h"

#include <stdio.h>

#include "observe/observe.h"
#include "pause/sums.h"
#include "pressure/pressure.h"
#include "sharing/offers.h"
#include "text/text.h"

/* After a failed pause, an offered arena is left alone for this long. */
enum {
    RETRY_YIELD_US = 1000000
};

tonn_status tonn_arena_pause_idle(tonn_arena *arena, tonn_pause_mode mode, bool is_yield)
{
    tonn_device *device = arena->device;
    assert(arena->is_changing);
    tonn_status status = tonn_pool_pause(
        arena->pool, mode == TONN_PAUSE_KEEP ? &device->context->contents_limit : NULL);
    if (status != TONN_OK)
        return status;
    tonn_on_arena(arena->pool, is_yield                  ? TONN_ON_ARENA_YIELD
                               : mode == TONN_PAUSE_KEEP ? TONN_ON_ARENA_PAUSE
                                                         : TONN_ON_ARENA_DISCARD);
    tonn_pool_finish_pause(arena->pool);
    tonn_arena_set_state(arena, TONN_ARENA_PAUSED);
    arena->pause_count++;
    tonn_device_wake_waiters(device);
    return TONN_OK;
}

tonn_status tonn_arena_check(const tonn_arena *arena, const tonn_device *device, const char *caller)
{
    if (arena->device != device)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the arena is on %s but the stream is on %s",
                         caller, arena->device->name, device->name);
    return arena->pool ? TONN_OK
                       : TONN_FAIL(TONN_STALE_HANDLE, "%s: the arena was destroyed", caller);
}

void tonn_arena_set_state(tonn_arena *arena, tonn_arena_state state)
{
    tonn_device *device = arena->device;
    device->offered_count -= arena->state == TONN_ARENA_OFFERED;
    device->offered_count += state == TONN_ARENA_OFFERED;
    arena->state = state;
}

void tonn_arena_end_change(tonn_arena *arena)
{
    arena->is_changing = arena->is_yielding = false;
    tonn_arenas_publish(arena->device);
    tonn_signal_raise(&arena->device->driver.changed);
}

static bool is_any_yielding(const tonn_device *device)
{
    for (const tonn_arena *arena = device->arenas; arena; arena = arena->next)
        if (arena->is_yielding)
            return true;
    return false;
}

static bool yield(tonn_arena *arena)
{
    const tonn_error_message earlier = tonn_error_save();
    arena->is_changing = arena->is_yielding = true;
    bool is_paused = tonn_arena_pause_idle(arena, TONN_PAUSE_KEEP, true) == TONN_OK;
    if (!is_paused) {
        arena->yields_from_us = tonn_os_clock_us() + RETRY_YIELD_US;
        snprintf(arena->yield_failure, sizeof arena->yield_failure, "%.399s", tonn_last_error());
    }
    tonn_arena_end_change(arena);
    tonn_error_restore(&earlier);
    return is_paused;
}

/* If another thread is already pausing an arena, it waits for that instead. With a `budget`, only
 * the arenas that have buffers in it count. False if none could be paused. */
static bool yield_one(tonn_device *device, const tonn_budget *budget)
{
    while (device->offered_count) {
        uint64_t host_room = tonn_arenas_host_room(device);
        tonn_arena *arena = tonn_arenas_next_yieldable(device, NULL, budget, &host_room);
        if (!arena)
            break;
        /* Its owner may be pausing or resuming it. */
        if (arena->is_changing || is_any_yielding(device)) {
            while (arena->is_changing || is_any_yielding(device))
                tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
            return true;
        }
        if (yield(arena))
            return true;
    }
    return false;
}

static uint64_t yieldable_live_bytes(const tonn_device *device, const tonn_budget *budget)
{
    uint64_t bytes = 0, host_room = tonn_arenas_host_room(device);
    for (const tonn_arena *arena = NULL;
         (arena = tonn_arenas_next_yieldable(device, arena, budget, &host_room));)
        bytes += budget ? tonn_pool_bytes_in(arena->pool, budget)
                        : tonn_pool_usage_of(arena->pool).live_bytes;
    return bytes;
}

/* Whether the request would pass no limit, if every arena that can yield did. */
static bool could_make_room(const tonn_device *device, const tonn_pool_request *request)
{
    for (const tonn_budget *budget = request->budget; budget; budget = budget->parent) {
        uint64_t load =
            tonn_budget_load(budget) + tonn_budget_demand(request->budget, request->bytes, budget);
        if (load > budget->limit_bytes &&
            load - budget->limit_bytes > yieldable_live_bytes(device, budget))
            return false;
    }
    return tonn_budget_demand(request->budget, request->bytes, NULL) <=
           tonn_limits_remaining_bytes(&device->limits) + yieldable_live_bytes(device, NULL);
}

/* The same for the pages and slabs that live buffers pin. The gaps between those of its own pool
 * may serve the request, but no others can. */
static bool could_free_memory(const tonn_pool *pool, const tonn_pool_request *request)
{
    const tonn_device *device = tonn_pool_device(pool);
    bool may_use_gaps = !tonn_request_is_alone(request);
    uint64_t bytes = tonn_request_size(request) + device->limits.budgets.charged_bytes;
    for (const tonn_pool *each = device->limits.first_pool; each; each = tonn_pool_next(each)) {
        uint64_t pinned_bytes = tonn_pool_survey(each).pinned_bytes;
        bytes += each == pool && may_use_gaps
                     ? tonn_min(pinned_bytes, tonn_pool_usage_of(each).live_bytes)
                     : pinned_bytes;
    }
    uint64_t host_room = tonn_arenas_host_room(device);
    for (const tonn_arena *arena = NULL;
         (arena = tonn_arenas_next_yieldable(device, arena, NULL, &host_room));)
        bytes = tonn_sub_or_zero(bytes, tonn_pool_survey(arena->pool).pinned_bytes);
    return bytes <= device->limits.limit_bytes;
}

/* The same for the driver, which other programs may have filled. Releases the lock. */
static bool could_satisfy_driver(tonn_device *device, uint64_t bytes)
{
    uint64_t free_bytes;
    tonn_device_unlock(device);
    (void)tonn_device_free_bytes(device, &free_bytes);
    tonn_device_lock(device);
    const tonn_limits *limits = &device->limits;
    return bytes <= free_bytes + limits->reserved_bytes - limits->live_bytes +
                        yieldable_live_bytes(device, NULL);
}

/* The named budget that refused the request, or NULL. */
static const tonn_budget *full_budget(const tonn_pool *pool, const tonn_pool_request *request)
{
    tonn_obstacle obstacle = tonn_pool_obstacle(pool, request);
    return obstacle.shortfall_bytes ? obstacle.budget
                                    : tonn_pool_device(pool)->limits.refusing_budget;
}

static bool could_help(const tonn_pool *pool, const tonn_pool_request *request)
{
    const tonn_device *device = tonn_pool_device(pool);
    return device->offered_count && !device->is_closing &&
           tonn_pool_could_ever_hold(pool, request) && could_make_room(device, request) &&
           could_free_memory(pool, request);
}

typedef struct yield_job {
    tonn_device *device;
    const tonn_budget *budget;
    bool has_yielded;
} yield_job;

static void run_yield_job(void *argument)
{
    yield_job *job = argument;
    tonn_device_lock(job->device);
    job->has_yielded = yield_one(job->device, job->budget);
    tonn_device_unlock(job->device);
}

/* A thread that is capturing a graph must not wait for a stream or unmap, so another does. */
static bool yield_one_on_thread(tonn_device *device, const tonn_budget *budget)
{
    yield_job job = {device, budget, false};
    tonn_device_unlock(device);
    tonn_os_thread *thread = tonn_os_thread_start(run_yield_job, &job);
    if (thread)
        tonn_os_thread_join(thread);
    tonn_device_lock(device);
    return job.has_yielded;
}

/* A capture cannot have the cache trimmed, so that counts as in use. */
static bool could_satisfy_capture(const tonn_device *device, uint64_t bytes)
{
    const tonn_limits *limits = &device->limits;
    return tonn_limits_taken_bytes(limits) + bytes <=
           limits->limit_bytes + tonn_arenas_sum(device).yieldable_bytes;
}

bool tonn_arenas_yield_for(const tonn_pool *pool, const tonn_pool_request *request,
                           tonn_status refusal)
{
    tonn_device *device = tonn_pool_device(pool);
    const tonn_budget *full = full_budget(pool, request);
    if (!could_help(pool, request) ||
        (request->is_captured && !full && !could_satisfy_capture(device, request->bytes)) ||
        (refusal == TONN_OUT_OF_MEMORY &&
         !could_satisfy_driver(device, tonn_request_size(request))))
        return false;
    return (request->is_captured ? yield_one_on_thread : yield_one)(device, full);
}

uint64_t tonn_arenas_offer_for(const tonn_pool *pool, const tonn_pool_request *request)
{
    if (!could_help(pool, request))
        return 0;
    const tonn_device *device = tonn_pool_device(pool);
    uint64_t host_room = tonn_arenas_host_room(device);
    const tonn_arena *arena =
        tonn_arenas_next_yieldable(device, NULL, full_budget(pool, request), &host_room);
    return arena ? arena->offer : 0;
}

void tonn_arenas_yield_offer(tonn_device *device, uint64_t offer)
{
    while (!device->is_closing) {
        tonn_arena *arena = device->arenas;
        while (arena && arena->offer != offer)
            arena = arena->next;
        if (!arena || !tonn_arena_can_yield(arena))
            return;
        if (!arena->is_changing) {
            (void)yield(arena);
            return;
        }
        tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
    }
}

void tonn_arenas_explain_refusal(const tonn_device *device)
{
    uint64_t host_room = tonn_arenas_host_room(device), stuck_bytes = 0;
    for (const tonn_arena *arena = device->arenas; arena; arena = arena->next) {
        if (arena->state != TONN_ARENA_OFFERED)
            continue;
        if (tonn_os_clock_us() < arena->yields_from_us) {
            tonn_error_set("%s; an offered arena did not yield: %s", tonn_error_save().text,
                           arena->yield_failure);
            return;
        }
        stuck_bytes += tonn_pool_usage_of(arena->pool).live_bytes;
    }
    stuck_bytes -= yieldable_live_bytes(device, NULL);
    if (stuck_bytes && tonn_device_is_unified(device))
        tonn_error_set("%s; its offered arenas stay, since pausing frees nothing on unified memory",
                       tonn_error_save().text);
    else if (stuck_bytes)
        tonn_error_set("%s; %s of offered arenas could not be paused, with %s of arena.host_limit "
                       "left for their contents",
                       tonn_error_save().text, TONN_SIZE(stuck_bytes), TONN_SIZE(host_room));
}

void tonn_arenas_explain_shared_refusal(const tonn_device *device)
{
    const tonn_shared_quota *quota = tonn_device_shared_quota(device);
    uint64_t stuck_bytes = quota ? tonn_offers_stuck_bytes(quota) : 0;
    if (stuck_bytes)
        tonn_error_set("%s; the others have offered %s that cannot be paused, %s",
                       tonn_error_save().text, TONN_SIZE(stuck_bytes),
                       tonn_device_is_unified(device)
                           ? "since pausing frees nothing on unified memory"
                           : "as when a process is stopped or its arena.host_limit is too low");
}
