#include "emu/device/device.h"

#include "emu/device/faults.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A version 8 (custom) UUID that ends in the ordinal, so it is the same in every run. */
static void make_uuid(size_t ordinal, uint8_t uuid[16])
{
    static const uint8_t prefix[14] = {'t', 'o', 'n', 'n', 'e', 'm', 0x80, 0, 0x80};
    memcpy(uuid, prefix, sizeof prefix);
    uuid[14] = (uint8_t)(ordinal >> 8);
    uuid[15] = (uint8_t)ordinal;
}

tonn_status tonn_emu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out)
{
    tonn_driver_device_info info = driver->machine.specs[ordinal].info;
    if (!info.name[0])
        (void)snprintf(info.name, sizeof info.name, "Emulated GPU %zu", ordinal);
    make_uuid(ordinal, info.uuid);
    info.type = TONN_DEVICE_EMULATED;
    info.dlpack_type = 1; /* kDLCPU */
    info.capabilities = TONN_CAN_POINT | TONN_CAN_MANAGE | TONN_CAN_DEFER | TONN_CAN_GATE |
                        TONN_CAN_SHARE_EVENTS |
                        (info.page_bytes ? TONN_CAN_REMAP | TONN_CAN_SEND : 0);
    info.wants_marks = driver->poison || driver->guard;
    /* A device from a profile rounds sizes up as its driver would, so that plans hold on that
     * machine. */
    info.is_exact = strcmp(info.vendor, "tonnage") == 0;
    info.struct_size = out->struct_size; /* an older core's is smaller */
    memcpy(out, &info, info.struct_size < sizeof info ? info.struct_size : sizeof info);
    return TONN_OK;
}

static uint64_t free_bytes_with(const tonn_driver_device *device, uint64_t used_bytes)
{
    uint64_t unused_bytes = device->spec->info.total_bytes - used_bytes;
    return unused_bytes - tonn_min(unused_bytes, tonn_emu_taken_bytes(device));
}

tonn_status tonn_emu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    tonn_driver_device *device = &driver->devices[ordinal];
    *out = free_bytes_with(device, atomic_load(&device->used_bytes));
    return tonn_emu_check_alive(device);
}

/* An emulated device has no context to create, so it is usable as soon as the driver is open. */
tonn_status tonn_emu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    *out = &driver->devices[ordinal];
    return tonn_emu_check_alive(*out);
}

void tonn_emu_device_close(tonn_driver_device *device)
{
    (void)device;
}

void *tonn_emu_device_native(tonn_driver *driver, size_t ordinal)
{
    return &driver->devices[ordinal];
}

void *tonn_emu_device_context(tonn_driver_device *device)
{
    return device->driver;
}

tonn_status tonn_emu_charge(tonn_driver_device *device, uint64_t bytes)
{
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    uint64_t total_bytes = device->spec->info.total_bytes;
    uint64_t used_bytes = atomic_load(&device->used_bytes);
    do {
        uint64_t free_bytes = free_bytes_with(device, used_bytes);
        if (bytes > free_bytes)
            return device->host->fail(TONN_OUT_OF_MEMORY,
                                      "the emulated device has %" PRIu64 " of %" PRIu64
                                      " bytes free, and %" PRIu64 " were asked for",
                                      free_bytes, total_bytes, bytes);
    } while (!atomic_compare_exchange_weak(&device->used_bytes, &used_bytes, used_bytes + bytes));
    return TONN_OK;
}

void tonn_emu_refund(tonn_driver_device *device, uint64_t bytes)
{
    atomic_fetch_sub(&device->used_bytes, bytes);
}
