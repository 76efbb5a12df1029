// Throwing PyTorch's own c10::OutOfMemoryError. No other class becomes torch.OutOfMemoryError, and
// PyTorch's convolutions catch this one to try an algorithm that needs less memory.
#include <cxxabi.h>
#include <dlfcn.h>

#include <stdexcept>

#include "torch.h"

namespace bindings::torch
{

namespace
{

// As in c10/util/StringUtil.h.
struct SourceLocation {
    const char *function;
    const char *file;
    uint32_t line;
};

// c10::OutOfMemoryError adds nothing to c10::Error, whose first base is std::exception. That takes
// under 200 bytes, and this leaves it room to grow.
constexpr size_t error_bytes = 4096;
void (*construct_error)(void *self, SourceLocation, std::string message);
std::type_info *out_of_memory_type;

void destroy_error(void *self)
{
    static_cast<std::exception *>(self)->~exception();
}

} // namespace

bool find_error_class()
{
    void *library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    construct_error = reinterpret_cast<decltype(construct_error)>(
        dlsym(library, "_ZN3c105ErrorC1ENS_14SourceLocationE"
                       "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"));
    out_of_memory_type =
        static_cast<std::type_info *>(dlsym(library, "_ZTIN3c1016OutOfMemoryErrorE"));
    return construct_error && out_of_memory_type;
}

void throw_failure(tonn_status status)
{
    std::string message = std::string("tonnage: ") + tonn_last_error();
    if (!hooks::is_out_of_memory(status))
        throw std::runtime_error(message);
    // Libraries that retry with a smaller batch look for PyTorch's own words.
    message.insert(0, hooks::backend() == "hip" ? "HIP out of memory. " : "CUDA out of memory. ");
    void *error = abi::__cxa_allocate_exception(error_bytes);
    try {
        construct_error(error, {"allocate", "tonnage", 0}, message);
    } catch (...) {
        abi::__cxa_free_exception(error);
        throw;
    }
    abi::__cxa_throw(error, out_of_memory_type, destroy_error);
}

} // namespace bindings::torch
