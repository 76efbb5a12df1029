/* Tensors: an element type and a shape over a range of a buffer, dense and in row-major order. A
 * typed array is a tensor of rank 1. */
#ifndef TONNAGE_TENSOR_H
#define TONNAGE_TENSOR_H

#include <tonnage/buffer.h>

TONN_BEGIN_DECLS

typedef enum tonn_element_type {
    TONN_BOOL = 1, /* a byte each */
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

/* A value to copy and to read, but not to change: calls refuse one whose members disagree. It owns
 * nothing, so it ends with tonn_free of its buffer. */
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

/* The size of such a tensor. With rank 0 it has one element, and `shape` may be NULL. Here and
 * below, a negative extent or a size that overflows is TONN_INVALID_ARGUMENT. */
TONN_API tonn_status tonn_tensor_bytes(tonn_element_type type, const int64_t *shape, size_t rank,
                                       size_t *out);

/* As tonn_alloc_with. A tensor with no elements has the zero buffer. */
TONN_API tonn_status tonn_tensor_alloc(tonn_stream *stream, tonn_element_type type,
                                       const int64_t *shape, size_t rank,
                                       const tonn_alloc_options *options, tonn_tensor *out);

/* A tensor in an existing buffer: one of many in it, or another's slice or new shape. It must lie
 * inside the buffer, at an `offset` that is a multiple of the element's size. */
TONN_API tonn_status tonn_tensor_view(tonn_context *context, tonn_buffer buffer, size_t offset,
                                      tonn_element_type type, const int64_t *shape, size_t rank,
                                      tonn_tensor *out);

/* As tonn_write and tonn_read, for the whole tensor. `bytes` is the size of the host's array: any
 * but the tensor's own is TONN_INVALID_ARGUMENT, and nothing is written. */
TONN_API tonn_status tonn_tensor_write(tonn_stream *stream, const tonn_tensor *dst, const void *src,
                                       size_t bytes);
TONN_API tonn_status tonn_tensor_read(tonn_stream *stream, void *dst, const tonn_tensor *src,
                                      size_t bytes);

TONN_END_DECLS

#endif
