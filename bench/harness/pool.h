/* tonnage as the benchmark runs it: emulated devices with no race checker, and no budget. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include <tonnage/tonnage.h>

#include "allocator.h"

TONN_BEGIN_DECLS

/* The state of bench_tonnage. */
typedef struct pool_state {
    tonn_context *context;
    tonn_stream *stream;
} pool_state;

/* The same as `auto`, except under valgrind, where `auto` finds too little address space. */
#define POOL_DEFAULTS "pool.remap=on"
#define POOL_SLABS "pool.remap=off"

/* Devices with ample room for `capacity_bytes`. `format` gives further options, printf style. */
tonn_context *pool_open_context(size_t device_count, uint64_t capacity_bytes, const char *format,
                                ...) __attribute__((format(printf, 3, 4)));

/* The options that it would open. */
enum {
    POOL_OPTIONS_BYTES = 512
};
void pool_options(char out[POOL_OPTIONS_BYTES], size_t device_count, uint64_t capacity_bytes,
                  const char *further);

/* Creates one stream, on the first device. The state takes ownership of the context. */
pool_state *pool_with_stream(tonn_context *context);

/* An allocator's calls, for a pool_state on any backend. */
void pool_close(void *state);
bool pool_play(void *state, const step *first, const step *end, uint64_t *handles);
uint64_t pool_address(void *state, uint64_t handle);

static inline bool pool_release(void *stream, uint64_t bytes, uint64_t handle)
{
    (void)bytes;
    return tonn_free((tonn_stream *)stream, (tonn_buffer){handle}) == TONN_OK;
}

enum {
    ARENA_ARRANGEMENTS = 2,
    BUDGET_ARRANGEMENTS = 5,
    WATCHED_ARRANGEMENTS = 3
};
extern const allocator bench_by_pointer, bench_in_cpp;
extern const allocator bench_in_arena[ARENA_ARRANGEMENTS];
extern const allocator bench_with_budgets[BUDGET_ARRANGEMENTS];
extern const allocator bench_watched[WATCHED_ARRANGEMENTS];

TONN_END_DECLS

#endif
