/* Lends PyTorch's streams to tonnage, and turns PyTorch's pointers back into buffers.
 *
 * The context is never closed: tensors are still being freed while the process exits. */
#include "pytorch_allocator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NOTE_BUCKETS = 1021
};

/* Never freed, and constant once listed. A device in use has a loan of its legacy stream, NULL. */
typedef struct loan {
    int ordinal;
    void *native;
    tonn_stream *stream;
    struct loan *next;
} loan;

/* That record_stream named a buffer and a stream. */
typedef struct note {
    tonn_buffer buffer;
    tonn_stream *stream;
    struct note *next;
} note;

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static tonn_context *context;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these two */
static loan *loans;
static note *notes[NOTE_BUCKETS];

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

/* TONN_CLOSED is no news: the driver has unloaded, or this is a forked data loader. */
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
    /* Or a child could inherit the lock from a thread that it does not have. */
    if (pthread_atfork(take_lock, drop_lock, drop_lock) != 0)
        give_up("the host has no memory left");
}

/* By name, since the `devices` option can reorder the context's own indices. */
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

/* Needs the lock. PyTorch enables peer access itself, but that does not cover mapped pages. */
static void introduce(tonn_device *device)
{
    static const char consequence[] = "copies between two devices may need pool.remap=off";
    for (const loan *each = loans; each; each = each->next) {
        tonn_device *other = tonn_stream_device(each->stream);
        if (!each->native && remaps(other))
            warn(tonn_peer_enable(device, other), consequence);
        if (!each->native && remaps(device))
            warn(tonn_peer_enable(other, device), consequence);
    }
}

/* Needs the lock. NULL if the stream cannot be lent to that device.
 *
 * Only the legacy stream is steady: it lasts, and cannot capture. A stream of PyTorch's pool lasts
 * too, but torch.cuda.graph captures on those, and nothing tells one from an external stream. */
static tonn_stream *find_or_lend(int ordinal, void *native)
{
    for (const loan *each = loans; each; each = each->next)
        if (each->ordinal == ordinal && each->native == native)
            return each->stream;
    tonn_device *device;
    tonn_stream *stream;
    if (find_device(ordinal, &device) != TONN_OK ||
        tonn_stream_lend(device, native, native ? 0 : TONN_LEND_STEADY, &stream) != TONN_OK)
        return NULL;
    if (!native)
        introduce(device);
    loan *made = host_memory(sizeof *made);
    *made = (loan){ordinal, native, stream, loans};
    loans = made;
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

/* Needs the lock. */
static void add_note(tonn_buffer buffer, tonn_stream *stream)
{
    note **bucket = &notes[buffer.id % NOTE_BUCKETS];
    for (const note *each = *bucket; each; each = each->next)
        if (each->buffer.id == buffer.id && each->stream == stream)
            return;
    note *made = host_memory(sizeof *made);
    *made = (note){buffer, stream, *bucket};
    *bucket = made;
}

/* Needs the lock. record_stream does not say which device its stream is of. */
static tonn_stream *find_on_any_device(void *native)
{
    for (const loan *each = loans; each; each = each->next)
        if (each->native == native)
            return each->stream;
    tonn_stream *stream = NULL;
    for (const loan *each = loans; each && !stream; each = each->next)
        stream = each->native ? NULL : find_or_lend(each->ordinal, native);
    if (!stream)
        give_up("record_stream names a stream of no device that has held a tensor");
    return stream;
}

/* tonn_buffer_use must wait for the free: it covers the work queued so far, and PyTorch records a
 * stream before it queues the work as often as after. */
void tonnage_torch_record_stream(void *pointer, void *stream)
{
    pthread_once(&opening, open_context);
    tonn_buffer buffer;
    if (!pointer || tonn_buffer_find(context, pointer, &buffer, NULL) != TONN_OK)
        return;
    take_lock();
    if (stream)
        add_note(buffer, find_on_any_device(stream));
    /* NULL could be the legacy stream of any device. */
    for (const loan *each = loans; each && !stream; each = each->next)
        if (!each->native)
            add_note(buffer, each->stream);
    drop_lock();
}

static note *take_notes(tonn_buffer buffer)
{
    note *taken = NULL;
    take_lock();
    for (note **link = &notes[buffer.id % NOTE_BUCKETS]; *link;) {
        note *each = *link;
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

/* A use can be declared only on the buffer's device, so `home` waits for another device's. */
static tonn_status declare_uses(tonn_stream *home, tonn_buffer buffer)
{
    tonn_status status = TONN_OK;
    for (note *each = take_notes(buffer), *next; each; each = next) {
        if (status == TONN_OK && each->stream != home)
            status = tonn_stream_device(each->stream) == tonn_stream_device(home)
                         ? tonn_buffer_use(each->stream, buffer)
                         : tonn_stream_wait(home, each->stream);
        next = each->next;
        free(each);
    }
    return status;
}

/* This runs in destructors, and after a kernel's fault, which is PyTorch's to report. So what
 * cannot be freed safely stays allocated. */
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
    const loan *first = loans;
    drop_lock();
    for (const loan *each = first; each; each = each->next)
        if (!each->native)
            warn(tonn_device_trim(tonn_stream_device(each->stream), 0), "the cache stays");
}

tonn_status tonnage_torch_stats(int device, tonn_stats *out)
{
    pthread_once(&opening, open_context);
    tonn_device *found;
    tonn_status status = find_device(device, &found);
    return status == TONN_OK ? tonn_device_stats(found, out) : status;
}
