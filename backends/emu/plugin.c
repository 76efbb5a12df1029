/* The emulation plugin: devices of any size, made of host memory and threads. */
#include "emu/device/device.h"
#include "emu/device/faults.h"
#include "emu/device/owners.h"
#include "emu/device/peers.h"
#include "emu/host/fail.h"
#include "emu/hostile/guard.h"
#include "emu/hostile/host_writes.h"
#include "emu/hostile/poison.h"
#include "emu/kernel/program.h"
#include "emu/machine/load.h"
#include "emu/memory/memory.h"
#include "emu/memory/pages.h"
#include "emu/memory/protection.h"
#include "emu/options.h"
#include "emu/stream/event.h"
#include "emu/stream/schedule.h"
#include "emu/stream/stream.h"
#include "emu/stream/work.h"

#include <stdlib.h>

static tonn_status start_hostile_modes(const tonn_backend_host *host, tonn_driver *driver)
{
    unsigned modes = tonn_emu_hostile_modes(host);
    if (modes & (TONN_EMU_POISON | TONN_EMU_GUARD))
        driver->sanitizer = tonn_emu_sanitizer_find();
    if (modes & TONN_EMU_DELAY)
        driver->schedule = tonn_emu_schedule_create(tonn_emu_seed(host));
    if (modes)
        driver->order_seed = tonn_emu_seed(host);
    if (modes & TONN_EMU_POISON)
        driver->poison = tonn_emu_poison_create();
    if (modes & TONN_EMU_GUARD && (driver->watch = tonn_emu_watch_create(driver)))
        driver->guard = tonn_emu_guard_create(driver);
    unsigned started = (driver->schedule ? TONN_EMU_DELAY : 0) |
                       (driver->poison ? TONN_EMU_POISON : 0) |
                       (driver->guard ? TONN_EMU_GUARD : 0);
    return started == modes ? TONN_OK : tonn_emu_no_host_memory(host, "the hostile modes");
}

static void close_driver(tonn_driver *driver)
{
    tonn_emu_watch_destroy(driver->watch);
    tonn_emu_guard_destroy(driver->guard);
    tonn_emu_poison_destroy(driver->poison);
    tonn_emu_schedule_destroy(driver->schedule);
    free(driver->faults);
    for (size_t i = 0; i < driver->machine.device_count; i++)
        tonn_emu_page_table_destroy(&driver->devices[i].pages);
    tonn_emu_programs_destroy(&driver->programs);
    tonn_emu_owners_destroy(&driver->owners);
    tonn_emu_machine_free(&driver->machine);
    free(driver->enabled);
    free(driver);
}

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out,
                               size_t *device_count)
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
    driver->programs = (tonn_emu_programs){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < count; i++) {
        tonn_driver_device *device = &driver->devices[i];
        device->host = host;
        device->driver = driver;
        device->ordinal = i;
        device->spec = &machine.specs[i];
        atomic_init(&device->used_bytes, device->spec->used_bytes);
        tonn_emu_page_table_init(&device->pages);
    }
    if ((status = tonn_emu_faults_load(host, driver, &driver->faults)) != TONN_OK ||
        (status = start_hostile_modes(host, driver)) != TONN_OK) {
        close_driver(driver);
        return status;
    }
    *out = driver;
    *device_count = count;
    return TONN_OK;
}

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .flags = TONN_BACKEND_EMULATED,
        .open = open_driver,
        .close = close_driver,
        .device_describe = tonn_emu_device_describe,
        .device_free_bytes = tonn_emu_device_free_bytes,
        .device_open = tonn_emu_device_open,
        .device_close = tonn_emu_device_close,
        .device_native = tonn_emu_device_native,
        .device_context = tonn_emu_device_context,
        .memory_alloc = tonn_emu_memory_alloc,
        .memory_free = tonn_emu_memory_free,
        .memory_check = tonn_emu_memory_check,
        .stream_create = tonn_emu_stream_create,
        .stream_destroy = tonn_emu_stream_destroy,
        .stream_sync = tonn_emu_stream_sync,
        .stream_native = tonn_emu_stream_native,
        .write = tonn_emu_write,
        .read = tonn_emu_read,
        .copy = tonn_emu_copy,
        .fill = tonn_emu_fill,
        .call = tonn_emu_call,
        .event_record = tonn_emu_event_record,
        .event_query = tonn_emu_event_query,
        .event_sync = tonn_emu_event_sync,
        .event_elapsed_ms = tonn_emu_event_elapsed_ms,
        .event_release = tonn_emu_event_release,
        .stream_wait_event = tonn_emu_stream_wait_event,
        .gate_create = tonn_emu_gate_create,
        .gate_open = tonn_emu_gate_open,
        .range_reserve = tonn_emu_range_reserve,
        .range_release = tonn_emu_range_release,
        .pages_create = tonn_emu_pages_create,
        .pages_destroy = tonn_emu_pages_destroy,
        .pages_map = tonn_emu_pages_map,
        .pages_unmap = tonn_emu_pages_unmap,
        .stream_borrow = tonn_emu_stream_borrow,
        .stream_return = tonn_emu_stream_release,
        .stream_check = tonn_emu_stream_check,
        .peer_describe = tonn_emu_peer_describe,
        .peer_enable = tonn_emu_peer_enable,
        .peer_disable = tonn_emu_peer_disable,
        .kernel_run = tonn_emu_kernel_run,
        .memory_mark = tonn_emu_memory_mark,
        .pages_protect = tonn_emu_pages_protect,
        .options = tonn_emu_options,
        .option_size = sizeof *tonn_emu_options,
        .option_count = TONN_EMU_OPTION_COUNT,
        .pages_export = tonn_emu_pages_export,
        .pages_import = tonn_emu_pages_import,
        .program_build = tonn_emu_program_build,
        .program_describe = tonn_emu_program_describe,
        .program_destroy = tonn_emu_program_destroy,
        .program_run = tonn_emu_program_run,
        .memory_expose = tonn_emu_memory_expose,
        .device_report = tonn_emu_watch_report,
    };
    return &table;
}
