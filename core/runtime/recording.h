/* What a device tells the recording. Each needs the device's lock, and does nothing without one. */
#ifndef TONN_RUNTIME_RECORDING_H
#define TONN_RUNTIME_RECORDING_H

#include "runtime/objects.h"

/* As the device opens: its limit, and its budgets so far. */
tonn_status tonn_record_device(tonn_device *device);

/* With a `ref` of 0 it was refused, and that is written at once: the program may be about to end.
 */
void tonn_record_request(const tonn_stream *stream, tonn_ref ref, const tonn_pool_request *request);

/* "WORD DEVICE BYTES budget=NAME". TONN_NO_LIMIT is "none", and `budget` may be NULL. */
void tonn_record_change(const tonn_device *device, const char *word, uint64_t bytes,
                        const tonn_budget *budget);
void tonn_record_removal(const tonn_device *device, const tonn_budget *budget);

#endif
