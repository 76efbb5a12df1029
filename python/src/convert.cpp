#include "convert.h"

#include <cmath>
#include <cstring>

namespace bindings
{

uint64_t to_bytes(nb::handle size)
{
    uint64_t bytes = 0;
    if (PyUnicode_Check(size.ptr())) {
        std::string text = nb::cast<std::string>(size);
        if (text.find('\0') != std::string::npos)
            fail(TONN_INVALID_ARGUMENT, "a size cannot hold a zero byte");
        check(tonn_size_parse(text.c_str(), &bytes));
        return bytes;
    }
    if (!PyIndex_Check(size.ptr()))
        nb::raise_type_error("a size is an int, or text such as \"1.5GiB\", and not a %s",
                             Py_TYPE(size.ptr())->tp_name);
    nb::object number = nb::steal(PyNumber_Index(size.ptr()));
    if (!number.is_valid())
        throw nb::python_error();
    bytes = PyLong_AsUnsignedLongLong(number.ptr());
    if (bytes == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        fail(TONN_INVALID_ARGUMENT, "a size cannot be negative, or have more than 64 bits");
    }
    return bytes;
}

uint64_t to_timeout_ms(std::optional<double> seconds)
{
    constexpr double longest_seconds = 1e12;
    if (!seconds || *seconds > longest_seconds)
        return UINT64_MAX;
    if (!(*seconds >= 0))
        fail(TONN_INVALID_ARGUMENT, "a timeout is 0 or more seconds, or None to wait forever");
    return static_cast<uint64_t>(std::ceil(*seconds * 1000));
}

nb::object to_python(const char *text)
{
    if (!text)
        return nb::none();
    PyObject *out = PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(strlen(text)), "replace");
    if (!out)
        throw nb::python_error();
    return nb::steal(out);
}

} // namespace bindings
