/* Lends PyTorch's streams to tonnage, and turns PyTorch's pointers back into buffers.
 *
 * The context is never closed: tensors are still being freed while the process exits. */
#include "pytorch_allocator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    USE_BUCKETS = 1021
};

/* A CUDA stream that has been lent to tonnage. Entries are never changed or freed once they are in
 * the list. Every device in use has an entry for its legacy stream, whose `native` is NULL. */
typedef struct lent_stream {
    int ordinal;
    void *native;
    tonn_stream *stream;
    struct lent_stream *next;
} lent_stream;

/* Remembers that record_stream was called for a buffer and a stream. */
typedef struct stream_use {
    tonn_buffer buffer;
    tonn_stream *stream;
    struct stream_use *next;
} stream_use;

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static tonn_context *context;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two variables */
static lent_stream *lent_streams;
static stream_use *stream_uses[USE_BUCKETS];

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "tonnage, as PyTorch's allocator, cannot go on: %s\n", reason);
    abort();
}

static void require(tonn_status status)
{
    if (status != TONN_OK)
        give_up(tonn_last_error());
}

/* TONN_CLOSED needs no warning: the driver has unloaded, or this is a forked data loader. */
static void warn(tonn_status status, const char *consequence)
{
    if (status != TONN_OK && status != TONN_CLOSED)
        fprintf(stderr, "tonnage, as PyTorch's allocator: %s: %s\n", consequence,
                tonn_last_error());
}

