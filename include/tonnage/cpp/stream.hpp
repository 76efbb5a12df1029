/* Streams and events. */
#ifndef TONNAGE_CPP_STREAM_HPP
#define TONNAGE_CPP_STREAM_HPP

#include <chrono>
#include <tonnage/cpp/lifetime.hpp>
#include <type_traits>

namespace tonnage
{

/* A point in a stream. It can be moved but not copied. */
class event : public detail::owner<tonn_event, tonn_event_destroy>
{
  public:
    event() = default;

    bool is_done() const
    {
        return detail::result_of<bool>(tonn_event_query, get());
    }

    void sync() const
    {
        check(tonn_event_sync(get()));
    }

    /* Waits for both events. */
    std::chrono::duration<double, std::milli> since(const event &start) const
    {
        return std::chrono::duration<double, std::milli>(
            detail::result_of<double>(tonn_event_elapsed_ms, start.get(), get()));
    }

  private:
    friend class stream;

    event(detail::shared_context context, tonn_event *recorded) noexcept
        : owner(std::move(context), recorded)
    {
    }
};

namespace detail
{

inline const stream_slot no_stream_slot;
inline constexpr stream_link no_stream{&no_stream_slot, 1, nullptr};

template <class Function> struct host_job_of final : host_job {
    Function function;
    context_state *context; /* its close waits for this job */

    host_job_of(Function given, context_state *of) : function(std::move(given)), context(of)
    {
    }

    static void run(void *argument)
    {
        const auto finish = [](host_job_of *job) { job->context->finish(job); };
        const std::unique_ptr<host_job_of, decltype(finish)> self(
            static_cast<host_job_of *>(argument), finish);
        self->function();
    }
};

} // namespace detail

/* Copies share one stream, which is destroyed with the last of them. Get one from a device. */
class stream
{
  public:
    stream() = default;
    stream(const stream &) = default;

    stream(stream &&other) noexcept
        : link_(std::exchange(other.link_, detail::no_stream)), context_(std::move(other.context_)),
          ownership_(std::move(other.ownership_))
    {
    }

    stream &operator=(stream other) noexcept
    {
        std::swap(link_, other.link_);
        context_.swap(other.context_);
        ownership_.swap(other.ownership_);
        return *this;
    }

    tonn_stream *get() const
    {
        if (!link_.is_current())
            refuse();
        return link_.stream;
    }

    /* The cudaStream_t, hipStream_t or cl_command_queue, as tonn_stream_native gives it. */
    template <class Native = void *> Native native() const
    {
        return static_cast<Native>(detail::result_of<void *>(tonn_stream_native, get()));
    }

    void sync() const
    {
        const tonn_status status = tonn_stream_sync(get());
        context_->conclude_wait(status);
    }

    event record() const
    {
        return event(context_, detail::result_of<tonn_event *>(tonn_event_record, get()));
    }

    /* These make later work on this stream wait. */
    void wait(const stream &other) const
    {
        check(tonn_stream_wait(get(), other.get()));
    }

    void wait(const event &point) const
    {
        check(tonn_stream_wait_event(get(), point.get()));
    }

    /* Queues a host function, under the rules of tonn_host_function: it must not call tonnage. Its
     * captures may be anything. They are destroyed by a later call() or sync(), or by close. */
    template <class Function> void call(Function &&function) const
    {
        using job = detail::host_job_of<std::decay_t<Function>>;
        tonn_stream *handle = get();
        context_->destroy_finished_jobs();
        auto queued = std::make_unique<job>(std::forward<Function>(function), context_.get());
        check(tonn_stream_call(handle, job::run, queued.get()));
        (void)queued.release();
    }

  private:
    friend class device;
    friend struct detail::access;

    stream(const detail::shared_context &context, tonn_stream *handle, bool is_owned)
        : context_(context)
    {
        if (is_owned)
            ownership_.reset(handle, [context](tonn_stream *ended) { context->end_stream(ended); });
        link_ = context->link_to(handle);
    }

    [[noreturn, gnu::noinline, gnu::cold]] void refuse() const
    {
        detail::check_open(context_);
        detail::fail(TONN_STALE_HANDLE, "the stream was destroyed");
    }

    detail::stream_link link_ = detail::no_stream;
    detail::shared_context context_;
    std::shared_ptr<tonn_stream> ownership_; /* empty for a default stream */
};

} // namespace tonnage

#endif
