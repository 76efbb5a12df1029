// Conversions between Python's values and those of the C API.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "errors.h"

namespace bindings
{

using namespace nb::literals;

// Text, or None.
using OptionalText = std::optional<const char *>;

// Bytes, from an integer or from text such as "1.5GiB".
uint64_t to_bytes(nb::handle size);

// From seconds. None waits forever.
uint64_t to_timeout_ms(std::optional<double> seconds);

// NULL gives None. Drivers' names and cut messages need not be valid UTF-8.
nb::object to_python(const char *text);

inline nb::object to_python(uint64_t number)
{
    return nb::int_(number);
}

inline uintptr_t to_address(const void *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

inline void *from_address(uintptr_t address)
{
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

// A zeroed struct of the C API, with its struct_size set.
template <class Struct> Struct sized()
{
    Struct out{};
    out.struct_size = sizeof out;
    return out;
}

// Copies a member of the struct `info` to the dict `out`.
#define COPY_MEMBER(name) out[#name] = to_python(info.name)

} // namespace bindings
