/* Chooses each step, and takes those that concern streams and the pool as a whole. */
#include "walker.h"

#include <string.h>

#include "arenas/arenas.h"
#include "arenas/growing.h"
#include "data.h"
#include "items.h"
#include "requests.h"
#include "shared_streams.h"
#include "stop.h"
#include "support/clock.h"

enum {
    ARENA_SHARES = 160,
    STEPS_PER_SYNC = 100 /* where the footprint is bounded, so that most of the demand is live */
};

void walker_start(walker *self, world *shared, uint64_t seed)
{
    *self = (walker){.world = shared, .random = {seed}, .item_goal = ITEM_LIMIT / 4};
    for (size_t device = 0; device < shared->device_count; device++) {
        tonn_device *handle = shared->devices[device].device;
        CHECK_OK(tonn_device_stream(handle, &self->streams[device][0]));
        for (size_t slot = 1; slot < STREAMS_PER_DEVICE; slot++)
            self->streams[device][slot] = stream_create(shared, &shared->devices[device]);
        read_slots_open(&self->read_slots[device], &shared->devices[device]);
    }
}

static tonn_stream *any_stream(walker *self)
{
    return random_stream(self, random_device(self));
}

static size_t any_index(walker *self)
{
    /* The newest are at the end, and mostly die young. */
    if (random_percent(&self->random, 50))
        return self->item_count - random_size(&self->random, self->item_count);
    return random_below(&self->random, self->item_count);
}

static item *usable_item(walker *self)
{
    item *chosen = self->item_count ? self->items[any_index(self)] : NULL;
    return chosen && !chosen->free_only ? chosen : NULL;
}

static void allocate_or_free(walker *self)
{
    unsigned percent = self->item_count < self->item_goal ? 65 : 30;
    if (self->item_count == 0 || random_percent(&self->random, percent))
        items_allocate(self);
    else
        items_free(self, any_index(self));
}

static void use_a_buffer(walker *self)
{
    item *target = usable_item(self);
    if (!target)
        return;
    tonn_stream *stream = data_stream(self, target);
    size_t choice = random_below(&self->random, 100);
    if (choice < 20)
        data_fill(self, target, stream, false);
    else if (choice < 55)
        data_write(self, target, stream);
    else if (choice < 85)
        data_verify_later(self, target, stream);
    else if (choice < 96)
        data_verify_natively(self, target, stream);
    else
        data_verify_now(self, target, stream);
}

static void copy(walker *self)
{
    item *dst = usable_item(self);
    item *src = usable_item(self);
    /* A copy between devices may block, and so drains the streams: keep it rare. */
    if (dst && src && dst != src && (dst->home == src->home || random_percent(&self->random, 30)))
        data_copy(self, dst, src);
}

static void look_up(walker *self)
{
    if (self->item_count)
        items_look_up(self, self->items[any_index(self)]);
}

static void hand_over(walker *self)
{
    if (self->item_count && random_percent(&self->random, 45))
        items_send(self, any_index(self));
    else
        items_receive(self);
}

static void stall(walker *self)
{
    data_stall(self, any_stream(self));
}

static void wait_for_stream(walker *self)
{
    tonn_stream *waiter = any_stream(self);
    CHECK_OK(tonn_stream_wait(waiter, any_stream(self)));
}

static void sync_stream(walker *self)
{
    CHECK_OK(tonn_stream_sync(any_stream(self)));
}

static void replace_stream(walker *self)
{
    model *device = random_device(self);
    size_t slot = 1 + random_below(&self->random, STREAMS_PER_DEVICE - 1);
    tonn_stream **stream = &self->streams[device->info.index][slot];
    for (size_t i = 0; i < self->item_count; i++)
        items_detach(self, self->items[i], *stream);
    CHECK_OK(tonn_stream_destroy(*stream));
    *stream = stream_create(self->world, device);
    self->stream_arenas[device->info.index][slot] = NULL;
    items_allocate_first(self, device, *stream);
}

static void destroy_shared_stream(walker *self)
{
    shared_stream_destroy(self->world, random_device(self));
}

/* Long enough for cache to decay, and it may end while that is going back. */
static void rest(walker *self)
{
    if (self->world->plan.decays)
        pause_us(random_below(&self->random, 15000));
}

static void expose_stream(walker *self)
{
    model *device = random_device(self);
    void *native;
    CHECK_OK(
        tonn_stream_native(self->streams[device->info.index][STREAMS_PER_DEVICE - 1], &native));
}

static void release_pinned(pinned_block *block)
{
    if (!block->pointer)
        return;
    CHECK(block->pointer[0] == block->value &&
              memcmp(block->pointer, block->pointer + 1, block->bytes - 1) == 0,
          "live pinned memory changed");
    model_add_host(block->home, -(int64_t)block->bytes);
    CHECK_OK(tonn_host_free(block->home->device, block->pointer));
    block->pointer = NULL;
}

