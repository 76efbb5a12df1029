// Arenas.
#include "waiting.h"

namespace bindings
{

static void create_arena(Arena *self, Device &device, OptionalText label)
{
    auto options = sized<tonn_arena_options>();
    options.label = label.value_or(nullptr);
    tonn_device *on = device.get();
    tonn_arena *raw;
    check(without_gil(*device.context, [&] { return tonn_arena_create(on, &options, &raw); }));
    new (self) Arena;
    self->context = device.context;
    self->device = device;
    self->raw = raw;
}

static nb::dict describe_arena(Arena &self)
{
    auto info = sized<tonn_arena_info>();
    check(tonn_arena_describe(self.get(), &info));
    nb::dict out;
    COPY_MEMBER(live_bytes);
    COPY_MEMBER(reserved_bytes);
    COPY_MEMBER(host_bytes);
    COPY_MEMBER(pause_count);
    out["keeps_addresses"] = info.keeps_addresses != 0;
    out["state"] = info.state == TONN_ARENA_PAUSED    ? "paused"
                   : info.state == TONN_ARENA_OFFERED ? "offered"
                                                      : "awake";
    return out;
}

static void pause_arena(Arena &self, bool discards, std::optional<double> timeout)
{
    uint64_t timeout_ms = to_timeout_ms(timeout);
    tonn_pause_mode mode = discards ? TONN_PAUSE_DISCARD : TONN_PAUSE_KEEP;
    Wait(*self.context, [=, arena = self.get(), kept = Ref(self)] {
        return tonn_arena_pause(arena, mode, timeout_ms);
    }).run();
}

static void offer_arena(Arena &self)
{
    Wait(*self.context, [arena = self.get(), kept = Ref(self)] {
        return tonn_arena_offer(arena);
    }).run();
}

static void resume_arena(Arena &self, std::optional<double> timeout)
{
    uint64_t timeout_ms = to_timeout_ms(timeout);
    Wait wait(*self.context, [=, arena = self.get(), kept = Ref(self)] {
        return tonn_arena_resume(arena, timeout_ms);
    });
    wait.room = timeout_ms ? self.device->get() : nullptr;
    wait.run();
}

// It waits for a pause that another thread has begun, or that Ctrl-C has left behind.
static void close_arena(Arena &self)
{
    if (!self.is_open() || self.context->fork_count != fork_count)
        return;
    Wait(*self.context, [arena = std::exchange(self.raw, nullptr)] {
        return tonn_arena_destroy(arena);
    }).run();
}

void bind_arena(nb::module_ &module)
{
    nb::class_<Arena>(module, "Arena")
        .def("__init__", create_arena, "device"_a, "label"_a.none())
        .def("close", close_arena)
        .def("is_open", [](Arena &self) { return self.is_open(); })
        .def("handle", [](Arena &self) { return to_address(self.get()); })
        .def("describe", describe_arena)
        .def("pause", pause_arena, "discards"_a, "timeout"_a.none())
        .def("offer", offer_arena)
        .def("resume", resume_arena, "timeout"_a.none());
}

} // namespace bindings
