/* A device's slots for streams: filling one, draining it and reusing it. */
#include "stream/internal.h"

#include "util/numbers.h"

/* This many destroyed streams are kept from reuse, so that a stale handle is noticed. */
enum {
    QUARANTINED_STREAMS = 8
};

static void enqueue(tonn_stream_queue *queue, tonn_stream *stream)
{
    stream->internal->next_destroyed = NULL;
    *(queue->first ? &queue->last->internal->next_destroyed : &queue->first) = stream;
    queue->last = stream;
    queue->count++;
}

static tonn_stream *dequeue(tonn_stream_queue *queue)
{
    tonn_stream *stream = queue->first;
    queue->first = stream->internal->next_destroyed;
    queue->count--;
    return stream;
}

void tonn_stream_destroy_native(const tonn_driver_link *driver, tonn_driver_stream *native,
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

void tonn_stream_set_native(tonn_stream *stream, bool is_native)
{
    stream->device->native_stream_count += (size_t)is_native - (size_t)stream->is_native;
    stream->is_native = is_native;
}

void tonn_stream_start_draining(tonn_stream *stream)
{
    tonn_stream_set_native(stream, false);
    stream->is_open = stream->is_recorded = false;
    tonn_kept_remove(stream);
    tonn_stream_join_budget(stream, NULL);
    /* It cannot fail, since every stream has a cache in the device's pool. */
    (void)tonn_fast_path_init(&stream->fast, stream->device->pool, &stream->timeline);
    enqueue(&stream->device->streams->draining, stream);
}

/* Hold no lock. */
static void destroy_proxies(tonn_stream *proxy)
{
    for (tonn_stream *next; proxy; proxy = next) {
        next = proxy->internal->next_proxy;
        tonn_device_lock(proxy->device);
        tonn_stream_start_draining(proxy);
        tonn_streams_reap(proxy->device);
        tonn_device_unlock(proxy->device);
    }
}

static bool has_drained(tonn_stream *stream)
{
    if (stream->internal->pin_count)
        return false;
    tonn_on_stream_close(&stream->observed);
    tonn_timeline_probe(&stream->device->driver, &stream->timeline, stream->timeline.last_work);
    return tonn_timeline_is_idle(&stream->timeline);
}

void tonn_streams_reap(tonn_device *device)
{
    enum {
        MOST_MISSES = 4 /* so that many busy streams do not make each call slow */
    };
    const tonn_stream *first_miss = NULL;
    for (unsigned misses = 0; misses < MOST_MISSES && device->streams->draining.first &&
                              device->streams->draining.first != first_miss;) {
        tonn_stream *stream = dequeue(&device->streams->draining);
        if (!has_drained(stream)) {
            first_miss = misses++ ? first_miss : stream;
            enqueue(&device->streams->draining, stream);
            continue;
        }
        tonn_driver_stream *native = stream->timeline.stream;
        tonn_stream *proxies = stream->internal->first_proxy;
        stream->timeline.stream = NULL;
        stream->internal->first_proxy = NULL;
        tonn_outcome_forget_stream(stream);
        tonn_device_unlock(device);
        tonn_stream_destroy_native(&device->driver, native, stream->kind);
        destroy_proxies(proxies);
        tonn_device_lock(device);
        enqueue(&device->streams->vacant, stream);
    }
}

static tonn_stream *add_slot(tonn_device *device)
{
    tonn_device_streams *all = device->streams;
    tonn_stream **streams =
        tonn_array_grow(all->slots, all->count, &all->capacity, sizeof(tonn_stream *));
    if (!streams)
        return NULL;
    all->slots = streams;
    struct {
        tonn_stream stream; /* first, so that freeing it frees both */
        tonn_stream_internal internal;
    } *both = all->count < TONN_MOST_TIMELINES ? calloc(1, sizeof *both) : NULL;
    if (!both)
        return NULL;
    tonn_stream *stream = &both->stream;
    *stream = (tonn_stream){.device = device,
                            .timeline = {.epoch = 1, .slot = (uint32_t)all->count + 1},
                            .internal = &both->internal};
    if (!tonn_on_stream_slot(&stream->observed, device, &stream->timeline) ||
        !tonn_fast_path_init(&stream->fast, device->pool, &stream->timeline)) {
        free(stream);
        return NULL;
    }
    streams[all->count++] = stream;
    return stream;
}

/* The fast path records no fence, wakes no waiter, and knows of no reservation. */
static bool may_be_fast(const tonn_stream *stream, const tonn_pool *pool)
{
    const tonn_device *device = stream->device;
    return stream->is_open && !stream->timeline.fences_every_call && !device->pressure_count &&
           !device->limits.budgets.reservation_count && tonn_pool_phase_of(pool) == TONN_POOL_AWAKE;
}

bool tonn_stream_path_into(tonn_stream *stream, tonn_pool *pool, tonn_fast_path *out)
{
    if (!tonn_fast_path_init(out, pool, &stream->timeline))
        return false;
    tonn_fast_path_set_open(out, may_be_fast(stream, pool));
    return true;
}

void tonn_stream_update_fast_path(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    bool is_fast = may_be_fast(stream, stream->fast.pool);
    tonn_fast_path_set_open(&stream->fast, is_fast);
    if (is_fast && !stream->internal->is_among_fast) {
        stream->internal->is_among_fast = true;
        stream->internal->next_fast = device->streams->fast;
        device->streams->fast = stream;
    }
}

void tonn_streams_update_fast_path(tonn_device *device)
{
    tonn_stream *stream = device->streams->fast;
    device->streams->fast = NULL;
    for (tonn_stream *next; stream; stream = next) {
        next = stream->internal->next_fast;
        stream->internal->is_among_fast = false;
        tonn_stream_update_fast_path(stream);
    }
}

void tonn_stream_join_budget(tonn_stream *stream, tonn_budget *budget)
{
    tonn_stream *next = stream->internal->next_in_budget, *prev = stream->internal->prev_in_budget;
    if (stream->budget)
        *(prev ? &prev->internal->next_in_budget : &stream->budget->first_stream) = next;
    if (next)
        next->internal->prev_in_budget = prev;
    stream->budget = budget;
    stream->internal->prev_in_budget = NULL;
    stream->internal->next_in_budget = budget ? budget->first_stream : NULL;
    if (stream->internal->next_in_budget)
        stream->internal->next_in_budget->internal->prev_in_budget = stream;
    if (budget)
        budget->first_stream = stream;
}

static bool has_handle(const tonn_stream *stream, const void *handle)
{
    return tonn_native_stream(&stream->device->driver, stream->timeline.stream) == handle;
}

/* A stream of the device that the race checker judges and that has this native one, or NULL. */
static const tonn_observed_stream *find_judged(const tonn_device *device, const void *handle)
{
    for (size_t i = 0; i < device->streams->count; i++) {
        const tonn_stream *other = device->streams->slots[i];
        if (other->observed.actor && has_handle(other, handle))
            return &other->observed;
    }
    return NULL;
}

static bool tell_observers(tonn_stream *stream, tonn_stream_kind kind,
                           const tonn_stream_origin *origin)
{
    const tonn_device *device = stream->device;
    bool is_lent = kind != TONN_STREAM_OWN;
    if (!tonn_on_stream_open(
            &stream->observed, is_lent, origin->is_promised,
            is_lent && device->is_observed ? find_judged(device, origin->lent_handle) : NULL,
            origin->site))
        return false;
    bool is_promised = stream->observed.is_promised && stream->observed.actor;
    for (size_t i = 0; is_promised && i < device->streams->count; i++) {
        tonn_stream *other = device->streams->slots[i];
        if (other->is_open && has_handle(other, origin->lent_handle))
            tonn_on_stream_promised(&other->observed, &stream->observed);
    }
    return true;
}

tonn_status tonn_stream_adopt(tonn_device *device, tonn_driver_stream *native,
                              tonn_stream_kind kind, const tonn_stream_origin *origin,
                              tonn_stream **out)
{
    tonn_device_lock(device);
    tonn_streams_reap(device);
    tonn_stream *stream = device->streams->vacant.count > QUARANTINED_STREAMS
                              ? dequeue(&device->streams->vacant)
                              : add_slot(device);
    if (stream && origin && !tell_observers(stream, kind, origin)) {
        enqueue(&device->streams->vacant, stream);
        stream = NULL;
    }
    if (stream) {
        stream->kind = kind;
        stream->generation++;
        stream->timeline.stream = native;
        stream->timeline.fences_every_call = kind == TONN_STREAM_LENT;
        stream->internal->principal = NULL;
        stream->is_open = origin != NULL;
        tonn_stream_set_native(stream, kind != TONN_STREAM_OWN);
        tonn_timeline_move_to_front(&device->driver, &stream->timeline);
        for (tonn_pool *pool = NULL; (pool = tonn_device_next_pool(device, pool));)
            tonn_pool_restart_timeline(pool, &stream->timeline);
        if (kind == TONN_STREAM_STEADY)
            tonn_timeline_expose(&stream->timeline);
        tonn_stream_update_fast_path(stream);
    }
    tonn_device_unlock(device);
    if (!stream) {
        tonn_stream_destroy_native(&device->driver, native, kind);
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
