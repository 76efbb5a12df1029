/* Pinned host memory, and keeping it from reuse while a transfer needs it. */
#include "work/internal.h"

static char *address_of(const tonn_pool *pool, tonn_ref ref)
{
    return tonn_pool_describe(pool, ref).start.address;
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
    tonn_pool *pool = device->host_pool;
    tonn_ref ref = 0;
    tonn_device_lock(device);
    /* The host uses it at once, so it is allocated on no stream. */
    status = tonn_pool_alloc(pool, NULL, &(tonn_pool_request){.bytes = bytes}, &ref);
    if (status == TONN_OK) {
        *out = address_of(pool, ref);
        tonn_on_host_alloc(device, ref, TONN_SITE);
    }
    tonn_device_unlock(device);
    return status;
}

/* Needs the lock. 0 unless a live block starts there. */
static tonn_ref block_at(tonn_pool *pool, const void *pointer)
{
    tonn_ref ref = tonn_pool_find(pool, pointer, false);
    return ref && address_of(pool, ref) == pointer ? ref : 0;
}

static tonn_status release(tonn_device *device, const void *pointer, const char *caller)
{
    tonn_pool *pool = device->host_pool;
    tonn_device_lock(device);
    tonn_ref ref = block_at(pool, pointer);
    if (ref)
        tonn_on_host_free(device, ref);
    tonn_status status =
        ref ? tonn_pool_free(pool, NULL, ref)
            : TONN_FAIL(TONN_STALE_HANDLE,
                        "%s: %p was freed already, or is not from tonn_host_alloc on %s", caller,
                        pointer, device->name);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_host_free(tonn_device *device, void *pointer)
{
    tonn_status status = tonn_device_check(device, __func__);
    if (status == TONN_OK && pointer &&
        (status = tonn_on_host_free_request(device, NULL, pointer, __func__, TONN_SITE)) == TONN_OK)
        status = release(device, pointer, __func__);
    return status;
}

tonn_driver_location tonn_host_location(tonn_device *device, const void *pointer, uint64_t bytes)
{
    tonn_pool *pool = device->host_pool;
    tonn_driver_location at = tonn_location_on_host(pointer);
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_find(pool, pointer, false);
    if (ref) {
        tonn_block_info block = tonn_pool_describe(pool, ref);
        uint64_t offset = (uintptr_t)pointer - (uintptr_t)block.start.address;
        if (bytes <= block.bytes - offset)
            at = tonn_location_after(block.start, offset);
    }
    tonn_device_unlock(device);
    return at;
}

static bool owns(tonn_device *device, const void *pointer)
{
    tonn_device_lock(device);
    bool found = tonn_pool_find(device->host_pool, pointer, false) != 0;
    tonn_device_unlock(device);
    return found;
}

static bool stamp(tonn_stream *stream, const void *pointer)
{
    tonn_pool *pool = stream->device->host_pool;
    tonn_device_lock(stream->device);
    tonn_ref ref = tonn_pool_find(pool, pointer, false);
    bool noted = ref && tonn_pool_prepare_use(pool, ref, &stream->timeline);
    if (noted)
        tonn_pool_stamp_use(pool, ref, &stream->timeline);
    tonn_device_unlock(stream->device);
    return noted;
}

/* For memory that another device pinned: the stream's proxy there waits for the stream, and is
 * stamped as the user. */
static bool stamp_remote(tonn_stream *stream, tonn_device *owner, const void *pointer)
{
    tonn_error_message earlier = tonn_error_save();
    tonn_stream *proxy;
    bool noted = tonn_stream_proxy(stream, owner, &proxy) == TONN_OK &&
                 tonn_stream_follow(proxy, stream) == TONN_OK && stamp(proxy, pointer);
    tonn_error_restore(&earlier);
    return noted;
}

/* NULL if the memory is from no tonn_host_alloc. */
static tonn_device *owner_of(const tonn_stream *stream, const void *pointer)
{
    tonn_context *context = stream->device->context;
    size_t index = tonn_address_map_find(&context->host_address_map, pointer);
    return index != SIZE_MAX && owns(&context->devices[index], pointer) ? &context->devices[index]
                                                                        : NULL;
}

tonn_status tonn_host_note_use(tonn_stream *stream, const void *pointer)
{
    tonn_device *owner = owner_of(stream, pointer);
    bool is_noted = !owner || (owner == stream->device ? stamp(stream, pointer)
                                                       : stamp_remote(stream, owner, pointer));
    return is_noted ? TONN_OK : tonn_stream_drain(stream);
}

/* The free counts as a use. An operation with no work gives it an epoch, and on a lent stream a
 * fence. */
static tonn_status note_free(tonn_stream *stream, const void *pointer, const char *caller)
{
    tonn_status status = tonn_operation_run(&(tonn_operation){.caller = caller, .stream = stream});
    return status == TONN_OK ? tonn_host_note_use(stream, pointer) : status;
}

tonn_status tonn_host_free_async(tonn_stream *stream, void *pointer)
{
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    if (pointer && stream->timeline.fences_every_call)
        status = tonn_loan_check(stream, __func__);
    TONN_SCOPED_PIN pin = status == TONN_OK ? tonn_stream_pin_locked(stream) : (tonn_pin){0};
    bool may_be_busy = tonn_timeline_may_be_busy(&stream->timeline);
    tonn_device_unlock(stream->device);
    if (!pointer)
        return TONN_OK;
    tonn_device *owner = owner_of(stream, pointer);
    owner = owner ? owner : stream->device;
    if (status == TONN_OK)
        status = tonn_on_host_free_request(owner, &stream->observed, pointer, __func__, TONN_SITE);
    if (status == TONN_OK && may_be_busy)
        status = note_free(stream, pointer, __func__);
    bool goes_on = tonn_unless_unloaded(status) == TONN_OK;
    return goes_on ? release(owner, pointer, __func__) : status;
}
