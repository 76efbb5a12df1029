/* The table of the lent streams that a device keeps for tonn_stream_from_native. */
#include "stream/internal.h"

enum {
    BUCKET_BITS = 8,
    MOST_KEPT = 1024
};

static tonn_stream **bucket_of(const tonn_device_streams *all, tonn_native_key key)
{
    return &all->kept[tonn_hash_bits((uintptr_t)key.handle + key.id, 64 - BUCKET_BITS)];
}

tonn_stream *tonn_kept_find(tonn_device_streams *all, tonn_native_key key)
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

bool tonn_kept_add(tonn_device_streams *all, tonn_native_key key, tonn_stream *stream)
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

void tonn_kept_remove(tonn_stream *stream)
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
tonn_stream *tonn_kept_take_oldest(const tonn_device_streams *all)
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
    tonn_kept_remove(oldest);
    return oldest;
}
