/* Emulated devices: what they say of themselves, and their capacity. */
#include "device.h"

#include "config/emulation.h"
#include "text/sizes.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tonn_status tonn_emu_no_host_memory(const tonn_backend_host *host, const char *what)
{
    host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for %s", what);
    return TONN_OUT_OF_HOST_MEMORY;
}

static tonn_span option_text(const tonn_backend_host *host, const char *key)
{
    const char *text = host->option(host, key);
    return tonn_span_of(text ? text : "");
}

static tonn_status start_hostile_modes(const tonn_backend_host *host, tonn_driver *driver)
{
    unsigned modes = 0;
    tonn_span rest = option_text(host, "emu.hostile");
    for (tonn_span item; tonn_span_split(&rest, ",", &item);)
        modes |= tonn_hostile_modes(item);
    uint64_t seed;
    if (!tonn_parse_count(option_text(host, "emu.seed"), &seed))
        seed = 0;
    if (modes & (TONN_HOSTILE_POISON | TONN_HOSTILE_GUARD))
        driver->sanitizer = tonn_emu_sanitizer_find();
    if (modes & TONN_HOSTILE_DELAY)
        driver->schedule = tonn_emu_schedule_create(seed);
    if (modes & TONN_HOSTILE_POISON)
        driver->poison = tonn_emu_poison_create();
    if (modes & TONN_HOSTILE_GUARD)
        driver->guard = tonn_emu_guard_create(driver);
    unsigned started = (driver->schedule ? TONN_HOSTILE_DELAY : 0) |
                       (driver->poison ? TONN_HOSTILE_POISON : 0) |
                       (driver->guard ? TONN_HOSTILE_GUARD : 0);
    return started == modes ? TONN_OK : tonn_emu_no_host_memory(host, "the hostile modes");
}

tonn_status tonn_emu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    tonn_emu_machine machine;
    tonn_status status = tonn_emu_machine_load(host, &machine);
    if (status != TONN_OK)
        return status;
    size_t count = machine.device_count;
    tonn_driver *driver = calloc(1, sizeof *driver + count * sizeof driver->devices[0]);
    if (!driver || !(driver->enabled = calloc(count * count, sizeof *driver->enabled))) {
        free(driver);
        tonn_emu_machine_free(&machine);
        return tonn_emu_no_host_memory(host, "the emulated devices");
    }
    driver->machine = machine;
    driver->owners = (tonn_emu_owners){.lock = PTHREAD_RWLOCK_INITIALIZER};
    for (size_t i = 0; i < count; i++) {
        tonn_driver_device *device = &driver->devices[i];
        device->host = host;
        device->driver = driver;
        device->ordinal = i;
        device->model = &machine.models[i];
        atomic_init(&device->used_bytes, device->model->used_bytes);
        tonn_emu_page_table_init(&device->pages);
    }
    if ((status = tonn_emu_faults_load(host, driver, &driver->faults)) != TONN_OK ||
        (status = start_hostile_modes(host, driver)) != TONN_OK) {
        tonn_emu_close(driver);
        return status;
    }
    *out = driver;
    *device_count = count;
    return TONN_OK;
}

void tonn_emu_close(tonn_driver *driver)
{
    tonn_emu_guard_destroy(driver->guard);
    tonn_emu_poison_destroy(driver->poison);
    tonn_emu_schedule_destroy(driver->schedule);
    free(driver->faults);
    for (size_t i = 0; i < driver->machine.device_count; i++)
        tonn_emu_page_table_destroy(&driver->devices[i].pages);
    tonn_emu_owners_destroy(&driver->owners);
    tonn_emu_machine_free(&driver->machine);
    free(driver->enabled);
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
    tonn_driver_device_info info = driver->machine.models[ordinal].info;
    if (!info.name[0])
        (void)snprintf(info.name, sizeof info.name, "Emulated GPU %zu", ordinal);
    make_uuid(ordinal, info.uuid);
    info.type = TONN_DEVICE_EMULATED;
    info.dlpack_type = 1; /* kDLCPU */
    info.capabilities = TONN_CAN_POINT | TONN_CAN_MANAGE | TONN_CAN_DEFER | TONN_CAN_GATE |
                        TONN_CAN_SHARE_EVENTS | (info.page_bytes ? TONN_CAN_REMAP : 0);
    info.wants_marks = driver->poison || driver->guard;
    /* A profile keeps its machine's vendor, and its plans must hold on that machine. */
    info.is_exact = strcmp(info.vendor, "tonnage") == 0;
    info.struct_size = out->struct_size; /* an older core's is smaller */
    memcpy(out, &info, info.struct_size < sizeof info ? info.struct_size : sizeof info);
    return TONN_OK;
}

static uint64_t free_bytes_with(const tonn_driver_device *device, uint64_t used_bytes)
{
    uint64_t unused_bytes = device->model->info.total_bytes - used_bytes;
    return unused_bytes - tonn_min(unused_bytes, tonn_emu_taken_bytes(device));
}

tonn_status tonn_emu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    tonn_driver_device *device = &driver->devices[ordinal];
    *out = free_bytes_with(device, atomic_load(&device->used_bytes));
    return tonn_emu_check_alive(device);
}

/* An emulated device has no context to create: it is whole from `open` to `close`. */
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
    uint64_t total_bytes = device->model->info.total_bytes;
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
