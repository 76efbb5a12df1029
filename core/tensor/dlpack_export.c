/* Handing tensors to DLPack's consumers. */
#include <stdlib.h>

#include "tensor/dlpack_abi.h"
#include "tensor/layout.h"
#include "work/work.h"

/* The consumer gets one of the two structs. */
typedef struct parcel {
    struct DLManagedTensorVersioned versioned;
    struct DLManagedTensor legacy;
    int64_t shape[TONN_MAX_RANK];
    int64_t strides[TONN_MAX_RANK];
    tonn_export export; /* zero for the zero buffer */
} parcel;

static void discard(parcel *sent)
{
    if (sent->export.share)
        tonn_share_end_export(&sent->export);
    free(sent);
}

static void delete_versioned(struct DLManagedTensorVersioned *self)
{
    if (self)
        discard(self->owner);
}

static void delete_legacy(struct DLManagedTensor *self)
{
    if (self)
        discard(self->owner);
}

static tonn_dl_tensor describe(parcel *sent, const tonn_tensor *tensor, const tonn_device *device,
                               const tonn_buffer_info *buffer)
{
    const tonn_element *element = tonn_element_of(tensor->type);
    int32_t device_type = (int32_t)device->entry->info.dlpack_type;
    tonn_dl_tensor out = {.device_type = device_type,
                          .device_id =
                              device_type == TONN_DL_CPU ? 0 : (int32_t)device->entry->ordinal,
                          .rank = (int32_t)tensor->rank,
                          .type_code = element->dlpack_code,
                          .type_bits = (uint8_t)(8 * element->bytes),
                          .type_lanes = 1,
                          .shape = sent->shape,
                          .strides = sent->strides};
    int64_t stride = 1;
    for (uint32_t i = tensor->rank; i--;) {
        sent->shape[i] = tensor->shape[i];
        sent->strides[i] = stride;
        stride *= tensor->shape[i] ? tensor->shape[i] : 1;
    }
    /* Where there are pointers, many consumers ignore the offset. */
    if (tensor->bytes && buffer->pointer) {
        out.data = (char *)buffer->pointer + tensor->offset;
    } else if (tensor->bytes) {
        out.data = buffer->memory;
        out.byte_offset = buffer->offset + tensor->offset;
    }
    return out;
}

static tonn_status check_request(tonn_stream *stream, const tonn_tensor *tensor, uint32_t flags,
                                 const char *caller)
{
    if (flags & ~(uint32_t)(TONN_DLPACK_READ_ONLY | TONN_DLPACK_ON_STREAM))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %#x has bits that are no TONN_DLPACK flag",
                         caller, flags);
    /* An empty operation checks the stream, the buffer's device and the range. */
    tonn_access range = {
        .buffer = tensor->buffer, .offset = tensor->offset, .bytes = tensor->bytes};
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(stream, caller, &pin);
    if (status == TONN_OK)
        status = tonn_operation_run(&(tonn_operation){.caller = caller,
                                                      .stream = stream,
                                                      .accesses = &range,
                                                      .access_count = 1,
                                                      .is_empty = true});
    if (status != TONN_OK)
        return status;
    if (!stream->device->entry->info.dlpack_type)
        return TONN_FAIL(TONN_UNSUPPORTED, "%s: the backend of %s has no DLPack device type",
                         caller, stream->device->name);
    if ((flags & TONN_DLPACK_ON_STREAM) && stream->kind == TONN_STREAM_LENT)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "%s: the deleter could not wait for the consumer's work on this lent "
                         "stream; lend it with TONN_LEND_STEADY, or drop TONN_DLPACK_ON_STREAM",
                         caller);
    return TONN_OK;
}

static tonn_status wrap_up(tonn_stream *stream, const tonn_tensor *in, uint32_t flags,
                           const char *caller, tonn_site site, parcel **out)
{
    tonn_tensor tensor;
    tonn_buffer_info buffer = {0};
    bool on_stream = flags & TONN_DLPACK_ON_STREAM;
    tonn_status status = tonn_layout_load(in, caller, &tensor);
    if (status == TONN_OK)
        status = check_request(stream, &tensor, flags, caller);
    if (status == TONN_OK && !on_stream)
        status = tonn_stream_sync_at(stream, caller, site);
    if (status == TONN_OK && tensor.bytes)
        status = tonn_buffer_inspect(stream->device->context, tensor.buffer, caller, &buffer);
    if (status != TONN_OK)
        return status;

    parcel *sent = calloc(1, sizeof *sent);
    if (!sent)
        return TONN_FAIL_HOST_MEMORY("a DLPack tensor");
    if (tensor.bytes)
        status = tonn_export_buffer(stream, tensor.buffer, on_stream, caller, &sent->export);
    if (status != TONN_OK) {
        free(sent);
        return status;
    }
    const tonn_driver_link *driver = &stream->device->driver;
    if (buffer.pointer && driver->backend->memory_expose)
        driver->backend->memory_expose(driver->device, buffer.pointer, buffer.bytes);
    bool is_read_only = (flags & TONN_DLPACK_READ_ONLY) || sent->export.is_read_only;
    tonn_dl_tensor described = describe(sent, &tensor, stream->device, &buffer);
    sent->legacy = (struct DLManagedTensor){described, sent, delete_legacy};
    sent->versioned =
        (struct DLManagedTensorVersioned){.major = TONN_DL_MAJOR,
                                          .minor = TONN_DL_MINOR,
                                          .owner = sent,
                                          .deleter = delete_versioned,
                                          .flags = is_read_only ? TONN_DL_READ_ONLY : 0,
                                          .tensor = described};
    *out = sent;
    return TONN_OK;
}

tonn_status tonn_dlpack_export(tonn_stream *stream, const tonn_tensor *tensor, uint32_t flags,
                               struct DLManagedTensorVersioned **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    parcel *sent = NULL;
    tonn_status status = wrap_up(stream, tensor, flags, __func__, TONN_SITE, &sent);
    *out = sent ? &sent->versioned : NULL;
    return status;
}

tonn_status tonn_dlpack_export_legacy(tonn_stream *stream, const tonn_tensor *tensor,
                                      uint32_t flags, struct DLManagedTensor **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    parcel *sent = NULL;
    tonn_status status = wrap_up(stream, tensor, flags, __func__, TONN_SITE, &sent);
    if (!sent)
        return status;
    if (sent->versioned.flags & TONN_DL_READ_ONLY) {
        discard(sent);
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "%s: the legacy struct cannot say that a tensor is read-only; use "
                         "tonn_dlpack_export",
                         __func__);
    }
    *out = &sent->legacy;
    return TONN_OK;
}
