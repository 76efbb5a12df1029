/* RMM's pool. On one stream it holds its whole capacity from the start, which is its fastest form.
 * On a script's streams it starts empty and has no maximum, so that it has a footprint. */
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

#include "allocator.h"
#include "idle_cuda.h"

/* The packaged librmm.so has these accessors without optimisation, which adds a third to the
 * instructions of an allocation. Defined here they are inlined, which is RMM at its best. */
rmm::cuda_stream_view::cuda_stream_view(cudaStream_t stream) noexcept : stream_(stream)
{
}

rmm::cuda_stream_view::cuda_stream_view(cuda::stream_ref stream) noexcept : stream_(stream.get())
{
}

rmm::cuda_stream_view::operator cuda::stream_ref() const noexcept
{
    return stream_;
}

cudaStream_t rmm::cuda_stream_view::value() const noexcept
{
    return stream_;
}

bool rmm::cuda_stream_view::is_default() const noexcept
{
    return stream_ == nullptr || stream_ == cudaStreamLegacy;
}

bool rmm::cuda_stream_view::is_per_thread_default() const noexcept
{
    return stream_ == cudaStreamPerThread;
}

std::size_t rmm::align_up(std::size_t value, std::size_t alignment) noexcept
{
    return (value + alignment - 1) & ~(alignment - 1);
}

namespace
{

struct rmm_state {
    rmm::mr::cuda_memory_resource upstream;
    rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> pool;
    rmm::cuda_stream_view stream{reinterpret_cast<cudaStream_t>(this)};

    rmm_state() : pool(&upstream, 0)
    {
    }

    explicit rmm_state(uint64_t capacity_bytes) : pool(&upstream, capacity_bytes, capacity_bytes)
    {
    }
};

void *open_rmm(uint64_t capacity_bytes)
{
    return new rmm_state(capacity_bytes);
}

void close_rmm(void *state)
{
    delete static_cast<rmm_state *>(state);
}

/* A failure throws, which ends the run. */
bool allocate(void *state, uint64_t bytes, uint64_t *handle)
{
    auto *self = static_cast<rmm_state *>(state);
    *handle = reinterpret_cast<uintptr_t>(self->pool.allocate(bytes, self->stream));
    return *handle != 0;
}

bool release(void *state, uint64_t bytes, uint64_t handle)
{
    auto *self = static_cast<rmm_state *>(state);
    self->pool.deallocate(reinterpret_cast<void *>(handle), bytes, self->stream);
    return true;
}

bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    return play_steps(state, first, end, handles, allocate, release);
}

void *open_growing(uint64_t)
{
    return new rmm_state;
}

/* RMM ignores the other steps. A new stream gets the handle of the last stream with its number, and
 * so inherits that stream's free list, which is RMM's best case. */
bool play_on_streams(void *state, const step *first, const step *end, uint64_t *handles)
{
    static char streams[SCRIPT_MOST_STREAMS];
    auto &pool = static_cast<rmm_state *>(state)->pool;
    for (const step *next = first; next != end; next++) {
        rmm::cuda_stream_view stream{reinterpret_cast<cudaStream_t>(&streams[next->stream])};
        uint64_t &handle = handles[next->slot];
        if (next->kind == STEP_ALLOCATE)
            handle = reinterpret_cast<uintptr_t>(pool.allocate(next->bytes, stream));
        else if (next->kind == STEP_FREE)
            pool.deallocate(reinterpret_cast<void *>(handle), next->bytes, stream);
    }
    return true;
}

driver_usage usage(void *)
{
    return idle_cuda_usage();
}

uint64_t address(void *, uint64_t handle)
{
    return handle;
}

} // namespace

const allocator bench_rmm = {"rmm", open_rmm, close_rmm, play, address};
const stream_allocator bench_rmm_on_streams = {
    {"rmm", open_growing, close_rmm, play_on_streams, address}, usage, nullptr};