static void hold_pinned(walker *self)
{
    pinned_block *block = &self->pinned[random_below(&self->random, PINNED_LIMIT)];
    if (block->pointer) {
        release_pinned(block);
        return;
    }
    void *pointer;
    block->home = random_device(self);
    block->bytes = random_size(&self->random, 1 << 20);
    block->value = (unsigned char)random_bits(&self->random);
    CHECK_OK(tonn_host_alloc(block->home->device, block->bytes, &pointer));
    CHECK_ORDER((uintptr_t)pointer % 256, ==, 0);
    block->pointer = memset(pointer, block->value, block->bytes);
    model_add_host(block->home, (int64_t)block->bytes);
}

static size_t random_share(walker *self, const model *device)
{
    size_t most = 8 * self->world->plan.largest_bytes;
    return random_below(&self->random, most < device->budget_bytes ? most : device->budget_bytes);
}

static void trim(walker *self)
{
    /* A trim waits for every pending free, and would hide a footprint that creeps up. */
    if (self->world->is_beside_bystander || self->world->plan.bounds_footprint)
        return;
    model *device = random_device(self);
    size_t keep_bytes = random_percent(&self->random, 50) ? 0 : random_share(self, device);
    CHECK_OK(tonn_device_trim(device->device, keep_bytes));
    if (is_alone(self))
        model_check_trimmed(device, keep_bytes);
}

static void reserve(walker *self)
{
    model *device = random_device(self);
    size_t bytes = random_share(self, device);
    footprint_allow(&device->footprint, bytes);
    CHECK_OK(tonn_device_reserve(device->device, bytes));
    if (!is_alone(self))
        return;
    /* The pool grows by whole units, of which the last may not fit. */
    uint64_t unit =
        device->info.page_bytes ? device->info.page_bytes : device->info.alignment_bytes;
    uint64_t reserved_bytes = model_check_limits(device).reserved_bytes;
    if (reserved_bytes + unit <= device->budget_bytes)
        CHECK_ORDER(reserved_bytes, >=, bytes);
}

static void check_limits(walker *self)
{
    model_check_limits(random_device(self));
}

static void change_goal(walker *self)
{
    size_t most = ITEM_LIMIT / self->world->plan.thread_count;
    self->item_goal = random_percent(&self->random, 15) ? 0 : random_below(&self->random, most);
}

void walker_step(walker *self)
{
    static const struct {
        size_t share;
        void (*take)(walker *);
    } steps[] = {
        {486, allocate_or_free},
        {190, use_a_buffer},
        {60, copy},
        {50, requests_advance},
        {40, look_up},
        {40, hand_over},
        {25, hold_pinned},
        {25, stall},
        {20, check_limits},
        {15, wait_for_stream},
        {12, shared_stream_use},
        {8, destroy_shared_stream},
        {8, sync_stream},
        {3, trim},
        {7, replace_stream},
        {3, reserve},
        {3, change_goal},
        {2, items_cycle_managed},
        {2, rest},
        {1, expose_stream},
        /* Those above have 1,000 shares. These come last, so that no seed without them changes. */
        {ARENA_SHARES / 2, arenas_step},
        {ARENA_SHARES / 2, growing_step},
    };
    stop_set_step(++self->step);
    size_t choice =
        random_below(&self->random, self->world->plan.has_arenas ? 1000 + ARENA_SHARES : 1000);
    size_t index = 0;
    for (; choice >= steps[index].share; index++)
        choice -= steps[index].share;
    steps[index].take(self);
    if (self->world->plan.bounds_footprint && self->step % STEPS_PER_SYNC == 0)
        walker_sync(self);
    atomic_fetch_add_explicit(&self->world->progress, 1, memory_order_relaxed);
}

void walker_sync(walker *self)
{
    for (size_t device = 0; device < self->world->device_count; device++)
        for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++)
            CHECK_OK(tonn_stream_sync(self->streams[device][slot]));
    demand_end_deferred(&self->freed);
}

void walker_finish(walker *self)
{
    arenas_finish(self);
    while (self->item_count || items_receive(self)) {
        item *last = self->items[self->item_count - 1];
        if (!last->free_only)
            data_verify_later(self, last, data_stream(self, last));
        items_free(self, self->item_count - 1);
    }
    demand_end_deferred(&self->freed);
    requests_finish(self);
    for (size_t i = 0; i < PINNED_LIMIT; i++)
        release_pinned(&self->pinned[i]);
    for (size_t device = 0; device < self->world->device_count; device++) {
        for (size_t slot = 1; slot < STREAMS_PER_DEVICE; slot++)
            CHECK_OK(tonn_stream_destroy(self->streams[device][slot]));
        read_slots_close(&self->read_slots[device], &self->world->devices[device]);
    }
}
