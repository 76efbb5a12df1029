// Transfers, copies and fills.
#include <memory>

#include "waiting.h"

namespace bindings
{

// The memory of a contiguous Python object, which cannot move or go while this exists.
struct HostMemory : Immovable {
    Py_buffer view;

    HostMemory(nb::handle object, int flags)
    {
        if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_C_CONTIGUOUS | flags) != 0)
            throw nb::python_error();
    }
    ~HostMemory()
    {
        PyBuffer_Release(&view);
    }
    size_t bytes() const
    {
        return static_cast<size_t>(view.len);
    }
};

static void write_buffer(Stream &stream, Buffer &target, size_t offset, nb::handle data)
{
    auto host = std::make_shared<HostMemory>(data, 0);
    tonn_buffer buffer = target.get_writable(*stream.context);
    Wait(stream, [=, raw = stream.get(), kept = Ref(stream)] {
        return tonn_write(raw, buffer, offset, host->view.buf, host->bytes());
    }).run();
}

static void read_buffer(Stream &stream, Buffer &source, size_t offset, nb::handle out)
{
    auto host = std::make_shared<HostMemory>(out, PyBUF_WRITABLE);
    tonn_buffer buffer = source.get(*stream.context);
    Wait(stream, [=, raw = stream.get(), kept = Ref(stream)] {
        return tonn_read(raw, host->view.buf, buffer, offset, host->bytes());
    }).run();
}

static void copy_buffer(Stream &stream, Buffer &target, size_t target_offset, Buffer &source,
                        size_t source_offset, size_t bytes)
{
    Context &context = *stream.context;
    tonn_buffer to = target.get_writable(context), from = source.get(context);
    check(without_gil(context, [&, raw = stream.get()] {
        return tonn_copy(raw, to, target_offset, from, source_offset, bytes);
    }));
}

static void fill_buffer(Stream &stream, Buffer &target, size_t offset, const nb::bytes &pattern,
                        size_t bytes)
{
    tonn_buffer buffer = target.get_writable(*stream.context);
    const void *data = pattern.data();
    size_t pattern_bytes = pattern.size();
    check(without_gil(*stream.context, [&, raw = stream.get()] {
        return tonn_fill(raw, buffer, offset, data, pattern_bytes, bytes);
    }));
}

void bind_transfer(nb::module_ &module)
{
    module.def("write", write_buffer);
    module.def("read", read_buffer);
    module.def("copy", copy_buffer);
    module.def("fill", fill_buffer);
}

} // namespace bindings
