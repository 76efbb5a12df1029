// Stream.alloc, which takes its budget and its arena from the thread's `with` blocks.
#include "allocate.h"

#include <chrono>
#include <memory>

#include "waiting.h"

namespace bindings
{

tonn_status apply_arena(const Stream &stream)
{
    tonn_arena *own = stream.arena ? stream.arena->raw : nullptr;
    return tonn_stream_set_arena(stream.raw, stream.scope_arena ? stream.scope_arena : own);
}

namespace
{

// The ContextVar of tonnage._scope. It maps a Device to a budget's name and an Arena.
nb::handle scopes;

struct Scope {
    nb::object entry; // keeps the other two alive
    const char *budget = nullptr;
    tonn_arena *arena = nullptr;
};

Scope current_scope(const Stream &stream)
{
    PyObject *value;
    if (PyContextVar_Get(scopes.ptr(), nullptr, &value) != 0)
        throw nb::python_error();
    nb::object by_device = nb::steal(value);
    PyObject *entry = value ? PyDict_GetItem(value, stream.device.object().ptr()) : nullptr;
    if (!entry)
        return {};
    nb::handle budget = PyTuple_GetItem(entry, 0), arena = PyTuple_GetItem(entry, 1);
    return {nb::borrow(entry), budget.is_none() ? nullptr : nb::cast<const char *>(budget),
            arena.is_none() ? nullptr : nb::cast<Arena &>(arena).get()};
}

// In the C API an arena is a setting of the stream, which threads share. So the allocations that
// run at one time on a stream must all want the same arena, and the others wait their turn.
class Turn : Immovable
{
  public:
    Turn(Stream &stream, tonn_arena *arena) : stream_(stream)
    {
        if (stream.allocating_count && stream.scope_arena != arena)
            wait(arena);
        stream.get();
        if (arena && !stream.allocating_count) {
            check(tonn_stream_set_arena(stream.raw, arena));
            stream.scope_arena = arena;
        }
        stream.allocating_count++;
    }

    ~Turn()
    {
        if (--stream_.allocating_count == 0 && stream_.scope_arena) {
            stream_.scope_arena = nullptr;
            if (stream_.is_open())
                (void)apply_arena(stream_);
        }
    }

  private:
    void wait(tonn_arena *arena)
    {
        stream_.contender_count++;
        auto leave = [](Stream *stream) { stream->contender_count--; };
        std::unique_ptr<Stream, decltype(leave)> counted(&stream_, leave);
        while (stream_.allocating_count && stream_.scope_arena != arena &&
               stream_.context->fork_count == fork_count)
            pause_briefly();
    }

    Stream &stream_;
};

// All that a request which waits for room uses, since it may outlast the caller.
struct Request {
    Ref<Stream> stream;
    Turn turn;
    std::string label, budget;
    tonn_alloc_options options;
    tonn_buffer buffer{};

