#include "runtime/headroom.h"

#include <stdio.h>

#include "base/numbers.h"
#include "base/os_sharing.h"
#include "base/text.h"

/* Where memory is the host's, a driver's figure leaves out the page cache and the process's own
 * limits. An emulated device's memory is make-believe, whatever machine it plays. */
static bool measure_free(const tonn_device *device, uint64_t *out)
{
    const tonn_listing *listing = device->listing;
    const tonn_plugin *plugin = listing->plugin;
    bool is_known = listing->info.unified_memory && listing->info.type != TONN_DEVICE_EMULATED &&
                    tonn_os_available_bytes("", out);
    if (!is_known && plugin->table.device_free_bytes)
        is_known =
            plugin->table.device_free_bytes(plugin->driver, listing->ordinal, out) == TONN_OK;
    *out = is_known ? tonn_min(*out, listing->info.total_bytes) : listing->info.total_bytes;
    return is_known;
}

static uint64_t less_headroom(const tonn_device *device, uint64_t free_bytes)
{
    return free_bytes - tonn_min(free_bytes, device->headroom_bytes);
}

static void note_origin(tonn_device *device, uint64_t free_bytes)
{
    snprintf(device->limit_origin, sizeof device->limit_origin,
             " (%s was free, less a headroom of %s)", TONN_SIZE(free_bytes),
             TONN_SIZE(device->headroom_bytes));
}

uint64_t tonn_headroom_resolve(tonn_device *device, uint64_t amount)
{
    if (amount == TONN_AMOUNT_UNSET || !(amount & TONN_AMOUNT_HEADROOM))
        return amount;
    uint64_t free_bytes = 0;
    device->headroom_bytes = amount & ~TONN_AMOUNT_HEADROOM;
    device->awaits_headroom = !measure_free(device, &free_bytes);
    if (!device->awaits_headroom)
        note_origin(device, free_bytes);
    return less_headroom(device, free_bytes);
}

tonn_status tonn_headroom_settle(tonn_device *device)
{
    uint64_t free_bytes = 0;
    if (!device->awaits_headroom)
        return TONN_OK;
    if (!measure_free(device, &free_bytes))
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot use a budget of what is free on %s: its driver does not tell free "
                         "memory; give that device a size or a percentage",
                         device->name);
    uint64_t limit_bytes = less_headroom(device, free_bytes);
    tonn_device_lock(device);
    if (limit_bytes < device->pool.settings.limit_bytes) {
        tonn_pool_lower_limit(&device->pool, limit_bytes);
        note_origin(device, free_bytes);
    }
    tonn_device_unlock(device);
    device->awaits_headroom = false;
    return TONN_OK;
}
