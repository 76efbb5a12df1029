/* Happens-before between streams, by vector clocks. Pure logic: no driver.
 *
 * Every operation takes the next tick of one counter. Whatever the host has seen finish comes
 * before all that it queues later, so that knowledge is kept once, in `seen`, and clocks hold only
 * the rest. Where memory runs short, the past is taken as finished: a race may be missed, but none
 * made up. */
#ifndef TONN_ORDER_ORDER_H
#define TONN_ORDER_ORDER_H

#include "base/lock.h"

typedef struct tonn_clock_entry {
    struct tonn_actor *actor;
    uint64_t tick;
} tonn_clock_entry;

/* Of each actor, the last tick that comes before some point. Sorted by actor; zero is empty. */
typedef struct tonn_clock {
    tonn_clock_entry *entries;
    size_t count;
} tonn_clock;

/* Of a stream, for reports. */
typedef struct tonn_actor_name {
    uint64_t number; /* from 1; 0 for a default stream */
    size_t device_index;
    tonn_site site;
    bool is_destroyed;
} tonn_actor_name;

/* A sequence of operations. It lives as long as its order, and is reused once `seen` is `last`. */
typedef struct tonn_actor {
    uint64_t last; /* its latest tick */
    uint64_t seen; /* by the host */
    tonn_clock clock;
    size_t holds;
    tonn_actor_name name;
    struct tonn_actor *next_of_order;
    struct tonn_actor *next_idle;
} tonn_actor;

/* Zero is empty. */
typedef struct tonn_order {
    tonn_lock lock; /* guards the rest, its actors and their clocks; no other is taken under it */
    uint64_t now;
    bool has_forgotten;
    tonn_actor *actors;
    tonn_actor *vacant;
    tonn_actor *released; /* the latest first */
    size_t released_count;
} tonn_order;

void tonn_order_destroy(tonn_order *order);

/* These need the lock. */
tonn_actor *tonn_actor_create(tonn_order *order); /* with one hold; NULL if memory ran out */
void tonn_actor_release(tonn_order *order, tonn_actor *actor);

static inline uint64_t tonn_actor_tick(tonn_order *order, tonn_actor *actor)
{
    return actor->last = ++order->now;
}

/* The last tick of `other` that comes before what `actor` does next. NULL is the host. */
uint64_t tonn_actor_knows(const tonn_actor *actor, const tonn_actor *other);

/* These take the lock, and do nothing for a NULL order or actor. A mark is the point after what an
 * actor has done so far; free its entries when done. */
tonn_clock tonn_order_mark(tonn_order *order, tonn_actor *actor);
void tonn_order_follow(tonn_order *order, tonn_actor *actor, const tonn_clock *mark);
void tonn_order_see(tonn_order *order, const tonn_clock *mark);

#endif
