/* Emulated devices: what they say of themselves, and their capacity. */
#include "device.h"

#include "backing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 1024
};

struct tonn_driver {
    size_t device_count;
    tonn_driver_device devices[];
};

tonn_status tonn_emu_no_host_memory(const tonn_backend_host *host, const char *what)
{
    host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for %s", what);
    return TONN_OUT_OF_HOST_MEMORY;
}

tonn_status tonn_emu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    uint64_t sizes[MAX_DEVICES];
    size_t count = host->option_sizes(host, "emu.devices", sizes, MAX_DEVICES);
    if (count == 0 || count > MAX_DEVICES)
        return host->fail(TONN_BAD_CONFIG, "emu.devices lists %zu devices; give 1 to %d", count,
                          MAX_DEVICES);

    tonn_driver *driver = calloc(1, sizeof *driver + count * sizeof driver->devices[0]);
    if (!driver)
        return tonn_emu_no_host_memory(host, "the emulated devices");
    driver->device_count = count;
    for (size_t i = 0; i < count; i++) {
        tonn_driver_device *device = &driver->devices[i];
        device->host = host;
        device->driver = driver;
        device->ordinal = i;
        device->total_bytes = sizes[i];
        atomic_init(&device->used_bytes, 0);
        tonn_emu_page_table_init(&device->pages);
    }
    *out = driver;
    *device_count = count;
    return TONN_OK;
}

void tonn_emu_close(tonn_driver *driver)
{
    for (size_t i = 0; i < driver->device_count; i++)
        tonn_emu_page_table_destroy(&driver->devices[i].pages);
    free(driver);
}

/* A version 8 (custom) UUID that ends in the ordinal, so a selector holds from run to run. */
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
    (void)snprintf(out->name, sizeof out->name, "Emulated GPU %zu", ordinal);
    (void)snprintf(out->vendor, sizeof out->vendor, "tonnage");
    (void)snprintf(out->architecture, sizeof out->architecture, "emu");
    make_uuid(ordinal, out->uuid);
    out->total_bytes = driver->devices[ordinal].total_bytes;
    out->largest_allocation_bytes = out->total_bytes;
    out->alignment_bytes = TONN_EMU_ALIGNMENT_BYTES;
    out->page_bytes = TONN_EMU_PAGE_BYTES;
    out->type = TONN_DEVICE_EMULATED;
    out->capabilities = TONN_CAN_POINT | TONN_CAN_REMAP | TONN_CAN_MANAGE | TONN_CAN_DEFER |
                        TONN_CAN_GATE | TONN_CAN_SHARE_EVENTS;
    return TONN_OK;
}

tonn_status tonn_emu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    tonn_driver_device *device = &driver->devices[ordinal];
    *out = device->total_bytes - atomic_load(&device->used_bytes);
    return TONN_OK;
}

/* An emulated device has no context to create: it is whole from `open` to `close`. */
tonn_status tonn_emu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    *out = &driver->devices[ordinal];
    return TONN_OK;
}

void tonn_emu_device_close(tonn_driver_device *device)
{
    (void)device;
}

void tonn_emu_device_native(tonn_driver_device *device, void **native_device, void **native_context)
{
    if (native_device)
        *native_device = device;
    if (native_context)
        *native_context = device->driver;
}

tonn_status tonn_emu_charge(tonn_driver_device *device, uint64_t bytes)
{
    uint64_t used_bytes = atomic_load(&device->used_bytes);
    do {
        uint64_t free_bytes = device->total_bytes - used_bytes;
        if (bytes > free_bytes)
            return device->host->fail(TONN_OUT_OF_MEMORY,
                                      "the emulated device has %" PRIu64 " of %" PRIu64
                                      " bytes free, and %" PRIu64 " were asked for",
                                      free_bytes, device->total_bytes, bytes);
    } while (!atomic_compare_exchange_weak(&device->used_bytes, &used_bytes, used_bytes + bytes));
    return TONN_OK;
}

void tonn_emu_refund(tonn_driver_device *device, uint64_t bytes)
{
    atomic_fetch_sub(&device->used_bytes, bytes);
}
