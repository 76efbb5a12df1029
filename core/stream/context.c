/* The streams and events of a whole context, as it opens and closes. */
#include <string.h>

#include "stream/internal.h"

bool tonn_streams_create(tonn_context *context)
{
    size_t bytes =
        sizeof(tonn_context_streams) + context->device_count * sizeof(tonn_device_streams);
    if (!(context->streams = aligned_alloc(_Alignof(tonn_context_streams), bytes)))
        return false;
    memset(context->streams, 0, bytes);
    for (size_t i = 0; i < context->device_count; i++)
        context->devices[i].streams = &context->streams->devices[i];
    return true;
}

tonn_status tonn_streams_finish(tonn_context *context)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; i < context->device_count; i++)
        status = tonn_device_finish_streams(&context->devices[i], status);
    return status;
}

static void destroy_of_device(tonn_device *device)
{
    tonn_device_streams *all = device->streams;
    for (tonn_event *event = all->events, *next; event; event = next) {
        next = event->next_of_device;
        tonn_fence_release(&device->driver, event->fence);
        free(event);
    }
    for (size_t i = 0; i < all->count; i++) {
        tonn_stream *stream = all->slots[i];
        tonn_graphs_drop(&stream->graphs);
        tonn_fence_release(&device->driver, stream->timeline.oldest_fence);
        tonn_fence_release(&device->driver, stream->timeline.fence);
        if (stream->timeline.stream)
            tonn_stream_destroy_native(&device->driver, stream->timeline.stream, stream->kind);
    }
    tonn_graph_mailbox_close(device);
    tonn_outcomes_destroy(device);
    for (size_t i = 0; i < all->count; i++)
        free(all->slots[i]);
    free(all->slots);
    free(all->kept);
}

void tonn_streams_destroy(tonn_context *context)
{
    tonn_relay_stop(&context->streams->relay);
    tonn_native_waits_destroy(context);
    for (size_t i = 0; i < context->device_count; i++)
        destroy_of_device(&context->devices[i]);
}
