/* What lets the C++ objects be destroyed in any order. Nothing here is for applications.
 *
 * Most objects share the ownership of their context. A buffer does not, since an atomic count would
 * add over half to the time of an allocation and its free. It has a stream_link instead, which only
 * reads a number to see whether its stream still exists. */
#ifndef TONNAGE_CPP_LIFETIME_HPP
#define TONNAGE_CPP_LIFETIME_HPP

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <tonnage/cpp/error.hpp>
#include <utility>
#include <vector>

namespace tonnage::detail
{

struct registry;
class context_state;

/* Stands for one stream after another. It is never freed, so a link can always read it. */
struct stream_slot {
    std::atomic<uint64_t> generation{0}; /* counts the streams that have left it */
    registry *home = nullptr;            /* each shared library may have a registry of its own */
    stream_slot *next_vacant = nullptr;
};

struct registry {
    std::mutex mutex; /* guards the rest, and what each context_state keeps of its streams */
    std::deque<stream_slot> slots;
    stream_slot *vacant = nullptr;
    std::vector<context_state *> contexts; /* the open ones */

    /* It is never destroyed, since an object of static storage may need it at exit. */
    static registry &instance()
    {
        static registry *const only = new registry;
        return *only;
    }
};

struct stream_link {
    const stream_slot *slot;
    uint64_t generation;
    tonn_stream *stream; /* use it only while the link is current */

    bool is_current() const noexcept
    {
        return slot->generation.load(std::memory_order_relaxed) == generation;
    }
};

/* A host function's callable. Its captures may call tonnage as they are destroyed, which the thread
 * that runs it must not do. So it waits in its context for another thread to destroy it. */
struct host_job {
    virtual ~host_job() = default;
    host_job *next_finished = nullptr;
};

class context_state
{
  public:
    /* Takes ownership of the context, unless this throws. */
    explicit context_state(tonn_context *opened) : context_(opened)
    {
        const std::lock_guard<std::mutex> lock(home_.mutex);
        home_.contexts.push_back(this);
    }

    context_state(const context_state &) = delete;
    context_state &operator=(const context_state &) = delete;

    ~context_state()
    {
        (void)close();
        destroy_finished_jobs();
    }

    /* NULL once it is closed. */
    tonn_context *get() const noexcept
    {
        return context_;
    }

    tonn_status close() noexcept
    {
        std::unique_lock<std::mutex> lock(home_.mutex);
        tonn_context *closing = std::exchange(context_, nullptr);
        if (!closing)
            return TONN_OK;
        home_.contexts.erase(std::find(home_.contexts.begin(), home_.contexts.end(), this));
        while (!slots_.empty())
            vacate(slots_.begin()->first);
        lock.unlock();
        return tonn_close(closing);
    }

    stream_link link_to(tonn_stream *stream)
    {
        const std::lock_guard<std::mutex> lock(home_.mutex);
        if (!home_.vacant)
            (home_.vacant = &home_.slots.emplace_back())->home = &home_;
        const auto [entry, is_new] = slots_.try_emplace(stream, home_.vacant);
        stream_slot *slot = entry->second;
        if (is_new)
            home_.vacant = slot->next_vacant;
        return {slot, slot->generation, stream};
    }

    /* Destroys a stream. An event keeps its place, for any of its buffers that are left. */
    void end_stream(tonn_stream *stream) noexcept
    {
        if (!context_)
            return;
        ended_stream ended{tonn_stream_device(stream), nullptr};
        (void)tonn_event_record(stream, &ended.event);
        std::unique_lock<std::mutex> lock(home_.mutex);
        vacate(stream);
        forget_finished_streams();
        try {
            if (ended.event)
                ended_.push_back(ended);
            lock.unlock();
        } catch (const std::bad_alloc &) {
            lock.unlock();
            (void)tonn_event_sync(ended.event);
        }
        (void)tonn_stream_destroy(stream);
    }

