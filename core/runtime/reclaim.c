/* The application's reclaim callbacks.
 *
 * A call gains if the load of the full budget falls, or if the callback frees more there than it
 * allocates: other threads may take that room before it returns. */
#include <stdlib.h>

#include "base/unwind.h"
#include "runtime/pressure.h"
#include "util/numbers.h"

/* A callback may have another thread do its freeing. That gain is hidden if a third takes the room,
 * so a call during which others allocated gets the benefit of the doubt, so many times. */
enum {
    MOST_DOUBTS = 4
};

/* Stays in its device's list, guarded by the lock, for as long as anybody holds it. */
typedef struct tonn_reclaimer {
    tonn_reclaim_function function; /* NULL once removed */
    void *user_data;
    int priority;
    size_t holds; /* one until it is removed, and one for each thread that is at it */
    struct tonn_reclaimer *next;
} reclaimer;

/* One request's asking. */
typedef struct campaign {
    tonn_claim *claim;
    tonn_status status;
    reclaimer *asked;    /* which it holds */
    int64_t freed_bytes; /* by all its calls, less what they allocated */
    uint64_t least_loads;
    uint64_t retaken_bytes; /* gained since the loads were least, and so taken again */
    uint64_t most_load;     /* of a full budget */
    unsigned doubt_count;
} campaign;

static _Thread_local tonn_reclaim_tally *tally_of_thread;

tonn_reclaim_tally *tonn_reclaim_tally_of_thread(void)
{
    return tally_of_thread;
}

static void let_go(tonn_device *device, reclaimer *item)
{
    if (--item->holds) {
        tonn_signal_raise(&device->driver.changed);
        return;
    }
    reclaimer **link = &device->reclaimers;
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    free(item);
}

uint64_t tonn_reclaim_load(const tonn_pool *pool, const tonn_budget *budget)
{
    return budget ? tonn_budget_load(budget)
                  : tonn_pool_promised_bytes(pool) + pool->budgets.charged_bytes;
}

/* The sum over the device and every budget that the request is in. Which is full may change. */
static uint64_t loads_around(const tonn_claim *claim)
{
    const tonn_pool *pool = &claim->stream->device->pool;
    uint64_t sum = tonn_reclaim_load(pool, NULL);
    for (const tonn_budget *budget = claim->request->budget; budget; budget = budget->parent)
        sum += tonn_budget_load(budget);
    return sum;
}

static bool goes_on(const campaign *effort)
{
    return tonn_is_refusal(effort->status) && !effort->claim->stream->device->is_closing &&
           !tonn_claim_is_behind(effort->claim);
}

/* Gains that are always taken again would never end. So they count only until they add up to all
 * that the budget held, by when a callback has had the chance to free everything, or until the
 * timeout. */
static bool counts_as_gain(campaign *effort, uint64_t gained_bytes)
{
    uint64_t loads = loads_around(effort->claim);
    effort->retaken_bytes = loads < effort->least_loads ? 0 : effort->retaken_bytes + gained_bytes;
    effort->least_loads = tonn_min(effort->least_loads, loads);
    return gained_bytes &&
           (!effort->retaken_bytes || (effort->retaken_bytes <= effort->most_load &&
                                       tonn_os_clock_us() < effort->claim->deadline_us));
}

/* Calls it and tries again. True if it is worth another call. */
static bool ask(campaign *effort)
{
    tonn_device *device = effort->claim->stream->device;
    const tonn_pool *pool = &device->pool;
    uint64_t bytes = effort->claim->request->bytes;
    tonn_obstacle obstacle = tonn_pool_obstacle(pool, effort->claim->request);
    const tonn_pressure pressure = {
        .struct_size = sizeof pressure,
        .device = device,
        .budget = obstacle.budget ? obstacle.budget->name : NULL,
        .request_bytes = bytes,
        .wanted_bytes = obstacle.shortfall_bytes ? obstacle.shortfall_bytes : bytes};
    const reclaimer called = *effort->asked;
    tonn_reclaim_tally tally = {.device = device, .budget = obstacle.budget};
    uint64_t load = tonn_reclaim_load(pool, obstacle.budget);
    uint64_t allocation_count = pool->allocation_count;
    tonn_device_unlock(device);
    tally_of_thread = &tally;
    called.function(&pressure, called.user_data);
    tally_of_thread = NULL;
    tonn_device_lock(device);
    int64_t fall = (int64_t)(load - tonn_reclaim_load(pool, obstacle.budget));
    int64_t gain = fall > tally.freed_bytes ? fall : tally.freed_bytes;
    effort->freed_bytes += tally.freed_bytes;
    effort->most_load = tonn_max(effort->most_load, load);
    bool have_others_allocated =
        pool->allocation_count != allocation_count + tally.allocation_count;
    bool has_gained = counts_as_gain(effort, gain > 0 ? (uint64_t)gain : 0) ||
                      (have_others_allocated && effort->doubt_count++ < MOST_DOUBTS);
    effort->status = tonn_claim_try_in_turn(effort->claim);
    return has_gained;
}

