#include "dlpack_support.h"

#include <string.h>

#include "support/pattern.h"
#include "support/target.h"

tonn_context *open_by_hand(void)
{
    tonn_context *context;
    CHECK_OK(tonn_open(case_format("environment=off;%s", target_options()), &context));
    return context;
}

tonn_context *open_beside(tonn_device *device)
{
    tonn_context *context = open_by_hand();
    void *native_context;
    CHECK_OK(tonn_device_native(device, NULL, &native_context));
    if (dlpack_device_of(device).device_type == kDLOpenCL)
        CHECK_OK(tonn_device_lend_context(tonn_device_at(context, 0), native_context));
    return context;
}

tonn_tensor new_painted_tensor(tonn_stream *stream, size_t bytes, unsigned seed)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_alloc(stream, TONN_UINT8, &(int64_t){(int64_t)bytes}, 1, NULL, &tensor));
    paint(stream, tensor.buffer, bytes, seed);
    return tensor;
}

DLManagedTensorVersioned *new_export(tonn_stream *stream, const tonn_tensor *tensor, uint32_t flags)
{
    DLManagedTensorVersioned *managed;
    CHECK_OK(tonn_dlpack_export(stream, tensor, flags, &managed));
    return managed;
}

DLDevice dlpack_device_of(tonn_device *device)
{
    tonn_device_info info = device_info(device);
    if (info.type == TONN_DEVICE_EMULATED)
        return (DLDevice){kDLCPU, 0};
    return (DLDevice){strcmp(info.backend, "cuda") == 0  ? kDLCUDA
                      : strcmp(info.backend, "hip") == 0 ? kDLROCM
                                                         : kDLOpenCL,
                      (int32_t)info.native_ordinal};
}

void check_shared_bytes(tonn_stream *stream, const DLTensor *shared, size_t bytes, unsigned seed)
{
    tonn_buffer wrapped;
    CHECK_OK(tonn_buffer_wrap(tonn_stream_device(stream), shared->data, shared->byte_offset, bytes,
                              &wrapped));
    check_painted(stream, wrapped, bytes, seed);
    CHECK_OK(tonn_free(stream, wrapped));
}
