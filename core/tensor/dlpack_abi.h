/* DLPack's binary interface, so that the library builds without its header. The tests compare these
 * with the real one. */
#ifndef TONN_TENSOR_DLPACK_ABI_H
#define TONN_TENSOR_DLPACK_ABI_H

#include <stdint.h>

enum {
    TONN_DL_MAJOR = 1,
    TONN_DL_MINOR = 1, /* the first with 8-bit floats */
    TONN_DL_READ_ONLY = 1 << 0
};

/* Device types. The backends name their own. */
enum {
    TONN_DL_CPU = 1,
    TONN_DL_CUDA = 2,
    TONN_DL_CUDA_MANAGED = 13
};

/* Type codes. */
enum {
    TONN_DL_INT = 0,
    TONN_DL_UINT = 1,
    TONN_DL_FLOAT = 2,
    TONN_DL_BFLOAT = 4,
    TONN_DL_COMPLEX = 5,
    TONN_DL_BOOL = 6,
    TONN_DL_FLOAT8_E4M3FN = 10,
    TONN_DL_FLOAT8_E5M2 = 12
};

typedef struct tonn_dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL from older producers means dense */
    uint64_t byte_offset;
} tonn_dl_tensor;

/* The tags are DLPack's, since a deleter must be called through its own type. */
struct DLManagedTensor {
    tonn_dl_tensor tensor;
    void *owner;
    void (*deleter)(struct DLManagedTensor *self);
};

struct DLManagedTensorVersioned {
    uint32_t major;
    uint32_t minor;
    void *owner;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    tonn_dl_tensor tensor;
};

#endif
