/* Starts, grows and ends requests. Their buffers are in the model, but are no walker's items. */
#include "requests.h"

#include <stdlib.h>

#include "shared_streams.h"
#include "stop.h"

enum {
    REQUEST_COUNT = 16, /* these two are shared out among the threads */
    RESULT_COUNT = 1024,
    RESULT_BYTES = 16 << 10,
    GROWTHS_PER_STEP = 32,
    UNITS_IN_LARGEST = 512,
    MOST_GROWTHS = 32
};

typedef struct held_buffer {
    tonn_buffer buffer; /* zero if there is none */
    tonn_buffer_info info;
    demand *demand;
} held_buffer;

typedef struct request {
    tonn_stream *stream; /* NULL between requests */
    held_buffer cache;
    size_t growths_left;
} request;

struct server {
    request requests[REQUEST_COUNT];
    held_buffer results[RESULT_COUNT];
};

_Static_assert((int)REQUEST_COUNT >= (int)STRESS_MOST_THREADS, "each thread has a request");

static void drop(walker *self, tonn_stream *stream, held_buffer *held)
{
    if (!held->buffer.id)
        return;
    model_remove(&self->world->devices[0], &held->info);
    CHECK_OK(tonn_free(stream, held->buffer));
    demand_end(held->demand);
    *held = (held_buffer){0};
}

/* The new buffer comes before the old one goes, as if that were copied into it. */
static void replace(walker *self, tonn_stream *stream, held_buffer *held, size_t bytes)
{
    model *device = &self->world->devices[0];
    held_buffer made = {.info = {.struct_size = sizeof made.info},
                        .demand = demand_begin(&device->footprint, bytes)};
    CHECK_OK(tonn_alloc(stream, bytes, &made.buffer));
    CHECK_OK(tonn_buffer_describe(self->world->context, made.buffer, &made.info));
    model_add(device, &made.info);
    drop(self, stream, held);
    *held = made;
}

static void end_request(walker *self, request *current)
{
    drop(self, current->stream, &current->cache);
    CHECK_OK(tonn_stream_destroy(current->stream));
    current->stream = NULL;
}

static void advance(walker *self, request *current)
{
    world *shared = self->world;
    size_t unit = shared->plan.largest_bytes / UNITS_IN_LARGEST;
    size_t bytes = current->cache.info.bytes + unit;
    if (!current->stream) {
        current->stream = stream_create(shared, &shared->devices[0]);
        current->growths_left = 1 + random_below(&self->random, MOST_GROWTHS);
        bytes += unit * random_below(&self->random, 4 * UNITS_IN_LARGEST);
    }
    replace(self, current->stream, &current->cache, bytes);
    if (--current->growths_left)
        return;
    size_t place = random_below(&self->random, RESULT_COUNT / shared->plan.thread_count);
    replace(self, current->stream, &self->server->results[place], RESULT_BYTES);
    end_request(self, current);
}

void requests_advance(walker *self)
{
    const stress_plan *plan = &self->world->plan;
    if (!plan->bounds_footprint)
        return;
    if (!self->server)
        self->server = checked_alloc(sizeof *self->server);
    for (size_t i = 0; i < GROWTHS_PER_STEP; i++)
        advance(self,
                &self->server
                     ->requests[random_below(&self->random, REQUEST_COUNT / plan->thread_count)]);
}

void requests_finish(walker *self)
{
    if (!self->server)
        return;
    for (size_t i = 0; i < REQUEST_COUNT; i++)
        end_request(self, &self->server->requests[i]);
    for (size_t i = 0; i < RESULT_COUNT; i++)
        drop(self, self->streams[0][0], &self->server->results[i]);
    free(self->server);
}
