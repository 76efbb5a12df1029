/* The memory resource and the thrust allocator, with RMM's and thrust's own code, on the CUDA
 * stand-in. */
#include <rmm/device_buffer.hpp>
#include <rmm/mr/per_device_resource.hpp>
#include <thrust/memory.h>
#include <thrust/system/cuda/execution_policy.h>
#include <tonnage/memory_resource.hpp>
#include <tonnage/thrust_allocator.hpp>

#include "cpp/support.hpp"

/* librmm.so has CUDA's runtime linked in, so the stand-in cannot replace that. These take the place
 * of the only functions through which its buffers reach it. */
rmm::cuda_device_id rmm::get_current_cuda_device()
{
    return rmm::cuda_device_id{0};
}

rmm::cuda_set_device_raii::cuda_set_device_raii(cuda_device_id id)
    : old_device_(id), needs_reset_(false)
{
}

rmm::cuda_set_device_raii::~cuda_set_device_raii() noexcept = default;

namespace
{

template <class Function> void check_bad_alloc(Function allocate)
{
    try {
        allocate();
        FAIL("nothing was thrown");
    } catch (const std::bad_alloc &refusal) {
        CHECK_CONTAINS(refusal.what(), "budget");
    }
}

CASE(rmm, buffers_come_from_the_current_resource)
{
    const tonnage::device device = tonnage::context{isolated_options("budget=8MiB")}.device(0);
    rmm::mr::set_current_device_resource(tonnage::memory_resource{device});
    cudaStream_t native;
    CHECK_EQ(cudaStreamCreate(&native), cudaSuccess);
    {
        rmm::device_buffer values{1000, cuda::stream_ref{native}};
        CHECK_EQ(device.stats().live_bytes, 1000);
        char back = 0;
        CHECK_EQ(cudaMemsetAsync(values.data(), 7, 1000, native), cudaSuccess);
        CHECK_EQ(cudaMemcpy(&back, values.data(), 1, cudaMemcpyDeviceToHost), cudaSuccess);
        CHECK_EQ(back, 7);
        check_bad_alloc([&] { rmm::device_buffer{9 * MIB, cuda::stream_ref{native}}; });
    }
    CHECK_EQ(device.stats().live_bytes, 0);
    /* The resource is left for RMM to destroy at exit. */
}

CASE(rmm, resource_aligns_compares_and_allocates_without_a_stream)
{
    tonnage::context context{isolated_options("")};
    tonnage::memory_resource resource{context.device(0)};
    rmm::device_async_resource_ref erased = resource;
    const cuda::stream_ref per_thread{cudaStreamPerThread};
    void *first = erased.allocate_sync(1, 16), *aligned = erased.allocate(per_thread, 10, 4096);
    CHECK(first && aligned && reinterpret_cast<uintptr_t>(aligned) % 4096 == 0);
    CHECK(erased.allocate(per_thread, 0, 256) == nullptr);
    CHECK_THROWS(erased.allocate(per_thread, 1, 3), TONN_INVALID_ARGUMENT, "power of two");
    CHECK(resource == tonnage::memory_resource{context.device(0)});
    CHECK(resource != tonnage::memory_resource{context.device(1)});
    erased.deallocate(per_thread, aligned, 10, 4096);
    CHECK_EQ(context.device(0).stats().live_bytes, 1);
    erased.deallocate_sync(first, 1, 16);
    CHECK_EQ(context.device(0).stats().live_bytes, 0);

    first = erased.allocate_sync(1, 16);
    context.close();
    erased.deallocate_sync(first, 1, 16);
    CHECK_THROWS(erased.allocate(per_thread, 1, 16), TONN_CLOSED, "closed");
    const tonnage::context emulated{"environment=off;backend=emu"};
    CHECK_THROWS(tonnage::memory_resource{emulated.device(0)}, TONN_INVALID_ARGUMENT, "not emu");
}

CASE(thrust, algorithms_temporary_memory_comes_from_the_allocator)
{
    const tonnage::device device = tonnage::context{isolated_options("budget=8MiB")}.device(0);
    const tonnage::stream stream = device.create_stream();
    tonnage::thrust_allocator<char> allocator{stream};
    const auto policy = thrust::cuda::par(allocator).on(stream.native<cudaStream_t>());
    const auto scratch = thrust::get_temporary_buffer<int>(policy, 100);
    CHECK_EQ(device.stats().live_bytes, 400);
    thrust::return_temporary_buffer(policy, scratch.first, scratch.second);
    CHECK_EQ(device.stats().live_bytes, 0);
    check_bad_alloc([&] { thrust::get_temporary_buffer<int>(policy, 3 * MIB); });
    CHECK(allocator == tonnage::thrust_allocator<int>{allocator});
    CHECK(allocator != tonnage::thrust_allocator<int>{device.stream()});
}

} // namespace
