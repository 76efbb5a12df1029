/* Every piece of work that the library queues on a stream passes tonn_operation_run, which knows
 * what it reads and writes. Safe reuse of memory hangs on that. */
#ifndef TONN_RUNTIME_OPERATION_H
#define TONN_RUNTIME_OPERATION_H

#include "runtime/objects.h"

/* A range of a buffer. */
typedef struct tonn_access {
    tonn_buffer buffer;
    uint64_t offset;
    uint64_t bytes;
    /* Filled in for `queue`. */
    tonn_ref ref;
    void *memory;
    uint64_t memory_offset;
} tonn_access;

typedef struct tonn_operation tonn_operation;
struct tonn_operation {
    const char *caller; /* the public function, for messages */
    const char *what;   /* "queue a copy" */
    tonn_stream *stream;
    tonn_access *accesses;
    size_t access_count;
    /* Hands the work to the driver, with no lock held. NULL if it is there already. */
    tonn_status (*queue)(const tonn_operation *operation, const tonn_backend *backend,
                         tonn_driver_stream *stream);
    const void *details;  /* for `queue` */
    bool is_empty;        /* it moves no bytes, so it is only checked */
    bool reaches_peer;    /* other devices' buffers are left to tonn_operation_run_across */
    tonn_operation *next; /* in its device's list */
};

/* Checks the stream and the ranges, queues the work and notes its uses. Takes the lock. */
tonn_status tonn_operation_run(tonn_operation *operation);

/* The same where some buffers are on peers, whose links the caller holds and whose handles it has
 * checked. On each such device a witness waits for the work, and so stands in that pool as the
 * buffers' user: `witness` on its own device, if it is not NULL, and elsewhere the stream's proxy.
 */
tonn_status tonn_operation_run_across(tonn_operation *operation, tonn_stream *witness);

tonn_status tonn_check_range(const tonn_access *access, uint64_t buffer_bytes, const char *caller);

#endif
