/* An allocator that does nothing, to measure the harness's own overhead. */
#include "allocator.h"

static void *open_nothing(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    return NULL;
}

static void close_nothing(void *state)
{
    (void)state;
}

/* The empty assembly keeps the compiler from dropping the calls or their checks. */
__attribute__((noinline)) static bool allocate(void *state, uint64_t bytes, uint64_t *handle)
{
    bool worked = true;
    *handle = bytes;
    __asm__ volatile("" : "+r"(worked) : "r"(state) : "memory");
    return worked;
}

__attribute__((noinline)) static bool release(void *state, uint64_t bytes, uint64_t handle)
{
    bool worked = true;
    __asm__ volatile("" : "+r"(worked) : "r"(state), "r"(bytes), "r"(handle) : "memory");
    return worked;
}

static bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(state, first, end, handles, allocate, release);
}

const allocator bench_nothing = {"harness", open_nothing, close_nothing, play, NULL};