    /* For a buffer whose stream has gone: its device's default stream, made to wait for the streams
     * that were destroyed there. NULL if the buffer's context has closed. A buffer's id is stale in
     * every context but its own, which is how that is found. */
    [[gnu::noinline, gnu::cold]] static tonn_stream *heir_of(const stream_slot *slot,
                                                             tonn_buffer buffer) noexcept
    {
        const std::lock_guard<std::mutex> lock(slot->home->mutex);
        for (const context_state *each : slot->home->contexts) {
            tonn_buffer_info info{};
            info.struct_size = sizeof info;
            tonn_stream *heir = nullptr;
            if (tonn_buffer_describe(each->context_, buffer, &info) != TONN_OK || !info.device ||
                tonn_device_stream(info.device, &heir) != TONN_OK)
                continue;
            for (const ended_stream &ended : each->ended_)
                if (ended.device == info.device)
                    (void)tonn_stream_wait_event(heir, ended.event);
            return heir;
        }
        return nullptr;
    }

    void finish(host_job *job) noexcept
    {
        job->next_finished = finished_jobs_.load();
        while (!finished_jobs_.compare_exchange_weak(job->next_finished, job))
            continue;
    }

    /* The caller must share the ownership of this, since a job may hold the only other share. */
    void destroy_finished_jobs() noexcept
    {
        if (finished_jobs_.load(std::memory_order_relaxed))
            for (host_job *job = finished_jobs_.exchange(nullptr); job;)
                delete std::exchange(job, job->next_finished);
    }

    /* The same after a wait, whose failure it then throws. */
    void conclude_wait(tonn_status status)
    {
        const std::string message = status == TONN_OK ? "" : tonn_last_error();
        destroy_finished_jobs();
        if (status != TONN_OK)
            fail(status, message.c_str());
    }

  private:
    struct ended_stream {
        tonn_device *device;
        tonn_event *event;
    };

    void vacate(tonn_stream *stream) noexcept
    {
        const auto entry = slots_.find(stream);
        if (entry == slots_.end())
            return;
        entry->second->generation++;
        entry->second->next_vacant = std::exchange(home_.vacant, entry->second);
        slots_.erase(entry);
    }

    /* Only a long list is searched. A query would order later calls after the stream, and so hide a
     * race, and it would take the stream's failure away from close. */
    void forget_finished_streams() noexcept
    {
        if (ended_.size() < most_ended_)
            return;
        const auto destroy_if_done = [](const ended_stream &ended) {
            bool is_done = false;
            (void)tonn_event_query(ended.event, &is_done);
            return is_done && tonn_event_destroy(ended.event) == TONN_OK;
        };
        ended_.erase(std::remove_if(ended_.begin(), ended_.end(), destroy_if_done), ended_.end());
        most_ended_ = least_most_ended + 2 * ended_.size();
    }

    static constexpr size_t least_most_ended = 32;

    registry &home_ = registry::instance();
    tonn_context *context_;
    std::map<tonn_stream *, stream_slot *> slots_;
    std::vector<ended_stream> ended_;
    size_t most_ended_ = least_most_ended;
    std::atomic<host_job *> finished_jobs_{nullptr};
};

using shared_context = std::shared_ptr<context_state>;

inline void check_open(const shared_context &context)
{
    if (!context)
        fail(TONN_INVALID_ARGUMENT, "the object is empty, or has been moved from");
    if (!context->get())
        fail(TONN_CLOSED, "the object's context has been closed");
}

/* Owns a handle that `destroy` ends, unless its context has closed first. */
template <class Handle, tonn_status (*destroy)(Handle *)> class owner
{
  public:
    Handle *get() const
    {
        const deleter &own = handle_.get_deleter();
        check_open(own.context);
        return handle_.get();
    }

  protected:
    owner() = default;

    owner(shared_context context, Handle *handle) noexcept
        : handle_(handle, deleter{std::move(context)})
    {
    }

  private:
    struct deleter {
        shared_context context;

        void operator()(Handle *handle) const noexcept
        {
            if (context->get())
                (void)destroy(handle);
        }
    };

    std::unique_ptr<Handle, deleter> handle_;
};

/* Reaches the private members through which the classes refer to each other. */
struct access {
    template <class Object> static const shared_context &context_of(const Object &object) noexcept
    {
        return object.context_;
    }

    template <class Stream> static const stream_link &link_of(const Stream &stream) noexcept
    {
        return stream.link_;
    }
};

} // namespace tonnage::detail

#endif
