/* Allocating and freeing, by handle and by pointer, and the fast path that serves them from the
 * pool's cache. Each function makes a call only as its last step, so the usual case needs no stack
 * frame. */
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
    return tonn_alloc_slowly(stream, NULL, &(tonn_pool_request){.bytes = bytes, .budget = budget},
                             0, "tonn_alloc", site, out);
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

/* The fast path leaves bad arguments, a lock that another thread holds, and a forked child. */
static tonn_status check_and_lock(tonn_stream *stream, bool has_out, const char *caller)
{
    if (!stream || !has_out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %s is NULL", caller,
                         has_out ? "the stream" : "out");
    tonn_status status = tonn_device_check(stream->device, caller);
    if (status == TONN_OK)
        tonn_device_lock(stream->device);
    return status;
}

static TONN_NOINLINE tonn_status lock_and_allocate(tonn_stream *stream, size_t bytes,
                                                   tonn_buffer *out, tonn_site site)
{
    if (out)
        out->id = 0;
    tonn_status status = check_and_lock(stream, out != NULL, "tonn_alloc");
    return status == TONN_OK ? tonn_alloc_locked(stream, bytes, out, stream->budget, site) : status;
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

TONN_INLINE tonn_status cache_and_unlock(tonn_stream *stream, tonn_device *device, uint64_t id)
{
    tonn_fast_rest rest = tonn_fast_free(&stream->fast, &stream->timeline, id);
    return rest.cache ? finish_free(stream, rest) : unlock_and_succeed(device);
}

/* If `site` is NULL, the slow path gets the call site of the function that this is inlined in. */
TONN_INLINE tonn_status free_locked(tonn_stream *stream, tonn_buffer buffer, tonn_site site)
{
    tonn_device *device = stream->device;
    if (TONN_UNLIKELY(device->is_observed || !tonn_fast_can_free(&stream->fast, buffer.id)))
        return tonn_free_slowly(stream, buffer, site ? site : TONN_SITE);
    return cache_and_unlock(stream, device, buffer.id);
}

static TONN_NOINLINE tonn_status lock_and_free(tonn_stream *stream, tonn_buffer buffer,
                                               tonn_site site)
{
    tonn_status status = check_and_lock(stream, true, "tonn_free");
    return status == TONN_OK ? free_locked(stream, buffer, site) : status;
}

tonn_status tonn_free(tonn_stream *stream, tonn_buffer buffer)
{
    if (TONN_UNLIKELY(!stream || !tonn_lock_try(&stream->device->driver.lock)))
        return lock_and_free(stream, buffer, TONN_SITE);
    return free_locked(stream, buffer, NULL);
}

TONN_INLINE tonn_status point_and_unlock(tonn_stream *stream, uint64_t id, void **out)
{
    *out = tonn_pool_set_hint(stream->fast.pool, tonn_id_ref(id));
    return unlock_and_succeed(stream->device);
}

static TONN_NOINLINE tonn_status malloc_from_heap(tonn_stream *stream, size_t bytes, void **out,
                                                  tonn_budget *budget, tonn_fast_search search)
{
    uint64_t id;
    if (TONN_UNLIKELY(!tonn_fast_alloc_from_heap(&stream->fast, &stream->timeline, search, bytes,
                                                 budget, &id)))
        return tonn_malloc_slowly(stream, bytes, out, NULL);
    return point_and_unlock(stream, id, out);
}

/* For a device that has pointers, and is not observed. */
TONN_INLINE tonn_status malloc_unobserved(tonn_stream *stream, size_t bytes, void **out,
                                          tonn_budget *budget)
{
    if (TONN_UNLIKELY(!tonn_fast_admits(&stream->fast, bytes, budget)))
        return tonn_malloc_slowly(stream, bytes, out, NULL);
    tonn_fast_search search = tonn_fast_search_for(&stream->fast, &stream->timeline, bytes);
    uint64_t id;
    if (!tonn_fast_alloc_last_freed(&stream->fast, &stream->timeline, search, bytes, budget, &id))
        return malloc_from_heap(stream, bytes, out, budget, search);
    return point_and_unlock(stream, id, out);
}

TONN_INLINE bool may_malloc_fast(const tonn_device *device)
{
    return !device->is_observed && tonn_device_can(device, TONN_CAN_POINT);
}

static TONN_NOINLINE tonn_status malloc_locked(tonn_stream *stream, size_t bytes, void **out,
                                               tonn_site site)
{
    return may_malloc_fast(stream->device) ? malloc_unobserved(stream, bytes, out, stream->budget)
                                           : tonn_malloc_slowly(stream, bytes, out, site);
}

static TONN_NOINLINE tonn_status lock_and_malloc(tonn_stream *stream, size_t bytes, void **out,
                                                 tonn_site site)
{
    if (out)
        *out = NULL;
    tonn_status status = check_and_lock(stream, out != NULL, "tonn_malloc");
    return status == TONN_OK ? malloc_locked(stream, bytes, out, site) : status;
}

tonn_status tonn_malloc(tonn_stream *stream, size_t bytes, void **out)
{
    if (TONN_UNLIKELY(!stream || !out || !tonn_lock_try(&stream->device->driver.lock)))
        return lock_and_malloc(stream, bytes, out, TONN_SITE);
    if (TONN_UNLIKELY(stream->budget || !may_malloc_fast(stream->device)))
        return malloc_locked(stream, bytes, out, TONN_SITE);
    return malloc_unobserved(stream, bytes, out, NULL);
}

static TONN_NOINLINE tonn_status search_and_free(tonn_stream *stream, void *pointer, tonn_site site)
{
    tonn_buffer buffer = {0};
    tonn_status status = tonn_find_to_free(stream, pointer, &buffer);
    if (status == TONN_OK)
        return free_locked(stream, buffer, site);
    tonn_device_unlock(stream->device);
    return status;
}

static TONN_NOINLINE tonn_status lock_and_free_pointer(tonn_stream *stream, void *pointer,
                                                       tonn_site site)
{
    tonn_status status = check_and_lock(stream, true, "tonn_free_pointer");
    return status == TONN_OK ? search_and_free(stream, pointer, site) : status;
}

tonn_status tonn_free_pointer(tonn_stream *stream, void *pointer)
{
    if (TONN_UNLIKELY(!stream || !tonn_lock_try(&stream->device->driver.lock)))
        return lock_and_free_pointer(stream, pointer, TONN_SITE);
    tonn_device *device = stream->device;
    uint64_t id;
    if (TONN_UNLIKELY(device->is_observed || !tonn_fast_find(&stream->fast, pointer, &id)))
        return search_and_free(stream, pointer, TONN_SITE);
    return cache_and_unlock(stream, device, id);
}
