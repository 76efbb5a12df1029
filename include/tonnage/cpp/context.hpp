/* Contexts and devices. */
#ifndef TONNAGE_CPP_CONTEXT_HPP
#define TONNAGE_CPP_CONTEXT_HPP

#include <tonnage/cpp/stream.hpp>

namespace tonnage
{

/* Names a device of a context. It can be copied. */
class device
{
  public:
    tonn_device *get() const
    {
        detail::check_open(context_);
        return device_;
    }

    /* The default stream. */
    tonnage::stream stream() const
    {
        return {context_, detail::result_of<tonn_stream *>(tonn_device_stream, get()), false};
    }

    tonnage::stream create_stream() const
    {
        return {context_, detail::result_of<tonn_stream *>(tonn_stream_create, get()), true};
    }

    /* As tonn_stream_lend. Your stream must outlive the result and its copies. */
    tonnage::stream lend_stream(void *native_stream, uint32_t flags = 0) const
    {
        return {context_,
                detail::result_of<tonn_stream *>(tonn_stream_lend, get(), native_stream, flags),
                true};
    }

    tonn_device_info info() const
    {
        return detail::info_of<tonn_device_info>(tonn_device_describe, get());
    }

    tonn_stats stats() const
    {
        return detail::info_of<tonn_stats>(tonn_device_stats, get());
    }

    void reserve(size_t bytes) const
    {
        check(tonn_device_reserve(get(), bytes));
    }

    void trim(size_t keep_bytes = 0) const
    {
        check(tonn_device_trim(get(), keep_bytes));
    }

    friend bool operator==(const device &a, const device &b) noexcept
    {
        return a.context_ == b.context_ && a.device_ == b.device_;
    }

    friend bool operator!=(const device &a, const device &b) noexcept
    {
        return !(a == b);
    }

  private:
    friend class context;
    friend struct detail::access;

    device(detail::shared_context context, tonn_device *handle) noexcept
        : context_(std::move(context)), device_(handle)
    {
    }

    detail::shared_context context_;
    tonn_device *device_;
};

/* It can be moved but not copied. The context closes once this, and the devices, streams and other
 * objects that came from it, have all been destroyed. Buffers that are left are freed then. */
class context
{
  public:
    /* `options` are those of tonn_open. */
    explicit context(const std::string &options = "")
    {
        std::unique_ptr<tonn_context, tonn_status (*)(tonn_context *)> opened(
            detail::result_of<tonn_context *>(tonn_open, options.c_str()), tonn_close);
        context_ = std::make_shared<detail::context_state>(opened.get());
        (void)opened.release();
    }

    context(context &&) noexcept = default;

    context &operator=(context other) noexcept
    {
        context_.swap(other.context_);
        return *this;
    }

    ~context()
    {
        if (context_)
            context_->destroy_finished_jobs();
    }

    tonn_context *get() const
    {
        detail::check_open(context_);
        return context_->get();
    }

    size_t device_count() const
    {
        return tonn_device_count(get());
    }

    tonnage::device device(size_t index) const
    {
        if (tonn_device *found = tonn_device_at(get(), index))
            return {context_, found};
        if (device_count() == 0)
            throw error(TONN_UNAVAILABLE, "the context has no devices; `tonnage info` says why, "
                                          "and the option backend=emu needs no GPU");
        throw error(TONN_UNAVAILABLE, "there is no device " + std::to_string(index) +
                                          ": the context has " + std::to_string(device_count()));
    }

    /* By a name such as "cuda:1", as tonn_device_find does. */
    tonnage::device device(const std::string &selector) const
    {
        return {context_,
                detail::result_of<tonn_device *>(tonn_device_find, get(), selector.c_str())};
    }

    /* Closes it now, and throws what a destructor could not: a failure that no call has reported.
     */
    void close()
    {
        if (context_)
            context_->conclude_wait(context_->close());
    }

  private:
    friend struct detail::access;

    detail::shared_context context_;
};

} // namespace tonnage

#endif
