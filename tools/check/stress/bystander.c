/* A walker with no default stream, which allocates, stalls its streams, and frees. */
#include "bystander.h"

#include <stdlib.h>

#include "data.h"
#include "items.h"
#include "shared_streams.h"
#include "stop.h"
#include "support/clock.h"

enum {
    /* Each is read into a pinned slot, since any other read may block on a stalled stream. */
    BUFFER_COUNT = SLOT_COUNT,
    /* Pending frees then far exceed the live peak, so the pool might wait when it should grow. */
    SCRATCH_PER_LARGEST = 16,
    PINNED_BYTES = 32 << 10
};

struct bystander {
    walker self;
    atomic_bool is_released;
    atomic_size_t stalled_count;
};

static void stall_until_released(void *argument)
{
    bystander *stalled = argument;
    const world *shared = stalled->self.world;
    uint64_t seen = 0;
    for (int64_t since_ms = now_ms(); !atomic_load(&stalled->is_released); pause_us(5000)) {
        uint64_t progress = atomic_load_explicit(&shared->progress, memory_order_relaxed);
        if (progress != seen)
            since_ms = now_ms();
        seen = progress;
        CHECK(now_ms() - since_ms < POLL_TIMEOUT_MS,
              "the device has room, but a call or a stream waits for an unrelated stream");
    }
    atomic_fetch_sub(&stalled->stalled_count, 1);
}

static void stall_streams(bystander *stalled, const model *device)
{
    for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++) {
        tonn_stream *stream = stalled->self.streams[device->info.index][slot];
        void *pinned;
        CHECK_OK(tonn_host_alloc(device->device, PINNED_BYTES, &pinned));
        atomic_fetch_add(&stalled->stalled_count, 1);
        CHECK_OK(tonn_stream_call(stream, stall_until_released, stalled));
        CHECK_OK(tonn_host_free_async(stream, pinned));
    }
}

bystander *bystander_stall(world *shared, uint64_t seed)
{
    bystander *stalled = checked_alloc(sizeof *stalled);
    walker *self = &stalled->self;
    *self = (walker){.world = shared, .random = {seed}};
    for (model *device = shared->devices; device < shared->devices + shared->device_count;
         device++) {
        for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++)
            self->streams[device->info.index][slot] = stream_create(shared, device);
        read_slots_open(&self->read_slots[device->info.index], device);
    }
    /* Allocate everything first, since a stream may have to wait for its own pending frees. */
    while (self->item_count < BUFFER_COUNT)
        items_allocate(self);
    for (size_t i = 0; i < shared->device_count; i++)
        stall_streams(stalled, &shared->devices[i]);
    for (size_t slot = 0; slot < STREAMS_PER_DEVICE; slot++)
        items_use_scratch(self, &shared->devices[0], self->streams[0][slot],
                          SCRATCH_PER_LARGEST * shared->plan.largest_bytes);
    while (self->item_count) {
        item *last = self->items[self->item_count - 1];
        data_verify_later(self, last, data_stream(self, last));
        CHECK_OK(items_try_free(self, self->item_count - 1, data_stream(self, last)));
    }
    /* Half are destroyed with their work still queued. */
    for (size_t i = 0; i < shared->device_count; i++)
        for (size_t slot = STREAMS_PER_DEVICE / 2; slot < STREAMS_PER_DEVICE; slot++)
            CHECK_OK(tonn_stream_destroy(self->streams[i][slot]));
    return stalled;
}

void bystander_finish(bystander *stalled)
{
    walker *self = &stalled->self;
    atomic_store(&stalled->is_released, true);
    for (size_t i = 0; i < self->world->device_count; i++) {
        for (size_t slot = 0; slot < STREAMS_PER_DEVICE / 2; slot++)
            CHECK_OK(tonn_stream_destroy(self->streams[i][slot]));
        read_slots_close(&self->read_slots[i], &self->world->devices[i]);
    }
    while (atomic_load(&stalled->stalled_count))
        pause_us(500);
    demand_end_deferred(&self->freed);
    free(stalled);
}
