/* Making tensors, and copying them to and from the host. */
#include "tensor/layout.h"
#include "work/work.h"

tonn_status tonn_tensor_alloc(tonn_stream *stream, tonn_element_type type, const int64_t *shape,
                              size_t rank, const tonn_alloc_options *options, tonn_tensor *out)
{
    tonn_status status = tonn_layout_check_output(out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_tensor tensor;
    status = tonn_layout_make(type, shape, rank, __func__, &tensor);
    if (status == TONN_OK)
        status = stream ? tonn_alloc_at(stream, (size_t)tensor.bytes, options, __func__, TONN_SITE,
                                        &tensor.buffer)
                        : TONN_FAIL_NULL("stream");
    tensor.device = tonn_stream_device(stream);
    return tonn_layout_store(out, &tensor, status);
}

static tonn_status place(tonn_tensor *tensor, tonn_context *context, tonn_buffer buffer,
                         size_t offset, const char *caller)
{
    tonn_buffer_info info = {0};
    tonn_status status = buffer.id ? tonn_buffer_inspect(context, buffer, caller, &info)
                                   : tonn_context_check(context, caller);
    if (status != TONN_OK)
        return status;
    unsigned element_bytes = tonn_element_of(tensor->type)->bytes;
    if (offset % element_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the tensor %s cannot start at offset %zu, which is not a multiple of "
                         "its element's %u bytes",
                         caller, TONN_LAYOUT(tensor), offset, element_bytes);
    tensor->device = info.device;
    tensor->buffer = buffer;
    tensor->offset = offset;
    return tonn_check_range(&(tonn_access){.offset = offset, .bytes = tensor->bytes}, info.bytes,
                            caller);
}

tonn_status tonn_tensor_view(tonn_context *context, tonn_buffer buffer, size_t offset,
                             tonn_element_type type, const int64_t *shape, size_t rank,
                             tonn_tensor *out)
{
    tonn_status status = tonn_layout_check_output(out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_tensor tensor;
    status = tonn_layout_make(type, shape, rank, __func__, &tensor);
    if (status == TONN_OK)
        status = place(&tensor, context, buffer, offset, __func__);
    return tonn_layout_store(out, &tensor, status);
}

static tonn_status transfer(tonn_stream *stream, const tonn_tensor *in, uint64_t mode,
                            const void *host, size_t host_bytes, const char *caller, tonn_site site)
{
    tonn_tensor tensor;
    tonn_status status = tonn_layout_load(in, caller, &tensor);
    if (status != TONN_OK)
        return status;
    if (host_bytes != tensor.bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the host's array has %zu bytes, but the tensor %s has %llu", caller,
                         host_bytes, TONN_LAYOUT(&tensor), (unsigned long long)tensor.bytes);
    return tonn_transfer(stream, tonn_access_of(tensor.buffer, tensor.offset, host_bytes, mode),
                         host, true, caller, site);
}

tonn_status tonn_tensor_write(tonn_stream *stream, const tonn_tensor *dst, const void *src,
                              size_t bytes)
{
    return transfer(stream, dst, TONN_WRITES, src, bytes, __func__, TONN_SITE);
}

tonn_status tonn_tensor_read(tonn_stream *stream, void *dst, const tonn_tensor *src, size_t bytes)
{
    return transfer(stream, src, TONN_READS, dst, bytes, __func__, TONN_SITE);
}
