/* The order among the requests that wait for room on a device.
 *
 * The device has a queue, and so has each named budget that a waiter is in. A waiter starts in the
 * queue of its own budget. Once it is first there and that budget has room for it, it also joins
 * the queue of the enclosing budget, unless a reservation covers it. So it holds up only those that
 * want the room which it lacks. A change looks only at the first waiter of each queue on the way
 * out to the device, and wakes only a waiter that can act. */
#include "pressure/pressure.h"

#include "util/numbers.h"

enum {
    BUCKET_BITS = 8
};

typedef struct tonn_wait_queue {
    const tonn_budget *budget; /* NULL for the device's; its waiters keep it from being removed */
    struct tonn_wait_queue *parent;
    tonn_wait_place *first;
    tonn_wait_place in_parent; /* for its first waiter */
    size_t waiter_count;       /* with those of the budgets inside it */
    uint64_t least_bytes;      /* none of them asks for less */
    uint64_t limit_bytes;      /* the budget's, when last seen */
    struct tonn_wait_queue *next_in_bucket;
} queue;

/* A device has them while it has a waiter. */
typedef struct tonn_wait_queues {
    queue root;
    tonn_waiter *earliest;
    tonn_waiter *latest;
    uint64_t last_ticket;
    size_t named_count;
    queue *buckets[1 << BUCKET_BITS];
} queues;

static void attach(tonn_wait_place **link, tonn_wait_place *place)
{
    *link = place;
    if (place)
        place->link = link;
}

static void merge(tonn_wait_place **link, tonn_wait_place *a, tonn_wait_place *b)
{
    while (a && b) {
        tonn_wait_place *top = a->waiter->ticket < b->waiter->ticket ? a : b;
        b = top == a ? b : a;
        a = top->right;
        attach(link, top);
        attach(&top->right, top->left);
        link = &top->left;
    }
    attach(link, a ? a : b);
}

/* Gives the place to another waiter, or with NULL to none. */
static void set_place(queue *self, tonn_wait_place *place, tonn_waiter *waiter)
{
    if (place->waiter == waiter)
        return;
    if (place->waiter)
        merge(place->link, place->left, place->right);
    *place = (tonn_wait_place){.waiter = waiter};
    if (waiter)
        merge(&self->first, self->first, place);
}

static queue **link_to(queues *all, const tonn_budget *budget)
{
    queue **link = &all->buckets[(uintptr_t)budget * 0x9E3779B97F4A7C15U >> (64 - BUCKET_BITS)];
    while (*link && (*link)->budget != budget)
        link = &(*link)->next_in_bucket;
    return link;
}

/* That of the budget, or else of the nearest one around it that has any. */
static queue *nearest_queue(queues *all, const tonn_budget *budget)
{
    for (queue *found; budget; budget = budget->parent)
        if ((found = *link_to(all, budget)))
            return found;
    return &all->root;
}

static void drop_empty_queues(tonn_device *device, queue *self)
{
    queues *all = device->wait_queues;
    for (queue *parent; self && self->budget && !self->waiter_count; self = parent) {
        parent = self->parent;
        *link_to(all, self->budget) = self->next_in_bucket;
        all->named_count--;
        free(self);
    }
    if (!all->root.waiter_count) {
        free(all);
        device->wait_queues = NULL;
    }
}

/* Makes the missing queues, from the outermost budget inwards. If memory runs out, it returns an
 * enclosing budget's queue. */
static queue *make_queue(queues *all, const tonn_budget *budget)
{
    queue *self = nearest_queue(all, budget);
    while (self->budget != budget) {
        const tonn_budget *inner = budget;
        while (inner->parent != self->budget)
            inner = inner->parent;
        queue *made = malloc(sizeof *made);
        if (!made)
            break;
        *made = (queue){.budget = inner,
                        .parent = self,
                        .least_bytes = UINT64_MAX,
                        .limit_bytes = inner->limit_bytes};
        self = *link_to(all, inner) = made;
        all->named_count++;
    }
    return self;
}

