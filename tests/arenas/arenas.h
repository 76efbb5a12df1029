/* Short forms that the cases share. */
#ifndef ARENAS_ARENAS_H
#define ARENAS_ARENAS_H

#include "pressure/pressure.h"
#include "support/pattern.h"

/* An arena with a stream of its own, and one painted buffer. */
typedef struct model {
    tonn_arena *arena;
    tonn_stream *stream;
    tonn_buffer weights;
    size_t bytes;
    unsigned seed;
} model;

static inline model load_model(tonn_device *device, const char *budget, size_t bytes, unsigned seed)
{
    model self = {.stream = new_stream(device), .bytes = bytes, .seed = seed};
    CHECK_OK(tonn_arena_create(device, NULL, &self.arena));
    CHECK_OK(tonn_stream_set_arena(self.stream, self.arena));
    self.weights = new_buffer_in(self.stream, budget, bytes);
    paint(self.stream, self.weights, bytes, seed);
    return self;
}

static inline void check_wakes_intact(const model *self)
{
    CHECK_OK(tonn_arena_resume(self->arena, 0));
    check_painted(self->stream, self->weights, self->bytes, self->seed);
}

static inline tonn_arena_info info_of(const model *self)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_arena_describe(self->arena, &info));
    return info;
}

static inline tonn_buffer new_growing(tonn_stream *stream, const char *budget, size_t bytes)
{
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .budget = budget, .max_bytes = GIB, .may_move = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}

#endif
