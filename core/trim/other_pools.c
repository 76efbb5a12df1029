/* Trimming the pools of this process that draw on the same memory as one that was refused. */
#include "observe/observe.h"
#include "trim/trim.h"

#include <string.h>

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
    const tonn_pool_settings *settings = tonn_pool_settings_of(pool);
    if (job->lacks_host_memory && settings->host_accounts->is_on_host)
        return true;
    return settings->is_host == tonn_pool_settings_of(job->pool)->is_host &&
           (settings->is_host || is_same_card(device->entry, job->asker->entry));
}

static void trim_pool(trim *job, tonn_device *device, tonn_pool *pool)
{
    if (pool == job->pool || !holds_what_is_lacking(job, device, pool))
        return;
    tonn_device_lock(device);
    uint64_t released_before = tonn_pool_usage_of(pool).released_bytes;
    if (tonn_pool_trim_finished(pool, 0) && job->awaited_bytes &&
        tonn_pool_is_worth_awaiting(pool, job->awaited_bytes))
        (void)tonn_pool_trim(pool, 0);
    if (tonn_pool_usage_of(pool).released_bytes != released_before) {
        job->has_gained = true;
        if (pool != device->host_pool)
            tonn_on_change(device, "release", device->limits.reserved_bytes, NULL);
    }
    tonn_device_unlock(device);
}

static void trim_device(tonn_device *device, void *job)
{
    /* An emulated device shares its memory with no other. */
    if (tonn_device_is_emulated(device))
        return;
    for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(device, pool));)
        trim_pool(job, device, pool);
}

bool tonn_other_pools_trim(tonn_pool *pool, uint64_t awaited_bytes)
{
    const tonn_pool_settings *settings = tonn_pool_settings_of(pool);
    const tonn_host_account *accounts = settings->host_accounts;
    bool was_refused = accounts[TONN_MEMORY_DEVICE].was_refused ||
                       (!settings->is_host && accounts[TONN_MEMORY_MANAGED].was_refused);
    /* Other devices' pools are trimmed only if it is the host's memory that is short. */
    trim job = {.asker = settings->device,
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