/* True if a callback gained something after an earlier one had its turn, which may now do more. */
static bool ask_all(campaign *effort)
{
    tonn_device *device = effort->claim->stream->device;
    bool is_worth_another = false;
    reclaimer *item = device->reclaimers;
    for (bool is_first = true; item && goes_on(effort); is_first = false) {
        effort->asked = item;
        item->holds++;
        while (item->function && goes_on(effort) && ask(effort))
            is_worth_another |= !is_first;
        reclaimer *next = item->next;
        let_go(device, item);
        item = next;
    }
    return is_worth_another;
}

/* One callback may allocate what another frees, so a round must gain as a whole to earn another. */
static void ask_in_rounds(campaign *effort)
{
    uint64_t least_loads = effort->least_loads;
    int64_t most_freed_bytes = 0;
    while (ask_all(effort)) {
        uint64_t loads = loads_around(effort->claim);
        if (loads >= least_loads && effort->freed_bytes <= most_freed_bytes)
            return;
        least_loads = tonn_min(least_loads, loads);
        if (effort->freed_bytes > most_freed_bytes)
            most_freed_bytes = effort->freed_bytes;
    }
}

static void end_unwound(void *argument)
{
    const campaign *effort = argument;
    tonn_device *device = effort->claim->stream->device;
    tally_of_thread = NULL;
    tonn_device_lock(device);
    let_go(device, effort->asked);
    tonn_pressure_leave(device);
    tonn_device_unlock(device);
}

tonn_status tonn_claim_reclaim(tonn_claim *claim, tonn_status refusal)
{
    campaign effort = {.claim = claim, .status = refusal, .least_loads = loads_around(claim)};
    tonn_pressure_enter(claim->stream->device);
    TONN_UNWIND_GUARD guard = {end_unwound, &effort};
    ask_in_rounds(&effort);
    tonn_unwind_guard_dismiss(&guard);
    tonn_pressure_leave(claim->stream->device);
    return effort.status;
}

tonn_status tonn_reclaim_add(tonn_device *device, int priority, tonn_reclaim_function function,
                             void *user_data)
{
    tonn_status status = tonn_device_admit(device, __func__);
    if (status != TONN_OK)
        return status;
    if (!function)
        return TONN_FAIL_NULL("function");
    reclaimer *item = malloc(sizeof *item);
    if (!item)
        return TONN_FAIL_HOST_MEMORY("a reclaim callback");
    tonn_device_lock(device);
    reclaimer **link = &device->reclaimers;
    while (*link && (*link)->priority >= priority)
        link = &(*link)->next;
    *item = (reclaimer){function, user_data, priority, 1, *link};
    *link = item;
    tonn_device_wake_waiters(device);
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_reclaim_remove(tonn_device *device, tonn_reclaim_function function,
                                void *user_data)
{
    tonn_status status = tonn_device_admit(device, __func__);
    if (status != TONN_OK)
        return status;
    if (!function)
        return TONN_FAIL_NULL("function");
    tonn_device_lock(device);
    reclaimer *item = device->reclaimers;
    while (item && (item->function != function || item->user_data != user_data))
        item = item->next;
    if (item) {
        item->function = NULL;
        while (item->holds > 1 && !tally_of_thread)
            tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
        let_go(device, item);
    } else {
        status = TONN_FAIL(TONN_STALE_HANDLE, "%s: %s has no such callback with that user_data",
                           __func__, device->name);
    }
    tonn_device_unlock(device);
    return status;
}

void tonn_reclaimers_destroy(tonn_device *device)
{
    while (device->reclaimers)
        let_go(device, device->reclaimers);
}
