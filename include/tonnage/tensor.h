/* Tensors. A tensor gives an element type and a shape to a range of a buffer. It is dense and
 * row-major. A typed array is a tensor of rank 1. */
#ifndef TONNAGE_TENSOR_H
#define TONNAGE_TENSOR_H

#include <tonnage/buffer.h>

TONN_BEGIN_DECLS

typedef enum tonn_element_type {
    TONN_BOOL = 1, /* one byte for each element */
    TONN_INT8 = 2,
    TONN_INT16 = 3,
    TONN_INT32 = 4,
    TONN_INT64 = 5,
    TONN_UINT8 = 6,
    TONN_UINT16 = 7,
    TONN_UINT32 = 8,
    TONN_UINT64 = 9,
    TONN_FLOAT16 = 10,
    TONN_BFLOAT16 = 11,
    TONN_FLOAT32 = 12,
    TONN_FLOAT64 = 13,
    TONN_COMPLEX64 = 14,
    TONN_COMPLEX128 = 15,
    TONN_FLOAT8_E4M3FN = 16,
    TONN_FLOAT8_E5M2 = 17
} tonn_element_type;

enum {
    TONN_MAX_RANK = 8
};

/* You may copy and read a tensor, but not modify it: functions reject one whose members are
 * inconsistent. It owns nothing, and is valid until you free its buffer. */
typedef struct tonn_tensor {
    size_t struct_size;
    tonn_device *device; /* NULL in a view of the zero buffer */
    tonn_buffer buffer;
    uint64_t offset; /* of its first element, in bytes from the buffer's start */
    uint64_t bytes;
    uint64_t element_count;
    uint32_t type; /* a tonn_element_type */
    uint32_t rank;
    int64_t shape[TONN_MAX_RANK];
} tonn_tensor;

/* Computes the size of a tensor. A tensor of rank 0 has one element, and its `shape` may be NULL.
 * In all these functions, a negative dimension or a size that overflows gives
 * TONN_INVALID_ARGUMENT. */
TONN_API tonn_status tonn_tensor_bytes(tonn_element_type type, const int64_t *shape, size_t rank,
                                       size_t *out);

/* Allocates a tensor, as tonn_alloc_with does. A tensor with no elements gets the zero buffer. */
TONN_API tonn_status tonn_tensor_alloc(tonn_stream *stream, tonn_element_type type,
                                       const int64_t *shape, size_t rank,
                                       const tonn_alloc_options *options, tonn_tensor *out);

/* Describes a tensor in an existing buffer. Use it to pack several tensors into one buffer, or to
 * slice or reshape a tensor. The view must lie inside the buffer, and `offset` must be a multiple
 * of the element size. */
TONN_API tonn_status tonn_tensor_view(tonn_context *context, tonn_buffer buffer, size_t offset,
                                      tonn_element_type type, const int64_t *shape, size_t rank,
                                      tonn_tensor *out);

/* Like tonn_write and tonn_read, for a whole tensor. `bytes` is the size of your host array. If it
 * differs from the tensor's size, the call writes nothing and returns TONN_INVALID_ARGUMENT. */
TONN_API tonn_status tonn_tensor_write(tonn_stream *stream, const tonn_tensor *dst, const void *src,
                                       size_t bytes);
TONN_API tonn_status tonn_tensor_read(tonn_stream *stream, void *dst, const tonn_tensor *src,
                                      size_t bytes);

TONN_END_DECLS

#endif
