/* Spreading work over devices: choosing a device for one allocation, and splitting an index
 * range. */
#ifndef TONNAGE_PLACEMENT_H
#define TONNAGE_PLACEMENT_H

#include <tonnage/buffer.h>

TONN_BEGIN_DECLS

/* Except for NAMED and CALLBACK, a policy tries the next best device when one is full. Integrated
 * GPUs come after all discrete ones, and CPU devices last, unless the device is `device` itself. */
typedef enum tonn_policy {
    TONN_POLICY_MOST_FREE = 0,   /* the most free within its budget; cache counts as free */
    TONN_POLICY_ROUND_ROBIN = 1, /* the candidate whose last turn was longest ago */
    TONN_POLICY_NAMED = 2,       /* only `device` */
    TONN_POLICY_NEAR = 3,        /* `device`, then its peers, best link first, then any */
    TONN_POLICY_CALLBACK = 4     /* only the device that `choose` returns */
} tonn_policy;

/* This runs on the allocating thread, and may call tonnage. If it returns NULL, the allocation
 * fails with TONN_OVER_BUDGET. */
typedef tonn_device *(*tonn_choose_function)(size_t bytes, void *user_data);

typedef struct tonn_placement {
    size_t struct_size;
    tonn_device *device;
    tonn_choose_function choose;
    void *user_data;
    /* The streams to choose among, in order. By default they are all the devices' default
     * streams. */
    tonn_stream *const *streams;
    size_t stream_count;
    uint64_t policy; /* a tonn_policy */
} tonn_placement;

/* Like tonn_alloc_with, on a stream that the policy chooses and that is returned in `stream`.
 * `placement`, `options` and `stream` may be NULL. An arena in `options` leaves only the streams of
 * its device as candidates. If every candidate is full, the error is the one from the first choice.
 * Errors: TONN_UNAVAILABLE if the context has no devices. */
TONN_API tonn_status tonn_alloc_placed(tonn_context *context, size_t bytes,
                                       const tonn_placement *placement,
                                       const tonn_alloc_options *options, tonn_stream **stream,
                                       tonn_buffer *out);

typedef struct tonn_range {
    uint64_t first;
    uint64_t count;
} tonn_range;

typedef struct tonn_split_options {
    size_t struct_size;
    const double *weights; /* one for each part, none negative; NULL for equal parts */
    uint64_t alignment;    /* each non-empty part starts at a multiple of this; any number */
} tonn_split_options;

/* Splits [0, count) into 1 to 1,024 contiguous parts, and writes their ranges to `out` in order.
 * `options` may be NULL.
 *
 * Each part gets its share of the range, in units of the alignment. The shares with the largest
 * remainders are rounded up, earlier parts first if they are equal, and the others are rounded
 * down. For example, 10 items in 3 parts are split 4, 3, 3. */
TONN_API tonn_status tonn_range_split(uint64_t count, size_t part_count,
                                      const tonn_split_options *options, tonn_range *out);

TONN_END_DECLS

#endif
