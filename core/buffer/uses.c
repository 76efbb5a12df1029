/* The steps that a free, a resize and a recorded stream share. */
#include "buffer/internal.h"

tonn_status tonn_buffer_await(tonn_pool *pool, tonn_buffer buffer, const char *caller,
                              tonn_ref *out)
{
    tonn_device *device = tonn_pool_device(pool);
    while ((*out = tonn_pool_lookup(pool, buffer.id))) {
        if (!tonn_pool_is_held(pool, *out))
            return TONN_OK;
        tonn_signal_wait(&device->driver.changed, &device->driver.lock, 0);
    }
    return tonn_refuse_stale_buffer(device->context, buffer, caller);
}

tonn_status tonn_fence_use(tonn_stream *stream, tonn_pool *pool, tonn_ref ref, const char *what)
{
    tonn_device *device = stream->device;
    if (!tonn_pool_prepare_use(pool, ref, &stream->timeline))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    tonn_timeline_add_work(&stream->timeline);
    tonn_pool_stamp_use(pool, ref, &stream->timeline);
    return tonn_device_explain(
        device, tonn_unless_unloaded(tonn_timeline_fence_call(&device->driver, &stream->timeline)),
        what);
}
