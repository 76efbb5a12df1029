/* Short forms that the cases share. */
#ifndef PRESSURE_PRESSURE_H
#define PRESSURE_PRESSURE_H

#include "support/fixture.h"

static inline tonn_status alloc_in(tonn_stream *stream, const char *budget, size_t bytes,
                                   uint64_t timeout_ms, tonn_buffer *out)
{
    tonn_alloc_options options = {
        .struct_size = sizeof options, .budget = budget, .timeout_ms = timeout_ms};
    return tonn_alloc_with(stream, bytes, &options, out);
}

static inline tonn_buffer new_buffer_in(tonn_stream *stream, const char *budget, size_t bytes)
{
    tonn_buffer buffer;
    CHECK_OK(alloc_in(stream, budget, bytes, 0, &buffer));
    return buffer;
}

static inline tonn_budget_info budget_info(tonn_device *device, const char *name)
{
    tonn_budget_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_budget_describe(device, name, &info));
    return info;
}

static inline tonn_status reserve(tonn_device *device, const char *name, uint64_t bytes)
{
    return tonn_budget_reserve(name, &(tonn_reservation){device, bytes}, 1);
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

#endif
