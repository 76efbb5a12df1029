#include "tensor/layout.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/structs.h"
#include "tensor/dlpack_abi.h"

static const tonn_element elements[] = {
    [TONN_BOOL] = {"bool", 1, TONN_DL_BOOL},
    [TONN_INT8] = {"int8", 1, TONN_DL_INT},
    [TONN_INT16] = {"int16", 2, TONN_DL_INT},
    [TONN_INT32] = {"int32", 4, TONN_DL_INT},
    [TONN_INT64] = {"int64", 8, TONN_DL_INT},
    [TONN_UINT8] = {"uint8", 1, TONN_DL_UINT},
    [TONN_UINT16] = {"uint16", 2, TONN_DL_UINT},
    [TONN_UINT32] = {"uint32", 4, TONN_DL_UINT},
    [TONN_UINT64] = {"uint64", 8, TONN_DL_UINT},
    [TONN_FLOAT16] = {"float16", 2, TONN_DL_FLOAT},
    [TONN_BFLOAT16] = {"bfloat16", 2, TONN_DL_BFLOAT},
    [TONN_FLOAT32] = {"float32", 4, TONN_DL_FLOAT},
    [TONN_FLOAT64] = {"float64", 8, TONN_DL_FLOAT},
    [TONN_COMPLEX64] = {"complex64", 8, TONN_DL_COMPLEX},
    [TONN_COMPLEX128] = {"complex128", 16, TONN_DL_COMPLEX},
    [TONN_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, TONN_DL_FLOAT8_E4M3FN},
    [TONN_FLOAT8_E5M2] = {"float8_e5m2", 1, TONN_DL_FLOAT8_E5M2},
};

const tonn_element *tonn_element_of(uint32_t type)
{
    return type && type < TONN_COUNT_OF(elements) ? &elements[type] : NULL;
}

tonn_layout_text tonn_layout_format(const tonn_tensor *tensor)
{
    tonn_layout_text out;
    char *end = out.text + sizeof out.text, *at = out.text;
    at += snprintf(at, sizeof out.text, "%s[", elements[tensor->type].name);
    for (uint32_t i = 0; i < tensor->rank; i++)
        at += snprintf(at, (size_t)(end - at), i ? ", %lld" : "%lld", (long long)tensor->shape[i]);
    snprintf(at, (size_t)(end - at), "]");
    return out;
}

/* An empty tensor's other extents must not overflow either, because its strides are their
 * products. */
static tonn_status count_elements(tonn_tensor *tensor, const char *caller)
{
    uint64_t element_bytes = elements[tensor->type].bytes, product = 1;
    bool is_empty = false;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        int64_t extent = tensor->shape[i];
        if (extent < 0)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the tensor %s has a negative extent",
                             caller, TONN_LAYOUT(tensor));
        if ((uint64_t)extent > PTRDIFF_MAX / element_bytes / product)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the size of the tensor %s overflows",
                             caller, TONN_LAYOUT(tensor));
        is_empty = is_empty || !extent;
        product *= extent ? (uint64_t)extent : 1;
    }
    tensor->element_count = is_empty ? 0 : product;
    tensor->bytes = tensor->element_count * element_bytes;
    return TONN_OK;
}

tonn_status tonn_layout_make(uint32_t type, const int64_t *shape, size_t rank, const char *caller,
                             tonn_tensor *out)
{
    *out = (tonn_tensor){.struct_size = sizeof *out, .type = type, .rank = (uint32_t)rank};
    if (!tonn_element_of(type))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %u is not a tonn_element_type", caller, type);
    if (rank > TONN_MAX_RANK)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the rank is %zu, and may be at most %d",
                         caller, rank, TONN_MAX_RANK);
    if (rank && !shape)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: shape is NULL", caller);
    if (rank)
        memcpy(out->shape, shape, rank * sizeof *shape);
    return count_elements(out, caller);
}

tonn_status tonn_layout_check_output(const tonn_tensor *out, const char *caller)
{
    if (!out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: out is NULL", caller);
    /* A caller's struct that is too short could not hold the buffer, which would then leak. */
    return tonn_struct_check(out, sizeof *out, caller);
}

tonn_status tonn_layout_store(tonn_tensor *out, const tonn_tensor *tensor, tonn_status status)
{
    (void)tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        tonn_struct_store(out, tensor, sizeof *tensor);
    return status;
}

tonn_status tonn_layout_load(const tonn_tensor *in, const char *caller, tonn_tensor *out)
{
    if (!in)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the tensor is NULL", caller);
    tonn_tensor given;
    tonn_status status = tonn_struct_check(in, sizeof *in, caller);
    if (status == TONN_OK)
        status = tonn_struct_load(&given, sizeof given, in, caller);
    if (status == TONN_OK)
        status = tonn_layout_make(given.type, given.shape, given.rank, caller, out);
    if (status != TONN_OK)
        return status;
    if (given.bytes != out->bytes || given.element_count != out->element_count ||
        given.offset % elements[given.type].bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the tensor %s disagrees with its own size or offset; make another "
                         "with tonn_tensor_view instead of changing one",
                         caller, TONN_LAYOUT(out));
    *out = given;
    return TONN_OK;
}

tonn_status tonn_tensor_bytes(tonn_element_type type, const int64_t *shape, size_t rank,
                              size_t *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    tonn_tensor tensor;
    tonn_status status = tonn_layout_make(type, shape, rank, __func__, &tensor);
    *out = status == TONN_OK ? (size_t)tensor.bytes : 0;
    return status;
}
