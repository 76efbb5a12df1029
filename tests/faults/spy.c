/* The backend "spy": a real plugin's table, with counting and failures around each call. */
#include "spy.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tonnage/backend.h>

spy_state spy;

static tonn_backend real;
static const tonn_backend_host *core;
static _Thread_local uint64_t thread_calls[SPY_CALL_COUNT];

#define NAME(name) #name,

const char *spy_call_name(spy_call call)
{
    static const char *const names[] = {SPY_CALLS(NAME)};
    return names[call];
}

uint64_t spy_thread_calls(spy_call call)
{
    return thread_calls[call];
}

const char *spy_leak(void)
{
    static const char *const names[] = {SPY_OBJECTS(NAME)};
    for (size_t kind = 0; kind < SPY_OBJECT_COUNT; kind++)
        if (RELAXED_GET(spy.live[kind]) != 0)
            return names[kind];
    return NULL;
}

_Noreturn static void give_up(const char *reason)
{
    fprintf(stderr, "spy: %s\n", reason);
    abort();
}

static void count(spy_call call)
{
    thread_calls[call]++;
    RELAXED_ADD(spy.calls[call], 1);
}

static tonn_status failure_of(spy_call call)
{
    if (!spy.fails_as_full)
        return TONN_DRIVER_ERROR;
    bool takes_memory = call == SPY_memory_alloc || call == SPY_pinned_alloc ||
                        call == SPY_pages_create || call == SPY_range_reserve;
    return takes_memory ? TONN_OUT_OF_MEMORY : TONN_DRIVER_ERROR;
}

/* Counts a call, and says whether it is to fail. */
static bool is_due(spy_call call)
{
    count(call);
    return (call == spy.trigger || RELAXED_GET(spy.fault.fires)) && fault_fires(&spy.fault);
}

static tonn_status fail(spy_call call)
{
    RELAXED_ADD(spy.failures[call], 1);
    return core->fail(failure_of(call), "%s was made to fail", spy_call_name(call));
}

#define PASS_ON(name, ...) (is_due(SPY_##name) ? fail(SPY_##name) : real.name(__VA_ARGS__))

static tonn_status made(tonn_status status, spy_object kind, uint64_t number)
{
    if (status == TONN_OK)
        RELAXED_ADD(spy.live[kind], number);
    return status;
}

static void released(spy_object kind, uint64_t number)
{
    if (RELAXED_SUB(spy.live[kind], number) < number)
        give_up("more objects were released than made");
}

static spy_device *counters_of(const tonn_driver_device *device)
{
    for (size_t i = 0; i < SPY_DEVICE_LIMIT; i++)
        if (RELAXED_GET(spy.devices[i].handle) == device)
            return &spy.devices[i];
    give_up("a call names a device that is not open");
}

static void claim(spy_device *counters, uint64_t bytes)
{
    uint64_t held = RELAXED_ADD(counters->held_bytes, bytes) + bytes;
    uint64_t peak = RELAXED_GET(counters->peak_held_bytes);
    while (peak < held &&
           !atomic_compare_exchange_weak_explicit(&counters->peak_held_bytes, &peak, held,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}

static void enter_allocation(spy_device *counters, const void *memory, uint64_t bytes)
{
    for (size_t i = 0; i < SPY_ALLOCATION_LIMIT; i++) {
        spy_allocation *entry = &counters->allocations[i];
        const void *unused = NULL;
        if (atomic_compare_exchange_strong_explicit(&entry->memory, &unused, memory,
                                                    memory_order_relaxed, memory_order_relaxed)) {
            RELAXED_SET(entry->bytes, bytes);
            return;
        }
    }
    give_up("there are too many allocations");
}

static spy_allocation *find_allocation(spy_device *counters, const void *memory)
{
    for (size_t i = 0; i < SPY_ALLOCATION_LIMIT; i++)
        if (RELAXED_GET(counters->allocations[i].memory) == memory)
            return &counters->allocations[i];
    return NULL;
}

uint64_t spy_allocation_bytes(spy_device *counters, const void *memory)
{
    spy_allocation *entry = find_allocation(counters, memory);
    return entry ? RELAXED_GET(entry->bytes) : 0;
}

static tonn_status spy_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    core = host;
    return made(PASS_ON(open, host, out, device_count), SPY_drivers, 1);
}

static void spy_close(tonn_driver *driver)
{
    real.close(driver);
    released(SPY_drivers, 1);
}

static tonn_status spy_device_describe(tonn_driver *driver, size_t ordinal,
                                       tonn_driver_device_info *out)
{
    if (ordinal >= SPY_DEVICE_LIMIT)
        give_up("there are too many devices");
    tonn_status status = PASS_ON(device_describe, driver, ordinal, out);
    if (status == TONN_OK) {
        out->capabilities &= ~spy.hidden_capabilities;
        RELAXED_SET(spy.devices[ordinal].page_bytes, out->page_bytes);
    }
    return status;
}

static tonn_status spy_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    return PASS_ON(device_free_bytes, driver, ordinal, out);
}

