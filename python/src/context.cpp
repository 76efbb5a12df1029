// Opening and closing contexts, and listing what they hold.
#include <thread>

#include "waiting.h"

namespace bindings
{

void check_same_context(const Context &one, const Context &other)
{
    if (one.raw != other.raw)
        fail(TONN_INVALID_ARGUMENT, "the objects belong to different contexts");
}

// With no reference left there is no call in progress, and no buffer.
Context::~Context()
{
    if (is_open && !is_default)
        (void)without_gil(*this, [&] { return tonn_close(raw); });
}

static void open_context(Context *self, const char *options, bool is_default)
{
    auto open = [&] {
        return is_default ? tonn_default_context(&self->raw) : tonn_open(options, &self->raw);
    };
    new (self) Context;
    check(without_gil(*self, open));
    self->is_default = is_default;
    self->fork_count = fork_count;
    self->is_open = true;
}

static void close_context(Context &self, bool is_patient)
{
    if (self.is_default)
        fail(TONN_INVALID_ARGUMENT, "the default context is shared, and lasts until the exit");
    if (self.is_lasting)
        fail(TONN_INVALID_ARGUMENT, "PyTorch or CuPy uses the context, so it lasts until the exit");
    if (!self.is_open.exchange(false) || self.fork_count != fork_count)
        return;
    // A buffer that Python has yet to collect is no leak, so it is freed before the log sees it.
    std::vector<std::pair<tonn_stream *, tonn_buffer>> live;
    while (Buffer *buffer = self.buffers) {
        live.emplace_back(buffer->stream_for_free(), buffer->raw);
        buffer->unlink();
    }
    Wait wait(self, [&self, live = std::move(live)] {
        while (self.call_count)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        for (auto [stream, buffer] : live)
            (void)tonn_free(stream, buffer);
        return tonn_close(self.raw);
    });
    wait.is_close = true;
    wait.patience_ms = is_patient ? -1 : 500;
    wait.run();
    if (self.lost_status != TONN_OK)
        fail(self.lost_status, self.lost_message.c_str());
}

static nb::list describe_backends(Context &self)
{
    nb::list all;
    for (size_t i = 0; i < tonn_backend_count(self.get()); i++) {
        auto info = sized<tonn_backend_info>();
        check(tonn_backend_describe(self.get(), i, &info));
        nb::dict out;
        COPY_MEMBER(name);
        COPY_MEMBER(reason);
        COPY_MEMBER(path);
        all.append(out);
    }
    return all;
}

static nb::dict describe_options(Context &self)
{
    nb::dict out;
    for (size_t i = 0; i < tonn_context_option_count(self.get()); i++) {
        auto info = sized<tonn_option_info>();
        check(tonn_option_describe(self.get(), i, &info));
        out[info.key] = to_python(info.value);
    }
    return out;
}

// Nothing here makes a Python object, which could run the collector and so change the list.
static auto describe_buffers(Context &self)
{
    std::vector<std::tuple<uintptr_t, std::string, uint64_t>> out;
    tonn_context *context = self.get();
    for (const Buffer *buffer = self.buffers; buffer; buffer = buffer->next) {
        auto info = sized<tonn_buffer_info>();
        if (tonn_buffer_describe(context, buffer->raw, &info) == TONN_OK && !info.wrapped)
            out.emplace_back(to_address(info.device), info.label ? info.label : "", info.bytes);
    }
    return out;
}

void bind_context(nb::module_ &module)
{
    nb::class_<Context>(module, "Context")
        .def("__init__", open_context, "options"_a, "is_default"_a)
        .def("close", close_context, "is_patient"_a)
        .def("is_open", [](Context &self) { return self.is_open && self.fork_count == fork_count; })
        .def_ro("is_lasting", &Context::is_lasting)
        .def("handle", [](Context &self) { return to_address(self.get()); })
        .def("device_count", [](Context &self) { return tonn_device_count(self.get()); })
        .def("find_device",
             [](Context &self, const char *selector) {
                 tonn_device *device;
                 check(tonn_device_find(self.get(), selector, &device));
                 return to_address(device);
             })
        .def("backends", describe_backends)
        .def("options", describe_options)
        .def("buffers", describe_buffers);
}

} // namespace bindings
