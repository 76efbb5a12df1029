/* The happens-before relation between streams, tracked with vector clocks. No driver is involved.
 *
 * Each stream is an actor, and each operation takes the next tick of one shared counter. Work that
 * the host has seen finish happens before everything that the host queues later. That knowledge is
 * stored once, in each actor's `seen`, so a clock holds only the ticks that are later.
 *
 * If host memory runs out, all past work is treated as finished. A race may then be missed, but a
 * false one is never reported. */
#ifndef TONN_ORDER_ORDER_H
#define TONN_ORDER_ORDER_H

#include "base/lock.h"

typedef struct tonn_clock_entry {
    struct tonn_actor *actor;
    uint64_t tick;
} tonn_clock_entry;

/* For each actor, its last tick that happens before some point. The entries are sorted by actor. A
 * zeroed clock is empty. */
typedef struct tonn_clock {
    tonn_clock_entry *entries;
    size_t count;
} tonn_clock;

/* How a race report identifies an actor's stream. */
typedef struct tonn_actor_name {
    uint64_t number; /* from 1; 0 for a default stream */
    size_t device_index;
    tonn_site site;
    bool is_destroyed;
} tonn_actor_name;

/* One stream's sequence of operations. Clocks may still point to an actor after it is released, so
 * it stays allocated as long as its order. It can be reused once `seen` has reached `last`. */
typedef struct tonn_actor {
    uint64_t last; /* its latest tick */
    uint64_t seen; /* its latest tick that the host has seen finish */
    tonn_clock clock;
    size_t holds;
    tonn_actor_name name;
    struct tonn_actor *next_of_order;
    struct tonn_actor *next_idle;
} tonn_actor;

/* A zeroed order is empty and ready to use. */
typedef struct tonn_order {
    /* Guards the other members, the actors and their clocks. Take no other lock while you hold
     * it. */
    tonn_lock lock;
    uint64_t now;
    bool has_forgotten;
    tonn_actor *actors;
    tonn_actor *reusable;
    tonn_actor *released; /* released actors with unfinished work, newest first */
    size_t released_count;
} tonn_order;

void tonn_order_destroy(tonn_order *order);

/* Call these with the order's lock held. */
/* Returns an actor with one reference, or NULL if host memory ran out. */
tonn_actor *tonn_actor_create(tonn_order *order);
void tonn_actor_release(tonn_order *order, tonn_actor *actor);
/* Treats all past work as finished, since host memory ran out. */
void tonn_order_forget(tonn_order *order);

static inline uint64_t tonn_actor_tick(tonn_order *order, tonn_actor *actor)
{
    return actor->last = ++order->now;
}

/* Returns the last tick of `other` that happens before the next operation of `actor`. A NULL
 * `actor` stands for the host. */
uint64_t tonn_actor_knows(const tonn_actor *actor, const tonn_actor *other);

/* These take the lock themselves, and do nothing if the order or the actor is NULL.
 * - tonn_order_mark returns the point after all that the actor has done, like recording an event.
 *   The caller frees the mark's entries.
 * - tonn_order_stream_wait orders the actor's later operations after a mark, like a stream wait.
 * - tonn_order_host_wait records that the host has seen the work before a mark finish, like a sync.
 */
tonn_clock tonn_order_mark(tonn_order *order, tonn_actor *actor);
void tonn_order_stream_wait(tonn_order *order, tonn_actor *actor, const tonn_clock *mark);
void tonn_order_host_wait(tonn_order *order, const tonn_clock *mark);

#endif
