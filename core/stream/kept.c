/* tonn_stream_from_native: the lent streams that a device keeps, by their native handles. */
#include "stream/internal.h"

enum {
    BUCKET_BITS = 8,
    MOST_KEPT = 1024
};

static tonn_stream **bucket_of(const tonn_device_streams *all, tonn_native_key key)
{
    return &all->kept[tonn_hash_bits((uintptr_t)key.handle + key.id, 64 - BUCKET_BITS)];
}

static tonn_stream *look_up(tonn_device_streams *all, tonn_native_key key)
{
    for (tonn_stream *each = all->kept ? *bucket_of(all, key) : NULL; each;
         each = each->internal->next_kept) {
        const tonn_native_key *own = &each->internal->key;
        if (own->handle == key.handle && own->id == key.id && own->flags == key.flags) {
            each->internal->named_at = ++all->naming_count;
            return each;
        }
    }
    return NULL;
}

static bool keep(tonn_device_streams *all, tonn_native_key key, tonn_stream *stream)
{
    if (!all->kept && !(all->kept = calloc(1 << BUCKET_BITS, sizeof(tonn_stream *))))
        return false;
    stream->internal->key = key;
    stream->internal->named_at = ++all->naming_count;
    stream->internal->next_kept = *bucket_of(all, key);
    *bucket_of(all, key) = stream;
    all->kept_count++;
    return true;
}

void tonn_stream_stop_keeping(tonn_stream *stream)
{
    tonn_device_streams *all = stream->device->streams;
    if (!stream->internal->named_at)
        return;
    tonn_stream **link = bucket_of(all, stream->internal->key);
    while (*link != stream)
        link = &(*link)->internal->next_kept;
    *link = stream->internal->next_kept;
    stream->internal->named_at = 0;
    all->kept_count--;
}

/* Whether ending its loan would lose nothing, and would not touch a native stream that may be gone.
 */
static bool is_disposable(const tonn_stream *stream)
{
    return stream->kind == TONN_STREAM_LENT && !stream->internal->pin_count && !stream->waiters &&
           !stream->budget && stream->fast.pool == stream->device->pool && !stream->is_recorded &&
           !stream->graphs.branch && !stream->graphs.unfenced && !stream->graphs.unwatched;
}

/* Threads and streams come and go unseen, so the one that was named longest ago makes room. */
static tonn_stream *take_oldest(const tonn_device_streams *all)
{
    tonn_stream *oldest = NULL;
    size_t count = 0;
    for (size_t i = 0; all->kept_count > MOST_KEPT && i < all->count; i++) {
        tonn_stream *each = all->slots[i];
        if (!each->internal->named_at || !is_disposable(each))
            continue;
        count++;
        if (!oldest || each->internal->named_at < oldest->internal->named_at)
            oldest = each;
    }
    if (count <= MOST_KEPT)
        return NULL;
    tonn_stream_stop_keeping(oldest);
    return oldest;
}

/* The lock is released while the stream is lent, so another thread may get there first. */
static tonn_status lend_and_keep(tonn_device *device, tonn_native_key key, tonn_site site,
                                 tonn_stream **out)
{
    tonn_stream *made = NULL;
    tonn_status status = tonn_stream_lend_at(device, key.handle, key.flags, site, &made);
    if (status != TONN_OK)
        return status;
    tonn_stream *unwanted = made;
    tonn_device_lock(device);
    if (!(*out = look_up(device->streams, key)) && keep(device->streams, key, made)) {
        *out = made;
        unwanted = take_oldest(device->streams);
    }
    tonn_device_unlock(device);
    (void)tonn_stream_destroy(unwanted);
    return *out ? TONN_OK : TONN_FAIL_HOST_MEMORY("the table of lent streams");
}

/* The handle may now be a new stream's, while the old one still has work on memory that it freed.
 * Waiting for the last fence keeps the timeline in order, and delays nothing if the stream is the
 * same. A capture cannot wait, but nor does it take pending memory. Needs the lock. */
static tonn_status follow_predecessor(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    tonn_timeline *timeline = &stream->timeline;
    uint64_t capture_id = 0;
    if (!timeline->fences_every_call || !timeline->fence)
        return TONN_OK;
    tonn_status status = tonn_loan_ask_driver(stream, &capture_id);
    if (status == TONN_OK && !capture_id)
        status = tonn_fence_precede(&device->driver, timeline->fence, timeline);
    return tonn_device_explain(device, tonn_unless_unloaded(status), "use a lent stream");
}

tonn_status tonn_stream_from_native(tonn_device *device, void *native_stream, uint32_t flags,
                                    tonn_stream **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = device ? tonn_device_open(device) : TONN_FAIL_NULL("device");
    if (status != TONN_OK)
        return status;
    const tonn_driver_link *driver = &device->driver;
    tonn_native_key key = {.handle = native_stream, .id = 1, .flags = flags};
    if (driver->backend->stream_identify && !(flags & TONN_LEND_STEADY))
        status = driver->backend->stream_identify(driver->device, native_stream, &key.id);
    /* At exit, a free must still find its stream. */
    if (tonn_unless_unloaded(status) != TONN_OK)
        return tonn_device_explain(device, status, "take a lent stream");
    tonn_device_lock(device);
    tonn_stream *stream = look_up(device->streams, key);
    status = stream && !key.id ? follow_predecessor(stream) : TONN_OK;
    tonn_device_unlock(device);
    if (!stream)
        return lend_and_keep(device, key, TONN_SITE, out);
    *out = status == TONN_OK ? stream : NULL;
    return status;
}
