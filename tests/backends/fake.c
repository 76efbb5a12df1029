#include "fake.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define TOTAL_BYTES (UINT64_C(1) << 30)
#define PAGE_BYTES (UINT64_C(2) << 20)

enum {
    DEVICE_COUNT = 2,
    ALIGNMENT_BYTES = 256,
    MOST_LOGGED = 64
};

/* An allocation or a range. A handle points to one. */
typedef struct object {
    struct object *next;
    char *bytes;
    uint64_t size;
    uint64_t mapped_bytes; /* of the host, from `bytes` on */
    bool is_pinned;
    bool is_range;
    bool is_mapped[]; /* for each page of a range */
} object;

typedef struct command {
    struct command *next;
    char *dst;
    const char *src;
    uint64_t dst_pitch, src_pitch, row_bytes, row_count;
} command;

struct tonn_driver_device {
    const tonn_backend_host *host;
    uint32_t capabilities;
    uint64_t used_bytes;
    object *objects;
};

struct tonn_driver {
    tonn_driver_device devices[DEVICE_COUNT];
};

struct tonn_driver_stream {
    tonn_driver_device *device;
    command *first, **end;
    uint64_t queued_count, run_count;
    size_t references; /* the core's, and each event's */
};

struct tonn_driver_event {
    tonn_driver_stream *stream;
    uint64_t queued_count;
};

/* It guards everything here. LOCKED holds it until the end of the block. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(unlock), unused)) int locked = pthread_mutex_lock(&lock)

static fake_transfer logged[MOST_LOGGED];
static size_t logged_count;

static void require(bool holds, const char *rule)
{
    if (holds)
        return;
    fprintf(stderr, "the fake backend requires that %s\n", rule);
    abort();
}

static void *new_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    require(memory, "the host has memory");
    return memory;
}

/* Devices */

static tonn_status open_with(uint32_t capabilities, const tonn_backend_host *host,
                             tonn_driver **out, size_t *count)
{
    *out = new_zeroed(sizeof **out);
    *count = DEVICE_COUNT;
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        (*out)->devices[i] = (tonn_driver_device){.host = host, .capabilities = capabilities};
    return TONN_OK;
}

static tonn_status open_minimal(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    /* The core must not believe this, since the table has no `call`. */
    return open_with(TONN_CAN_DEFER, host, out, count);
}

static tonn_status open_handles(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    return open_with(TONN_CAN_REMAP | TONN_CAN_POINT, host, out, count);
}

static tonn_status open_opaque(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    return open_with(TONN_CAN_REMAP, host, out, count);
}

static void close_driver(tonn_driver *driver)
{
    free(driver);
}

static tonn_status device_describe(tonn_driver *driver, size_t ordinal,
                                   tonn_driver_device_info *out)
{
    snprintf(out->name, sizeof out->name, "Fake device");
    out->type = TONN_DEVICE_GPU;
    out->total_bytes = TOTAL_BYTES;
    out->alignment_bytes = ALIGNMENT_BYTES;
    out->capabilities = driver->devices[ordinal].capabilities;
    out->page_bytes = out->capabilities & TONN_CAN_REMAP ? PAGE_BYTES : 0;
    return TONN_OK;
}

static tonn_status device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    *out = &driver->devices[ordinal];
    return TONN_OK;
}

static void device_close(tonn_driver_device *device)
{
    LOCKED;
    require(!device->objects && device->used_bytes == 0, "all memory is released before a close");
}

/* Memory */

static char *address_of(const tonn_driver_device *device, const object *memory, uint64_t offset)
{
    return memory->is_pinned || device->capabilities & TONN_CAN_POINT ? memory->bytes + offset
                                                                      : NULL;
}

/* Where the list points to the handle; at its end if the device has no such handle. */
static object **link_to(tonn_driver_device *device, const void *handle)
{
    object **link = &device->objects;
    while (*link && *link != handle)
        link = &(*link)->next;
    return link;
}

static object *object_of(tonn_driver_device *device, tonn_driver_memory memory)
{
    object *found = *link_to(device, memory.handle);
    require(found && memory.address == address_of(device, found, 0),
            "memory comes back with the handle and address that it was given");
    return found;
}

