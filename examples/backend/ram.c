/* A whole backend, to copy from: one device made of host memory, with the required operations and
 * two optional ones. Its streams run work inside the call that queues it, so nothing ever waits. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tonnage/backend.h>

#define TOTAL_BYTES (UINT64_C(1) << 30)
#define ALIGNMENT_BYTES 256

struct tonn_driver {
    const tonn_backend_host *host;
};

struct tonn_driver_device {
    const tonn_backend_host *host;
    _Atomic uint64_t used_bytes;
};

struct tonn_driver_stream {
    tonn_driver_device *device;
};

struct tonn_driver_event {
    struct timespec time;
};

static tonn_status no_host_memory(const tonn_backend_host *host)
{
    host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left");
    return TONN_OUT_OF_HOST_MEMORY;
}

/* Devices */

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out,
                               size_t *device_count)
{
    if (!(*out = malloc(sizeof **out)))
        return no_host_memory(host);
    (*out)->host = host;
    *device_count = 1;
    return TONN_OK;
}

static void close_driver(tonn_driver *driver)
{
    free(driver);
}

static tonn_status device_describe(tonn_driver *driver, size_t ordinal,
                                   tonn_driver_device_info *out)
{
    (void)driver, (void)ordinal;
    memcpy(out->name, "Host memory", sizeof "Host memory");
    out->total_bytes = TOTAL_BYTES;
    out->alignment_bytes = ALIGNMENT_BYTES;
    out->type = TONN_DEVICE_CPU;
    out->capabilities = TONN_CAN_POINT; /* a device with real queues adds TONN_CAN_DEFER */
    return TONN_OK;
}

static tonn_status device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    (void)ordinal;
    if (!(*out = calloc(1, sizeof **out)))
        return no_host_memory(driver->host);
    (*out)->host = driver->host;
    return TONN_OK;
}

static void device_close(tonn_driver_device *device)
{
    free(device);
}

/* Memory. The core asks for large slabs, and carves the buffers itself. */

/* Counts the bytes as used, unless the device would then be over its size. */
static bool take_room(tonn_driver_device *device, uint64_t bytes)
{
    uint64_t used = device->used_bytes;
    while (bytes <= TOTAL_BYTES - used)
        if (atomic_compare_exchange_weak(&device->used_bytes, &used, used + bytes))
            return true;
    return false;
}

static uint64_t device_bytes_of(const tonn_driver_memory_request *request)
{
    return request->flags & TONN_REQUEST_PINNED ? 0 : request->bytes;
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    if (request->flags & ~(uint64_t)TONN_REQUEST_PINNED)
        return device->host->fail(TONN_UNSUPPORTED, "unsupported request flags");
    if (!take_room(device, device_bytes_of(request)))
        return device->host->fail(TONN_OUT_OF_MEMORY, "the device is full");
    if (posix_memalign(&out->address, ALIGNMENT_BYTES, request->bytes) != 0) {
        device->used_bytes -= device_bytes_of(request);
        return device->host->fail(TONN_OUT_OF_MEMORY, "the host is full");
    }
    out->handle = out->address;
    return TONN_OK;
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    free(memory.address);
    device->used_bytes -= device_bytes_of(request);
}

/* Streams and their work */

static tonn_status stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    if (!(*out = malloc(sizeof **out)))
        return no_host_memory(device->host);
    (*out)->device = device;
    return TONN_OK;
}

static void stream_destroy(tonn_driver_stream *stream)
{
    free(stream);
}

static tonn_status stream_sync(tonn_driver_stream *stream)
{
    (void)stream;
    return TONN_OK;
}

/* Optional. */
static void *stream_native(tonn_driver_stream *stream)
{
    return stream;
}

/* All memory has an address here, so one function serves as write, read and copy. */
static tonn_status transfer(tonn_driver_stream *stream, const tonn_driver_location *dst,
                            const tonn_driver_location *src, uint64_t bytes)
{
    (void)stream;
    memcpy(dst->address, src->address, bytes);
    return TONN_OK;
}

/* Events, each of which is done as soon as it is recorded */

static tonn_status event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    if (!(*out = malloc(sizeof **out)))
        return no_host_memory(stream->device->host);
    if (timed)
        clock_gettime(CLOCK_MONOTONIC, &(*out)->time);
    return TONN_OK;
}

static tonn_status event_query(tonn_driver_event *event, bool *done)
{
    (void)event;
    *done = true;
    return TONN_OK;
}

static tonn_status event_sync(tonn_driver_event *event)
{
    (void)event;
    return TONN_OK;
}

/* Optional. */
static tonn_status event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out)
{
    *out = (double)(end->time.tv_sec - start->time.tv_sec) * 1e3 +
           (double)(end->time.tv_nsec - start->time.tv_nsec) / 1e6;
    return TONN_OK;
}

static void event_release(tonn_driver_event *event)
{
    free(event);
}

static tonn_status stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    (void)stream, (void)event;
    return TONN_OK;
}

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .open = open_driver,
        .close = close_driver,
        .device_describe = device_describe,
        .device_open = device_open,
        .device_close = device_close,
        .memory_alloc = memory_alloc,
        .memory_free = memory_free,
        .stream_create = stream_create,
        .stream_destroy = stream_destroy,
        .stream_sync = stream_sync,
        .write = transfer,
        .read = transfer,
        .copy = transfer,
        .event_record = event_record,
        .event_query = event_query,
        .event_sync = event_sync,
        .event_release = event_release,
        .stream_wait_event = stream_wait_event,
        .stream_native = stream_native,
        .event_elapsed_ms = event_elapsed_ms,
    };
    return &table;
}
