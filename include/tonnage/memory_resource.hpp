/* A CCCL memory resource, which RMM and cuDF accept:
 *
 *   rmm::mr::set_current_device_resource(tonnage::memory_resource{context.device("cuda:0")});
 *
 * It needs the headers of CCCL 3.2 or later, such as those that come with RMM. */
#ifndef TONNAGE_MEMORY_RESOURCE_HPP
#define TONNAGE_MEMORY_RESOURCE_HPP

#include <cuda/memory_resource>
#include <cuda/stream>
#include <tonnage/cpp/context.hpp>

namespace tonnage
{

/* Copies are equal, and keep the context open. Running out of memory throws tonnage::bad_alloc, and
 * any other failure tonnage::error. */
class memory_resource
{
  public:
    static constexpr size_t default_alignment = 256;

    explicit memory_resource(device in) : device_(std::move(in))
    {
        if (std::string(device_.info().backend) != "cuda")
            throw error(TONN_INVALID_ARGUMENT,
                        std::string("a memory resource needs a device of the cuda backend, not ") +
                            device_.info().backend);
    }

    /* There is no move, since CCCL may go on to use a resource that it has moved from. If these
     * were defaulted, nvcc would compile them for the device too, and warn. */
    memory_resource(const memory_resource &other) noexcept : device_(other.device_)
    {
    }

    memory_resource &operator=(const memory_resource &other) noexcept
    {
        device_ = other.device_;
        return *this;
    }

    ~memory_resource()
    {
    }

    void *allocate(::cuda::stream_ref queue, size_t bytes, size_t alignment = default_alignment)
    {
        tonn_stream *lent = nullptr;
        check(lend(device_.get(), queue.get(), &lent));
        return allocate_on(lent, bytes, alignment, false);
    }

    /* A free that fails leaves the memory allocated, until the context closes. */
    void deallocate(::cuda::stream_ref queue, void *pointer, size_t,
                    size_t = default_alignment) noexcept
    {
        tonn_stream *lent = nullptr;
        const bool is_open = detail::access::context_of(device_)->get() != nullptr;
        if (pointer && is_open && lend(device_.get(), queue.get(), &lent) == TONN_OK)
            (void)tonn_free_pointer(lent, pointer);
    }

    /* Any stream may use the memory at once. */
    void *allocate_sync(size_t bytes, size_t alignment = default_alignment)
    {
        return allocate_on(detail::result_of<tonn_stream *>(tonn_device_stream, device_.get()),
                           bytes, alignment, true);
    }

    /* It follows the work of every blocking stream. Sync a non-blocking one that uses the memory.
     */
    void deallocate_sync(void *pointer, size_t bytes, size_t alignment = default_alignment) noexcept
    {
        deallocate(::cuda::stream_ref{cudaStreamLegacy}, pointer, bytes, alignment);
    }

    friend bool operator==(const memory_resource &a, const memory_resource &b) noexcept
    {
        return a.device_ == b.device_;
    }

    friend bool operator!=(const memory_resource &a, const memory_resource &b) noexcept
    {
        return !(a == b);
    }

    friend void get_property(const memory_resource &, ::cuda::mr::device_accessible) noexcept
    {
    }

  private:
    static tonn_status lend(tonn_device *to, cudaStream_t native, tonn_stream **out) noexcept
    {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
        native = native ? native : cudaStreamPerThread;
#endif
        /* The legacy stream has two handles. */
        native = native == cudaStreamLegacy ? nullptr : native;
        return tonn_stream_from_native(to, native, 0, out);
    }

    void *allocate_on(tonn_stream *queue, size_t bytes, size_t alignment, bool is_ready) const
    try {
        if (alignment == 0 || (alignment & (alignment - 1)) != 0)
            detail::fail(TONN_INVALID_ARGUMENT, "the alignment is not a power of two");
        if (alignment <= default_alignment && !is_ready)
            return detail::result_of<void *>(tonn_malloc, queue, bytes);
        tonn_alloc_options options{};
        options.struct_size = sizeof options;
        options.alignment = alignment;
        options.ready = is_ready;
        const auto made = detail::result_of<tonn_buffer>(tonn_alloc_with, queue, bytes, &options);
        return detail::result_of<void *>(tonn_buffer_native, tonn_device_context(device_.get()),
                                         made, size_t{0}, size_t{0});
    } catch (const out_of_memory &refusal) {
        throw bad_alloc(refusal);
    }

    device device_;
};

static_assert(::cuda::mr::resource_with<memory_resource, ::cuda::mr::device_accessible>);

} // namespace tonnage

#endif
