// The handles that the package's classes hold. The GIL guards every member that is not atomic.
//
// Each object keeps its context's Python object alive, and touches the C API only while that
// context is open. So objects may die in any order, and after a close.
#pragma once

#include <atomic>

#include "convert.h"

namespace bindings
{

// A reference that keeps a bound object alive. Copying or destroying one needs the GIL.
template <class T> class Ref
{
  public:
    Ref() = default;
    Ref(T &target) : object_(nb::find(target)), target_(&target)
    {
    }
    Ref(nb::pointer_and_handle<T> target) : object_(nb::borrow(target.h)), target_(target.p)
    {
    }
    T *operator->() const
    {
        return target_;
    }
    T &operator*() const
    {
        return *target_;
    }
    explicit operator bool() const
    {
        return target_ != nullptr;
    }
    const nb::object &object() const
    {
        return object_;
    }

  private:
    nb::object object_;
    T *target_ = nullptr;
};

// The base of whatever must stay at one address.
struct Immovable {
    Immovable() = default;
    Immovable(const Immovable &) = delete;
    Immovable &operator=(const Immovable &) = delete;
};

struct Buffer;

// How often the process, or its ancestors since the import, came out of a fork as the child.
extern unsigned fork_count;

struct Context : Immovable {
    tonn_context *raw = nullptr;
    bool is_default = false; // other code may use it, so it is never closed
    bool is_lasting = false; // a framework allocates from it, so it is never closed
    std::atomic<bool> is_open{false};
    std::atomic<int> call_count{0}; // calls that run without the GIL, which a close waits for
    unsigned fork_count = 0;        // of the process, when it was opened
    Buffer *buffers = nullptr;      // the live ones, as a list
    // The first failure of queued work that only an interrupted wait saw.
    tonn_status lost_status = TONN_OK;
    std::string lost_message;

    ~Context();
    tonn_context *get() const
    {
        if (!is_open.load(std::memory_order_relaxed))
            fail(TONN_CLOSED, "the context has been closed");
        return raw;
    }
};

// An object of a context. `raw` is NULL once it has been closed itself.
template <class Raw> struct Member : Immovable {
    Ref<Context> context;
    Raw *raw = nullptr;

    bool is_open() const
    {
        return raw && context->is_open.load(std::memory_order_relaxed);
    }
    Raw *get(const char *closed_message = "the object has been closed") const
    {
        context->get();
        if (!raw)
            fail(TONN_STALE_HANDLE, closed_message);
        return raw;
    }
};

// A member that `destroy` ends when it is collected.
template <class Raw, tonn_status (*destroy)(Raw *)> struct Owned : Member<Raw> {
    ~Owned()
    {
        if (this->is_open())
            (void)destroy(this->raw);
    }
};

struct Device : Member<tonn_device> {
};

struct Event : Owned<tonn_event, tonn_event_destroy> {
};

struct Program : Owned<tonn_program, tonn_program_destroy> {
};

struct Arena : Owned<tonn_arena, tonn_arena_destroy> {
    Ref<Device> device;

    tonn_arena *get() const
    {
        return Member::get("the arena has been closed");
    }
};

struct Stream : Member<tonn_stream> {
    Ref<Device> device;
    bool is_default = false;
    bool is_per_thread = false; // only the thread that lent it may use it
    Ref<Arena> arena;           // its own, if any

    ~Stream();
    tonn_stream *get() const
    {
        return Member::get("the stream has been closed");
    }
};

struct Buffer : Immovable {
    Ref<Stream> stream; // it is freed in this stream's order
    tonn_buffer raw{};
    bool is_live = false;
    bool may_block = false; // its free may wait for the device
    bool is_read_only = false;
    bool is_in_arena = false;
    Buffer *next = nullptr;
    Buffer **link = nullptr; // what points to it in the context's list

    // Takes ownership of `owned`.
    static nb::object adopt(Ref<Stream> stream, tonn_buffer owned, bool may_block);
    ~Buffer();
    tonn_buffer get(const Context &user) const;
    tonn_buffer get_writable(const Context &user) const;
    tonn_stream *stream_for_free() const;
    void unlink();
    tonn_status free();
};

// Handles of different contexts must not meet, since only one of the two is kept from closing.
void check_same_context(const Context &one, const Context &other);

} // namespace bindings
