/* Sharing tensors with NumPy, PyTorch, CuPy and others through DLPack, with no copy. To DLPack an
 * emulated device is the CPU. The "legacy" calls are for the struct from before DLPack 1.0. */
#ifndef TONNAGE_DLPACK_H
#define TONNAGE_DLPACK_H

#include <tonnage/tensor.h>

TONN_BEGIN_DECLS

/* Defined in <dlpack/dlpack.h>, which only code that looks inside them needs. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Bits of `flags`. */
enum {
    /* To export: tell the consumer not to write, which the legacy struct cannot. To import: accept
     * a read-only tensor. The caller then promises not to write to it; nothing checks that. */
    TONN_DLPACK_READ_ONLY = 1 << 0,
    /* To export: do not wait, since the consumer queues its work on the stream's native handle.
     * That work may still be pending when it calls the deleter. A lent stream must be steady. */
    TONN_DLPACK_ON_STREAM = 1 << 1
};

/* Waits for `stream`, which is on the tensor's device, then shares the memory with a consumer, who
 * must call the deleter of `*out` once. The application still frees the buffer, at any time: it
 * stays live until the last export's deleter has run too. Any thread may call that, once the
 * consumer's work is done, but no host function.
 *
 * Memory given to tonn_buffer_wrap is the exception: the library cannot keep it alive, so its owner
 * must, until that deleter has run.
 *
 * Exports outlive tonn_close. Until the last has ended, the context keeps all its memory, and
 * needs the driver contexts that it was lent. Errors: TONN_UNSUPPORTED if DLPack has no type for
 * the device, or the flags cannot be honoured. */
TONN_API tonn_status tonn_dlpack_export(tonn_stream *stream, const tonn_tensor *tensor,
                                        uint32_t flags, struct DLManagedTensorVersioned **out);
TONN_API tonn_status tonn_dlpack_export_legacy(tonn_stream *stream, const tonn_tensor *tensor,
                                               uint32_t flags, struct DLManagedTensor **out);

/* Takes over a producer's tensor, as a wrapped buffer. The producer's work on it must be done, or
 * ordered before the streams that will use it. tonn_free of the buffer waits for the uses that the
 * library saw and then calls the deleter; so does tonn_close. An export of the buffer puts that off
 * until it has ended. With no elements, the deleter is called at once.
 *
 * After a failure, `managed` is still the caller's. TONN_INVALID_ARGUMENT if it is not on `device`;
 * TONN_UNSUPPORTED for another major version, a type or rank that a tonn_tensor cannot have, or
 * strides that are not dense and row-major. */
TONN_API tonn_status tonn_dlpack_import(tonn_device *device,
                                        struct DLManagedTensorVersioned *managed, uint32_t flags,
                                        tonn_tensor *out);
TONN_API tonn_status tonn_dlpack_import_legacy(tonn_device *device, struct DLManagedTensor *managed,
                                               uint32_t flags, tonn_tensor *out);

TONN_END_DECLS

#endif
