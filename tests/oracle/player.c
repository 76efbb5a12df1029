#include "player.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

static void salt_bytes(uint8_t *bytes, size_t count, unsigned salt)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = salted(salt, i);
}

tonn_status player_open(player *real, const char *options)
{
    for (size_t i = 0; i < COUNT(real->host); i++) {
        real->memories[i] = (player_memory){.host = real->host[i]};
        salt_bytes(real->host[i], WINDOW_BYTES, 0);
    }
    return tonn_open(options, &real->context);
}

static size_t offset_of(const player *real, const span *rows)
{
    size_t bytes = real->memories[rows->memory].bytes;
    return (bytes > WINDOW_BYTES ? bytes - WINDOW_BYTES : 0) + rows->offset;
}

static int emulated_kernel(const tonn_launch *launch)
{
    const call *made = launch->arguments;
    if (made->salt == 0)
        return 0;
    unsigned salt = made->salt;
    for (size_t use = 0; use < launch->view_count; use++) {
        const tonn_view *view = &launch->views[use];
        for (size_t i = 0; (made->spans[use].access & TONN_READS) && i < view->bytes; i++)
            salt += ((const uint8_t *)view->pointer)[i];
    }
    for (size_t use = 0; use < launch->view_count; use++)
        if (made->spans[use].access & TONN_WRITES)
            salt_bytes(launch->views[use].pointer, launch->views[use].bytes, salt);
    return 0;
}

