/* The application's reclaim callbacks.
 *
 * A callback is called again for as long as it gains room. It has gained if the load of the full
 * budget fell, or if it freed more there than it allocated: other threads may take that room before
 * it returns. */
#include <stdlib.h>

#include "base/unwind.h"
#include "budget/internal.h"
#include "util/numbers.h"

/* A callback may have another thread do its freeing, and that gain is hidden if a third thread
 * takes the room. So a call during which others allocated counts as a gain, up to this many
 * times. */
enum {
    MOST_DOUBTS = 4
};

/* Stays in its device's list, guarded by the lock, for as long as anybody holds it. */
typedef struct tonn_reclaimer {
    tonn_reclaim_function function; /* NULL once removed */
    void *user_data;
    int priority;
    size_t holds; /* one until it is removed, and one for each thread that is calling it */
    struct tonn_reclaimer *next;
} reclaimer;

/* The state of one request while it calls the callbacks. */
typedef struct reclaim_run {
    tonn_retry *retry;
    tonn_status status;
    reclaimer *asked;    /* the one being called, which is held */
    int64_t freed_bytes; /* by all its calls, less what they allocated */
    uint64_t least_loads;
    /* gained since the loads were least, which others must have taken again */
    uint64_t retaken_bytes;
    uint64_t most_load; /* of a full budget */
    unsigned doubt_count;
} reclaim_run;

static void release(tonn_device *device, reclaimer *item)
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

/* The sum over the device and every budget that the request is in. Which is full may change. */
static uint64_t loads_around(const tonn_retry *retry)
{
    uint64_t sum = tonn_load_of(retry->device, NULL);
    for (const tonn_budget *budget = retry->request->budget; budget; budget = budget->parent)
        sum += tonn_budget_load(budget);
    return sum;
}

static bool goes_on(const reclaim_run *run)
{
    return tonn_is_refusal(run->status) && !run->retry->device->is_closing &&
           !tonn_retry_is_behind(run->retry);
}

/* If other threads always take what a callback frees, the calls would never end. So such gains
 * count only until the timeout, or until they add up to all that the budget held. By then the
 * callback has had the chance to free everything. */
static bool counts_as_gain(reclaim_run *run, uint64_t gained_bytes)
{
    uint64_t loads = loads_around(run->retry);
    run->retaken_bytes = loads < run->least_loads ? 0 : run->retaken_bytes + gained_bytes;
    run->least_loads = tonn_min(run->least_loads, loads);
    return gained_bytes && (!run->retaken_bytes || (run->retaken_bytes <= run->most_load &&
                                                    tonn_os_clock_us() < run->retry->deadline_us));
}

/* Calls the callback, and tries the allocation again. True if the callback is worth another
 * call. */
static bool ask(reclaim_run *run)
{
    tonn_device *device = run->retry->device;
    uint64_t bytes = run->retry->request->bytes;
    tonn_obstacle obstacle = tonn_retry_obstacle(run->retry);
    const tonn_pressure pressure = {
        .struct_size = sizeof pressure,
        .device = device,
        .budget = obstacle.budget ? obstacle.budget->name : NULL,
        .request_bytes = bytes,
        .wanted_bytes = obstacle.shortfall_bytes ? obstacle.shortfall_bytes : bytes};
    const reclaimer called = *run->asked;
    tonn_reclaim_tally tally = {.device = device, .budget = obstacle.budget};
    uint64_t load = tonn_load_of(device, obstacle.budget);
    uint64_t allocation_count = device->limits.allocation_count;
    tonn_device_unlock(device);
    tonn_tally_of_thread = &tally;
    called.function(&pressure, called.user_data);
    tonn_tally_of_thread = NULL;
    tonn_device_lock(device);
    int64_t fall = (int64_t)(load - tonn_load_of(device, obstacle.budget));
    int64_t gain = fall > tally.freed_bytes ? fall : tally.freed_bytes;
    run->freed_bytes += tally.freed_bytes;
    run->most_load = tonn_max(run->most_load, load);
    bool have_others_allocated =
        device->limits.allocation_count != allocation_count + tally.allocation_count;
    bool has_gained = counts_as_gain(run, gain > 0 ? (uint64_t)gain : 0) ||
                      (have_others_allocated && run->doubt_count++ < MOST_DOUBTS);
    run->status = tonn_retry_in_turn(run->retry);
    return has_gained;
}

/* Calls each in turn. True if a later one gained something, which may let an earlier one do
 * more. */
static bool ask_all(reclaim_run *run)
{
    tonn_device *device = run->retry->device;
    bool is_worth_another = false;
    reclaimer *item = device->reclaimers;
    for (bool is_first = true; item && goes_on(run); is_first = false) {
        run->asked = item;
        item->holds++;
        while (item->function && goes_on(run) && ask(run))
            is_worth_another |= !is_first;
        reclaimer *next = item->next;
        release(device, item);
        item = next;
    }
    return is_worth_another;
}

/* One callback may allocate what another frees, so a round must gain as a whole to earn another. */
static void ask_in_rounds(reclaim_run *run)
{
    uint64_t least_loads = run->least_loads;
    int64_t most_freed_bytes = 0;
    while (ask_all(run)) {
        uint64_t loads = loads_around(run->retry);
        if (loads >= least_loads && run->freed_bytes <= most_freed_bytes)
            return;
        least_loads = tonn_min(least_loads, loads);
        if (run->freed_bytes > most_freed_bytes)
            most_freed_bytes = run->freed_bytes;
    }
}

static void end_unwound(void *argument)
{
    const reclaim_run *run = argument;
    tonn_device *device = run->retry->device;
    tonn_tally_of_thread = NULL;
    tonn_device_lock(device);
    release(device, run->asked);
    tonn_pressure_leave(device);
    tonn_device_unlock(device);
}

tonn_status tonn_retry_reclaim(tonn_retry *retry, tonn_status refusal)
{
    reclaim_run run = {.retry = retry, .status = refusal, .least_loads = loads_around(retry)};
    tonn_pressure_enter(retry->device);
    TONN_UNWIND_GUARD guard = {end_unwound, &run};
    ask_in_rounds(&run);
    tonn_unwind_guard_dismiss(&guard);
    tonn_pressure_leave(retry->device);
    return run.status;
}

tonn_status tonn_reclaim_add(tonn_device *device, int priority, tonn_reclaim_function function,
                             void *user_data)
{
    tonn_status status = tonn_device_check(device, __func__);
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
    tonn_status status = tonn_device_check(device, __func__);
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
        while (item->holds > 1 && !tonn_tally_of_thread)
            tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
        release(device, item);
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
        release(device, device->reclaimers);
}
