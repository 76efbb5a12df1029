#include "backend.h"

#include "common/process.h"
#include "opencl/driver.h"

/* Listed once, and kept for later contexts and for forked children. Contexts open one at a time. */
static tonn_driver *listing;

/* The plugin refuses to open in a forked child. Counting needs no driver, and works there. */
void tonn_plugin_note_process(void)
{
}

tonn_status tonn_plugin_check_process(const tonn_backend_host *host)
{
    (void)host;
    return TONN_OK;
}

bool backend_find(const void *id, listed_device *out)
{
    for (size_t i = 0; i < listing->device_count; i++) {
        const tonn_cl_properties *device = &listing->devices[i];
        if (device->id == id) {
            *out =
                (listed_device){i, device->info.total_bytes, device->info.largest_allocation_bytes};
            return true;
        }
    }
    return false;
}

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    tonn_status status = listing ? TONN_OK : tonn_cl_open(host, &listing, count);
    if (status != TONN_OK)
        return status;
    listing->host = host;
    *out = listing;
    *count = listing->device_count;
    return TONN_OK;
}

/* The driver enforces its largest allocation, or chooses not to. */
static tonn_status describe(tonn_driver *driver, size_t ordinal, tonn_driver_device_info *out)
{
    tonn_status status = tonn_cl_device_describe(driver, ordinal, out);
    out->largest_allocation_bytes = out->total_bytes;
    out->alignment_bytes = 1;
    out->capabilities = 0;
    return status;
}

/* Devices, streams and events have no state, so one address stands for them all. */
static char nothing;

static tonn_status open_device(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    (void)driver, (void)ordinal;
    *out = (void *)&nothing;
    return TONN_OK;
}

static tonn_status allocate(tonn_driver_device *device, const tonn_driver_memory_request *request,
                            tonn_driver_memory *out)
{
    (void)device, (void)request;
    *out = (tonn_driver_memory){.handle = &nothing};
    return TONN_OK;
}

static tonn_status create_stream(tonn_driver_device *device, tonn_driver_stream **out)
{
    (void)device;
    *out = (void *)&nothing;
    return TONN_OK;
}

static tonn_status record_event(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    (void)stream, (void)timed;
    *out = (void *)&nothing;
    return TONN_OK;
}

static tonn_status query_event(tonn_driver_event *event, bool *done)
{
    (void)event;
    *done = true;
    return TONN_OK;
}

/* The contract requires the rest, which have nothing to do. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters) */
static void close_driver(tonn_driver *driver) {}
static void close_device(tonn_driver_device *device) {}
static void free_memory(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory) {}
static void destroy_stream(tonn_driver_stream *stream) {}
static void release_event(tonn_driver_event *event) {}
static tonn_status sync_stream(tonn_driver_stream *stream) { return TONN_OK; }
static tonn_status sync_event(tonn_driver_event *event) { return TONN_OK; }
static tonn_status wait_event(tonn_driver_stream *stream, tonn_driver_event *event) { return TONN_OK; }
static tonn_status transfer(tonn_driver_stream *stream, const tonn_driver_location *dst,
                            const tonn_driver_location *src, uint64_t bytes) { return TONN_OK; }
/* NOLINTEND(misc-unused-parameters) */
/* clang-format on */

const tonn_backend counting_backend = {
    .struct_size = sizeof counting_backend,
    .abi_version = TONN_BACKEND_ABI_VERSION,
    .flags = TONN_BACKEND_PORTABLE,
    .open = open_driver,
    .close = close_driver,
    .device_describe = describe,
    .device_free_bytes = tonn_cl_device_free_bytes,
    .device_open = open_device,
    .device_close = close_device,
    .memory_alloc = allocate,
    .memory_free = free_memory,
    .stream_create = create_stream,
    .stream_destroy = destroy_stream,
    .stream_sync = sync_stream,
    .write = transfer,
    .read = transfer,
    .copy = transfer,
    .event_record = record_event,
    .event_query = query_event,
    .event_sync = sync_event,
    .event_release = release_event,
    .stream_wait_event = wait_event,
};
