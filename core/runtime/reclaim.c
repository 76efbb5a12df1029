/* The application's reclaim callbacks. */
#include <stdlib.h>

#include "runtime/pressure.h"

enum {
    MOST_GAINS = 256,
    /* Other threads may take what a callback frees, before its gain can be seen. */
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

typedef struct campaign {
    tonn_claim *claim;
    tonn_status status;
    unsigned gains;
    unsigned doubts;
} campaign;

static _Thread_local bool is_reclaiming;

bool tonn_is_reclaiming(void)
{
    return is_reclaiming;
}

static void let_go(tonn_device *device, reclaimer *item)
{
    if (--item->holds) {
        tonn_signal_raise(&device->port.changed);
        return;
    }
    reclaimer **link = &device->reclaimers;
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    free(item);
}

static uint64_t load_of(const tonn_pool *pool, const tonn_budget *budget)
{
    return budget ? tonn_budget_load(budget)
                  : tonn_pool_promised_bytes(pool) + pool->budgets.charged_bytes;
}

static bool goes_on(const campaign *effort)
{
    return tonn_is_refusal(effort->status) && effort->gains < MOST_GAINS &&
           !effort->claim->stream->device->is_closing;
}

/* Calls it and tries again. True if it is worth another call. */
static bool ask(campaign *effort, const reclaimer *item)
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
    const reclaimer called = *item;
    uint64_t load = load_of(pool, obstacle.budget), allocations = pool->allocation_count;
    tonn_device_unlock(device);
    is_reclaiming = true;
    called.function(&pressure, called.user_data);
    is_reclaiming = false;
    tonn_device_lock(device);
    bool gained = load_of(pool, obstacle.budget) < load ||
                  (pool->allocation_count != allocations && effort->doubts++ < MOST_DOUBTS);
    effort->gains += gained;
    effort->status = tonn_claim_try(effort->claim);
    return gained;
}

/* True if a callback gained something after an earlier one had its turn, which may now do more. */
static bool ask_all(campaign *effort)
{
    tonn_device *device = effort->claim->stream->device;
    bool is_worth_another = false;
    reclaimer *item = device->reclaimers;
    for (bool is_first = true; item && goes_on(effort); is_first = false) {
        item->holds++;
        while (item->function && goes_on(effort) && ask(effort, item))
            is_worth_another |= !is_first;
        reclaimer *next = item->next;
        let_go(device, item);
        item = next;
    }
    return is_worth_another;
}

tonn_status tonn_claim_reclaim(tonn_claim *claim, tonn_status refusal)
{
    campaign effort = {.claim = claim, .status = refusal};
    while (ask_all(&effort))
        continue;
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
    tonn_pressure_relieve(device);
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
        while (item->holds > 1 && !is_reclaiming)
            tonn_signal_wait(&device->port.changed, &device->port.lock, 0);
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