static void *host_memory(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        give_up("the host has no memory left");
    return memory;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void open_context(void)
{
    tonn_open_options options = {.struct_size = sizeof options, .overrides = "backend=cuda"};
    require(tonn_open_with(&options, &context));
    /* Without this, a forked child could inherit the lock while another thread holds it. */
    if (pthread_atfork(take_lock, drop_lock, drop_lock) != 0)
        give_up("the host has no memory left");
}

/* Finds the device by name, because the `devices` option can reorder the context's indexes. */
static tonn_status find_device(int ordinal, tonn_device **out)
{
    char selector[32];
    snprintf(selector, sizeof selector, "cuda:%d", ordinal);
    return tonn_device_find(context, selector, out);
}

static bool remaps(tonn_device *device)
{
    tonn_device_info info = {.struct_size = sizeof info};
    return tonn_device_describe(device, &info) == TONN_OK && info.page_bytes;
}

/* Enables peer access between a new device and those in use. PyTorch enables peer access itself,
 * but that does not cover memory from a remapping pool. Call with the lock held. */
static void enable_peers(tonn_device *device)
{
    static const char consequence[] = "copies between two devices may need pool.remap=off";
    for (const lent_stream *each = lent_streams; each; each = each->next) {
        tonn_device *other = tonn_stream_device(each->stream);
        if (!each->native && remaps(other))
            warn(tonn_peer_enable(device, other), consequence);
        if (!each->native && remaps(device))
            warn(tonn_peer_enable(other, device), consequence);
    }
}

/* Returns NULL if the stream cannot be lent to that device. Call with the lock held.
 *
 * Only the legacy stream gets TONN_LEND_STEADY, because it is never destroyed and cannot capture a
 * graph. The streams in PyTorch's pool are never destroyed either, but torch.cuda.graph captures on
 * them, and they cannot be told apart from external streams. */
static tonn_stream *find_or_lend(int ordinal, void *native)
{
    for (const lent_stream *each = lent_streams; each; each = each->next)
        if (each->ordinal == ordinal && each->native == native)
            return each->stream;
    tonn_device *device;
    tonn_stream *stream;
    if (find_device(ordinal, &device) != TONN_OK ||
        tonn_stream_lend(device, native, native ? 0 : TONN_LEND_STEADY, &stream) != TONN_OK)
        return NULL;
    if (!native)
        enable_peers(device);
    lent_stream *made = host_memory(sizeof *made);
    *made = (lent_stream){ordinal, native, stream, lent_streams};
    lent_streams = made;
    return stream;
}

static tonn_stream *stream_for(int ordinal, void *native)
{
    take_lock();
    tonn_stream *stream = find_or_lend(ordinal, NULL);
    if (stream && native)
        stream = find_or_lend(ordinal, native);
    drop_lock();
    if (!stream)
        give_up(tonn_last_error());
    return stream;
}

void *tonnage_torch_alloc(size_t bytes, int device, void *stream)
{
    if (bytes == 0)
        return NULL;
    pthread_once(&opening, open_context);
    tonn_buffer buffer;
    tonn_buffer_info info = {.struct_size = sizeof info};
    require(tonn_alloc(stream_for(device, stream), bytes, &buffer));
    require(tonn_buffer_describe(context, buffer, &info));
    return info.pointer;
}

/* Call with the lock held. */
static void add_use(tonn_buffer buffer, tonn_stream *stream)
{
    stream_use **bucket = &stream_uses[buffer.id % USE_BUCKETS];
    for (const stream_use *each = *bucket; each; each = each->next)
        if (each->buffer.id == buffer.id && each->stream == stream)
            return;
    stream_use *made = host_memory(sizeof *made);
    *made = (stream_use){buffer, stream, *bucket};
    *bucket = made;
}

/* record_stream does not say which device its stream belongs to. Call with the lock held. */
static tonn_stream *find_on_any_device(void *native)
{
    for (const lent_stream *each = lent_streams; each; each = each->next)
        if (each->native == native)
            return each->stream;
    tonn_stream *stream = NULL;
    for (const lent_stream *each = lent_streams; each && !stream; each = each->next)
        stream = each->native ? NULL : find_or_lend(each->ordinal, native);
    if (!stream)
        give_up("record_stream names a stream of no device that has held a tensor");
    return stream;
}

/* This only remembers the stream, and the free calls tonn_buffer_use. That call covers only the
 * work that is queued so far, and PyTorch often calls record_stream before it queues the work. */
void tonnage_torch_record_stream(void *pointer, void *stream)
{
    pthread_once(&opening, open_context);
    tonn_buffer buffer;
    if (!pointer || tonn_buffer_find(context, pointer, &buffer, NULL) != TONN_OK)
        return;
    take_lock();
    if (stream)
        add_use(buffer, find_on_any_device(stream));
    /* NULL could be the legacy stream of any device. */
    for (const lent_stream *each = lent_streams; each && !stream; each = each->next)
        if (!each->native)
            add_use(buffer, each->stream);
    drop_lock();
}

static stream_use *take_uses(tonn_buffer buffer)
{
    stream_use *taken = NULL;
    take_lock();
    for (stream_use **link = &stream_uses[buffer.id % USE_BUCKETS]; *link;) {
        stream_use *each = *link;
        if (each->buffer.id == buffer.id) {
            *link = each->next;
            each->next = taken;
            taken = each;
        } else {
            link = &each->next;
        }
    }
    drop_lock();
    return taken;
}

/* tonn_buffer_use needs a stream of the buffer's device. For a stream of another device, `home`
 * waits for that stream instead. */
static tonn_status declare_uses(tonn_stream *home, tonn_buffer buffer)
{
    tonn_status status = TONN_OK;
    for (stream_use *each = take_uses(buffer), *next; each; each = next) {
        if (status == TONN_OK && each->stream != home)
            status = tonn_stream_device(each->stream) == tonn_stream_device(home)
                         ? tonn_buffer_use(each->stream, buffer)
                         : tonn_stream_wait(home, each->stream);
        next = each->next;
        free(each);
    }
    return status;
}

/* This runs in destructors, and after a kernel has faulted, which PyTorch reports itself. So it
 * does not abort on an error, and leaves allocated whatever it cannot free safely. */
void tonnage_torch_free(void *pointer, size_t bytes, int device, void *stream)
{
    (void)bytes;
    if (!pointer)
        return;
    tonn_stream *home = stream_for(device, stream);
    tonn_buffer buffer;
    tonn_status status = tonn_buffer_find(context, pointer, &buffer, NULL);
    if (status == TONN_OK)
        status = declare_uses(home, buffer);
    if (status == TONN_OK)
        status = tonn_free(home, buffer);
    warn(status, "a tensor's memory stays allocated");
}

void tonnage_torch_empty_cache(void)
{
    take_lock();
    const lent_stream *first = lent_streams;
    drop_lock();
    for (const lent_stream *each = first; each; each = each->next)
        if (!each->native)
            warn(tonn_device_trim(tonn_stream_device(each->stream), 0),
                 "the cache was not emptied");
}

tonn_status tonnage_torch_stats(int device, tonn_stats *out)
{
    pthread_once(&opening, open_context);
    tonn_device *found;
    tonn_status status = find_device(device, &found);
    return status == TONN_OK ? tonn_device_stats(found, out) : status;
}