static void wake(tonn_waiter *waiter)
{
    if (waiter->is_woken)
        return;
    waiter->is_woken = true;
    tonn_signal_raise(&waiter->signal);
}

static tonn_obstacle obstacle_of(const tonn_waiter *waiter)
{
    return tonn_pool_obstacle(waiter->pool, waiter->request);
}

static bool lacks_room_in(const queue *self, tonn_obstacle obstacle)
{
    return obstacle.shortfall_bytes && obstacle.budget == self->budget;
}

/* Whether the request needs room in the queue's budget. It does not if that budget is unrelated, or
 * if a reservation inside it covers the request. */
static bool takes_room_in(const queue *self, const tonn_waiter *waiter)
{
    return tonn_budget_demand(waiter->request->budget, waiter->request->bytes, self->budget) != 0;
}

bool tonn_waiter_is_behind(const tonn_waiter *waiter)
{
    tonn_obstacle obstacle = obstacle_of(waiter);
    for (const queue *self = waiter->queue; self && takes_room_in(self, waiter);
         self = self->parent) {
        bool is_later = self->first && self->first->waiter->ticket < waiter->ticket;
        /* If the first waiter is also in the enclosing queue, it lacks nothing here, and holds up
         * nobody here. */
        if (lacks_room_in(self, obstacle) || (is_later && !self->in_parent.waiter))
            return is_later;
    }
    return false;
}

/* For a queue whose first waiter needs more than the budget's reservation has left. A smaller
 * request may still fit in the reservation, and need not wait. This is the only walk over all the
 * waiters. */
static void wake_one_that_is_covered(const queues *all, queue *self)
{
    const tonn_budget *budget = self->budget;
    if (budget->reservation_bytes <= tonn_budget_load(budget) ||
        budget->reservation_bytes - budget->live_bytes < self->least_bytes)
        return;
    uint64_t least_bytes = UINT64_MAX;
    for (tonn_waiter *each = all->earliest; each; each = each->later) {
        const queue *around = each->queue;
        while (around && around != self)
            around = around->parent;
        if (!around)
            continue;
        if (!takes_room_in(self->parent, each) && !obstacle_of(each).shortfall_bytes &&
            !tonn_waiter_is_behind(each)) {
            wake(each);
            return;
        }
        least_bytes = tonn_min(least_bytes, each->request->bytes);
    }
    self->least_bytes = least_bytes;
}

static void update_from(const tonn_device *device, queue *self)
{
    bool needs_polling =
        device->reclaimers || device->graph_mailbox || (device->limits.quota && device->arenas);
    for (; self; self = self->parent) {
        tonn_waiter *first = self->first ? self->first->waiter : NULL;
        tonn_obstacle obstacle = first ? obstacle_of(first) : (tonn_obstacle){0};
        bool goes_on = first && self->parent && !lacks_room_in(self, obstacle) &&
                       takes_room_in(self->parent, first);
        if (self->parent)
            set_place(self->parent, &self->in_parent, goes_on ? first : NULL);
        if (goes_on)
            wake_one_that_is_covered(device->wait_queues, self);
        else if (first && (!obstacle.shortfall_bytes || (needs_polling && first->is_not_polling)))
            wake(first);
    }
}

void tonn_waiters_update(tonn_device *device, const tonn_budget *budget)
{
    if (device->wait_queues)
        update_from(device, nearest_queue(device->wait_queues, budget));
}

void tonn_device_wake_waiters(tonn_device *device)
{
    queues *all = device->wait_queues;
    if (!all)
        return;
    bool has_limit_fallen = false;
    for (size_t i = 0; all->named_count && i < TONN_COUNT_OF(all->buckets); i++) {
        for (queue *self = all->buckets[i]; self; self = self->next_in_bucket) {
            has_limit_fallen |= self->budget->limit_bytes < self->limit_bytes;
            self->limit_bytes = self->budget->limit_bytes;
            update_from(device, self);
        }
    }
    update_from(device, &all->root);
    for (tonn_waiter *each = all->earliest; has_limit_fallen && each; each = each->later)
        if (!tonn_pool_could_ever_hold(each->pool, each->request))
            wake(each);
}

