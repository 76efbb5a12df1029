/* The pool that a stream allocates from, and waiting for the streams that have used a pool. */
#include "stream/internal.h"

enum {
    FIRST_POLL_US = 20,
    LONGEST_POLL_US = 1000
};

/* The last work of one stream. */
typedef struct last_work {
    tonn_fence *fence; /* NULL if it has run */
    tonn_clock mark;
} last_work;

typedef struct work_list {
    last_work *items;
    size_t count;
    size_t capacity;
} work_list;

static tonn_status refuse(const tonn_pool *pool, const tonn_idle_wait *wait, tonn_status status,
                          const char *reason)
{
    return TONN_FAIL(status, "cannot %s %s on %s: %s", wait->verb, tonn_pool_arena_name(pool).text,
                     tonn_pool_settings_of(pool)->name, reason);
}

/* Sleeps with the lock released, for twice as long each time. False if the deadline has passed. */
static bool sleep_before_poll(tonn_driver_link *driver, uint64_t deadline_us, uint64_t *poll_us)
{
    uint64_t left_us = tonn_sub_or_zero(deadline_us, tonn_os_clock_us());
    if (left_us)
        tonn_signal_wait(&driver->changed, &driver->lock, (unsigned)tonn_min(left_us, *poll_us));
    *poll_us = tonn_min(2 * *poll_us, LONGEST_POLL_US);
    return left_us != 0;
}

/* The application may have launched its own kernels on a lent stream since its last call, so that
 * gets a new fence. A per-thread stream of another thread cannot, and its last fence must do. */
static tonn_status fence_lent(tonn_stream *stream)
{
    uint64_t capture_id;
    tonn_status status = tonn_loan_ask_driver(stream, &capture_id);
    if (status != TONN_OK)
        return status == TONN_INVALID_ARGUMENT ? TONN_OK : status;
    if (capture_id)
        return TONN_DRIVER_FAIL(TONN_UNSUPPORTED, "a stream that has used it is capturing a graph");
    tonn_timeline_add_work(&stream->timeline);
    return tonn_timeline_fence_call(&stream->device->driver, &stream->timeline);
}

static tonn_status list_last_work(tonn_device *device, const tonn_pool *pool, work_list *list)
{
    tonn_status status = TONN_OK;
    for (tonn_timeline *user = NULL;
         status == TONN_OK && (user = tonn_pool_next_user(pool, user));) {
        tonn_stream *stream = device->streams->slots[user->slot - 1];
        last_work *items =
            tonn_array_grow(list->items, list->count, &list->capacity, sizeof *items);
        if (!items)
            return TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left");
        list->items = items;
        last_work *work = &items[list->count++];
        *work = (last_work){.mark = tonn_observed_mark(&stream->observed)};
        if (stream->is_open && user->fences_every_call)
            status = fence_lent(stream);
        if (status == TONN_OK)
            status = tonn_timeline_hold_fence(&device->driver, user, &work->fence);
    }
    return status;
}

static tonn_status await_fence(tonn_driver_link *driver, tonn_fence *fence, uint64_t deadline_us)
{
    if (deadline_us == UINT64_MAX)
        return tonn_fence_wait(driver, fence);
    bool done;
    tonn_status status;
    for (uint64_t poll_us = FIRST_POLL_US;
         (status = tonn_fence_query(driver, fence, &done)) == TONN_OK && !done;)
        if (!sleep_before_poll(driver, deadline_us, &poll_us))
            return TONN_DRIVER_FAIL(TONN_TIMEOUT,
                                    "a stream that has used it still had work at the timeout");
    return status;
}

/* The application may rely on the wait as on a sync, so the race checker hears of it. */
static tonn_status report_waits(tonn_device *device, const work_list *list,
                                const tonn_idle_wait *wait)
{
    tonn_status status = TONN_OK;
    tonn_device_unlock(device);
    for (size_t i = 0; status == TONN_OK && i < list->count; i++)
        status =
            tonn_on_sync(device->context, &list->items[i].mark, wait->caller, wait->site, TONN_OK);
    tonn_device_lock(device);
    return status;
}

static tonn_status await_users(tonn_pool *pool, const tonn_idle_wait *wait)
{
    tonn_device *device = tonn_pool_device(pool);
    work_list list = {0};
    tonn_status status = list_last_work(device, pool, &list);
    for (size_t i = 0; status == TONN_OK && i < list.count; i++)
        if (list.items[i].fence)
            status = await_fence(&device->driver, list.items[i].fence, wait->deadline_us);
    status = status == TONN_OK ? report_waits(device, &list, wait)
                               : refuse(pool, wait, status, tonn_driver_message());
    for (size_t i = 0; i < list.count; i++) {
        tonn_fence_release(&device->driver, list.items[i].fence);
        free(list.items[i].mark.entries);
    }
    free(list.items);
    return status;
}

tonn_status tonn_streams_await_pool(tonn_pool *pool, const tonn_idle_wait *wait)
{
    tonn_device *device = tonn_pool_device(pool);
    for (uint64_t poll_us = FIRST_POLL_US; tonn_pool_is_in_use(pool);)
        if (!sleep_before_poll(&device->driver, wait->deadline_us, &poll_us))
            return refuse(pool, wait, TONN_TIMEOUT,
                          "another thread's call on it was still under way at the timeout");
    /* Its buffers can still be freed meanwhile, on streams that have more work. */
    tonn_status status;
    do
        status = await_users(pool, wait);
    while (status == TONN_OK && !tonn_pool_collect_frees(pool));
    if (status == TONN_OK)
        tonn_on_pool_idle(pool);
    return status;
}

bool tonn_stream_join_pool(tonn_stream *stream, tonn_pool *pool)
{
    tonn_fast_path path;
    if (!tonn_fast_path_init(&path, pool, &stream->timeline))
        return false;
    stream->fast = path;
    tonn_stream_update_fast_path(stream);
    return true;
}

void tonn_streams_leave_pool(tonn_device *device, const tonn_pool *pool)
{
    for (const tonn_timeline *user = NULL; (user = tonn_pool_next_user(pool, user));) {
        tonn_stream *stream = device->streams->slots[user->slot - 1];
        /* It cannot fail, since every stream has a cache in the device's pool. */
        if (stream->fast.pool == pool)
            (void)tonn_stream_join_pool(stream, device->pool);
    }
}
