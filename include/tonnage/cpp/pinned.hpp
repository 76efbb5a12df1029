/* Pinned host memory, for transfers that do not block. */
#ifndef TONNAGE_CPP_PINNED_HPP
#define TONNAGE_CPP_PINNED_HPP

#include <tonnage/cpp/buffer.hpp>

namespace tonnage
{

/* Owns a contiguous range of pinned memory. It can be moved but not copied. Its transfers and its
 * free are ordered on its stream, which it keeps alive. So it may be destroyed at any time. */
template <class T> class pinned
{
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "pinned elements are copied as bytes, and cannot be const");
    static_assert(alignof(T) <= 256, "tonn_host_alloc aligns to 256 bytes");

  public:
    using value_type = T;

    pinned() = default;

    /* The elements are not initialized. */
    pinned(stream on, size_t count)
        : stream_(std::move(on)),
          data_(static_cast<T *>(detail::result_of<void *>(
              tonn_host_alloc, tonn_stream_device(stream_.get()), detail::bytes_of<T>(count)))),
          size_(count)
    {
    }

    pinned(pinned &&other) noexcept
        : stream_(std::move(other.stream_)), data_(std::exchange(other.data_, nullptr)),
          size_(std::exchange(other.size_, 0))
    {
    }

    pinned &operator=(pinned other) noexcept
    {
        std::swap(stream_, other.stream_);
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }

    ~pinned()
    {
        if (const detail::stream_link &link = detail::access::link_of(stream_); link.is_current())
            (void)tonn_host_free_async(link.stream, data_);
    }

    /* A close frees the memory, so these throw afterwards. */
    T *data()
    {
        return live_data();
    }

    const T *data() const
    {
        return live_data();
    }

    T *begin()
    {
        return data();
    }

    const T *begin() const
    {
        return data();
    }

    T *end()
    {
        return data() + size_;
    }

    const T *end() const
    {
        return data() + size_;
    }

    T &operator[](size_t index)
    {
        return data()[index];
    }

    const T &operator[](size_t index) const
    {
        return data()[index];
    }

    size_t size() const noexcept
    {
        return size_;
    }

    /* These only queue a transfer, of the elements from `first` on. Sync the stream before you
     * touch them. If another stream has used the buffer, wait for that stream first. */
    void copy_to(slice<T> target, size_t first = 0) const
    {
        detail::check_range(first, target.size(), size_);
        if (target.size())
            check(tonn_write_async(stream_.get(), target.get(), target.offset_bytes(),
                                   data_ + first, target.size_bytes()));
    }

    void copy_from(slice<const T> source, size_t first = 0)
    {
        detail::check_range(first, source.size(), size_);
        if (source.size())
            check(tonn_read_async(stream_.get(), data_ + first, source.get(), source.offset_bytes(),
                                  source.size_bytes()));
    }

  private:
    T *live_data() const
    {
        if (data_)
            (void)stream_.get();
        return data_;
    }

    stream stream_;
    T *data_ = nullptr;
    size_t size_ = 0;
};

} // namespace tonnage

#endif
