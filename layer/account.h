/* Counts the program's allocations. Each is a dedicated buffer in the layer's context, so the
 * library's budgets, ledger, recorder, leak report and fault counter see it as they see any other.
 */
#ifndef TONN_LAYER_ACCOUNT_H
#define TONN_LAYER_ACCOUNT_H

#include <tonnage/types.h>

#include "next.h"
#include "usage.h"
#include "util/compiler.h"

typedef struct memory_request {
    uint64_t bytes;
    const char *label; /* NULL for a buffer */
    tonn_site site;
} memory_request;

/* One allocation on one device. The library has counted its own, so those get no buffer. */
typedef struct device_charge {
    usage_entry usage;
    tonn_stream *stream;
    tonn_buffer buffer;
} device_charge;

/* Counts the request on each of the devices, and sets `*count` to the charges made. It skips a
 * repeated or unknown device. After a refusal, which is OpenCL's error, refund those charges. */
cl_int account_charge(const cl_device_id *devices, size_t *count, const memory_request *request,
                      device_charge *out);
/* Afterwards the bytes are late frees, until usage_free. */
void account_refund(device_charge *charges, size_t count);

/* The device's budget, and what is left of it. False if it has none. */
bool account_describe(cl_device_id id, uint64_t *budget_bytes, uint64_t *free_bytes);

#endif
