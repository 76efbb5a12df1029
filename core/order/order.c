#include "order/order.h"

#include "util/numbers.h"

/* The number of destroyed streams with unfinished work that are remembered. */
enum {
    KEPT_ACTORS = 1024
};

void tonn_order_destroy(tonn_order *order)
{
    for (tonn_actor *actor = order->actors, *next; actor; actor = next) {
        next = actor->next_of_order;
        free(actor->clock.entries);
        free(actor);
    }
}

static void forget(tonn_order *order, tonn_actor *actor)
{
    order->has_forgotten |= actor->seen < actor->last;
    actor->seen = actor->last;
}

static void recycle(tonn_order *order, tonn_actor *actor)
{
    forget(order, actor);
    actor->next_idle = order->reusable;
    order->reusable = actor;
}

static void prune_released(tonn_order *order)
{
    order->released_count = 0;
    for (tonn_actor **link = &order->released, *actor; (actor = *link);) {
        if (actor->seen < actor->last && order->released_count < KEPT_ACTORS) {
            order->released_count++;
            link = &actor->next_idle;
        } else {
            *link = actor->next_idle;
            recycle(order, actor);
        }
    }
}

tonn_actor *tonn_actor_create(tonn_order *order)
{
    tonn_actor *actor = order->reusable;
    if (actor) {
        order->reusable = actor->next_idle;
    } else if ((actor = calloc(1, sizeof *actor))) {
        actor->next_of_order = order->actors;
        order->actors = actor;
    }
    if (actor)
        actor->holds = 1;
    return actor;
}

void tonn_actor_release(tonn_order *order, tonn_actor *actor)
{
    if (!actor || --actor->holds)
        return;
    free(actor->clock.entries);
    actor->clock = (tonn_clock){0};
    actor->name.is_destroyed = true;
    if (actor->seen >= actor->last) {
        recycle(order, actor);
        return;
    }
    actor->next_idle = order->released;
    order->released = actor;
    if (++order->released_count >= 2 * (size_t)KEPT_ACTORS)
        prune_released(order);
}

static bool sorts_before(const tonn_actor *a, const tonn_actor *b)
{
    return (uintptr_t)a < (uintptr_t)b;
}

uint64_t tonn_actor_knows(const tonn_actor *actor, const tonn_actor *other)
{
    if (actor == other)
        return other->last;
    for (size_t low = 0, high = actor ? actor->clock.count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        const tonn_clock_entry *entry = &actor->clock.entries[middle];
        if (entry->actor == other)
            return tonn_max(entry->tick, other->seen);
        if (sorts_before(entry->actor, other))
            low = middle + 1;
        else
            high = middle;
    }
    return other->seen;
}

void tonn_order_forget(tonn_order *order)
{
    for (tonn_actor *actor = order->actors; actor; actor = actor->next_of_order)
        forget(order, actor);
}

/* Returns each actor's later tick from the two clocks, leaving out those that the host has seen. */
static tonn_clock merge(tonn_order *order, const tonn_clock *a, const tonn_clock *b)
{
    tonn_clock both = {malloc((a->count + b->count) * sizeof *both.entries), 0};
    if (!both.entries) {
        tonn_order_forget(order);
        return both;
    }
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool takes_a = j == b->count ||
                       (i < a->count && !sorts_before(b->entries[j].actor, a->entries[i].actor));
        tonn_clock_entry entry = takes_a ? a->entries[i++] : b->entries[j++];
        if (takes_a && j < b->count && b->entries[j].actor == entry.actor)
            entry.tick = tonn_max(entry.tick, b->entries[j++].tick);
        if (entry.tick > entry.actor->seen)
            both.entries[both.count++] = entry;
    }
    return both;
}

tonn_clock tonn_order_mark(tonn_order *order, tonn_actor *actor)
{
    tonn_clock mark = {0};
    if (!order || !actor)
        return mark;
    tonn_lock_acquire(&order->lock);
    if (actor->clock.count || actor->last > actor->seen)
        mark =
            merge(order, &actor->clock, &(tonn_clock){&(tonn_clock_entry){actor, actor->last}, 1});
    tonn_lock_release(&order->lock);
    return mark;
}

void tonn_order_stream_wait(tonn_order *order, tonn_actor *actor, const tonn_clock *mark)
{
    if (!order || !actor || !mark->count)
        return;
    tonn_lock_acquire(&order->lock);
    tonn_clock later = merge(order, &actor->clock, mark);
    free(actor->clock.entries);
    actor->clock = later;
    tonn_lock_release(&order->lock);
}

void tonn_order_host_wait(tonn_order *order, const tonn_clock *mark)
{
    if (!order || !mark->count)
        return;
    tonn_lock_acquire(&order->lock);
    for (size_t i = 0; i < mark->count; i++) {
        tonn_actor *actor = mark->entries[i].actor;
        actor->seen = tonn_max(actor->seen, mark->entries[i].tick);
    }
    tonn_lock_release(&order->lock);
}
