/* The state of a run: what all threads share, and what each owns. */
#ifndef STRESS_WORLD_H
#define STRESS_WORLD_H

#include "contents.h"
#include "model.h"
#include "order.h"
#include "random.h"
#include "read_slots.h"

enum {
    DEVICE_LIMIT = 4,
    STREAMS_PER_DEVICE = 4, /* the first is the default stream, which all threads share */
    ITEM_LIMIT = 192,
    MAILBOX_LIMIT = 16,
    PINNED_LIMIT = 4
};

/* An arena that only one walker, and only its buffers, use. */
typedef struct own_arena {
    tonn_arena *handle; /* NULL if there is none */
    model *home;
    tonn_arena_state state; /* as its walker left it; an offered one may have yielded since */
    bool keeps_addresses;
    bool is_discarded;
    uint64_t awake_bytes; /* reserved when it was last awake, which is all that a resume can need */
} own_arena;

/* A live buffer. It belongs to one walker, or lies in the mailbox. */
typedef struct item {
    tonn_buffer buffer;
    tonn_buffer_info info;
    model *home;
    own_arena *arena; /* NULL if it is in none, or that has been destroyed */
    contents contents;
    order order;
    demand *demand;
    uint32_t label; /* the number in its label; 0 if it has none */
    bool free_only; /* its last stream is gone or another thread's, so it can only be freed */
} item;

typedef struct world {
    tonn_context *context;
    model devices[DEVICE_LIMIT];
    size_t device_count;
    stress_plan plan;
    _Atomic uint64_t queued_checks;
    _Atomic uint64_t finished_checks;
    _Atomic uint64_t progress; /* counts steps, for the bystander to see */
    bool is_beside_bystander;  /* changes only between rounds */
    _Atomic(tonn_stream *) shared_streams[DEVICE_LIMIT]; /* cleared before it is destroyed */
    pthread_rwlock_t handle_lock; /* read to use a shared stream, and write to create any stream */
    pthread_mutex_t mailbox_lock;
    item *mailbox[MAILBOX_LIMIT];
    size_t mailbox_count;
} world;

/* Pinned host memory that a walker holds for a while, filled with one byte. */
typedef struct pinned_block {
    model *home;
    unsigned char *pointer;
    size_t bytes;
    unsigned char value;
} pinned_block;

typedef struct walker {
    world *world;
    rng random;
    size_t step;
    tonn_stream *streams[DEVICE_LIMIT][STREAMS_PER_DEVICE];
    item *items[ITEM_LIMIT];
    size_t item_count;
    size_t item_goal; /* drifts, so that the pool fills and drains */
    demand *freed;    /* the frees since it last synced all its streams */
    pinned_block pinned[PINNED_LIMIT];
    struct server *server; /* NULL before its first request */
    own_arena arenas[ARENAS_PER_WALKER];
    own_arena *stream_arenas[DEVICE_LIMIT][STREAMS_PER_DEVICE];
    item *sleepers[ITEM_LIMIT]; /* the buffers of its offered and paused arenas */
    size_t sleeper_count;
    read_slots read_slots[DEVICE_LIMIT];
    stress_totals totals;
} walker;

/* With a single thread, the statistics are exact after every step. */
static inline bool is_alone(const walker *self)
{
    return self->world->plan.thread_count == 1;
}

static inline bool has_room_for_item(const walker *self)
{
    return self->item_count + self->sleeper_count < ITEM_LIMIT;
}

static inline bool is_allowed_refusal(const walker *self, const model *device, tonn_status status)
{
    bool has_budget = device->budget_bytes < device->info.total_bytes;
    return self->world->plan.may_refuse &&
           (status == TONN_OVER_BUDGET || (status == TONN_OUT_OF_MEMORY && !has_budget));
}

static inline model *random_device(walker *self)
{
    /* Mostly the first, to keep it under pressure. */
    size_t count = random_percent(&self->random, 60) ? 1 : self->world->device_count;
    return &self->world->devices[random_below(&self->random, count)];
}

static inline tonn_stream *random_stream(walker *self, const model *device)
{
    return self->streams[device->info.index][random_below(&self->random, STREAMS_PER_DEVICE)];
}

#endif