static tonn_status create_object(tonn_driver_device *device, const object *model,
                                 tonn_driver_memory *out)
{
    /* One page more, so that the start can be aligned to a page. */
    char *mapping = mmap(NULL, model->size + PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return device->host->fail(TONN_OUT_OF_MEMORY, "the host has no more addresses");
    size_t skipped = -(uintptr_t)mapping % PAGE_BYTES;
    munmap(mapping, skipped);
    object *made = new_zeroed(sizeof *made + model->size / PAGE_BYTES);
    *made = *model;
    made->bytes = mapping + skipped;
    made->mapped_bytes = model->size + PAGE_BYTES - skipped;
    made->next = device->objects;
    device->objects = made;
    *out = (tonn_driver_memory){made, address_of(device, made, 0)};
    return TONN_OK;
}

static void destroy_object(tonn_driver_device *device, object *memory)
{
    *link_to(device, memory) = memory->next;
    munmap(memory->bytes, memory->mapped_bytes);
    free(memory);
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    LOCKED;
    bool is_pinned = request->flags == TONN_REQUEST_PINNED;
    require(is_pinned || !request->flags, "no flag is set without its capability");
    if (request->bytes > TOTAL_BYTES - (is_pinned ? 0 : device->used_bytes))
        return device->host->fail(TONN_OUT_OF_MEMORY, "it is full");
    tonn_status status =
        create_object(device, &(object){.size = request->bytes, .is_pinned = is_pinned}, out);
    if (status == TONN_OK && !is_pinned)
        device->used_bytes += request->bytes;
    return status;
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    LOCKED;
    object *freed = object_of(device, memory);
    require(freed->size == request->bytes &&
                freed->is_pinned == (request->flags == TONN_REQUEST_PINNED),
            "a free repeats the allocation's request");
    device->used_bytes -= freed->is_pinned ? 0 : freed->size;
    destroy_object(device, freed);
}

static tonn_status memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                uint64_t bytes)
{
    LOCKED;
    object *found = *link_to(device, start->handle);
    for (object *each = device->objects; each && !found; each = each->next) {
        uint64_t offset = (uintptr_t)start->address - (uintptr_t)each->bytes;
        if (start->address && offset < each->size) {
            start->handle = found = each;
            start->offset = offset;
        }
    }
    if (!found || start->offset + bytes > found->size)
        return device->host->fail(TONN_INVALID_ARGUMENT, "it is no memory of that many bytes");
    start->address = address_of(device, found, start->offset);
    return TONN_OK;
}

char *fake_bytes_of(void *handle)
{
    return ((object *)handle)->bytes;
}

/* Virtual memory. Contents are undefined after a mapping, so a page needs no bytes of its own. */

static tonn_status range_reserve(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    LOCKED;
    return create_object(device, &(object){.size = request->bytes, .is_range = true}, out);
}

static void range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes)
{
    LOCKED;
    object *released = object_of(device, range);
    require(bytes == released->size && !memchr(released->is_mapped, true, bytes / PAGE_BYTES),
            "a range is released whole, with nothing mapped");
    destroy_object(device, released);
}

static tonn_status pages_create(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    LOCKED;
    require(request->group_bytes && request->group_bytes % PAGE_BYTES == 0 &&
                request->bytes % request->group_bytes == 0,
            "pages come in whole groups");
    if (request->bytes > TOTAL_BYTES - device->used_bytes)
        return device->host->fail(TONN_OUT_OF_MEMORY, "it is full");
    device->used_bytes += request->bytes;
    memset(pages, 0, request->bytes / PAGE_BYTES * sizeof *pages);
    return TONN_OK;
}

static void pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    (void)pages;
    LOCKED;
    device->used_bytes -= count * PAGE_BYTES;
}

static tonn_status set_mapped(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                              size_t count, bool is_mapped)
{
    LOCKED;
    object *within = object_of(device, range);
    require(within->is_range && offset % PAGE_BYTES == 0 &&
                offset + count * PAGE_BYTES <= within->size,
            "pages lie in their range");
    require(!memchr(within->is_mapped + offset / PAGE_BYTES, is_mapped, count),
            "no page is mapped or unmapped twice");
    memset(within->is_mapped + offset / PAGE_BYTES, is_mapped, count);
    madvise(within->bytes + offset, count * PAGE_BYTES, MADV_DONTNEED);
    return TONN_OK;
}

static tonn_status pages_map(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                             size_t count, const uint64_t *pages)
{
    (void)pages;
    return set_mapped(device, range, offset, count, true);
}

static tonn_status pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count)
{
    return set_mapped(device, range, offset, count, false);
}

/* Streams and events */

static tonn_status stream_create(tonn_driver_device *device, tonn_driver_stream **out)
{
    *out = new_zeroed(sizeof **out);
    **out = (tonn_driver_stream){.device = device, .end = &(*out)->first, .references = 1};
    return TONN_OK;
}

static void stream_release(tonn_driver_stream *stream)
{
    LOCKED;
    if (--stream->references > 0)
        return;
    require(!stream->first, "a stream's work has run before it is destroyed");
    free(stream);
}

static void run_until(tonn_driver_stream *stream, uint64_t count)
{
    LOCKED;
    for (command *next; (next = stream->first) && stream->run_count < count; free(next)) {
        for (uint64_t row = 0; row < next->row_count; row++)
            memcpy(next->dst + row * next->dst_pitch, next->src + row * next->src_pitch,
                   next->row_bytes);
        if (!(stream->first = next->next))
            stream->end = &stream->first;
        stream->run_count++;
    }
}

static tonn_status stream_sync(tonn_driver_stream *stream)
{
    run_until(stream, UINT64_MAX);
    return TONN_OK;
}

static void *stream_native(tonn_driver_stream *stream)
{
    return stream;
}

static tonn_status event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out)
{
    (void)timed;
    LOCKED;
    *out = new_zeroed(sizeof **out);
    **out = (tonn_driver_event){stream, stream->queued_count};
    stream->references++;
    return TONN_OK;
}

