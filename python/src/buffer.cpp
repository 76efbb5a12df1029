// Buffers. This class is public as it is, so that an allocation runs no Python code.
#include "waiting.h"

namespace bindings
{

nb::object Buffer::adopt(Ref<Stream> stream, tonn_buffer owned, bool may_block)
{
    Context &context = *stream->context;
    nb::object object = nb::inst_alloc(nb::type<Buffer>());
    Buffer *self = new (nb::inst_ptr<Buffer>(object)) Buffer;
    self->stream = std::move(stream);
    nb::inst_mark_ready(object);
    context.get(); // if it closed during the allocation, it has freed the buffer
    self->raw = owned;
    self->may_block = may_block;
    self->is_live = true;
    self->link = &context.buffers;
    self->next = std::exchange(context.buffers, self);
    if (self->next)
        self->next->link = &self->next;
    return object;
}

void Buffer::unlink()
{
    is_live = false;
    *link = next;
    if (next)
        next->link = link;
}

tonn_stream *Buffer::stream_for_free() const
{
    tonn_stream *out = stream->raw;
    if (!out)
        (void)tonn_device_stream(stream->device->raw, &out);
    return out;
}

tonn_status Buffer::free()
{
    if (!is_live)
        return TONN_OK;
    unlink();
    Context &context = *stream->context;
    if (context.fork_count != fork_count)
        return TONN_OK;
    auto free_it = [on = stream_for_free(), device = stream->device->raw, buffer = raw]() mutable {
        tonn_status status = tonn_free(on, buffer);
        // A per-thread stream refuses the thread that happens to collect the buffer. And without
        // the GIL, another thread may close the stream first.
        bool is_refused = status == TONN_INVALID_ARGUMENT || status == TONN_STALE_HANDLE;
        return is_refused && tonn_device_stream(device, &on) == TONN_OK ? tonn_free(on, buffer)
                                                                        : status;
    };
    return may_block ? without_gil(context, free_it) : free_it();
}

Buffer::~Buffer()
{
    (void)free();
}

tonn_buffer Buffer::get(const Context &user) const
{
    stream->context->get();
    check_same_context(user, *stream->context);
    if (!is_live)
        fail(TONN_STALE_HANDLE, "the buffer has been freed");
    return raw;
}

tonn_buffer Buffer::get_writable(const Context &user) const
{
    if (is_read_only)
        fail(TONN_INVALID_ARGUMENT, "the memory is another library's, which made it read-only");
    return get(user);
}

static tonn_buffer_info describe(const Buffer &self)
{
    const Context &context = *self.stream->context;
    auto info = sized<tonn_buffer_info>();
    check(tonn_buffer_describe(context.get(), self.get(context), &info));
    return info;
}

static void resize(Buffer &self, nb::handle size)
{
    uint64_t bytes = to_bytes(size);
    Context &context = *self.stream->context;
    tonn_stream *stream = self.stream->get();
    tonn_buffer buffer = self.get(context);
    check(without_gil(context, [&] { return tonn_buffer_resize(stream, buffer, bytes); }));
}

static std::string represent(const Buffer &self)
{
    if (!self.is_live || self.stream->context->fork_count != fork_count)
        return "<tonnage.Buffer, freed>";
    return "<tonnage.Buffer of " + std::to_string(describe(self).bytes) + " bytes>";
}

void bind_buffer(nb::module_ &module)
{
    nb::class_<Buffer>(
        module, "Buffer", nb::is_final(),
        "Device memory from `Stream.alloc`. It is freed in that stream's order, when it is\n"
        "collected, by `free`, or at the end of a `with` block.")
        .def_prop_ro(
            "nbytes", [](const Buffer &self) { return describe(self).bytes; }, "Its size.")
        .def_prop_ro(
            "label", [](const Buffer &self) { return to_python(describe(self).label); },
            nb::sig("def label(self) -> str | None"), "The label that it was allocated with.")
        .def_prop_ro(
            "pointer",
            [](const Buffer &self) {
                void *pointer = describe(self).pointer;
                return pointer ? std::optional(to_address(pointer)) : std::nullopt;
            },
            "Its device address; None if it is empty, or if the device has no pointers.")
        .def_prop_ro(
            "stream", [](const Buffer &self) { return self.stream.object(); },
            nb::sig("def stream(self) -> tonnage._stream.Stream"), "The stream that allocated it.")
        .def_ro("readonly", &Buffer::is_read_only, "Whether it is another library's, read-only.")
        .def_prop_ro(
            "handle", [](const Buffer &self) { return self.get(*self.stream->context).id; },
            "The id of its `tonn_buffer`, for C code.")
        .def("resize", resize, "size"_a,
             nb::sig("def resize(self, size: typing.SupportsIndex | str) -> None"),
             "Changes the size of a buffer that was allocated with `max_size`.")
        .def(
            "free", [](Buffer &self) { check(self.free()); },
            "Frees it now. Queued work can still use it, and a second call does nothing.")
        .def(
            "__enter__", [](nb::handle_t<Buffer> self) { return nb::borrow(self); },
            nb::sig("def __enter__(self) -> Buffer"))
        .def(
            "__exit__", [](Buffer &self, const nb::args &) { check(self.free()); },
            nb::sig("def __exit__(self, *details: object) -> None"))
        .def("__repr__", represent);

    module.def("buffer_use", [](Stream &stream, Buffer &used) {
        check(tonn_buffer_use(stream.get(), used.get(*stream.context)));
    });
}

} // namespace bindings
