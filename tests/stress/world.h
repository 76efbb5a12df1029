/* The state of a run: what all threads share, and what each owns. */
#ifndef STRESS_WORLD_H
#define STRESS_WORLD_H

#include "contents.h"
#include "model.h"
#include "order.h"
#include "random.h"

enum {
    DEVICE_LIMIT = 4,
    THREAD_LIMIT = 16,
    LANES_PER_DEVICE = 4, /* the first is the default stream, which all threads share */
    ITEM_LIMIT = 192,
    MAILBOX_LIMIT = 16,
    PINNED_LIMIT = 4
};

/* A live buffer. It belongs to one worker, or lies in the mailbox. */
typedef struct item {
    tonn_buffer buffer;
    tonn_buffer_info info;
    model *home;
    contents contents;
    order order;
    uint32_t label; /* its label spells this number; 0 if it has none */
    bool sealed;    /* its last stream is out of reach, so it can only be freed */
} item;

/* What a run went through, to show that it was not idle. */
typedef struct tally {
    uint64_t allocations;
    uint64_t refusals;
    uint64_t unmaps;   /* allocations that had pages unmapped */
    uint64_t releases; /* allocations that had driver allocations freed */
    uint64_t waits;    /* allocations that waited for an event */
    uint64_t handovers;
} tally;

typedef struct world {
    tonn_context *context;
    model devices[DEVICE_LIMIT];
    size_t device_count;
    size_t thread_count;
    size_t largest_bytes; /* of a request */
    bool may_refuse;
    _Atomic uint64_t queued_checks;
    _Atomic uint64_t finished_checks;
    pthread_mutex_t mailbox_lock;
    item *mailbox[MAILBOX_LIMIT];
    size_t mailbox_count;
} world;

/* Pinned host memory that a worker holds for a while, filled with one byte. */
typedef struct pinned_block {
    model *home;
    unsigned char *pointer;
    size_t bytes;
    unsigned char value;
} pinned_block;

typedef struct worker {
    world *world;
    rng random;
    size_t step;
    tonn_stream *lanes[DEVICE_LIMIT][LANES_PER_DEVICE];
    item *items[ITEM_LIMIT];
    size_t item_count;
    size_t item_goal; /* drifts, so that the pool fills and drains */
    pinned_block pinned[PINNED_LIMIT];
    tally tally;
} worker;

/* Only then do exact statistics hold after every step. */
static inline bool is_alone(const worker *self)
{
    return self->world->thread_count == 1;
}

static inline model *random_device(worker *self)
{
    /* Mostly the first, to keep it under pressure. */
    size_t count = random_percent(&self->random, 60) ? 1 : self->world->device_count;
    return &self->world->devices[random_below(&self->random, count)];
}

static inline tonn_stream *random_lane(worker *self, const model *device)
{
    return self->lanes[device->info.index][random_below(&self->random, LANES_PER_DEVICE)];
}

#endif
