#include "meter.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <tonnage/backend.h>

#include "support.h"

static const tonn_backend *emulator;
static _Atomic uint64_t memory_calls, event_calls, stream_waits, copied_bytes;
static _Thread_local double driver_ns;

static void enter(void)
{
    driver_ns -= now_ns();
}

static void enter_for_memory(void)
{
    memory_calls++;
    enter();
}

static tonn_status leave(tonn_status status)
{
    driver_ns += now_ns();
    return status;
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    if (request->flags & TONN_REQUEST_PINNED)
        return emulator->memory_alloc(device, request, out);
    enter_for_memory();
    return leave(emulator->memory_alloc(device, request, out));
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    if (request->flags & TONN_REQUEST_PINNED) {
        emulator->memory_free(device, request, memory);
        return;
    }
    enter_for_memory();
    emulator->memory_free(device, request, memory);
    leave(TONN_OK);
}

static tonn_status range_reserve(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    enter_for_memory();
    return leave(emulator->range_reserve(device, request, out));
}

static tonn_status pages_create(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    enter_for_memory();
    return leave(emulator->pages_create(device, request, pages));
}

static void pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    enter_for_memory();
    emulator->pages_destroy(device, count, pages);
    leave(TONN_OK);
}

static tonn_status pages_map(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                             size_t count, const uint64_t *pages)
{
    enter_for_memory();
    return leave(emulator->pages_map(device, range, offset, count, pages));
}

static tonn_status pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count)
{
    enter_for_memory();
    return leave(emulator->pages_unmap(device, range, offset, count));
}

/* It copies one byte, since no workload's buffers hold anything and they may not fit the host. */
static tonn_status copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                        const tonn_driver_location *src, uint64_t bytes)
{
    copied_bytes += bytes;
    enter();
    return leave(emulator->copy(stream, dst, src, 1));
}

static tonn_status call(tonn_driver_stream *stream, tonn_host_function function, void *user_data)
{
    enter();
    return leave(emulator->call(stream, function, user_data));
}

static tonn_status stream_sync(tonn_driver_stream *stream)
{
    enter();
    return leave(emulator->stream_sync(stream));
}

static void stream_destroy(tonn_driver_stream *stream)
{
    enter();
    emulator->stream_destroy(stream);
    leave(TONN_OK);
}

static tonn_status event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    event_calls++;
    return emulator->event_record(stream, timed, out);
}

static tonn_status event_query(tonn_driver_event *event, bool *done)
{
    event_calls++;
    return emulator->event_query(event, done);
}

static tonn_status event_sync(tonn_driver_event *event)
{
    event_calls++;
    return emulator->event_sync(event);
}

static void event_release(tonn_driver_event *event)
{
    event_calls++;
    emulator->event_release(event);
}

static tonn_status stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    event_calls++;
    stream_waits++;
    return emulator->stream_wait_event(stream, event);
}

void meter_install(void)
{
    void *plugin = dlopen(BENCH_EMU_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    void *address = plugin ? dlsym(plugin, "tonn_backend_entry") : NULL;
    if (!address)
        die("%s", dlerror());
    const tonn_backend *(*entry)(void);
    memcpy(&entry, &address, sizeof entry);
    emulator = entry();
    tonn_backend metered = *emulator;
    metered.memory_alloc = memory_alloc;
    metered.memory_free = memory_free;
    metered.range_reserve = range_reserve;
    metered.pages_create = pages_create;
    metered.pages_destroy = pages_destroy;
    metered.pages_map = pages_map;
    metered.pages_unmap = pages_unmap;
    metered.copy = copy;
    metered.call = call;
    metered.stream_sync = stream_sync;
    metered.stream_destroy = stream_destroy;
    metered.event_record = event_record;
    metered.event_query = event_query;
    metered.event_sync = event_sync;
    metered.event_release = event_release;
    metered.stream_wait_event = stream_wait_event;
    must(tonn_backend_register("emu", &metered));
}

driver_usage meter_calls(void)
{
    return (driver_usage){.memory_calls = memory_calls,
                          .event_calls = event_calls,
                          .stream_waits = stream_waits,
                          .copied_bytes = copied_bytes};
}

double meter_driver_ns(void)
{
    return driver_ns;
}
