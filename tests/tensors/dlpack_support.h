/* What the DLPack cases share. They see the structs through DLPack's own header alone. */
#ifndef TENSORS_DLPACK_SUPPORT_H
#define TENSORS_DLPACK_SUPPORT_H

#include <dlpack/dlpack.h>

#include "support/fixture.h"

/* These open the target, and the case must close it. With open_beside, the first device can use
 * `device`'s memory. */
tonn_context *open_by_hand(void);
tonn_context *open_beside(tonn_device *device);

/* A vector of bytes, painted with `seed`. */
tonn_tensor new_painted_tensor(tonn_stream *stream, size_t bytes, unsigned seed);

DLManagedTensorVersioned *new_export(tonn_stream *stream, const tonn_tensor *tensor,
                                     uint32_t flags);

/* What DLPack's specification calls the device. */
DLDevice dlpack_device_of(tonn_device *device);

/* Reads what a consumer would find, without going through an import. */
void check_shared_bytes(tonn_stream *stream, const DLTensor *shared, size_t bytes, unsigned seed);

#endif
