#include "runtime/other_pools.h"

#include <stddef.h>
#include <string.h>

#include "runtime/recording.h"
#include "runtime/registry.h"

typedef struct trim {
    const tonn_device *asker;
    const tonn_pool *pool;
    bool lacks_host_memory;
    uint64_t awaited_bytes;
    bool has_gained;
} trim;

/* One driver may give its partitions of a card the same address, so there the ordinal decides. */
static bool is_same_card(const tonn_device_entry *a, const tonn_device_entry *b)
{
    if (strcmp(a->plugin->name, b->plugin->name) == 0)
        return a->ordinal == b->ordinal;
    return tonn_device_entry_is_same_card(a, b);
}

static bool holds_what_is_lacking(const trim *job, const tonn_device *device, const tonn_pool *pool)
{
    if (job->lacks_host_memory && pool->settings.host_accounts->is_on_host)
        return true;
    return pool->settings.is_host == job->pool->settings.is_host &&
           (pool->settings.is_host || is_same_card(device->entry, job->asker->entry));
}

static void trim_pool(trim *job, tonn_device *device, tonn_pool *pool)
{
    if (pool == job->pool || !holds_what_is_lacking(job, device, pool))
        return;
    tonn_device_lock(device);
    uint64_t released_before = pool->released_bytes;
    if (tonn_pool_trim_finished(pool, 0) && job->awaited_bytes &&
        tonn_pool_is_worth_awaiting(pool, job->awaited_bytes))
        (void)tonn_pool_trim(pool, 0);
    if (pool->released_bytes != released_before) {
        job->has_gained = true;
        if (!pool->settings.is_host)
            tonn_record_change(device, "trim", pool->reserved_bytes, NULL);
    }
    tonn_device_unlock(device);
}

static void trim_device(tonn_device *device, void *job)
{
    /* Each emulated device has make-believe memory of its own. */
    if (tonn_device_is_emulated(device))
        return;
    trim_pool(job, device, &device->pool);
    trim_pool(job, device, &device->host_pool);
}

bool tonn_other_pools_trim(tonn_pool *pool, uint64_t awaited_bytes)
{
    _Static_assert(offsetof(tonn_device, driver) == 0, "a driver is where its device starts");
    const tonn_host_account *accounts = pool->settings.host_accounts;
    bool was_refused = accounts[TONN_MEMORY_DEVICE].was_refused ||
                       (!pool->settings.is_host && accounts[TONN_MEMORY_MANAGED].was_refused);
    /* It waits for unrelated devices only if the host has refused, and not merely the driver. */
    trim job = {.asker = (const tonn_device *)pool->driver,
                .pool = pool,
                .lacks_host_memory = was_refused || (accounts->is_on_host && !awaited_bytes),
                .awaited_bytes = awaited_bytes};
    if (tonn_device_is_emulated(job.asker))
        return false;
    tonn_error_message earlier = tonn_error_save();
    tonn_registry_visit(trim_device, &job);
    tonn_error_restore(&earlier);
    return job.has_gained;
}
