#include "runtime/stream.h"

#include "runtime/checking.h"
#include "runtime/deferred.h"
#include "runtime/device.h"
#include "runtime/lending.h"
#include "runtime/native_waits.h"
#include "runtime/outcome.h"
#include "runtime/reuse.h"
#include "runtime/waiters.h"
#include "util/numbers.h"

/* So many destroyed streams are kept from reuse. */
enum {
    RESTING_STREAMS = 8
};

tonn_status tonn_stream_lock_if_open(tonn_stream *stream, const char *caller)
{
    if (!stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the stream is NULL", caller);
    tonn_status status = tonn_device_admit(stream->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    if (stream->is_open)
        return TONN_OK;
    tonn_device_unlock(stream->device);
    return tonn_stream_refuse_stale(caller);
}

tonn_status tonn_stream_lock(tonn_stream *stream, const char *caller)
{
    tonn_status status = tonn_stream_lock_if_open(stream, caller);
    if (status == TONN_OK && stream->timeline.fences_every_call &&
        (status = tonn_loan_admit(stream, caller)) != TONN_OK)
        tonn_device_unlock(stream->device);
    return status;
}

static void enqueue(tonn_stream_queue *queue, tonn_stream *stream)
{
    stream->next_destroyed = NULL;
    *(queue->first ? &queue->last->next_destroyed : &queue->first) = stream;
    queue->last = stream;
    queue->count++;
}

static tonn_stream *dequeue(tonn_stream_queue *queue)
{
    tonn_stream *stream = queue->first;
    queue->first = stream->next_destroyed;
    queue->count--;
    return stream;
}

static void destroy_native(const tonn_driver_link *driver, tonn_driver_stream *native,
                           tonn_stream_kind kind)
{
    if (kind != TONN_STREAM_OWN) {
        driver->backend->stream_return(native);
        return;
    }
    /* An event recorded after the last work may still be on its way. */
    (void)driver->backend->stream_sync(native);
    driver->backend->stream_destroy(native);
}

/* Needs the lock. */
static void start_draining(tonn_stream *stream)
{
    stream->is_open = false;
    tonn_stream_join_budget(stream, NULL);
    enqueue(&stream->device->draining, stream);
}

/* Needs no lock to be held. */
static void destroy_proxies(tonn_stream *proxy)
{
    for (tonn_stream *next; proxy; proxy = next) {
        next = proxy->next_proxy;
        tonn_device_lock(proxy->device);
        start_draining(proxy);
        tonn_streams_reap(proxy->device);
        tonn_device_unlock(proxy->device);
    }
}

static bool has_drained(tonn_stream *stream)
{
    if (stream->pin_count)
        return false;
    tonn_check_end_stream(stream);
    tonn_timeline_probe(&stream->device->driver, &stream->timeline, stream->timeline.last_work);
    return tonn_timeline_is_idle(&stream->timeline);
}

void tonn_streams_reap(tonn_device *device)
{
    enum {
        MOST_MISSES = 4 /* so that many busy streams do not make each call slow */
    };
    const tonn_stream *first_miss = NULL;
    for (unsigned misses = 0;
         misses < MOST_MISSES && device->draining.first && device->draining.first != first_miss;) {
        tonn_stream *stream = dequeue(&device->draining);
        if (!has_drained(stream)) {
            first_miss = misses++ ? first_miss : stream;
            enqueue(&device->draining, stream);
            continue;
        }
        tonn_driver_stream *native = stream->timeline.stream;
        tonn_stream *proxies = stream->first_proxy;
        stream->timeline.stream = NULL;
        stream->first_proxy = NULL;
        tonn_outcome_forget_stream(stream);
        tonn_device_unlock(device);
        destroy_native(&device->driver, native, stream->kind);
        destroy_proxies(proxies);
        tonn_device_lock(device);
        enqueue(&device->vacant, stream);
    }
}

static tonn_stream *add_slot(tonn_device *device)
{
    tonn_stream **streams = tonn_array_grow(device->streams, device->stream_count,
                                            &device->stream_capacity, sizeof(tonn_stream *));
    if (!streams)
        return NULL;
    device->streams = streams;
    tonn_stream *stream =
        device->stream_count < TONN_OWNER_CACHE_MASK ? malloc(sizeof *stream) : NULL;
    if (!stream)
        return NULL;
    *stream = (tonn_stream){.device = device,
                            .timeline = {.epoch = 1, .slot = (uint32_t)device->stream_count + 1}};
    if (tonn_reuse_add_timeline(device->context, &stream->timeline))
        stream->cache = tonn_pool_cache(&device->pool, &stream->timeline);
    if (!stream->cache) {
        free(stream);
        return NULL;
    }
    streams[device->stream_count++] = stream;
    return stream;
}

void tonn_stream_update_fast_path(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    const tonn_pool *pool = &device->pool;
    /* A fast path tells no waiting or reclaiming request, and knows of no reservation. */
    bool is_fast = stream->is_open && !stream->timeline.fences_every_call &&
                   !device->pressed_count && !pool->budgets.reservation_count;
    uint32_t owner = is_fast ? stream->cache->live_owner : UINT32_MAX;
    stream->counted_limit_bytes = is_fast ? pool->settings.limit_bytes : 0;
    uint64_t limit_bytes = stream->budget ? 0 : stream->counted_limit_bytes;
    stream->live_owner = device->is_watched ? UINT32_MAX : owner;
    stream->counted_owner = stream->live_owner | TONN_OWNER_BUDGETED;
    stream->fast_limit_bytes = device->is_watched ? 0 : limit_bytes;
    stream->fast_budget = device->is_watched || !is_fast ? NULL : stream->budget;
    stream->watched_owner = device->is_watched ? owner : UINT32_MAX;
    stream->watched_limit_bytes = device->is_watched && !device->is_checked ? limit_bytes : 0;
    if (is_fast && !stream->is_among_fast) {
        stream->is_among_fast = true;
        stream->next_fast = device->fast_streams;
        device->fast_streams = stream;
    }
}

void tonn_streams_update_fast_path(tonn_device *device)
{
    tonn_stream *stream = device->fast_streams;
    device->fast_streams = NULL;
    for (tonn_stream *next; stream; stream = next) {
        next = stream->next_fast;
        stream->is_among_fast = false;
        tonn_stream_update_fast_path(stream);
    }
}

void tonn_stream_join_budget(tonn_stream *stream, tonn_budget *budget)
{
    tonn_stream *next = stream->next_in_budget, *prev = stream->prev_in_budget;
    if (stream->budget)
        *(prev ? &prev->next_in_budget : &stream->budget->first_stream) = next;
    if (next)
        next->prev_in_budget = prev;
    stream->budget = budget;
    stream->prev_in_budget = NULL;
    stream->next_in_budget = budget ? budget->first_stream : NULL;
    if (stream->next_in_budget)
        stream->next_in_budget->prev_in_budget = stream;
    if (budget)
        budget->first_stream = stream;
    tonn_stream_update_fast_path(stream);
}

tonn_status tonn_stream_adopt(tonn_device *device, tonn_driver_stream *native,
                              tonn_stream_kind kind, const tonn_stream_origin *origin,
                              tonn_stream **out)
{
    tonn_device_lock(device);
    tonn_streams_reap(device);
    tonn_stream *stream =
        device->vacant.count > RESTING_STREAMS ? dequeue(&device->vacant) : add_slot(device);
    if (stream && !tonn_check_new_stream(stream, kind, origin)) {
        tonn_stream_update_fast_path(stream);
        enqueue(&device->vacant, stream);
        stream = NULL;
    }
    if (stream) {
        stream->kind = kind;
        stream->generation++;
        stream->timeline.stream = native;
        stream->timeline.fences_every_call = kind == TONN_STREAM_LENT;
        stream->principal = NULL;
        stream->is_open = origin != NULL;
        tonn_timeline_note_progress(&device->driver, &stream->timeline);
        tonn_pool_restart_cache(&device->pool, &stream->timeline);
        tonn_pool_restart_cache(&device->host_pool, &stream->timeline);
        if (kind == TONN_STREAM_STEADY)
            tonn_timeline_expose(&stream->timeline);
        tonn_stream_update_fast_path(stream);
    }
    tonn_device_unlock(device);
    if (!stream) {
        destroy_native(&device->driver, native, kind);
        return TONN_FAIL_HOST_MEMORY("a stream");
    }
    *out = stream;
    return TONN_OK;
}

tonn_status tonn_stream_open(tonn_device *device, const tonn_stream_origin *origin,
                             tonn_stream **out)
{
    const tonn_driver_link *driver = &device->driver;
    tonn_driver_stream *native = NULL;
    tonn_status status = driver->backend->stream_create(driver->device, &native);
    return status == TONN_OK ? tonn_stream_adopt(device, native, TONN_STREAM_OWN, origin, out)
                             : tonn_device_explain(device, status, "create a stream");
}

tonn_status tonn_stream_create(tonn_device *device, tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    return status == TONN_OK
               ? tonn_stream_open(device, &(tonn_stream_origin){.site = TONN_SITE}, out)
               : status;
}

tonn_status tonn_device_stream(tonn_device *device, tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    *out = status == TONN_OK ? device->default_stream : NULL;
    return status;
}

tonn_status tonn_stream_proxy(tonn_stream *stream, tonn_device *device, tonn_stream **out)
{
    tonn_device_lock(stream->device);
    tonn_stream *proxy = stream->first_proxy;
    while (proxy && proxy->device != device)
        proxy = proxy->next_proxy;
    tonn_device_unlock(stream->device);
    *out = proxy;
    if (proxy)
        return TONN_OK;
    tonn_status status = tonn_device_open(device);
    if (status != TONN_OK || (status = tonn_stream_open(device, NULL, out)) != TONN_OK)
        return status;
    (*out)->principal = stream;
    tonn_device_lock(stream->device);
    (*out)->next_proxy = stream->first_proxy;
    stream->first_proxy = *out;
    tonn_device_unlock(stream->device);
    return TONN_OK;
}

/* Needs the lock, and releases it meanwhile. After this nothing touches the lender's stream. */
static void end_loan(tonn_stream *stream)
{
    tonn_driver_link *driver = &stream->device->driver;
    tonn_pin pin = tonn_stream_pin_locked(stream);
    tonn_pin_drop_native_locked(&pin);
    while (stream->native_pin_count)
        tonn_signal_wait(&driver->changed, &driver->lock, 0);
    /* Those calls may have queued more. If that cannot be fenced now, the pool must not try later.
     */
    if (tonn_timeline_seal(driver, &stream->timeline) != TONN_OK)
        stream->timeline.fences_every_call = true;
    tonn_pin_release_locked(&pin);
}

/* Needs the lock, and releases it meanwhile. Failures leave their words with the driver's. */
static tonn_status close_stream(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_status status =
        tonn_unless_unloaded(tonn_timeline_seal(&device->driver, &stream->timeline));
    if (status != TONN_OK)
        return status;
    struct tonn_deferred *frees = stream->unwatched_frees;
    stream->unwatched_frees = NULL;
    start_draining(stream);
    tonn_waiters_wake_stream(stream);
    if (stream->kind != TONN_STREAM_OWN && stream->native_pin_count)
        end_loan(stream);
    if (!stream->pin_count)
        tonn_check_end_stream(stream);
    tonn_deferred_after_loan(device, frees);
    tonn_streams_reap(device);
    return TONN_OK;
}

tonn_status tonn_stream_destroy(tonn_stream *stream)
{
    if (!stream)
        return TONN_OK;
    tonn_device *device = stream->device;
    if (stream == device->default_stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot destroy the default stream of %s: it lives as long as the context",
                         device->name);
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    if (stream->unfenced_frees)
        status = tonn_unless_unloaded(tonn_loan_admit(stream, __func__));
    if (status == TONN_OK)
        status = tonn_device_explain(device, close_stream(stream), "destroy a stream");
    tonn_device_unlock(device);
    return status;
}

tonn_device *tonn_stream_device(const tonn_stream *stream)
{
    return stream ? stream->device : NULL;
}

tonn_status tonn_stream_native(tonn_stream *stream, void **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    if (!stream->timeline.fences_every_call)
        tonn_timeline_expose(&stream->timeline);
    tonn_check_expose_stream(stream);
    *out = tonn_native_stream(&stream->device->driver, stream->timeline.stream);
    tonn_device_unlock(stream->device);
    return TONN_OK;
}

void tonn_streams_destroy(tonn_device *device)
{
    if (device->stream_count)
        tonn_native_waits_destroy(device->context);
    for (size_t i = 0; i < device->stream_count; i++) {
        tonn_timeline *timeline = &device->streams[i]->timeline;
        tonn_fence_release(&device->driver, timeline->elder);
        tonn_fence_release(&device->driver, timeline->fence);
        if (timeline->stream)
            destroy_native(&device->driver, timeline->stream, device->streams[i]->kind);
    }
    tonn_outcomes_destroy(device);
    for (size_t i = 0; i < device->stream_count; i++)
        free(device->streams[i]);
    free(device->streams);
}
