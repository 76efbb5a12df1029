/* Pausing, offering and resuming an arena. */
#include "arena/internal.h"
#include "budget/budget.h"
#include "text/text.h"
#include "trim/trim.h"

/* Even an idle stream takes a moment to reach a new fence. */
enum {
    LEAST_WAIT_MS = 50
};

static bool would_move_under_graph(tonn_pool *pool)
{
    if (tonn_settings_keep_addresses(tonn_pool_settings_of(pool)))
        return false;
    for (tonn_ref ref = 0; (ref = tonn_pool_next_live(pool, ref));)
        if (tonn_block_is_in_graph(pool, ref))
            return true;
    return tonn_pool_owner_of(pool)->graph_memory != NULL;
}

/* Refuses an arena whose memory someone else may be using, or would lose track of. */
static tonn_status check_can_pause(tonn_pool *pool, const char *verb)
{
    const char *device_name = tonn_pool_settings_of(pool)->name;
    for (tonn_ref ref = 0; (ref = tonn_pool_next_live(pool, ref));)
        if (tonn_block_is_exported(pool, ref))
            return TONN_FAIL(TONN_UNSUPPORTED,
                             "cannot %s %s on %s: %s is exported to another library or process; "
                             "release the export, or if it was sent, free it and destroy any graph "
                             "that uses it",
                             verb, tonn_pool_arena_name(pool).text, device_name,
                             tonn_pool_block_name(pool, ref).text);
    if (!would_move_under_graph(pool))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "cannot %s %s on %s: a captured graph uses its buffers, whose addresses would "
                     "change since it cannot remap pages; destroy the graph first",
                     verb, tonn_pool_arena_name(pool).text, device_name);
}

static void wake(tonn_arena *arena)
{
    tonn_pool_set_phase(arena->pool, TONN_POOL_AWAKE);
    tonn_arena_set_state(arena, TONN_ARENA_AWAKE);
}

/* Closes an awake arena to new work and waits for the old, or else changes nothing. */
static tonn_status make_idle(tonn_arena *arena, const tonn_idle_wait *wait)
{
    tonn_pool *pool = arena->pool;
    tonn_graphs_collect(arena->device);
    for (uint64_t until_us = 0;
         would_move_under_graph(pool) && tonn_graphs_await(arena->device, &until_us);)
        continue;
    tonn_status status = check_can_pause(pool, wait->verb);
    if (status != TONN_OK)
        return status;
    tonn_pool_set_phase(pool, TONN_POOL_CLOSING);
    tonn_streams_update_fast_path(arena->device);
    status = tonn_streams_await_pool(pool, wait);
    /* A call that was under way as the pool closed may have given a buffer to a graph. */
    if (status == TONN_OK)
        status = check_can_pause(pool, wait->verb);
    tonn_pool_set_phase(pool, status == TONN_OK ? TONN_POOL_IDLE : TONN_POOL_AWAKE);
    return status;
}

static tonn_status end_change(tonn_arena *arena, tonn_status status)
{
    tonn_arena_end_change(arena);
    tonn_device_unlock(arena->device);
    return status;
}

tonn_status tonn_arena_pause(tonn_arena *arena, tonn_pause_mode mode, uint64_t timeout_ms)
{
    if (mode != TONN_PAUSE_KEEP && mode != TONN_PAUSE_DISCARD)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %d is not a tonn_pause_mode", __func__,
                         (int)mode);
    const tonn_idle_wait wait = {.verb = "pause",
                                 .caller = __func__,
                                 .site = TONN_SITE,
                                 .deadline_us =
                                     tonn_os_deadline_us(tonn_max(timeout_ms, LEAST_WAIT_MS))};
    tonn_status status = tonn_arena_begin_change(arena, wait.deadline_us, __func__);
    if (status != TONN_OK)
        return status;
    if (arena->state == TONN_ARENA_PAUSED) {
        if (mode == TONN_PAUSE_DISCARD)
            tonn_pool_discard_contents(arena->pool);
        return end_change(arena, TONN_OK);
    }
    bool was_awake = arena->state == TONN_ARENA_AWAKE;
    if (was_awake && (status = make_idle(arena, &wait)) != TONN_OK)
        return end_change(arena, status);
    if ((status = tonn_arena_pause_idle(arena, mode, false)) != TONN_OK && was_awake)
        wake(arena);
    if (status == TONN_OK)
        tonn_arenas_announce(arena->device);
    return end_change(arena, status);
}

