// Stream.alloc, which takes its budget and its arena from the open `with` blocks.
#include "allocate.h"

#include <memory>

#include "scopes.h"
#include "waiting.h"

namespace bindings
{

namespace
{

// All that a request which waits for room uses, since it may outlast the caller.
struct Request {
    Ref<Stream> stream;
    Scope scope;
    std::string label, budget;
    tonn_alloc_options options;
    tonn_buffer buffer{};

    Request(Stream &on, Scope in_scope, const tonn_alloc_options &given)
        : stream(on), scope(std::move(in_scope)), options(given)
    {
        if (given.label)
            options.label = label.assign(given.label).c_str();
        if (given.budget)
            options.budget = budget.assign(given.budget).c_str();
    }
};

tonn_buffer wait_for_room(Stream &stream, size_t bytes, const Scope &scope,
                          const tonn_alloc_options &options)
{
    auto request = std::make_shared<Request>(stream, scope, options);
    tonn_stream *raw = stream.get();
    Wait wait(stream,
              [=] { return tonn_alloc_with(raw, bytes, &request->options, &request->buffer); });
    wait.undo = [=] { (void)tonn_free(raw, request->buffer); };
    wait.room = stream.device->raw;
    wait.run();
    return request->buffer;
}

nb::object allocate(nb::pointer_and_handle<Stream> self, size_t bytes, tonn_alloc_options &options)
{
    Stream &stream = *self.p;
    const Scope scope = current_scope(stream.device);
    if (!options.budget)
        options.budget = scope.budget;
    options.arena = scope.arena ? scope.arena->get() : nullptr;
    tonn_buffer buffer;
    if (options.timeout_ms)
        buffer = wait_for_room(stream, bytes, scope, options);
    else
        check(without_gil(*stream.context, [&, raw = stream.get()] {
            return tonn_alloc_with(raw, bytes, &options, &buffer);
        }));
    bool may_block = options.dedicated || options.kind || options.max_bytes;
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
    return allocate(self, to_bytes(size), options);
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
