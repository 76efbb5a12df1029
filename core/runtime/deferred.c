#include "runtime/deferred.h"

#include <stdlib.h>

#include "runtime/share.h"

/* Where the driver's thread leaves word that a graph has gone. It lives until the device has closed
 * and the last graph has gone. Its lock guards it, and no other is taken under that. */
typedef struct tonn_graph_post {
    tonn_lock lock;
    struct tonn_deferred *gone;
    size_t watch_count; /* of graphs not yet gone */
    bool is_closed;
} post;

typedef struct tonn_deferred {
    tonn_ref ref;
    unsigned holds;   /* one for being in a stream's list, one until its graph is seen gone */
    post *watched_at; /* NULL if the driver could not watch the graph */
    struct tonn_deferred *next;
    struct tonn_deferred *next_gone;
} deferred;

static void note_gone(void *argument)
{
    deferred *item = argument;
    post *box = item->watched_at;
    tonn_lock_acquire(&box->lock);
    bool is_closed = box->is_closed, is_last = --box->watch_count == 0;
    item->next_gone = box->gone;
    box->gone = is_closed ? NULL : item;
    /* The post may be freed the moment that its lock opens. */
    tonn_lock_release_last(&box->lock);
    if (is_closed)
        free(item);
    if (is_closed && is_last)
        free(box);
}

static void count_watches(post *box, int change)
{
    tonn_lock_acquire(&box->lock);
    box->watch_count += (size_t)change;
    tonn_lock_release(&box->lock);
}

static void watch(tonn_stream *stream, deferred *item)
{
    tonn_device *device = stream->device;
    const tonn_backend *backend = device->driver.backend;
    if (!backend->graph_watch)
        return;
    item->watched_at = device->graph_post;
    count_watches(device->graph_post, 1);
    if (backend->graph_watch(stream->timeline.stream, note_gone, item) == TONN_OK) {
        item->holds++;
        return;
    }
    count_watches(device->graph_post, -1);
    item->watched_at = NULL;
}

tonn_status tonn_deferred_add(tonn_stream *stream, tonn_ref ref)
{
    tonn_device *device = stream->device;
    if (!device->graph_post)
        device->graph_post = calloc(1, sizeof(post));
    deferred *item = device->graph_post ? malloc(sizeof *item) : NULL;
    if (!item || !tonn_pool_prepare_use(&device->pool, ref, &stream->timeline)) {
        free(item);
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    }
    *item = (deferred){.ref = ref, .holds = 1, .next = stream->unfenced_frees};
    stream->unfenced_frees = item;
    tonn_block_at(&device->pool.blocks, ref)->owner |= TONN_OWNER_DEFERRED;
    watch(stream, item);
    return TONN_OK;
}

static void let_go(tonn_device *device, deferred *item)
{
    if (--item->holds)
        return;
    tonn_pool *pool = &device->pool;
    tonn_ref ref = item->ref;
    free(item);
    tonn_error_message earlier = tonn_error_save();
    tonn_block_at(&pool->blocks, ref)->owner &= ~(uint32_t)TONN_OWNER_DEFERRED;
    tonn_share_keep_unless_freed(device, ref, tonn_share_free(device, pool->caches[0], ref),
                                 &earlier);
}

void tonn_deferred_after_loan(tonn_device *device, deferred *frees)
{
    for (deferred *next; frees; frees = next) {
        next = frees->next;
        let_go(device, frees);
    }
}

void tonn_deferred_after_capture(tonn_stream *stream)
{
    tonn_device *device = stream->device;
    if (!stream->unfenced_frees)
        return;
    tonn_timeline_add_work(&stream->timeline);
    deferred *watched = NULL;
    for (deferred *item; (item = stream->unfenced_frees);) {
        tonn_pool_stamp_use(&device->pool, item->ref, &stream->timeline);
        deferred **list = item->watched_at ? &watched : &stream->unwatched_frees;
        stream->unfenced_frees = item->next;
        item->next = *list;
        *list = item;
    }
    (void)tonn_timeline_cap(&device->driver, &stream->timeline);
    tonn_deferred_after_loan(device, watched);
}

static deferred *take_gone(post *box)
{
    tonn_lock_acquire(&box->lock);
    deferred *gone = box->gone;
    box->gone = NULL;
    tonn_lock_release(&box->lock);
    return gone;
}

void tonn_deferred_collect(tonn_device *device)
{
    for (deferred *item = device->graph_post ? take_gone(device->graph_post) : NULL, *next; item;
         item = next) {
        next = item->next_gone;
        let_go(device, item);
    }
}

static void drop_unwatched(deferred *list)
{
    for (deferred *next; list; list = next) {
        next = list->next;
        if (--list->holds == 0)
            free(list);
    }
}

void tonn_deferred_destroy(tonn_device *device)
{
    post *box = device->graph_post;
    if (!box)
        return;
    for (size_t i = 0; i < device->stream_count; i++) {
        drop_unwatched(device->streams[i]->unfenced_frees);
        drop_unwatched(device->streams[i]->unwatched_frees);
    }
    tonn_lock_acquire(&box->lock);
    deferred *gone = box->gone;
    bool is_last = box->watch_count == 0;
    box->gone = NULL;
    box->is_closed = true;
    tonn_lock_release_last(&box->lock);
    for (deferred *next; gone; gone = next) {
        next = gone->next_gone;
        free(gone);
    }
    if (is_last)
        free(box);
}
