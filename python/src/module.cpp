// tonnage._native: the C API, made safe for Python. The package's classes are built on it.
#include "convert.h"

namespace bindings
{

void bind_errors(nb::module_ &module);
void bind_waiting(nb::module_ &module);
void bind_context(nb::module_ &module);
void bind_device(nb::module_ &module);
void bind_arena(nb::module_ &module);
void bind_scopes(nb::module_ &module);
void bind_stream(nb::module_ &module);
void bind_buffer(nb::module_ &module);
void bind_transfer(nb::module_ &module);
void bind_dlpack(nb::module_ &module);
void bind_program(nb::module_ &module);
void bind_plan(nb::module_ &module);
void bind_hooks(nb::module_ &module);
void bind_torch_pool(nb::module_ &module);
void bind_torch_whole(nb::module_ &module);

} // namespace bindings

NB_MODULE(_native, module)
{
    using namespace bindings;
    // Objects may rightly outlive the interpreter, as those of daemon threads do.
    nb::set_leak_warnings(false);
    for (auto bind : {bind_errors, bind_waiting, bind_context, bind_device, bind_arena, bind_scopes,
                      bind_stream, bind_buffer, bind_transfer, bind_dlpack, bind_program, bind_plan,
                      bind_hooks, bind_torch_pool, bind_torch_whole})
        bind(module);
    module.def("version", tonn_version);
    module.def("to_bytes", to_bytes, "size"_a.none());
}
