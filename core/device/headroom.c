/* Budgets of "what is free, less some". */
#include "device/device.h"

#include <stdio.h>

#include "text/text.h"
#include "util/numbers.h"

static uint64_t less_headroom(const tonn_device *device, uint64_t free_bytes)
{
    return free_bytes - tonn_min(free_bytes, device->headroom_bytes);
}

static void note_origin(tonn_device *device, uint64_t free_bytes)
{
    snprintf(device->limits.origin, sizeof device->limits.origin,
             " (%s was free, less a headroom of %s)", TONN_SIZE(free_bytes),
             TONN_SIZE(device->headroom_bytes));
}

uint64_t tonn_headroom_resolve(tonn_device *device, uint64_t amount)
{
    if (amount == TONN_AMOUNT_UNSET || !(amount & TONN_AMOUNT_HEADROOM))
        return amount;
    uint64_t free_bytes = 0;
    device->headroom_bytes = amount & ~TONN_AMOUNT_HEADROOM;
    device->awaits_headroom = !tonn_device_free_bytes(device, &free_bytes);
    if (!device->awaits_headroom)
        note_origin(device, free_bytes);
    return less_headroom(device, free_bytes);
}

tonn_status tonn_headroom_settle(tonn_device *device)
{
    uint64_t free_bytes = 0;
    if (!device->awaits_headroom)
        return TONN_OK;
    if (!tonn_device_free_bytes(device, &free_bytes))
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot use a budget of what is free on %s: its driver does not tell free "
                         "memory; give that device a size or a percentage",
                         device->name);
    uint64_t limit_bytes = less_headroom(device, free_bytes);
    tonn_device_lock(device);
    if (limit_bytes < device->limits.limit_bytes) {
        device->limits.limit_bytes = limit_bytes;
        for (tonn_pool *pool = device->limits.first_pool; pool; pool = tonn_pool_next(pool))
            tonn_pool_configure(pool);
        note_origin(device, free_bytes);
    }
    tonn_device_unlock(device);
    device->awaits_headroom = false;
    return TONN_OK;
}
