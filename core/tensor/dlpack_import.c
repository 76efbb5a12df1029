/* Taking tensors from DLPack's producers. */
#include "tensor/dlpack_abi.h"
#include "tensor/layout.h"
#include "work/work.h"

static void delete_versioned(void *argument)
{
    struct DLManagedTensorVersioned *managed = argument;
    if (managed->deleter)
        managed->deleter(managed);
}

static void delete_legacy(void *argument)
{
    struct DLManagedTensor *managed = argument;
    if (managed->deleter)
        managed->deleter(managed);
}

/* Only a GPU with pointers has a device number that libraries agree on. A cl_mem is checked by its
 * context instead, when it is wrapped. */
static tonn_status check_device(const tonn_device *device, const tonn_dl_tensor *given,
                                const char *caller)
{
    int32_t type = (int32_t)device->entry->info.dlpack_type;
    int32_t id = type == TONN_DL_CPU ? 0 : (int32_t)device->entry->ordinal;
    bool is_numbered = type != TONN_DL_CPU && tonn_device_can(device, TONN_CAN_POINT);
    if (!type)
        return TONN_FAIL(TONN_UNSUPPORTED, "%s: the backend of %s has no DLPack device type",
                         caller, device->name);
    if ((given->device_type == type && (given->device_id == id || !is_numbered)) ||
        (given->device_type == TONN_DL_CUDA_MANAGED && type == TONN_DL_CUDA))
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: the tensor is on DLPack device (%d, %d), but %s is (%d, %d); import it "
                     "on its own device, and copy it from there",
                     caller, given->device_type, given->device_id, device->name, type, id);
}

static tonn_status read_layout(const tonn_dl_tensor *given, const char *caller, tonn_tensor *out)
{
    uint32_t type = 1;
    const tonn_element *element;
    while ((element = tonn_element_of(type)) &&
           (element->dlpack_code != given->type_code || 8 * element->bytes != given->type_bits))
        type++;
    if (!element || given->type_lanes != 1)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "%s: no tonn_element_type has DLPack's code %u, %u bits and %u lanes",
                         caller, given->type_code, given->type_bits, given->type_lanes);
    if (given->rank < 0 || given->rank > TONN_MAX_RANK)
        return TONN_FAIL(given->rank < 0 ? TONN_INVALID_ARGUMENT : TONN_UNSUPPORTED,
                         "%s: the rank is %d, and must be from 0 to %d", caller, given->rank,
                         TONN_MAX_RANK);
    return tonn_layout_make(type, given->shape, (size_t)given->rank, caller, out);
}

/* The stride of an axis of extent 1 may be anything, and producers differ in what they put. */
static tonn_status check_dense(const tonn_tensor *tensor, const int64_t *strides,
                               const char *caller)
{
    int64_t dense = 1;
    for (uint32_t i = strides && tensor->bytes ? tensor->rank : 0; i--; dense *= tensor->shape[i])
        if (tensor->shape[i] != 1 && strides[i] != dense)
            return TONN_FAIL(TONN_UNSUPPORTED,
                             "%s: axis %u of the tensor %s has a stride of %lld, where a dense one "
                             "has %lld; import a contiguous, row-major copy",
                             caller, i, TONN_LAYOUT(tensor), (long long)strides[i],
                             (long long)dense);
    return TONN_OK;
}

static tonn_status take(tonn_device *device, const tonn_dl_tensor *given, tonn_producer producer,
                        uint32_t flags, const char *caller, tonn_site site, tonn_tensor *out)
{
    tonn_status status = tonn_device_check(device, caller);
    if (status == TONN_OK && (flags & ~(uint32_t)TONN_DLPACK_READ_ONLY))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the flags are %#x, but an import takes only TONN_DLPACK_READ_ONLY",
                         caller, flags);
    if (status != TONN_OK || (status = check_device(device, given, caller)) != TONN_OK ||
        (status = read_layout(given, caller, out)) != TONN_OK ||
        (status = check_dense(out, given->strides, caller)) != TONN_OK)
        return status;
    if (producer.is_read_only && !(flags & TONN_DLPACK_READ_ONLY))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the tensor is read-only; import a copy, or promise not to write to "
                         "it with TONN_DLPACK_READ_ONLY",
                         caller);
    out->device = device;
    if (!out->bytes) {
        producer.release(producer.argument);
        return TONN_OK;
    }
    if (!given->data || given->byte_offset > PTRDIFF_MAX)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the tensor %s has %s", caller,
                         TONN_LAYOUT(out), given->data ? "an offset that overflows" : "no data");
    return tonn_buffer_wrap_at(device, given->data, (size_t)given->byte_offset, (size_t)out->bytes,
                               producer, site, &out->buffer);
}

tonn_status tonn_dlpack_import(tonn_device *device, struct DLManagedTensorVersioned *managed,
                               uint32_t flags, tonn_tensor *out)
{
    tonn_status status = tonn_layout_check_output(out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_tensor tensor = {0};
    if (!managed) {
        status = TONN_FAIL_NULL("managed");
    } else if (managed->major != TONN_DL_MAJOR) {
        status = TONN_FAIL(TONN_UNSUPPORTED,
                           "%s: the tensor is of DLPack %u.%u; ask its producer for version %d",
                           __func__, managed->major, managed->minor, TONN_DL_MAJOR);
    } else {
        tonn_producer producer = {delete_versioned, managed, managed->flags & TONN_DL_READ_ONLY};
        status = take(device, &managed->tensor, producer, flags, __func__, TONN_SITE, &tensor);
    }
    return tonn_layout_store(out, &tensor, status);
}

tonn_status tonn_dlpack_import_legacy(tonn_device *device, struct DLManagedTensor *managed,
                                      uint32_t flags, tonn_tensor *out)
{
    tonn_status status = tonn_layout_check_output(out, __func__);
    if (status != TONN_OK)
        return status;
    tonn_tensor tensor = {0};
    tonn_producer producer = {delete_legacy, managed, false};
    status = managed ? take(device, &managed->tensor, producer, flags, __func__, TONN_SITE, &tensor)
                     : TONN_FAIL_NULL("managed");
    return tonn_layout_store(out, &tensor, status);
}
