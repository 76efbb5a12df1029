/* Typed buffers, and ranges of them. Sizes and positions count elements, not bytes. */
#ifndef TONNAGE_CPP_BUFFER_HPP
#define TONNAGE_CPP_BUFFER_HPP

#include <initializer_list>
#include <iterator>
#include <tonnage/cpp/stream.hpp>

namespace tonnage
{

template <class T> class buffer;

/* Some elements of a buffer, for a kernel or a copy. It owns nothing. A slice<const T> may only be
 * read. */
template <class T> class slice
{
    using element = std::remove_const_t<T>;
    using whole = std::conditional_t<std::is_const_v<T>, const buffer<element>, buffer<element>>;

  public:
    slice() = default;

    slice(whole &all) noexcept : buffer_(all.size() ? all.get() : tonn_buffer{}), size_(all.size())
    {
    }

    slice(whole &all, size_t first, size_t count)
    {
        detail::check_range(first, count, all.size());
        if (count) {
            buffer_ = all.get();
            first_ = first;
            size_ = count;
        }
    }

    template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
    slice(const slice<U> &other) noexcept
        : buffer_(other.get()), first_(other.offset_bytes() / sizeof(T)), size_(other.size())
    {
    }

    /* An empty slice has the zero buffer, since a size of 0 means "the rest" to the C calls. */
    tonn_buffer get() const noexcept
    {
        return buffer_;
    }

    size_t size() const noexcept
    {
        return size_;
    }

    size_t size_bytes() const noexcept
    {
        return size_ * sizeof(T);
    }

    size_t offset_bytes() const noexcept
    {
        return first_ * sizeof(T);
    }

  private:
    tonn_buffer buffer_{};
    size_t first_ = 0;
    size_t size_ = 0;
};

/* Owns device memory. It can be moved but not copied. Its calls and its free are ordered on its
 * stream. If that is destroyed first, the device's default stream takes its place, after its work.
 */
template <class T> class buffer
{
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "a buffer's elements are copied as bytes, and cannot be const");

  public:
    using value_type = T;

    buffer() = default;

    /* The elements are not initialized. */
    buffer(const stream &on, size_t count) : link_(detail::access::link_of(on)), size_(count)
    {
        if constexpr (alignof(T) > least_alignment)
            allocate_with(on, {});
        else
            check(tonn_alloc(on.get(), detail::bytes_of<T>(count), &buffer_));
    }

    /* You need not set `struct_size`. */
    buffer(const stream &on, size_t count, const tonn_alloc_options &options)
        : link_(detail::access::link_of(on)), size_(count)
    {
        allocate_with(on, options);
    }

    buffer(buffer &&other) noexcept
        : link_(other.link_), buffer_(std::exchange(other.buffer_, {})),
          size_(std::exchange(other.size_, 0))
    {
    }

    buffer &operator=(buffer &&other) noexcept
    {
        buffer old(std::move(other));
        std::swap(link_, old.link_);
        std::swap(buffer_, old.buffer_);
        std::swap(size_, old.size_);
        return *this;
    }

    ~buffer()
    {
        if (!buffer_.id)
            return;
        /* Another thread may destroy the stream between the check and the free. */
        if (link_.is_current() &&
            (tonn_free(link_.stream, buffer_) == TONN_OK || link_.is_current()))
            return;
        if (tonn_stream *heir = detail::context_state::heir_of(link_.slot, buffer_))
            (void)tonn_free(heir, buffer_);
    }

    tonn_buffer get() const noexcept
    {
        return buffer_;
    }

    size_t size() const noexcept
    {
        return size_;
    }

    size_t size_bytes() const noexcept
    {
        return size_ * sizeof(T);
    }

    bool empty() const noexcept
    {
        return size_ == 0;
    }

    /* What a kernel takes, as from tonn_buffer_native: native<T *>(), or native<cl_mem>(). */
    template <class Native = void *> Native native() const
    {
        if (!buffer_.id)
            return nullptr;
        tonn_context *context = tonn_device_context(tonn_stream_device(own_stream()));
        return static_cast<Native>(
            detail::result_of<void *>(tonn_buffer_native, context, buffer_, size_t{0}, size_t{0}));
    }

