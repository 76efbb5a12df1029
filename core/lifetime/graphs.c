/* The graphs that lent streams capture, and the blocks that each keeps until it has gone. */
#include <stdlib.h>

#include "lifetime/internal.h"

#define NO_CAPTURE_ID UINT64_MAX

/* Where the driver's thread reports that a graph has gone. It lives until the device has closed and
 * the last graph has gone. */
typedef struct tonn_graph_mailbox {
    tonn_lock lock; /* guards this group, and no other is taken under it */
    struct tonn_graph *gone;
    size_t watch_count; /* of graphs not yet gone */
    bool is_closed;

    /* The device's lock guards these. */
    struct tonn_graph *graphs; /* the newest first */
    uint64_t graph_count;
    uint64_t branch_count;
} mailbox;

/* An item in a list of shares, graphs or graph memories. */
typedef struct tonn_graph_item {
    void *held;
    struct tonn_graph_item *next;
} item;

typedef struct tonn_graph {
    uint64_t capture_id;
    uint64_t number;     /* from 1, on its device */
    mailbox *watched_at; /* NULL if the driver cannot tell when it goes */
    size_t loan_count;   /* in that case, it lasts as long as this many loans of its streams */
    item *shares;
    item *memories;
    struct tonn_graph *next;
    struct tonn_graph **link;
    struct tonn_graph *next_gone;
} graph;

static bool push(item **list, void *held)
{
    item *first = malloc(sizeof *first);
    if (first) {
        *first = (item){held, *list};
        *list = first;
    }
    return first != NULL;
}

/* NULL if the list is empty. */
static void *pop(item **list)
{
    item *first = *list;
    if (!first)
        return NULL;
    void *held = first->held;
    *list = first->next;
    free(first);
    return held;
}

static void note_gone(void *argument)
{
    graph *self = argument;
    mailbox *box = self->watched_at;
    tonn_lock_acquire(&box->lock);
    bool is_closed = box->is_closed, is_last = --box->watch_count == 0;
    self->next_gone = box->gone;
    box->gone = is_closed ? NULL : self;
    /* Another thread may free the mailbox as soon as it is unlocked. */
    tonn_lock_release_last(&box->lock);
    if (is_closed)
        free(self);
    if (is_closed && is_last)
        free(box);
}

static void count_watches(mailbox *box, int change)
{
    tonn_lock_acquire(&box->lock);
    box->watch_count += (size_t)change;
    tonn_lock_release(&box->lock);
}

static void watch(tonn_device *device, const tonn_timeline *timeline, graph *self)
{
    const tonn_backend *backend = device->driver.backend;
    if (!backend->graph_watch || self->capture_id == NO_CAPTURE_ID)
        return;
    self->watched_at = device->graph_mailbox;
    count_watches(device->graph_mailbox, 1);
    if (backend->graph_watch(timeline->stream, note_gone, self) == TONN_OK)
        return;
    count_watches(device->graph_mailbox, -1);
    self->watched_at = NULL;
}

static graph *find(const mailbox *box, const tonn_capture *capture)
{
    const item *last_joined = capture->stream->unwatched;
    if (last_joined && ((graph *)last_joined->held)->capture_id == capture->id)
        return last_joined->held;
    graph *found = capture->id == NO_CAPTURE_ID ? NULL : box->graphs;
    while (found && found->capture_id != capture->id)
        found = found->next;
    return found;
}

/* May release the lock. */
static void end(graph *self)
{
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    for (tonn_share *share; (share = pop(&self->shares));)
        tonn_share_end_hold(share);
    for (tonn_graph_memory *memory; (memory = pop(&self->memories));)
        tonn_graph_memory_leave(memory);
    free(self);
}

static bool holds_import(const graph *self)
{
    for (const item *each = self->shares; each; each = each->next)
        if (((const tonn_share *)each->held)->producer.release)
            return true;
    return false;
}

/* Takes any one graph that has gone; NULL if there is none. */
static graph *take_gone(mailbox *box, bool may_hold_import)
{
    tonn_lock_acquire(&box->lock);
    graph **link = &box->gone;
    while (*link && !may_hold_import && holds_import(*link))
        link = &(*link)->next_gone;
    graph *gone = *link;
    if (gone)
        *link = gone->next_gone;
    tonn_lock_release(&box->lock);
    return gone;
}