static int idle_kernel(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

static tonn_status submit(const player *real, const call *next)
{
    static const tonn_kernel kernels[] = {{"emu", emulated_kernel}, {"opencl", idle_kernel}};
    tonn_use uses[MOST_SPANS];
    for (size_t i = 0; i < next->span_count; i++) {
        const span *rows = &next->spans[i];
        const player_memory *memory = &real->memories[rows->memory];
        size_t offset = offset_of(real, rows);
        bool takes_the_rest = offset + rows->row_bytes == memory->bytes;
        uses[i] =
            (tonn_use){memory->buffer, rows->access, offset, takes_the_rest ? 0 : rows->row_bytes};
    }
    return tonn_submit(real->streams[next->stream], &(tonn_work){.struct_size = sizeof(tonn_work),
                                                                 .kernels = kernels,
                                                                 .kernel_count = COUNT(kernels),
                                                                 .uses = uses,
                                                                 .use_count = next->span_count,
                                                                 .arguments = next,
                                                                 .argument_bytes = sizeof *next});
}

static tonn_status transfer(player *real, const call *next)
{
    tonn_stream *stream = real->streams[next->stream];
    const span *target = &next->spans[0];
    const span *source = &next->spans[next->span_count - 1];
    const player_memory *to = &real->memories[target->memory];
    const player_memory *from = &real->memories[source->memory];
    size_t to_offset = offset_of(real, target);
    size_t from_offset = offset_of(real, source);
    size_t bytes = target->row_bytes;
    uint8_t pattern[16];
    switch (next->kind) {
    case WRITE:
        if (source->memory == SCRATCH)
            salt_bytes(from->host, WINDOW_BYTES, next->salt);
        return tonn_write(stream, to->buffer, to_offset, from->host + from_offset, bytes);
    case WRITE_ASYNC:
        return tonn_write_async(stream, to->buffer, to_offset, from->host + from_offset, bytes);
    case READ:
        return tonn_read(stream, to->host + to_offset, from->buffer, from_offset, bytes);
    case READ_ASYNC:
        return tonn_read_async(stream, to->host + to_offset, from->buffer, from_offset, bytes);
    case FILL:
        salt_bytes(pattern, sizeof pattern, next->salt);
        return tonn_fill(stream, to->buffer, to_offset, pattern, next->bytes, bytes);
    case COPY:
        return tonn_copy(stream, to->buffer, to_offset, from->buffer, from_offset, bytes);
    default:
        return tonn_copy_2d(stream, to->buffer, to_offset, target->pitch, from->buffer, from_offset,
                            source->pitch, bytes, target->row_count);
    }
}

static tonn_status allocate(player *real, const call *next)
{
    tonn_stream *stream = real->streams[next->stream];
    player_memory *memory = &real->memories[next->subject];
    *memory = (player_memory){.bytes = next->bytes};
    if (next->kind == ALLOC)
        return tonn_alloc(stream, next->bytes, &memory->buffer);
    char label[40];
    snprintf(label, sizeof label, LABEL_FORMAT, next->subject);
    tonn_alloc_options options = {
        .struct_size = sizeof options, .label = label, .dedicated = next->dedicated};
    return tonn_alloc_with(stream, next->bytes, &options, &memory->buffer);
}

static tonn_status allocate_pinned(player *real, tonn_device *device, const call *next)
{
    void *pointer;
    tonn_status status = tonn_host_alloc(device, WINDOW_BYTES, &pointer);
    real->memories[next->subject] = (player_memory){.host = pointer};
    if (status == TONN_OK)
        salt_bytes(pointer, WINDOW_BYTES, next->salt);
    return status;
}

static void raise_flag(void *flag)
{
    atomic_store((atomic_bool *)flag, true);
}

/* Makes an emulated stream run its delayed work now. It uses a write, which orders nothing. */
static tonn_status run_delayed_work(tonn_stream *stream)
{
    static char byte;
    tonn_device *device = tonn_stream_device(stream);
    tonn_device_info info = {.struct_size = sizeof info};
    tonn_buffer wrapped;
    tonn_status status = tonn_device_describe(device, &info);
    if (status != TONN_OK || strcmp(info.backend, "emu") != 0 ||
        (status = tonn_buffer_wrap(device, &byte, 0, 1, &wrapped)) != TONN_OK ||
        (status = tonn_write(stream, wrapped, 0, "x", 1)) != TONN_OK)
        return status;
    return tonn_free(stream, wrapped);
}

/* Waits for the host function to signal, so that the accesses which it excuses really are safe. */
static tonn_status call_host(tonn_stream *stream)
{
    static atomic_bool has_run;
    has_run = false;
    tonn_status status = tonn_stream_call(stream, raise_flag, &has_run);
    if (status == TONN_OK)
        status = run_delayed_work(stream);
    while (status == TONN_OK && !has_run)
        sched_yield();
    return status;
}

static tonn_status dispatch(player *real, call *next)
{
    tonn_stream *stream = next->stream == NONE ? NULL : real->streams[next->stream];
    tonn_device *device = tonn_device_at(real->context, (size_t)next->device);
    int subject = next->subject;
    double elapsed_ms;
    switch (next->kind) {
    case SUBMIT:
        return submit(real, next);
    case BUFFER_USE:
        return tonn_buffer_use(stream, real->memories[subject].buffer);
    case ALLOC:
    case ALLOC_WITH:
        return allocate(real, next);
    case FREE:
        return tonn_free(stream, real->memories[subject].buffer);
    case HOST_ALLOC:
        return allocate_pinned(real, device, next);
    case HOST_FREE:
        return tonn_host_free(device, real->memories[subject].host);
    case HOST_FREE_ASYNC:
        return tonn_host_free_async(stream, real->memories[subject].host);
    case DEVICE_STREAM:
        return tonn_device_stream(device, &real->streams[next->stream]);
    case STREAM_CREATE:
        return tonn_stream_create(device, &real->streams[next->stream]);
    case STREAM_DESTROY:
        return tonn_stream_destroy(stream);
    case STREAM_WAIT:
        return tonn_stream_wait(stream, real->streams[subject]);
    case STREAM_SYNC:
        return tonn_stream_sync(stream);
    case STREAM_CALL:
        return call_host(stream);
    case EVENT_RECORD:
        return tonn_event_record(stream, &real->events[subject]);
    case EVENT_DESTROY:
        return tonn_event_destroy(real->events[subject]);
    case WAIT_EVENT:
        return tonn_stream_wait_event(stream, real->events[subject]);
    case EVENT_SYNC:
        return tonn_event_sync(real->events[subject]);
    case EVENT_QUERY:
        return tonn_event_query(real->events[subject], &next->done);
    case EVENT_ELAPSED:
        return tonn_event_elapsed_ms(real->events[subject], real->events[next->second],
                                     &elapsed_ms);
    case DEVICE_TRIM:
        return tonn_device_trim(device, 0);
    case PEER_ENABLE:
        return tonn_peer_enable(device, tonn_device_at(real->context, (size_t)next->second));
    default:
        return transfer(real, next);
    }
}

void player_call(player *real, call *next)
{
    next->status = dispatch(real, next);
}