static tonn_status event_sync(tonn_driver_event *event)
{
    run_until(event->stream, event->queued_count);
    return TONN_OK;
}

static tonn_status event_query(tonn_driver_event *event, bool *done)
{
    *done = true;
    return event_sync(event);
}

static tonn_status stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event)
{
    (void)stream;
    return event_sync(event);
}

static void event_release(tonn_driver_event *event)
{
    stream_release(event->stream);
    free(event);
}

/* Work */

static char *resolve(tonn_driver_device *device, const tonn_driver_location *at, uint64_t bytes)
{
    require(at->struct_size == sizeof *at, "a location has its size");
    if (at->on_host && !at->handle)
        return at->address;
    const object *within = *link_to(device, at->handle);
    require(within && within->is_pinned == (at->on_host != 0),
            "a handle is of this device, and of the kind that the location says");
    require(at->offset + bytes <= within->size, "a transfer lies in its memory");
    require(at->address == address_of(device, within, at->offset),
            "an address agrees with its handle and offset");
    uint64_t first = at->offset / PAGE_BYTES, last = (at->offset + bytes - 1) / PAGE_BYTES;
    require(!within->is_range || !memchr(within->is_mapped + first, false, last + 1 - first),
            "a transfer touches only mapped pages");
    return within->bytes + at->offset;
}

static tonn_status queue(tonn_driver_stream *stream, fake_transfer transfer, uint64_t row_bytes,
                         uint64_t row_count)
{
    LOCKED;
    const tonn_driver_location *dst = &transfer.dst, *src = &transfer.src;
    command *added = new_zeroed(sizeof *added);
    *added =
        (command){.dst = resolve(stream->device, dst, (row_count - 1) * dst->pitch + row_bytes),
                  .src = resolve(stream->device, src, (row_count - 1) * src->pitch + row_bytes),
                  .dst_pitch = dst->pitch,
                  .src_pitch = src->pitch,
                  .row_bytes = row_bytes,
                  .row_count = row_count};
    *stream->end = added;
    stream->end = &added->next;
    stream->queued_count++;
    if (logged_count < MOST_LOGGED)
        logged[logged_count++] = transfer;
    return TONN_OK;
}

const fake_transfer *fake_take_transfers(size_t *count)
{
    LOCKED;
    *count = logged_count;
    logged_count = 0;
    return logged;
}

static tonn_status queue_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                               const tonn_driver_location *src, uint64_t bytes)
{
    require(!dst->on_host && src->on_host, "a write is from the host to the device");
    return queue(stream, (fake_transfer){"write", *dst, *src}, bytes, 1);
}

static tonn_status queue_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t bytes)
{
    require(dst->on_host && !src->on_host, "a read is from the device to the host");
    return queue(stream, (fake_transfer){"read", *dst, *src}, bytes, 1);
}

static tonn_status queue_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t bytes)
{
    require(!dst->on_host && !src->on_host, "a copy is within the device");
    return queue(stream, (fake_transfer){"copy", *dst, *src}, bytes, 1);
}

static tonn_status copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                             const tonn_driver_location *src, uint64_t row_bytes,
                             uint64_t row_count)
{
    require(!(dst->on_host && src->on_host), "at most one side of rows is on the host");
    return queue(stream, (fake_transfer){"copy_rows", *dst, *src}, row_bytes, row_count);
}

/* The callback touches the bytes at once, so the stream's earlier work runs first. */
static tonn_status stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch)
{
    fake_command_buffer commands = {launch->launch->native_stream, launch->accesses};
    run_until(stream, UINT64_MAX);
    launch->launch->native_stream = &commands;
    launch->run(launch->user_data);
    launch->launch->native_stream = commands.native_stream;
    return TONN_OK;
}

void fake_register(void)
{
    tonn_backend table = {.struct_size = sizeof table,
                          .abi_version = TONN_BACKEND_ABI_VERSION,
                          .open = open_minimal,
                          .close = close_driver,
                          .device_describe = device_describe,
                          .device_open = device_open,
                          .device_close = device_close,
                          .memory_alloc = memory_alloc,
                          .memory_free = memory_free,
                          .stream_create = stream_create,
                          .stream_destroy = stream_release,
                          .stream_sync = stream_sync,
                          .write = queue_write,
                          .read = queue_read,
                          .copy = queue_copy,
                          .event_record = event_record,
                          .event_query = event_query,
                          .event_sync = event_sync,
                          .event_release = event_release,
                          .stream_wait_event = stream_wait_event};
    require(tonn_backend_register("minimal", &table) == TONN_OK, "the required operations suffice");

    table.memory_check = memory_check;
    table.stream_native = stream_native;
    table.range_reserve = range_reserve;
    table.range_release = range_release;
    table.pages_create = pages_create;
    table.pages_destroy = pages_destroy;
    table.pages_map = pages_map;
    table.pages_unmap = pages_unmap;
    table.copy_rows = copy_rows;
    table.stream_launch = stream_launch;
    table.open = open_handles;
    require(tonn_backend_register("handles", &table) == TONN_OK, "its table is accepted");
    table.open = open_opaque;
    require(tonn_backend_register("opaque", &table) == TONN_OK, "its table is accepted");
}
