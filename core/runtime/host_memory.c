#include "runtime/host_memory.h"

#include "runtime/buffer.h"
#include "runtime/device.h"
#include "runtime/stream.h"

static char *address_of(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_pool_region(pool, ref)->base + tonn_block_at(&pool->blocks, ref)->offset;
}

tonn_status tonn_host_alloc(tonn_device *device, size_t bytes, void **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = device ? tonn_check_size(bytes, __func__) : TONN_FAIL_NULL("device");
    if (status == TONN_OK && bytes)
        status = tonn_device_open(device);
    if (status != TONN_OK || !bytes)
        return status;
    atomic_store(&device->has_pinned, true);
    tonn_pool *pool = &device->host_pool;
    tonn_ref ref = 0;
    tonn_device_lock(device);
    /* The host uses it at once, so it comes from the lane of no stream. */
    tonn_lane *lane = tonn_pool_lane(pool, &pool->no_work);
    status = lane ? tonn_pool_alloc(pool, lane, &(tonn_pool_request){.bytes = bytes}, &ref)
                  : TONN_FAIL_HOST_MEMORY("the pool's records");
    if (status == TONN_OK)
        *out = address_of(pool, ref);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_host_free(tonn_device *device, void *pointer)
{
    tonn_status status = tonn_device_admit(device, __func__);
    if (status != TONN_OK || !pointer)
        return status;
    tonn_pool *pool = &device->host_pool;
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_find(pool, pointer, false);
    status = ref && address_of(pool, ref) == pointer
                 ? tonn_pool_free(pool, pool->lanes[0], ref)
                 : TONN_FAIL(
                       TONN_STALE_HANDLE,
                       "tonn_host_free: %p was freed already, or is not from tonn_host_alloc on %s",
                       pointer, device->name);
    tonn_device_unlock(device);
    return status;
}

static bool owns(tonn_device *device, const void *pointer)
{
    if (!atomic_load(&device->has_pinned))
        return false;
    tonn_device_lock(device);
    bool found = tonn_pool_find(&device->host_pool, pointer, false) != 0;
    tonn_device_unlock(device);
    return found;
}

static bool stamp(tonn_stream *stream, const void *pointer)
{
    tonn_pool *pool = &stream->device->host_pool;
    tonn_device_lock(stream->device);
    tonn_ref ref = tonn_pool_find(pool, pointer, false);
    bool noted = ref && tonn_pool_prepare_use(pool, ref, &stream->timeline);
    if (noted)
        tonn_pool_stamp_use(pool, ref, &stream->timeline);
    tonn_device_unlock(stream->device);
    return noted;
}

/* The stream's proxy on the memory's device waits for it, and stands as the user. */
static bool stamp_abroad(tonn_stream *stream, tonn_device *owner, const void *pointer)
{
    tonn_sentence earlier = tonn_error_save();
    tonn_stream *proxy;
    bool noted = tonn_stream_proxy(stream, owner, &proxy) == TONN_OK &&
                 tonn_stream_wait(proxy, stream) == TONN_OK && stamp(proxy, pointer);
    tonn_error_restore(&earlier);
    return noted;
}

tonn_status tonn_host_note_use(tonn_stream *stream, const void *pointer)
{
    tonn_device *device = stream->device;
    if (owns(device, pointer))
        return stamp(stream, pointer) ? TONN_OK : tonn_stream_sync(stream);
    for (size_t i = 0; i < device->context->device_count; i++) {
        tonn_device *owner = &device->context->devices[i];
        if (owner != device && owns(owner, pointer))
            return stamp_abroad(stream, owner, pointer) ? TONN_OK : tonn_stream_sync(stream);
    }
    return TONN_OK;
}
