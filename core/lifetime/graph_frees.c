/* Frees made while a lent stream captures a graph. */
#include "lifetime/lifetime.h"

#include <stdlib.h>

/* Where the driver's thread reports that a graph has gone. It lives until the device has closed and
 * the last graph has gone. Its lock guards it, and no other is taken under that. */
typedef struct tonn_graph_mailbox {
    tonn_lock lock;
    struct tonn_graph_free *gone;
    size_t watch_count; /* of graphs not yet gone */
    bool is_closed;
} mailbox;

typedef struct tonn_graph_free {
    tonn_pool *pool;
    tonn_ref ref;
    unsigned holds;      /* one for being in a stream's list, one until its graph is seen gone */
    mailbox *watched_at; /* NULL if the driver could not watch the graph */
    struct tonn_graph_free *next;
    struct tonn_graph_free *next_gone;
} graph_free;

static void note_gone(void *argument)
{
    graph_free *item = argument;
    mailbox *box = item->watched_at;
    tonn_lock_acquire(&box->lock);
    bool is_closed = box->is_closed, is_last = --box->watch_count == 0;
    item->next_gone = box->gone;
    box->gone = is_closed ? NULL : item;
    /* Another thread may free the mailbox as soon as it is unlocked. */
    tonn_lock_release_last(&box->lock);
    if (is_closed)
        free(item);
    if (is_closed && is_last)
        free(box);
}

static void count_watches(mailbox *box, int change)
{
    tonn_lock_acquire(&box->lock);
    box->watch_count += (size_t)change;
    tonn_lock_release(&box->lock);
}

static void watch(tonn_device *device, const tonn_timeline *timeline, graph_free *item)
{
    const tonn_backend *backend = device->driver.backend;
    if (!backend->graph_watch)
        return;
    item->watched_at = device->graph_mailbox;
    count_watches(device->graph_mailbox, 1);
    if (backend->graph_watch(timeline->stream, note_gone, item) == TONN_OK) {
        item->holds++;
        return;
    }
    count_watches(device->graph_mailbox, -1);
    item->watched_at = NULL;
}

tonn_status tonn_graph_frees_add(tonn_graph_frees *frees, tonn_timeline *timeline, tonn_pool *pool,
                                 tonn_ref ref)
{
    tonn_device *device = tonn_pool_device(pool);
    if (!device->graph_mailbox)
        device->graph_mailbox = calloc(1, sizeof(mailbox));
    graph_free *item = device->graph_mailbox ? malloc(sizeof *item) : NULL;
    if (!item || !tonn_pool_prepare_use(pool, ref, timeline)) {
        free(item);
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    }
    *item = (graph_free){.pool = pool, .ref = ref, .holds = 1, .next = frees->unfenced};
    frees->unfenced = item;
    tonn_pool_set_has_handle(pool, ref, false);
    watch(device, timeline, item);
    return TONN_OK;
}

static void release(graph_free *item)
{
    if (--item->holds)
        return;
    const graph_free done = *item;
    free(item);
    tonn_free_block_late(done.pool, done.ref);
}

static void release_all(graph_free *list)
{
    for (graph_free *next; list; list = next) {
        next = list->next;
        release(list);
    }
}

void tonn_graph_frees_after_loan(tonn_graph_frees *frees)
{
    graph_free *list = frees->unwatched;
    frees->unwatched = NULL;
    release_all(list);
}

void tonn_graph_frees_after_capture(tonn_graph_frees *frees, tonn_device *device,
                                    tonn_timeline *timeline)
{
    if (!frees->unfenced)
        return;
    tonn_timeline_add_work(timeline);
    graph_free *watched = NULL;
    for (graph_free *item; (item = frees->unfenced);) {
        tonn_pool_stamp_use(item->pool, item->ref, timeline);
        graph_free **list = item->watched_at ? &watched : &frees->unwatched;
        frees->unfenced = item->next;
        item->next = *list;
        *list = item;
    }
    (void)tonn_timeline_fence_call(&device->driver, timeline);
    release_all(watched);
}

static graph_free *take_gone(mailbox *box)
{
    tonn_lock_acquire(&box->lock);
    graph_free *gone = box->gone;
    box->gone = NULL;
    tonn_lock_release(&box->lock);
    return gone;
}

void tonn_graph_frees_collect(tonn_device *device)
{
    for (graph_free *item = device->graph_mailbox ? take_gone(device->graph_mailbox) : NULL, *next;
         item; item = next) {
        next = item->next_gone;
        release(item);
    }
}

static void drop(graph_free *list)
{
    for (graph_free *next; list; list = next) {
        next = list->next;
        if (--list->holds == 0)
            free(list);
    }
}

void tonn_graph_frees_drop(tonn_graph_frees *frees)
{
    drop(frees->unfenced);
    drop(frees->unwatched);
}

void tonn_graph_mailbox_close(tonn_device *device)
{
    mailbox *box = device->graph_mailbox;
    if (!box)
        return;
    tonn_lock_acquire(&box->lock);
    graph_free *gone = box->gone;
    bool is_last = box->watch_count == 0;
    box->gone = NULL;
    box->is_closed = true;
    tonn_lock_release_last(&box->lock);
    for (graph_free *next; gone; gone = next) {
        next = gone->next_gone;
        free(gone);
    }
    if (is_last)
        free(box);
}
