// Failed calls of the C API, as Python's exceptions.
#pragma once

#include <nanobind/nanobind.h>
#include <tonnage/tonnage.h>

namespace nb = nanobind;

namespace bindings
{

// Raises the class that tonnage._errors has for the status.
[[noreturn]] void fail(tonn_status status, const char *message);

// Call it on the thread that got the status, since the message is that thread's.
inline void check(tonn_status status)
{
    if (status != TONN_OK)
        fail(status, tonn_last_error());
}

} // namespace bindings