/* An import's producer may need a lock, such as Python's, that a thread which waits for this one
 * holds. So only the application's own threads give imports back. */
static void collect_in_background(tonn_device *device)
{
    for (graph *gone; (gone = take_gone(device->graph_mailbox, false));)
        end(gone);
}

/* The graph of a capture, which is made at the first call on any of its streams. NULL if memory ran
 * out. It is valid until the lock is released. */
static graph *join(tonn_device *device, const tonn_capture *capture)
{
    if (!device->graph_mailbox && !(device->graph_mailbox = calloc(1, sizeof(mailbox))))
        return NULL;
    device->collect_graphs = collect_in_background;
    mailbox *box = device->graph_mailbox;
    if (!capture->stream->branch)
        capture->stream->branch = ++box->branch_count;
    item **unwatched = &capture->stream->unwatched;
    graph *self = find(box, capture);
    if (self && (self->watched_at || (*unwatched && (*unwatched)->held == self)))
        return self;
    /* The place in the stream's list comes first, since nothing may fail after the watch. */
    if (!push(unwatched, NULL))
        return NULL;
    if (!self && (self = malloc(sizeof *self))) {
        *self = (graph){.capture_id = capture->id,
                        .number = ++box->graph_count,
                        .next = box->graphs,
                        .link = &box->graphs};
        if (self->next)
            self->next->link = &self->next;
        box->graphs = self;
        watch(device, capture->timeline, self);
    }
    if (!self || self->watched_at) {
        (void)pop(unwatched);
        return self;
    }
    self->loan_count++;
    return (*unwatched)->held = self;
}

static tonn_graph_memory *memory_of(graph *self, tonn_pool *pool)
{
    for (const item *each = self->memories; each; each = each->next)
        if (tonn_graph_memory_pool(each->held) == pool)
            return each->held;
    if (!push(&self->memories, NULL))
        return NULL;
    tonn_graph_memory *memory = self->memories->held = tonn_graph_memory_join(pool, self->number);
    if (!memory)
        (void)pop(&self->memories);
    return memory;
}

tonn_ref tonn_capture_reuse(const tonn_capture *capture, tonn_pool *pool,
                            const tonn_pool_request *request)
{
    graph *self = join(tonn_pool_device(pool), capture);
    tonn_graph_memory *memory = self ? memory_of(self, pool) : NULL;
    return memory ? tonn_graph_memory_reuse(memory, self->number, capture->stream->branch, request)
                  : 0;
}

static bool was_born_in(const tonn_share *share, const graph *self)
{
    return share && share->birth.memory && share->birth.graph == self->number;
}

/* The library never frees the application's own memory, so no graph need keep that. */
static bool is_the_applications(const tonn_pool *pool, tonn_ref ref)
{
    return !tonn_pool_share(pool, ref) && tonn_pool_describe(pool, ref).wrapped;
}

static tonn_share *hold(graph *self, tonn_pool *pool, tonn_ref ref)
{
    tonn_share *share = tonn_pool_share(pool, ref);
    if (share && share->last_user == self->number)
        return share;
    if (!push(&self->shares, NULL))
        return NULL;
    if (!(share = self->shares->held = tonn_share_of(pool, ref))) {
        (void)pop(&self->shares);
        return NULL;
    }
    share->last_user = self->number;
    share->hold_count++;
    return share;
}

bool tonn_capture_adopt(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref)
{
    graph *self = join(tonn_pool_device(pool), capture);
    /* A buffer with memory of its own never becomes scratch. So only this graph holds it, and not
     * all those of the arena. */
    if (self && tonn_pool_describe(pool, ref).is_alone) {
        tonn_share *held = hold(self, pool, ref);
        if (held)
            held->birth.graph = self->number;
        return held != NULL;
    }
    tonn_graph_memory *memory = self ? memory_of(self, pool) : NULL;
    tonn_share *share = memory ? tonn_share_of(pool, ref) : NULL;
    if (share)
        tonn_graph_memory_adopt(memory, self->number, capture->stream->branch, share);
    return share != NULL;
}