/* Pauses one offered arena if the waiter needs that. One that has been woken may have found memory
 * since its last try. */
static bool yield_to(const tonn_waiter *waiter)
{
    tonn_device *device = tonn_pool_device(waiter->pool);
    tonn_status refusal = waiter->is_woken ? TONN_OK : waiter->lack_of_memory;
    if (tonn_pool_obstacle(waiter->pool, waiter->request).shortfall_bytes)
        refusal = TONN_OVER_BUDGET;
    if (refusal == TONN_OK)
        return false;
    /* A copy, since the waiter may leave while the lock is released. */
    const tonn_pool_request request = *waiter->request;
    device->limits.refusing_budget = NULL;
    if (request.budget)
        request.budget->holds++;
    bool has_yielded = tonn_arenas_yield_for(waiter->pool, &request, refusal);
    if (request.budget)
        request.budget->holds--;
    return has_yielded;
}

/* The requests that already wait get the room now. They would starve if they had to catch the arena
 * between this offer and the owner's next resume. In a shared budget, that resume gives way
 * instead, since an earlier request may be in another process. */
static void serve_waiters(tonn_device *device)
{
    const tonn_waiter *waiter;
    for (uint64_t ticket = 0; device->offered_count && !tonn_device_shared_quota(device) &&
                              (waiter = tonn_waiters_next_in_turn(device, ticket));) {
        ticket = waiter->ticket;
        /* Only a limit tells whether one pause was enough. */
        bool may_need_more = tonn_pool_obstacle(waiter->pool, waiter->request).shortfall_bytes;
        ticket += !(yield_to(waiter) && may_need_more);
    }
    tonn_waiters_wake_all(device);
}

tonn_status tonn_arena_offer(tonn_arena *arena)
{
    const tonn_idle_wait wait = {
        .verb = "offer", .caller = __func__, .site = TONN_SITE, .deadline_us = UINT64_MAX};
    tonn_status status = tonn_arena_begin_change(arena, UINT64_MAX, __func__);
    if (status != TONN_OK)
        return status;
    if (arena->state != TONN_ARENA_AWAKE || (status = make_idle(arena, &wait)) != TONN_OK)
        return end_change(arena, status);
    tonn_device *device = arena->device;
    tonn_arena_set_state(arena, TONN_ARENA_OFFERED);
    tonn_arena_move_to_back(arena);
    arena->offer = tonn_arenas_next_offer(device);
    arena->yields_from_us = 0;
    tonn_on_arena(arena->pool, TONN_ON_ARENA_OFFER);
    tonn_arena_end_change(arena);
    tonn_arenas_announce(device);
    serve_waiters(device);
    tonn_device_unlock(device);
    return TONN_OK;
}

/* A resume changes the arena only during each try. So while it waits for room, other threads and
 * reclaim callbacks can free its buffers, resume it or destroy it. */
typedef struct resumption {
    tonn_demand demand; /* first, so that a pointer to it is one to this */
    tonn_pool_request request;
    tonn_arena *arena;
    uint32_t number; /* the arena's, as the call began */
} resumption;

static tonn_status update_request(tonn_demand *demand)
{
    resumption *self = (resumption *)demand;
    const tonn_arena *arena = self->arena;
    if (arena->pool != demand->pool || tonn_pool_owner_of(demand->pool)->number != self->number)
        return TONN_FAIL(TONN_STALE_HANDLE, "tonn_arena_resume: the arena was destroyed");
    self->request.bytes =
        arena->state == TONN_ARENA_PAUSED ? tonn_pool_usage_of(demand->pool).live_bytes : 0;
    return TONN_OK;
}

static void finish_resume(tonn_arena *arena)
{
    wake(arena);
    tonn_on_arena(arena->pool, TONN_ON_ARENA_RESUME);
}

static tonn_status try_resume(tonn_demand *demand)
{
    tonn_arena *arena = ((resumption *)demand)->arena;
    tonn_driver_link *driver = &arena->device->driver;
    tonn_status status = TONN_OK;
    while (status == TONN_OK && arena->is_changing && arena->state == TONN_ARENA_PAUSED) {
        tonn_signal_wait(&driver->changed, &driver->lock, 0);
        status = update_request(demand);
    }
    if (status != TONN_OK || arena->state != TONN_ARENA_PAUSED)
        return status;
    arena->is_changing = true;
    if ((status = tonn_pool_resume(arena->pool)) == TONN_OK) {
        finish_resume(arena);
        tonn_pool_discard_contents(arena->pool);
    }
    tonn_arena_end_change(arena);
    return status;
}