static tonn_status spy_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    tonn_status status = PASS_ON(device_open, driver, ordinal, out);
    if (status == TONN_OK)
        RELAXED_SET(spy.devices[ordinal].handle, *out);
    return made(status, SPY_devices, 1);
}

static void spy_device_close(tonn_driver_device *device)
{
    RELAXED_SET(counters_of(device)->handle, NULL);
    real.device_close(device);
    released(SPY_devices, 1);
}

static tonn_status spy_memory_alloc(tonn_driver_device *device,
                                    const tonn_driver_memory_request *request,
                                    tonn_driver_memory *out)
{
    if (request->flags & TONN_REQUEST_PINNED)
        return made(is_due(SPY_pinned_alloc) ? fail(SPY_pinned_alloc)
                                             : real.memory_alloc(device, request, out),
                    SPY_host_allocations, 1);
    spy_device *counters = counters_of(device);
    uint64_t bytes = request->bytes;
    claim(counters, bytes);
    tonn_status status = PASS_ON(memory_alloc, device, request, out);
    if (status == TONN_OK)
        enter_allocation(counters, out->handle, bytes);
    else
        RELAXED_SUB(counters->held_bytes, bytes);
    return made(status, SPY_allocations, 1);
}

static void spy_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                            tonn_driver_memory memory)
{
    if (request->flags & TONN_REQUEST_PINNED) {
        real.memory_free(device, request, memory);
        released(SPY_host_allocations, 1);
        return;
    }
    spy_device *counters = counters_of(device);
    uint64_t bytes = request->bytes;
    spy_allocation *entry = find_allocation(counters, memory.handle);
    if (!entry || RELAXED_GET(entry->bytes) != bytes)
        give_up("a free matches no allocation");
    RELAXED_SET(entry->memory, NULL);
    count(SPY_memory_free);
    real.memory_free(device, request, memory);
    RELAXED_SUB(counters->held_bytes, bytes);
    released(SPY_allocations, 1);
}

static tonn_status spy_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                    uint64_t bytes)
{
    return PASS_ON(memory_check, device, start, bytes);
}

static tonn_status spy_stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    return made(PASS_ON(stream_create, device, out), SPY_streams, 1);
}

static void spy_stream_destroy(tonn_driver_stream *stream)
{
    real.stream_destroy(stream);
    released(SPY_streams, 1);
}

static tonn_status spy_stream_sync(tonn_driver_stream *stream)
{
    if (!is_due(SPY_stream_sync))
        return real.stream_sync(stream);
    if (RELAXED_GET(spy.waits_finish))
        real.stream_sync(stream);
    return fail(SPY_stream_sync);
}

static tonn_status spy_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                             const tonn_driver_location *src, uint64_t bytes)
{
    return PASS_ON(write, stream, dst, src, bytes);
}

static tonn_status spy_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                            const tonn_driver_location *src, uint64_t bytes)
{
    return PASS_ON(read, stream, dst, src, bytes);
}

static tonn_status spy_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                            const tonn_driver_location *src, uint64_t bytes)
{
    return PASS_ON(copy, stream, dst, src, bytes);
}

static tonn_status spy_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                            const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    return PASS_ON(fill, stream, dst, pattern, pattern_bytes, bytes);
}

static tonn_status spy_call_host(tonn_driver_stream *stream, tonn_host_function function,
                                 void *user_data)
{
    return PASS_ON(call, stream, function, user_data);
}

static tonn_status spy_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    return made(PASS_ON(event_record, stream, timed, out), SPY_events, 1);
}

static tonn_status spy_event_query(tonn_driver_event *event, bool *done)
{
    return PASS_ON(event_query, event, done);
}

static tonn_status spy_event_sync(tonn_driver_event *event)
{
    if (!is_due(SPY_event_sync))
        return real.event_sync(event);
    if (RELAXED_GET(spy.waits_finish))
        real.event_sync(event);
    return fail(SPY_event_sync);
}

static tonn_status spy_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end,
                                        double *out)
{
    return PASS_ON(event_elapsed_ms, start, end, out);
}

static void spy_event_release(tonn_driver_event *event)
{
    count(SPY_event_release);
    real.event_release(event);
    released(SPY_events, 1);
}

static tonn_status spy_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    return PASS_ON(stream_wait_event, stream, event);
}

static tonn_status spy_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out)
{
    return made(PASS_ON(gate_create, stream, out), SPY_gates, 1);
}

static void spy_gate_open(tonn_driver_gate *gate)
{
    released(SPY_gates, 1);
    real.gate_open(gate);
}

static tonn_status spy_range_reserve(tonn_driver_device *device,
                                     const tonn_driver_memory_request *request,
                                     tonn_driver_memory *out)
{
    return made(PASS_ON(range_reserve, device, request, out), SPY_ranges, 1);
}

static void spy_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes)
{
    count(SPY_range_release);
    real.range_release(device, range, bytes);
    released(SPY_ranges, 1);
}

