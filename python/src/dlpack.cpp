// Sharing memory with other libraries, in DLPack's capsules.
#include <memory>

#include "../../core/tensor/dlpack_abi.h"
#include "waiting.h"

namespace bindings
{
namespace
{

// A consumer renames the capsule when it takes the tensor, and with it the duty to delete it.
struct Versioned {
    using Managed = DLManagedTensorVersioned;
    static constexpr const char *name = "dltensor_versioned";
    static constexpr const char *used_name = "used_dltensor_versioned";
    static constexpr auto export_call = tonn_dlpack_export;
    static constexpr auto import_call = tonn_dlpack_import;
};

struct Legacy {
    using Managed = DLManagedTensor;
    static constexpr const char *name = "dltensor";
    static constexpr const char *used_name = "used_dltensor";
    static constexpr auto export_call = tonn_dlpack_export_legacy;
    static constexpr auto import_call = tonn_dlpack_import_legacy;
};

template <class Kind> typename Kind::Managed *contents_of(PyObject *capsule)
{
    if (!PyCapsule_IsValid(capsule, Kind::name))
        return nullptr;
    return static_cast<typename Kind::Managed *>(PyCapsule_GetPointer(capsule, Kind::name));
}

template <class Kind> void delete_unless_taken(PyObject *capsule)
{
    nb::error_scope pending;
    if (auto *managed = contents_of<Kind>(capsule))
        managed->deleter(managed);
}

template <class Kind> nb::object to_capsule(typename Kind::Managed *managed)
{
    PyObject *capsule = PyCapsule_New(managed, Kind::name, delete_unless_taken<Kind>);
    if (!capsule) {
        managed->deleter(managed);
        throw nb::python_error();
    }
    return nb::steal(capsule);
}

// Ending an export of imported memory may wait for the work on it. Consumers such as NumPy call the
// deleter with the GIL, so they get a copy of the export whose deleter releases it.
template <class Managed> void delete_without_gil(Managed *copy)
{
    auto *original = static_cast<Managed *>(copy->owner);
    delete copy;
    PyThreadState *state = holds_gil() ? PyEval_SaveThread() : nullptr;
    original->deleter(original);
    if (state)
        take_gil(state);
}

template <class Managed> Managed *with_deleter_without_gil(Managed *original)
{
    auto *copy = new (std::nothrow) Managed(*original);
    if (!copy)
        return original;
    copy->owner = original;
    copy->deleter = delete_without_gil<Managed>;
    return copy;
}

tonn_tensor view_of(const Context &context, tonn_buffer buffer, size_t offset, int type,
                    const std::vector<int64_t> &shape)
{
    auto tensor = sized<tonn_tensor>();
    check(tonn_tensor_view(context.get(), buffer, offset, static_cast<tonn_element_type>(type),
                           shape.data(), shape.size(), &tensor));
    return tensor;
}

template <class Kind>
nb::object export_tensor(Stream &stream, Buffer &buffer, size_t offset, int type,
                         const std::vector<int64_t> &shape)
{
    constexpr bool is_versioned = std::is_same_v<Kind, Versioned>;
    const Context &context = *stream.context;
    tonn_tensor tensor = view_of(context, buffer.get(context), offset, type, shape);
    uint32_t flags = is_versioned && buffer.is_read_only ? TONN_DLPACK_READ_ONLY : 0;
    auto out = std::make_shared<typename Kind::Managed *>();
    Wait wait(stream, [=, raw = stream.get(), kept = Ref(stream)] {
        return Kind::export_call(raw, &tensor, flags, out.get());
    });
    wait.undo = [out] { (*out)->deleter(*out); };
    wait.run();
    return to_capsule<Kind>(buffer.may_block ? with_deleter_without_gil(*out) : *out);
}

// Only an export tells what DLPack calls a backend's devices. This one is empty, and does not wait.
std::tuple<int32_t, int32_t> dlpack_device(Device &device)
{
    constexpr int32_t other_device_type = 12; // kDLExtDev, whose tensors can only be copied
    tonn_stream *stream;
    check(tonn_device_stream(device.get(), &stream));
    tonn_tensor empty = view_of(*device.context, {}, 0, TONN_UINT8, {0});
    DLManagedTensorVersioned *managed;
    tonn_status status = tonn_dlpack_export(stream, &empty, TONN_DLPACK_ON_STREAM, &managed);
    if (status == TONN_UNSUPPORTED)
        return {other_device_type, 0};
    check(status);
    std::tuple out{managed->tensor.device_type, managed->tensor.device_id};
    managed->deleter(managed);
    return out;
}

// The buffer's own pointer or cl_mem and, if it lies in an arena, an export of it. While that
// exists, the arena refuses to pause.
std::tuple<uintptr_t, nb::object> native_memory(Buffer &buffer)
{
    const Context &context = *buffer.stream->context;
    tonn_buffer raw = buffer.get(context);
    void *memory;
    check(tonn_buffer_native(context.get(), raw, 0, 0, &memory));
    if (!buffer.is_in_arena || !memory)
        return {to_address(memory), nb::none()};
    tonn_tensor byte = view_of(context, raw, 0, TONN_UINT8, {1});
    DLManagedTensorVersioned *managed;
    check(tonn_dlpack_export(buffer.stream_for_free(), &byte, TONN_DLPACK_ON_STREAM, &managed));
    return {to_address(memory), to_capsule<Versioned>(managed)};
}

// The buffer, the element type and the shape.
using Imported = std::tuple<nb::typed<nb::object, Buffer>, uint32_t, std::vector<int64_t>>;

Imported adopt_import(Stream &stream, const tonn_tensor &tensor, bool is_read_only)
{
    nb::object buffer = Buffer::adopt(stream, tensor.buffer, true);
    nb::cast<Buffer &>(buffer).is_read_only = is_read_only;
    return {buffer, tensor.type, {tensor.shape, tensor.shape + tensor.rank}};
}

template <class Kind> Imported take(Stream &stream, PyObject *capsule, bool is_read_only)
{
    auto tensor = sized<tonn_tensor>();
    check(Kind::import_call(stream.device->get(), contents_of<Kind>(capsule), TONN_DLPACK_READ_ONLY,
                            &tensor));
    PyCapsule_SetName(capsule, Kind::used_name);
    return adopt_import(stream, tensor, is_read_only);
}

Imported import_capsule(Stream &stream, nb::handle capsule)
{
    if (auto *managed = contents_of<Versioned>(capsule.ptr()))
        return take<Versioned>(stream, capsule.ptr(), managed->flags & TONN_DL_READ_ONLY);
    if (contents_of<Legacy>(capsule.ptr()))
        return take<Legacy>(stream, capsule.ptr(), false);
    fail(TONN_INVALID_ARGUMENT, "__dlpack__ returned something other than an unused capsule");
}

// Memory that a Python object owns, dressed as a DLPack tensor so that the library releases the
// object only when the work on the memory has run.
struct Borrowed {
    DLManagedTensor managed;
    int64_t bytes;
    nb::object owner;
};

void release_borrowed(DLManagedTensor *managed)
{
    if (!Py_IsInitialized())
        return;
    nb::gil_scoped_acquire gil;
    delete static_cast<Borrowed *>(managed->owner);
}

Imported import_pointer(Stream &stream, uintptr_t pointer, int64_t bytes, bool is_read_only,
                        nb::object owner)
{
    auto [type, id] = dlpack_device(*stream.device);
    auto borrowed = std::make_unique<Borrowed>(Borrowed{{}, bytes, std::move(owner)});
    borrowed->managed = {
        {from_address(pointer), type, id, 1, TONN_DL_UINT, 8, 1, &borrowed->bytes, nullptr, 0},
        borrowed.get(),
        release_borrowed};
    auto tensor = sized<tonn_tensor>();
    check(tonn_dlpack_import_legacy(stream.device->get(), &borrowed->managed, 0, &tensor));
    (void)borrowed.release();
    return adopt_import(stream, tensor, is_read_only);
}

} // namespace

void bind_dlpack(nb::module_ &module)
{
    module.def("check_view",
               [](Buffer &buffer, size_t offset, int type, const std::vector<int64_t> &shape) {
                   const Context &context = *buffer.stream->context;
                   view_of(context, buffer.get(context), offset, type, shape);
               });
    module.def("buffer_native", native_memory);
    module.def("dlpack_device", dlpack_device);
    module.def("dlpack_export", export_tensor<Versioned>);
    module.def("dlpack_export_legacy", export_tensor<Legacy>);
    module.def("dlpack_import", import_capsule);
    module.def("import_pointer", import_pointer);
}

} // namespace bindings