/* Needs the lock, and releases it. */
static tonn_status resume_paused(tonn_arena *arena, uint64_t timeout_ms, uint64_t ticket,
                                 tonn_site site)
{
    tonn_device *device = arena->device;
    const tonn_pool_owner owner = *tonn_pool_owner_of(arena->pool);
    resumption self = {.demand = {.pool = arena->pool,
                                  .request = &self.request,
                                  .update = update_request,
                                  .try_once = try_resume,
                                  .ticket = ticket},
                       .request = tonn_pool_resume_request(arena->pool),
                       .arena = arena,
                       .number = owner.number};
    self.request.label = owner.label[0] ? owner.label : NULL;
    tonn_status status = tonn_demand_meet(&self.demand, timeout_ms, site);
    if ((tonn_is_refusal(status) || status == TONN_TIMEOUT) && arena->pool == self.demand.pool &&
        arena->state == TONN_ARENA_PAUSED)
        tonn_on_arena(arena->pool, TONN_ON_ARENA_REFUSAL);
    /* Other threads may be waiting to resume it too, or for the room that a failed try had. */
    if (status == TONN_OK)
        tonn_waiters_wake_pool(self.demand.pool);
    else
        tonn_device_wake_waiters(device);
    tonn_device_unlock(device);
    return status;
}

/* A resume with no timeout joins no queue. It could then take the room straight back from the
 * request that its arena has just yielded to, and an owner that did so each time would starve that.
 */
static bool would_overtake(const tonn_arena *arena)
{
    const tonn_waiter *first = tonn_waiters_earliest(arena->device);
    if (!first || tonn_pool_obstacle(first->pool, first->request).shortfall_bytes)
        return false;
    tonn_pool_request both = {.bytes = first->request->bytes +
                                       tonn_pool_usage_of(arena->pool).live_bytes,
                              .budget = first->request->budget};
    return tonn_pool_obstacle(first->pool, &both).shortfall_bytes;
}

static tonn_status resume(tonn_arena *arena, uint64_t timeout_ms, uint64_t ticket, tonn_site site)
{
    tonn_status status =
        tonn_arena_begin_change(arena, tonn_os_deadline_us(timeout_ms), "tonn_arena_resume");
    if (status != TONN_OK)
        return status;
    if (arena->state == TONN_ARENA_OFFERED)
        finish_resume(arena);
    if (arena->state == TONN_ARENA_AWAKE)
        return end_change(arena, TONN_OK);
    if (!timeout_ms && would_overtake(arena)) {
        tonn_on_arena(arena->pool, TONN_ON_ARENA_REFUSAL);
        return end_change(arena,
                          TONN_FAIL(TONN_OVER_BUDGET,
                                    "cannot resume %s on %s: an earlier request is taking "
                                    "the room; give a timeout to wait for it",
                                    tonn_pool_arena_name(arena->pool).text, arena->device->name));
    }
    tonn_arena_end_change(arena);
    return resume_paused(arena, timeout_ms, ticket, site);
}

/* Also for a reclaim callback that throws. */
static void stop_blocking(void *device)
{
    ((tonn_device *)device)->blocking_count--;
}

tonn_status tonn_arena_resume(tonn_arena *arena, uint64_t timeout_ms)
{
    tonn_status status = tonn_arena_lock(arena, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device *device = arena->device;
    device->blocking_count++;
    const tonn_way_given given =
        tonn_other_processes_give_way(arena, tonn_os_deadline_us(timeout_ms));
    tonn_device_unlock(device);
    if (timeout_ms)
        timeout_ms -= tonn_min(given.waited_us / 1000, timeout_ms - 1);
    TONN_UNWIND_GUARD guard = {stop_blocking, device};
    status = resume(arena, timeout_ms, given.ticket, TONN_SITE);
    tonn_unwind_guard_dismiss(&guard);
    tonn_other_processes_end_way(device, given);
    stop_blocking(device);
    return status;
}