bool tonn_capture_use(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref)
{
    if (is_the_applications(pool, ref))
        return true;
    graph *self = join(tonn_pool_device(pool), capture);
    tonn_share *share = tonn_pool_share(pool, ref);
    if (!self || !was_born_in(share, self))
        return self && hold(self, pool, ref);
    if (share->birth.only_branch != capture->stream->branch)
        share->birth.only_branch = 0;
    return true;
}

tonn_status tonn_capture_free(const tonn_capture *capture, tonn_pool *pool, tonn_ref ref)
{
    if (is_the_applications(pool, ref))
        return tonn_pool_free(pool, NULL, ref);
    graph *self = join(tonn_pool_device(pool), capture);
    tonn_share *share = tonn_pool_share(pool, ref);
    if (self && was_born_in(share, self)) {
        tonn_graph_memory_free(share, capture->stream->branch);
        return TONN_OK;
    }
    /* A buffer with memory of its own that this capture allocated. The graph holds it already, and
     * it needs no fence, since no work from before the capture can have used it. */
    if (self && share && share->birth.graph == self->number) {
        tonn_share_set_freed(share, true);
        return TONN_OK;
    }
    if (!self || !tonn_pool_prepare_use(pool, ref, capture->timeline) ||
        !(share = hold(self, pool, ref)) || !push(&capture->stream->unfenced, share))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    share->hold_count++;
    tonn_share_set_freed(share, true);
    return TONN_OK;
}

void tonn_graphs_after_capture(tonn_stream_graphs *graphs, tonn_device *device,
                               tonn_timeline *timeline)
{
    item *unfenced = graphs->unfenced;
    if (!unfenced)
        return;
    graphs->unfenced = NULL;
    tonn_timeline_add_work(timeline);
    for (const item *each = unfenced; each; each = each->next) {
        const tonn_share *share = each->held;
        tonn_pool_stamp_use(share->pool, share->ref, timeline);
    }
    (void)tonn_timeline_fence_call(&device->driver, timeline);
    for (tonn_share *share; (share = pop(&unfenced));)
        tonn_share_end_hold(share);
}

void tonn_graphs_after_loan(tonn_stream_graphs *graphs)
{
    for (graph *self; (self = pop(&graphs->unwatched));)
        if (--self->loan_count == 0)
            end(self);
}

void tonn_graphs_collect(tonn_device *device)
{
    for (graph *gone; device->graph_mailbox && (gone = take_gone(device->graph_mailbox, true));)
        end(gone);
}

bool tonn_graphs_await(tonn_device *device, uint64_t *until_us)
{
    enum {
        POLL_US = 200,
        MOST_WAIT_US = 50000
    };
    uint64_t now_us = tonn_os_clock_us();
    *until_us = *until_us ? *until_us : now_us + MOST_WAIT_US;
    if (now_us >= *until_us)
        return false;
    tonn_signal_wait(&device->driver.changed, &device->driver.lock, POLL_US);
    tonn_graphs_collect(device);
    return true;
}

void tonn_graphs_drop(tonn_stream_graphs *graphs)
{
    while (pop(&graphs->unfenced) || pop(&graphs->unwatched))
        continue;
}

void tonn_graph_mailbox_close(tonn_device *device)
{
    mailbox *box = device->graph_mailbox;
    if (!box)
        return;
    for (graph *self = box->graphs, *next; self; self = next) {
        next = self->next;
        while (pop(&self->shares))
            continue;
        for (tonn_graph_memory *memory; (memory = pop(&self->memories));)
            tonn_graph_memory_drop(memory);
        if (!self->watched_at)
            free(self);
    }
    tonn_lock_acquire(&box->lock);
    graph *gone = box->gone;
    bool is_last = box->watch_count == 0;
    box->gone = NULL;
    box->is_closed = true;
    tonn_lock_release_last(&box->lock);
    for (graph *next; gone; gone = next) {
        next = gone->next_gone;
        free(gone);
    }
    if (is_last)
        free(box);
}
