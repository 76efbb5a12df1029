// What PyTorch's two kinds of hook share. None of this needs PyTorch's headers.
#pragma once

#include "hooks.h"

namespace bindings::torch
{

// The default stream is never destroyed, and PyTorch captures only on streams that do not block it.
// Its other streams cannot be told from external ones.
inline hooks::NativeStream native_stream(int ordinal, void *handle)
{
    return {ordinal, handle, handle ? 0U : uint32_t(TONN_LEND_STEADY)};
}

inline void free_hook(void *pointer, size_t, int ordinal, void *stream) noexcept
{
    hooks::give_back(native_stream(ordinal, stream), pointer);
}

template <class Function> uintptr_t address_of(Function *function)
{
    return reinterpret_cast<uintptr_t>(function);
}

// Finds what `throw_failure` needs in the PyTorch that is loaded. False if it is not there.
bool find_error_class();

// Throws the last error: as c10::OutOfMemoryError if it is one, or else as what becomes a
// RuntimeError.
[[noreturn]] void throw_failure(tonn_status status);

} // namespace bindings::torch
