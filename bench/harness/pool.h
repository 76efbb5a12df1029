/* tonnage as the benchmark runs it: emulated devices, each with a budget, and default tuning. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include <tonnage/tonnage.h>

#include "allocator.h"

/* The state of bench_tonnage. */
typedef struct pool_state {
    tonn_context *context;
    tonn_stream *stream;
} pool_state;

tonn_context *pool_open_context(size_t device_count, uint64_t budget_bytes, bool remap);

/* An allocator's calls, for a pool_state on any backend. */
void pool_close(void *state);
bool pool_play(void *state, const step *first, const step *end, uint64_t *handles);
uint64_t pool_address(void *state, uint64_t handle);

#endif
