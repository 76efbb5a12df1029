// Kernels from source.
#include <nanobind/stl/array.h>

#include "waiting.h"

namespace bindings
{

static void create_program(Program *self, Context &context, const char *source, const char *defines)
{
    tonn_program *raw;
    check(tonn_program_create(context.get(), source, defines, &raw));
    new (self) Program;
    self->context = context;
    self->raw = raw;
}

static void compile_program(Program &self, Device &device)
{
    check_same_context(*self.context, *device.context);
    Wait(*self.context, [program = self.get(), on = device.get(), kept = Ref(self)] {
        return tonn_program_compile(program, on);
    }).run();
}

// An argument is the bytes of a value, or a buffer with an offset and a size.
static tonn_arg to_argument(const Context &context, nb::handle argument)
{
    if (nb::isinstance<nb::bytes>(argument)) {
        auto value = nb::borrow<nb::bytes>(argument);
        return tonn_arg_value(value.data(), value.size());
    }
    auto [buffer, offset, bytes] = nb::cast<std::tuple<Buffer *, size_t, size_t>>(argument);
    tonn_buffer raw = buffer ? buffer->get(context) : tonn_buffer{};
    // To the C API a size of 0 means the rest of the buffer.
    return bytes ? tonn_arg_range(raw, offset, bytes) : tonn_arg_buffer({});
}

static void run_kernel(Program &self, Stream &stream, const char *kernel,
                       std::array<size_t, 3> global, std::array<size_t, 3> local,
                       const nb::tuple &arguments)
{
    Context &context = *self.context;
    check_same_context(context, *stream.context);
    const tonn_grid grid = {{global[0], global[1], global[2]}, {local[0], local[1], local[2]}};
    std::vector<tonn_arg> args;
    for (nb::handle argument : arguments)
        args.push_back(to_argument(context, argument));
    check(without_gil(context, [&, on = stream.get(), program = self.get()] {
        return tonn_run(on, program, kernel, &grid, args.data(), args.size());
    }));
}

void bind_program(nb::module_ &module)
{
    nb::class_<Program>(module, "Program")
        .def("__init__", create_program)
        .def("compile", compile_program)
        .def("run", run_kernel);
}

} // namespace bindings