    Request(Stream &on, tonn_arena *arena, const tonn_alloc_options &given)
        : stream(on), turn(on, arena), options(given)
    {
        if (given.label)
            options.label = label.assign(given.label).c_str();
        if (given.budget)
            options.budget = budget.assign(given.budget).c_str();
    }
};

// Returns nothing if it gave its turn to an allocation in another arena.
std::optional<tonn_buffer> try_waiting(Stream &stream, size_t bytes, tonn_arena *arena,
                                       const tonn_alloc_options &options)
{
    auto request = std::make_shared<Request>(stream, arena, options);
    tonn_stream *raw = stream.get();
    Wait wait(stream,
              [=] { return tonn_alloc_with(raw, bytes, &request->options, &request->buffer); });
    wait.undo = [=] { (void)tonn_free(raw, request->buffer); };
    wait.room = stream.device->raw;
    wait.should_yield = [&stream] { return stream.contender_count > 0; };
    return wait.run() ? std::optional(request->buffer) : std::nullopt;
}

tonn_buffer wait_for_room(Stream &stream, size_t bytes, tonn_arena *arena,
                          tonn_alloc_options options)
{
    using namespace std::chrono;
    const uint64_t timeout_ms = options.timeout_ms;
    const auto start = steady_clock::now();
    for (;;) {
        if (auto buffer = try_waiting(stream, bytes, arena, options))
            return *buffer;
        do
            pause_briefly();
        while (stream.contender_count && !stream.allocating_count);
        auto waited_ms = uint64_t(duration_cast<milliseconds>(steady_clock::now() - start).count());
        if (timeout_ms != UINT64_MAX)
            options.timeout_ms = waited_ms < timeout_ms ? timeout_ms - waited_ms : 1;
    }
}

nb::object allocate(nb::pointer_and_handle<Stream> self, size_t bytes, tonn_alloc_options *options)
{
    Stream &stream = *self.p;
    Scope scope = current_scope(stream);
    auto plain = sized<tonn_alloc_options>();
    if (scope.budget && !options)
        options = &plain;
    if (options && !options->budget)
        options->budget = scope.budget;
    tonn_buffer buffer;
    if (options && options->timeout_ms) {
        buffer = wait_for_room(stream, bytes, scope.arena, *options);
    } else {
        Turn turn(stream, scope.arena);
        check(without_gil(*stream.context, [&, raw = stream.raw] {
            return options ? tonn_alloc_with(raw, bytes, options, &buffer)
                           : tonn_alloc(raw, bytes, &buffer);
        }));
    }
    bool may_block = options && (options->dedicated || options->kind || options->max_bytes);
    bool is_in_arena = scope.arena || stream.arena; // whose frees wait while it pauses or resumes
    nb::object out = Buffer::adopt(self, buffer, may_block || is_in_arena);
    nb::inst_ptr<Buffer>(out)->is_in_arena = is_in_arena;
    return out;
}

nb::object alloc(nb::pointer_and_handle<Stream> self, nb::handle size, OptionalText label,
                 OptionalText budget, std::optional<double> timeout, size_t alignment,
                 nb::handle max_size, bool may_move, bool dedicated, bool managed)
{
    auto options = sized<tonn_alloc_options>();
    options.label = label.value_or(nullptr);
    options.budget = budget.value_or(nullptr);
    options.timeout_ms = to_timeout_ms(timeout);
    options.alignment = alignment;
    options.max_bytes = max_size.is_none() ? 0 : to_bytes(max_size);
    options.may_move = may_move;
    options.dedicated = dedicated;
    options.kind = managed ? TONN_MEMORY_MANAGED : TONN_MEMORY_DEVICE;
    return allocate(self, to_bytes(size), &options);
}

const char alloc_help[] = R"(Allocates a buffer in this stream's order. Its contents are undefined.

Args:
    size: bytes, or text such as "1.5GiB".
    label: a name for messages, reports and traces.
    budget: the name of a budget to charge, instead of the current one.
    timeout: seconds to wait for room; None waits forever.
    alignment: a power of two, if the device's own is too little.
    max_size: lets `Buffer.resize` make it any size up to this.
    may_move: lets it grow by copying, on a device that cannot grow it in place.
    dedicated: gives it a driver allocation to itself.
    managed: lets the host use its pointer too.

Raises:
    OutOfMemoryError: a budget or the device is full.
    TimeoutError: it still was after the timeout.)";

} // namespace

void bind_alloc(nb::class_<Stream> &stream)
{
    scopes = nb::getattr(nb::module_::import_("tonnage._scope"), "scopes").release();
    stream.def(
        "alloc", alloc, "size"_a, nb::kw_only(), "label"_a = nb::none(), "budget"_a = nb::none(),
        "timeout"_a.none() = 0.0, "alignment"_a = 0, "max_size"_a = nb::none(),
        "may_move"_a = false, "dedicated"_a = false, "managed"_a = false, alloc_help,
        nb::sig("def alloc(self, size: typing.SupportsIndex | str, *, "
                "label: str | None = None, budget: str | None = None, "
                "timeout: float | None = 0, alignment: int = 0, "
                "max_size: typing.SupportsIndex | str | None = None, may_move: bool = False, "
                "dedicated: bool = False, managed: bool = False) -> Buffer"));
}

} // namespace bindings