    tonnage::slice<T> slice(size_t first, size_t count)
    {
        return {*this, first, count};
    }

    tonnage::slice<const T> slice(size_t first, size_t count) const
    {
        return {*this, first, count};
    }

    /* Writes any contiguous range of T, from the element `first` on. */
    template <class Range> void write(const Range &values, size_t first = 0)
    {
        static_assert(std::is_same_v<element_of<const Range>, const T> ||
                          std::is_same_v<element_of<const Range>, T>,
                      "the range's elements are not of the buffer's type");
        if (const auto part = slice(first, std::size(values)); part.size())
            check(tonn_write(own_stream(), buffer_, part.offset_bytes(), std::data(values),
                             part.size_bytes()));
    }

    void write(std::initializer_list<T> values, size_t first = 0)
    {
        write<std::initializer_list<T>>(values, first);
    }

    /* Fills any contiguous range of T, from the element `first` on. Both reads wait for the stream.
     */
    template <class Range> void read(Range &&values, size_t first = 0) const
    {
        static_assert(std::is_same_v<element_of<Range>, T>,
                      "the range's elements are const, or are not of the buffer's type");
        if (const auto part = slice(first, std::size(values)); part.size())
            check(tonn_read(own_stream(), std::data(values), buffer_, part.offset_bytes(),
                            part.size_bytes()));
    }

    std::vector<T> read() const
    {
        std::vector<T> values(size_);
        read(values);
        return values;
    }

    void fill(const T &value)
    {
        static_assert(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0,
                      "a fill takes elements of 1, 2, 4, 8 or 16 bytes; write a range instead");
        if (size_)
            check(tonn_fill(own_stream(), buffer_, 0, &value, sizeof value, size_bytes()));
    }

    /* The source may be on any device. If another stream wrote it, wait for that stream first. */
    void copy_from(tonnage::slice<const T> source, size_t first = 0)
    {
        if (const auto part = slice(first, source.size()); part.size())
            check(tonn_copy(own_stream(), buffer_, part.offset_bytes(), source.get(),
                            source.offset_bytes(), part.size_bytes()));
    }

    /* For a buffer that was allocated with `max_bytes`. */
    void resize(size_t count)
    {
        check(tonn_buffer_resize(own_stream(), buffer_, detail::bytes_of<T>(count)));
        size_ = count;
    }

    /* Passes it to another stream of its device, which first waits for the present one. */
    void set_stream(const stream &next)
    {
        if (buffer_.id) {
            tonn_stream *present = own_stream();
            if (tonn_stream_device(present) != tonn_stream_device(next.get()))
                detail::fail(TONN_INVALID_ARGUMENT, "the stream is not on the buffer's device");
            check(tonn_stream_wait(next.get(), present));
        }
        link_ = detail::access::link_of(next);
    }

  private:
    static constexpr size_t least_alignment = 256;

    template <class Range>
    using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

    void allocate_with(const stream &on, tonn_alloc_options options)
    {
        options.struct_size = sizeof options;
        if (alignof(T) > least_alignment)
            options.alignment = (std::max)(options.alignment, alignof(T));
        check(tonn_alloc_with(on.get(), detail::bytes_of<T>(size_), &options, &buffer_));
    }

    tonn_stream *own_stream() const
    {
        if (link_.is_current())
            return link_.stream;
        if (!buffer_.id)
            detail::fail(TONN_INVALID_ARGUMENT, "the buffer is empty, or has been moved from");
        if (tonn_stream *heir = detail::context_state::heir_of(link_.slot, buffer_))
            return heir;
        detail::fail(TONN_CLOSED, "the buffer's context has closed; keep the context, or one of "
                                  "its streams, for as long as you use the buffer");
    }

    detail::stream_link link_ = detail::no_stream;
    tonn_buffer buffer_{};
    size_t size_ = 0;
};

} // namespace tonnage

#endif