void tonn_waiters_wake_stream(tonn_waiter *stream_list)
{
    for (tonn_waiter *each = stream_list; each; each = each->next_of_stream)
        wake(each);
}

void tonn_waiters_wake_pool(const tonn_pool *pool)
{
    const queues *all = tonn_pool_device(pool)->wait_queues;
    for (tonn_waiter *each = all ? all->earliest : NULL; each; each = each->later)
        if (each->pool == pool)
            wake(each);
}

void tonn_waiters_wake_all(const tonn_device *device)
{
    for (tonn_waiter *each = device->wait_queues ? device->wait_queues->earliest : NULL; each;
         each = each->later)
        wake(each);
}

size_t tonn_waiters_count(const tonn_device *device)
{
    return device->wait_queues ? device->wait_queues->root.waiter_count : 0;
}

const tonn_waiter *tonn_waiters_earliest(const tonn_device *device)
{
    return device->wait_queues ? device->wait_queues->earliest : NULL;
}

const tonn_waiter *tonn_waiters_next_in_turn(const tonn_device *device, uint64_t least_ticket)
{
    const tonn_waiter *each = tonn_waiters_earliest(device);
    while (each && (each->ticket < least_ticket || tonn_waiter_is_behind(each)))
        each = each->later;
    return each;
}

static void list(queues *all, tonn_waiter *waiter, tonn_waiter **stream_list)
{
    waiter->ticket = ++all->last_ticket;
    waiter->earlier = all->latest;
    *(all->latest ? &all->latest->later : &all->earliest) = waiter;
    all->latest = waiter;
    waiter->link_of_stream = stream_list;
    waiter->next_of_stream = *stream_list;
    if (waiter->next_of_stream)
        waiter->next_of_stream->link_of_stream = &waiter->next_of_stream;
    *stream_list = waiter;
}

static void unlist(queues *all, const tonn_waiter *waiter)
{
    *(waiter->earlier ? &waiter->earlier->later : &all->earliest) = waiter->later;
    *(waiter->later ? &waiter->later->earlier : &all->latest) = waiter->earlier;
    *waiter->link_of_stream = waiter->next_of_stream;
    if (waiter->next_of_stream)
        waiter->next_of_stream->link_of_stream = waiter->link_of_stream;
}

bool tonn_waiters_add(tonn_waiter *waiter, tonn_waiter **stream_list)
{
    tonn_device *device = tonn_pool_device(waiter->pool);
    if (!device->wait_queues && !(device->wait_queues = calloc(1, sizeof(queues))))
        return false;
    waiter->queue = make_queue(device->wait_queues, waiter->request->budget);
    if (waiter->queue->budget != waiter->request->budget) {
        drop_empty_queues(device, waiter->queue);
        return false;
    }
    list(device->wait_queues, waiter, stream_list);
    for (queue *self = waiter->queue; self; self = self->parent) {
        self->waiter_count++;
        self->least_bytes = tonn_min(self->least_bytes, waiter->request->bytes);
    }
    set_place(waiter->queue, &waiter->place, waiter);
    update_from(device, waiter->queue);
    return true;
}

void tonn_waiters_remove(tonn_waiter *waiter)
{
    tonn_device *device = tonn_pool_device(waiter->pool);
    unlist(device->wait_queues, waiter);
    for (queue *self = waiter->queue; self; self = self->parent)
        self->waiter_count--;
    set_place(waiter->queue, &waiter->place, NULL);
    update_from(device, waiter->queue);
    drop_empty_queues(device, waiter->queue);
}
