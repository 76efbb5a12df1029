/* Element types and shapes, and the sizes that follow from them. Pure logic. */
#ifndef TONN_TENSOR_LAYOUT_H
#define TONN_TENSOR_LAYOUT_H

#include <tonnage/tensor.h>

typedef struct tonn_element {
    const char *name;
    uint8_t bytes;
    uint8_t dlpack_code;
} tonn_element;

/* NULL past the last type; the first is 1. */
const tonn_element *tonn_element_of(uint32_t type);

/* Describes a tensor that has no buffer yet. */
tonn_status tonn_layout_make(uint32_t type, const int64_t *shape, size_t rank, const char *caller,
                             tonn_tensor *out);

/* Reads a caller's tensor, and checks that its members agree. */
tonn_status tonn_layout_load(const tonn_tensor *in, const char *caller, tonn_tensor *out);

/* Hands a tensor to the caller, or clears `out` if `status` is a failure. It comes last in a call,
 * because the arguments may point into `out`. */
tonn_status tonn_layout_store(tonn_tensor *out, const tonn_tensor *tensor, tonn_status status);
/* Checks beforehand that `out` can take one, and leaves it alone. */
tonn_status tonn_layout_check_output(const tonn_tensor *out, const char *caller);

/* "float32[2, 3]". Returned by value, to use as an argument. */
typedef struct tonn_layout_text {
    char text[24 + 22 * TONN_MAX_RANK];
} tonn_layout_text;

tonn_layout_text tonn_layout_format(const tonn_tensor *tensor);
#define TONN_LAYOUT(tensor) (tonn_layout_format(tensor).text)

#endif
