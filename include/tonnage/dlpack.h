/* Sharing tensors with NumPy, PyTorch, CuPy and other libraries through DLPack, without a copy. An
 * emulated device appears as the CPU. The "legacy" functions use the struct from before DLPack
 * 1.0. */
#ifndef TONNAGE_DLPACK_H
#define TONNAGE_DLPACK_H

#include <tonnage/tensor.h>

TONN_BEGIN_DECLS

/* These are defined in <dlpack/dlpack.h>, which you need only to read their members. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Bits of `flags`. */
enum {
    /* On export, this tells the consumer not to write, which the legacy struct cannot express. On
     * import, it accepts a read-only tensor. You then promise not to write to it, and nothing
     * checks that. */
    TONN_DLPACK_READ_ONLY = 1 << 0,
    /* On export, this skips the wait, because the consumer will queue its work on the same native
     * stream. That work may still be pending when the consumer calls the deleter. A lent stream
     * must have TONN_LEND_STEADY. */
    TONN_DLPACK_ON_STREAM = 1 << 1
};

/* Waits for `stream`, which must be on the tensor's device, and then shares the tensor's memory
 * with a consumer. The consumer must call the deleter of `*out` exactly once, when its work is
 * done. It may do so from any thread, but not from a host function.
 *
 * You still free the buffer, at any time. Its memory stays live until the deleters of all its
 * exports have run too. The exception is memory from tonn_buffer_wrap, which the library cannot
 * keep alive, so you must keep it valid until then.
 *
 * Exports stay valid after tonn_close. Until the last one ends, the context keeps all its memory,
 * and still needs any driver contexts that you lent it. Errors: TONN_UNSUPPORTED if DLPack has no
 * type for the device, or if the flags cannot be honoured. */
TONN_API tonn_status tonn_dlpack_export(tonn_stream *stream, const tonn_tensor *tensor,
                                        uint32_t flags, struct DLManagedTensorVersioned **out);
TONN_API tonn_status tonn_dlpack_export_legacy(tonn_stream *stream, const tonn_tensor *tensor,
                                               uint32_t flags, struct DLManagedTensor **out);

/* Takes ownership of a producer's tensor, and wraps its memory in a buffer. The producer's work on
 * it must have finished, or be ordered before the streams that will use it.
 *
 * tonn_free of the buffer, or tonn_close, waits for the uses that tonnage knows of and then calls
 * the producer's deleter. If you have exported the buffer, that is put off until the export ends.
 * For a tensor with no elements, the deleter is called at once.
 *
 * If the call fails, you still own `managed`. Errors: TONN_INVALID_ARGUMENT if the tensor is not on
 * `device`; TONN_UNSUPPORTED for another major version of DLPack, a type or rank that a tonn_tensor
 * cannot have, or strides that are not dense and row-major. */
TONN_API tonn_status tonn_dlpack_import(tonn_device *device,
                                        struct DLManagedTensorVersioned *managed, uint32_t flags,
                                        tonn_tensor *out);
TONN_API tonn_status tonn_dlpack_import_legacy(tonn_device *device, struct DLManagedTensor *managed,
                                               uint32_t flags, tonn_tensor *out);

TONN_END_DECLS

#endif
