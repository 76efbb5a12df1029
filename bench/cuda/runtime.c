/* The CUDA runtime's own two allocators. The process's exit frees what they leave live. */
#include <stdlib.h>

#include "allocators.h"
#include "card.h"
#include "support.h"

typedef struct plain_state {
    uint64_t free_at_first_bytes;
    uint64_t least_free_bytes;
} plain_state;

typedef struct async_state {
    cudaStream_t stream;
    cudaMemPool_t pool;
} async_state;

static uint64_t address(void *state, uint64_t handle)
{
    (void)state;
    return handle;
}

static void *open_plain(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    plain_state *plain = zeroed(1, sizeof *plain);
    plain->free_at_first_bytes = plain->least_free_bytes = card_free_bytes();
    return plain;
}

static bool allocate_plain(void *state, uint64_t bytes, uint64_t *handle)
{
    (void)state;
    void *pointer;
    CUDA_MUST(cudaMalloc(&pointer, bytes));
    *handle = (uintptr_t)pointer;
    return true;
}

static bool release_plain(void *state, uint64_t bytes, uint64_t handle)
{
    (void)state;
    (void)bytes;
    CUDA_MUST(cudaFree((void *)(uintptr_t)handle));
    return true;
}

static bool play_plain(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(state, first, end, handles, allocate_plain, release_plain);
}

/* cudaMalloc has no statistics, so this is the drop in free memory, which other programs can
 * affect. */
static uint64_t peak_plain(void *state)
{
    plain_state *plain = state;
    uint64_t free_bytes = card_free_bytes();
    if (free_bytes < plain->least_free_bytes)
        plain->least_free_bytes = free_bytes;
    return plain->free_at_first_bytes - plain->least_free_bytes;
}

static void *open_async(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    async_state *async = zeroed(1, sizeof *async);
    async->pool = card_memory_pool(UINT64_MAX);
    async->stream = card_new_stream();
    return async;
}

static bool allocate_async(void *stream, uint64_t bytes, uint64_t *handle)
{
    void *pointer;
    CUDA_MUST(cudaMallocAsync(&pointer, bytes, stream));
    *handle = (uintptr_t)pointer;
    return true;
}

static bool release_async(void *stream, uint64_t bytes, uint64_t handle)
{
    (void)bytes;
    CUDA_MUST(cudaFreeAsync((void *)(uintptr_t)handle, stream));
    return true;
}

static bool play_async(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(((async_state *)state)->stream, first, end, handles, allocate_async,
                      release_async);
}

static uint64_t peak_async(void *state)
{
    uint64_t bytes;
    CUDA_MUST(cudaMemPoolGetAttribute(((async_state *)state)->pool, cudaMemPoolAttrReservedMemHigh,
                                      &bytes));
    return bytes;
}

const cuda_allocator bench_cuda_malloc = {{"cudaMalloc", open_plain, free, play_plain, address},
                                          peak_plain};
const cuda_allocator bench_cuda_malloc_async = {
    {"cudaMallocAsync", open_async, free, play_async, address}, peak_async};
