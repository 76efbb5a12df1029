/* tonn_alloc and tonn_free, and the fast path that serves them from the pool's cache. Each function
 * makes a call only as its last step, so the usual case needs no stack frame. */
#include "pool/fast.h"
#include "buffer/internal.h"

static TONN_NOINLINE tonn_status wake_sleeper(tonn_device *device)
{
    tonn_lock_wake(&device->driver.lock);
    return TONN_OK;
}

TONN_INLINE tonn_status unlock_and_succeed(tonn_device *device)
{
    return TONN_UNLIKELY(tonn_lock_release_no_wake(&device->driver.lock)) ? wake_sleeper(device)
                                                                          : TONN_OK;
}

static TONN_NOINLINE tonn_status allocate_slowly(tonn_stream *stream, size_t bytes,
                                                 tonn_buffer *out, tonn_budget *budget,
                                                 tonn_site site)
{
    return tonn_alloc_slowly(stream, &(tonn_pool_request){.bytes = bytes, .budget = budget}, 0,
                             "tonn_alloc", site, out);
}

static TONN_NOINLINE tonn_status allocate_from_heap(tonn_stream *stream, size_t bytes,
                                                    tonn_buffer *out, tonn_budget *budget,
                                                    tonn_fast_search search)
{
    if (TONN_UNLIKELY(!tonn_fast_alloc_from_heap(&stream->fast, &stream->timeline, search, bytes,
                                                 budget, &out->id)))
        return allocate_slowly(stream, bytes, out, budget, NULL);
    return unlock_and_succeed(stream->device);
}

/* For a device that is not observed, so the call's site is not needed. */
TONN_INLINE tonn_status allocate_unobserved(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                                            tonn_budget *budget)
{
    if (TONN_UNLIKELY(!tonn_fast_admits(&stream->fast, bytes, budget)))
        return allocate_slowly(stream, bytes, out, budget, NULL);
    tonn_fast_search search = tonn_fast_search_for(&stream->fast, &stream->timeline, bytes);
    if (!tonn_fast_alloc_last_freed(&stream->fast, &stream->timeline, search, bytes, budget,
                                    &out->id))
        return allocate_from_heap(stream, bytes, out, budget, search);
    return unlock_and_succeed(stream->device);
}

TONN_NOINLINE tonn_status tonn_alloc_locked(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                                            tonn_budget *budget, tonn_site site)
{
    return stream->device->is_observed ? allocate_slowly(stream, bytes, out, budget, site)
                                       : allocate_unobserved(stream, bytes, out, budget);
}

/* For bad arguments, a lock that another thread holds, and a forked child. */
static TONN_NOINLINE tonn_status lock_and_allocate(tonn_stream *stream, size_t bytes,
                                                   tonn_buffer *out, tonn_site site)
{
    if (out)
        out->id = 0;
    if (!stream || !out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_alloc: %s is NULL", out ? "stream" : "out");
    tonn_status status = tonn_device_check(stream->device, "tonn_alloc");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return tonn_alloc_locked(stream, bytes, out, stream->budget, site);
}

tonn_status tonn_alloc(tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    if (TONN_UNLIKELY(!stream || !out || !tonn_lock_try(&stream->device->driver.lock)))
        return lock_and_allocate(stream, bytes, out, TONN_SITE);
    if (TONN_UNLIKELY(stream->budget || stream->device->is_observed))
        return tonn_alloc_locked(stream, bytes, out, stream->budget, TONN_SITE);
    return allocate_unobserved(stream, bytes, out, NULL);
}

static TONN_NOINLINE tonn_status finish_free(tonn_stream *stream, tonn_fast_rest rest)
{
    tonn_fast_finish_free(stream->fast.pool, rest);
    return unlock_and_succeed(stream->device);
}

/* If `site` is NULL, the slow path gets the call site of the function that this is inlined in. */
TONN_INLINE tonn_status free_locked(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    tonn_device *device = stream->device;
    if (TONN_UNLIKELY(device->is_observed || !tonn_fast_can_free(&stream->fast, buffer.id)))
        return tonn_free_slowly(stream, buffer, site ? site : TONN_SITE);
    tonn_fast_rest rest = tonn_fast_free(&stream->fast, &stream->timeline, buffer.id);
    return rest.cache ? finish_free(stream, rest) : unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status lock_and_free(tonn_stream *stream, tonn_buffer buffer,
                                               tonn_site site)
{
    if (!stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_free: the stream is NULL");
    tonn_status status = tonn_device_check(stream->device, "tonn_free");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return free_locked(stream, buffer, site);
}

tonn_status tonn_free(tonn_stream *stream, tonn_buffer buffer)
{
    if (TONN_UNLIKELY(!stream || !tonn_lock_try(&stream->device->driver.lock)))
        return lock_and_free(stream, buffer, TONN_SITE);
    return free_locked(stream, buffer, NULL);
}
