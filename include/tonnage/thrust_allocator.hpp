/* An allocator for thrust's containers, and for its algorithms' temporary memory:
 *
 *   tonnage::thrust_allocator<char> scratch{stream};
 *   thrust::sort(thrust::cuda::par(scratch).on(stream.native<cudaStream_t>()), first, last); */
#ifndef TONNAGE_THRUST_ALLOCATOR_HPP
#define TONNAGE_THRUST_ALLOCATOR_HPP

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_ptr.h>
#include <tonnage/cpp/stream.hpp>

namespace tonnage
{

/* It allocates and frees in the order of its stream, so thrust's work must run on that stream. A
 * container's own calls run on CUDA's default stream, which device.lend_stream(nullptr) gives.
 * Running out of memory throws tonnage::bad_alloc. */
template <class T> class thrust_allocator : public thrust::device_malloc_allocator<T>
{
  public:
    using pointer = thrust::device_ptr<T>;

    /* A container that takes another's memory takes its stream too. */
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;
    using is_always_equal = std::false_type;

    template <class U> struct rebind {
        using other = thrust_allocator<U>;
    };

    explicit thrust_allocator(tonnage::stream queue) noexcept : stream_(std::move(queue))
    {
    }

    /* There is no move, since a container goes on to use the allocator that it has moved from. If
     * these were defaulted, nvcc would compile them for the device too, and warn. */
    thrust_allocator(const thrust_allocator &other) noexcept
        : thrust::device_malloc_allocator<T>(), stream_(other.stream_)
    {
    }

    thrust_allocator &operator=(const thrust_allocator &other) noexcept
    {
        stream_ = other.stream_;
        return *this;
    }

    ~thrust_allocator()
    {
    }

    template <class U>
    thrust_allocator(const thrust_allocator<U> &other) noexcept : stream_(other.stream())
    {
    }

    pointer allocate(size_t count)
    try {
        static_assert(alignof(T) <= 256, "tonn_malloc aligns to 256 bytes");
        return pointer(static_cast<T *>(
            detail::result_of<void *>(tonn_malloc, stream_.get(), detail::bytes_of<T>(count))));
    } catch (const out_of_memory &refusal) {
        throw bad_alloc(refusal);
    }

    void deallocate(pointer memory, size_t) noexcept
    {
        if (const detail::stream_link &link = detail::access::link_of(stream_); link.is_current())
            (void)tonn_free_pointer(link.stream, memory.get());
    }

    const tonnage::stream &stream() const noexcept
    {
        return stream_;
    }

    template <class U> bool operator==(const thrust_allocator<U> &other) const noexcept
    {
        return detail::access::link_of(stream_).slot ==
               detail::access::link_of(other.stream()).slot;
    }

    template <class U> bool operator!=(const thrust_allocator<U> &other) const noexcept
    {
        return !(*this == other);
    }

  private:
    tonnage::stream stream_;
};

} // namespace tonnage

#endif