static tonn_status spy_pages_create(tonn_driver_device *device,
                                    const tonn_driver_memory_request *request, uint64_t *pages)
{
    spy_device *counters = counters_of(device);
    uint64_t bytes = request->bytes;
    claim(counters, bytes);
    tonn_status status = PASS_ON(pages_create, device, request, pages);
    if (status != TONN_OK)
        RELAXED_SUB(counters->held_bytes, bytes);
    return made(status, SPY_pages, bytes / RELAXED_GET(counters->page_bytes));
}

/* The first page of each imported group. Those are not among the device's held bytes. */
static _Atomic uint64_t imports[SPY_ALLOCATION_LIMIT];

static bool replace_import(uint64_t old, uint64_t new)
{
    for (size_t i = 0; i < SPY_ALLOCATION_LIMIT; i++)
        if (RELAXED_GET(imports[i]) == old &&
            atomic_compare_exchange_strong_explicit(&imports[i], &(uint64_t){old}, new,
                                                    memory_order_relaxed, memory_order_relaxed))
            return true;
    return false;
}

static tonn_status spy_pages_export(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                    int *descriptor)
{
    return PASS_ON(pages_export, device, page, is_read_only, descriptor);
}

static tonn_status spy_pages_import(tonn_driver_device *device,
                                    const tonn_driver_memory_request *request, int descriptor,
                                    uint64_t *pages)
{
    tonn_status status = PASS_ON(pages_import, device, request, descriptor, pages);
    if (status == TONN_OK && !replace_import(0, pages[0]))
        give_up("there are too many imports");
    return made(status, SPY_pages, request->bytes / RELAXED_GET(counters_of(device)->page_bytes));
}

static void spy_pages_destroy(tonn_driver_device *device, size_t number, const uint64_t *pages)
{
    spy_device *counters = counters_of(device);
    count(SPY_pages_destroy);
    bool is_import = RELAXED_GET(spy.calls[SPY_pages_import]) && replace_import(pages[0], 0);
    real.pages_destroy(device, number, pages);
    if (!is_import)
        RELAXED_SUB(counters->held_bytes, number * RELAXED_GET(counters->page_bytes));
    released(SPY_pages, number);
}

static tonn_status spy_pages_map(tonn_driver_device *device, tonn_driver_memory range,
                                 uint64_t offset, size_t number, const uint64_t *pages)
{
    tonn_status status = PASS_ON(pages_map, device, range, offset, number, pages);
    if (status == TONN_OK)
        RELAXED_ADD(spy.mapped_page_count, number);
    return made(status, SPY_mappings, number);
}

static tonn_status spy_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                   uint64_t offset, size_t number)
{
    tonn_status status = PASS_ON(pages_unmap, device, range, offset, number);
    if (status == TONN_OK)
        released(SPY_mappings, number);
    return status;
}

static tonn_status spy_peer_describe(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                     bool *can_access)
{
    return PASS_ON(peer_describe, driver, from, to, link, can_access);
}

static tonn_status spy_peer_enable(tonn_driver_device *from, tonn_driver_device *to)
{
    return PASS_ON(peer_enable, from, to);
}

static tonn_status spy_peer_disable(tonn_driver_device *from, tonn_driver_device *to)
{
    return PASS_ON(peer_disable, from, to);
}

static void load_real_table(void)
{
    if (!spy.plugin)
        give_up("no plugin was named");
    void *library = dlopen(spy.plugin, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *address = library ? dlsym(library, "tonn_backend_entry") : NULL;
    if (!address)
        give_up(dlerror());
    const tonn_backend *(*entry)(void);
    memcpy(&entry, &address, sizeof entry);
    real = *entry();
}

const tonn_backend *tonn_backend_entry(void)
{
    static tonn_backend table;
    load_real_table();
    table = real;
#define WRAP(name) table.name = real.name ? spy_##name : NULL
    WRAP(open);
    WRAP(close);
    WRAP(device_describe);
    WRAP(device_free_bytes);
    WRAP(device_open);
    WRAP(device_close);
    WRAP(memory_alloc);
    WRAP(memory_free);
    WRAP(memory_check);
    WRAP(stream_create);
    WRAP(stream_destroy);
    WRAP(stream_sync);
    WRAP(write);
    WRAP(read);
    WRAP(copy);
    WRAP(fill);
    WRAP(event_record);
    WRAP(event_query);
    WRAP(event_sync);
    WRAP(event_elapsed_ms);
    WRAP(event_release);
    WRAP(stream_wait_event);
    WRAP(gate_create);
    WRAP(gate_open);
    WRAP(range_reserve);
    WRAP(range_release);
    WRAP(pages_create);
    WRAP(pages_destroy);
    WRAP(pages_map);
    WRAP(pages_unmap);
    WRAP(pages_export);
    WRAP(pages_import);
    WRAP(peer_describe);
    WRAP(peer_enable);
    WRAP(peer_disable);
    if (spy.hides_peers)
        table.peer_describe = NULL;
    table.call = spy_call_host; /* spy_call is a type */
    return &table;
}
