/* An allocation that the fast path has left: it misses the cache, has options, or is observed. */
#include "budget/budget.h"
#include "buffer/internal.h"
#include "pool/fast.h"

/* The same steps as in fast.c, so that observing does not change where blocks go. */
static bool take_from_cache(tonn_stream *stream, const tonn_pool_request *request, uint64_t *id)
{
    const tonn_fast_path *path = &stream->fast;
    tonn_fast_search search = tonn_fast_search_for(path, &stream->timeline, request->bytes);
    return tonn_fast_admits(path, request->bytes, request->budget) &&
           (tonn_fast_alloc_last_freed(path, &stream->timeline, search, request->bytes,
                                       request->budget, id) ||
            tonn_fast_alloc_from_heap(path, &stream->timeline, search, request->bytes,
                                      request->budget, id));
}

static tonn_status allocate_observed(tonn_stream *stream, const tonn_pool_request *request,
                                     uint64_t timeout_ms, const char *caller, tonn_site site,
                                     tonn_ref *out)
{
    tonn_status status = tonn_on_request(stream->device, request, site);
    uint64_t id;
    if (status != TONN_OK)
        return status;
    if (tonn_request_is_plain(request, timeout_ms) && take_from_cache(stream, request, &id))
        *out = tonn_id_ref(id);
    else
        status = tonn_alloc_with_retries(stream, request, timeout_ms, out);
    if (tonn_is_refusal(status) || status == TONN_TIMEOUT)
        tonn_on_refusal(&stream->observed, request);
    return status == TONN_OK
               ? tonn_on_alloc(&stream->observed, stream->fast.pool, *out, request, caller, site)
               : status;
}

/* What an allocation keeps from going away while the lock is released. */
typedef struct holds {
    tonn_device *device;
    tonn_budget *budget;
    bool may_block; /* it counts in the device's blocking_count, which the close waits for */
} holds;

static void release_and_unlock(const holds *held)
{
    if (held->budget)
        held->budget->holds--;
    tonn_device_unlock(held->device);
    if (held->may_block)
        held->device->blocking_count--;
}

/* For a callback that throws. */
static void release_unwound(void *held)
{
    tonn_device_lock(((const holds *)held)->device);
    release_and_unlock(held);
}

tonn_status tonn_alloc_slowly(tonn_stream *stream, const tonn_pool_request *request,
                              uint64_t timeout_ms, const char *caller, tonn_site site,
                              tonn_buffer *out)
{
    tonn_device *device = stream->device;
    tonn_ref ref = 0;
    holds held = {device, request->budget, timeout_ms || device->reclaimers};
    if (held.may_block)
        device->blocking_count++;
    if (held.budget)
        held.budget->holds++;
    TONN_UNWIND_GUARD guard = {release_unwound, &held};
    tonn_status status = stream->is_open ? tonn_check_size(request->bytes, caller)
                                         : tonn_stream_refuse_stale(caller);
    if (status == TONN_OK && stream->timeline.fences_every_call)
        status = tonn_loan_check(stream, caller);
    if (status == TONN_OK && request->bytes)
        status = device->is_observed
                     ? allocate_observed(stream, request, timeout_ms, caller, site, &ref)
                     : tonn_alloc_with_retries(stream, request, timeout_ms, &ref);
    tonn_unwind_guard_dismiss(&guard);
    tonn_stream_update_fast_path(stream);
    out->id = status == TONN_OK ? tonn_pool_id_of(stream->fast.pool, ref) : 0;
    release_and_unlock(&held);
    return status;
}
