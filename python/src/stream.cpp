// Streams and events. Only `alloc` is a method of Stream, since the public class inherits from it.
#include <memory>

#include "allocate.h"
#include "waiting.h"

namespace bindings
{

Stream::~Stream()
{
    if (is_open() && !is_default)
        (void)tonn_stream_destroy(raw);
}

static void open_stream(Stream *self, Device &device, bool is_default,
                        std::optional<uintptr_t> lent, bool is_steady, bool is_checked)
{
    constexpr uintptr_t per_thread_stream = 2; // in both CUDA and HIP
    uint32_t flags = (is_steady ? TONN_LEND_STEADY : 0) | (is_checked ? TONN_LEND_CHECKED : 0);
    tonn_device *on = device.get();
    tonn_stream *raw;
    check(without_gil(*device.context, [&] {
        if (lent)
            return tonn_stream_lend(on, from_address(*lent), flags, &raw);
        return is_default ? tonn_device_stream(on, &raw) : tonn_stream_create(on, &raw);
    }));
    new (self) Stream;
    self->context = device.context;
    self->device = device;
    self->raw = raw;
    self->is_default = is_default;
    self->is_per_thread = lent == per_thread_stream;
}

static void close_stream(Stream &self)
{
    if (self.is_default)
        fail(TONN_INVALID_ARGUMENT, "a device's default stream lasts as long as its context");
    if (!self.is_open() || self.context->fork_count != fork_count)
        return;
    tonn_stream *stream = std::exchange(self.raw, nullptr);
    check(without_gil(*self.context, [&] { return tonn_stream_destroy(stream); }));
}

static void set_arena(Stream &self, Arena *arena)
{
    check(tonn_stream_set_arena(self.get(), arena ? arena->get() : nullptr));
    self.arena = arena ? Ref(*arena) : Ref<Arena>();
}

template <class Other, auto call> static void wait_for(Stream &self, Other &other)
{
    check_same_context(*self.context, *other.context);
    tonn_stream *stream = self.get();
    auto *raw = other.get();
    check(without_gil(*self.context, [&] { return call(stream, raw); }));
}

static void record_event(Event *self, Stream &stream)
{
    tonn_stream *on = stream.get();
    tonn_event *raw;
    check(without_gil(*stream.context, [&] { return tonn_event_record(on, &raw); }));
    new (self) Event;
    self->context = stream.context;
    self->raw = raw;
}

static bool is_done(Event &self)
{
    bool done;
    tonn_event *event = self.get();
    check(without_gil(*self.context, [&] { return tonn_event_query(event, &done); }));
    return done;
}

static void sync_event(Event &self)
{
    Wait(*self.context, [event = self.get(), kept = Ref(self)] {
        return tonn_event_sync(event);
    }).run();
}

static double elapsed_ms(Event &start, Event &end)
{
    check_same_context(*start.context, *end.context);
    auto out = std::make_shared<double>();
    Wait(*start.context, [out, from = start.get(), to = end.get(), a = Ref(start), b = Ref(end)] {
        return tonn_event_elapsed_ms(from, to, out.get());
    }).run();
    return *out;
}

void bind_stream(nb::module_ &module)
{
    nb::class_<Stream> stream(module, "Stream");
    stream.def("__init__", open_stream, "device"_a, "is_default"_a, "lent"_a.none(), "is_steady"_a,
               "is_checked"_a);
    bind_alloc(stream);

    nb::class_<Event>(module, "Event")
        .def("__init__", record_event)
        .def("is_done", is_done)
        .def("sync", sync_event)
        .def("elapsed_ms", elapsed_ms);

    module.def("stream_close", close_stream);
    module.def("stream_is_open", [](Stream &self) { return self.is_open(); });
    module.def("stream_handle", [](Stream &self) { return to_address(self.get()); });
    module.def("stream_native", [](Stream &self) {
        void *native;
        check(tonn_stream_native(self.get(), &native));
        return to_address(native);
    });
    module.def("stream_sync", [](Stream &self) {
        Wait(self, [raw = self.get(), kept = Ref(self)] { return tonn_stream_sync(raw); }).run();
    });
    module.def("stream_wait", wait_for<Stream, tonn_stream_wait>);
    module.def("stream_wait_event", wait_for<Event, tonn_stream_wait_event>);
    module.def("stream_set_arena", set_arena, "stream"_a, "arena"_a.none());
    module.def(
        "stream_set_budget",
        [](Stream &self, OptionalText name) {
            check(tonn_stream_set_budget(self.get(), name.value_or(nullptr)));
        },
        "stream"_a, "name"_a.none());
}

} // namespace bindings
