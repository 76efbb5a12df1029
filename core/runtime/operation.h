/* Every piece of work that the library queues on a stream passes tonn_operation_run, which knows
 * what it reads and writes. Safe reuse of memory hangs on that. What the application asks for first
 * passes tonn_operation_issue, once however many pieces it takes; the race checker hangs on that.
 */
#ifndef TONN_RUNTIME_OPERATION_H
#define TONN_RUNTIME_OPERATION_H

#include "runtime/outcome.h"

/* A range of a buffer. */
typedef struct tonn_access {
    tonn_buffer buffer;
    uint64_t offset;
    uint64_t bytes;
    uint64_t mode; /* TONN_READS and TONN_WRITES; 0 if the application does not say */
    /* If it touches only rows of the range; else 0. */
    uint64_t row_bytes;
    uint64_t pitch;
    /* Filled in for `check` and `queue`. */
    tonn_ref ref;
    tonn_driver_location start;
    tonn_touch extent; /* of the whole buffer, for reuse.c */
} tonn_access;

typedef struct tonn_operation tonn_operation;
struct tonn_operation {
    const char *caller; /* the public function, for messages */
    const char *what;   /* "queue a copy" */
    tonn_site site;
    const char *label;
    tonn_stream *stream;
    tonn_access *accesses;
    size_t access_count;
    /* Hands the work to the driver, with no lock held. NULL if it is there already. */
    tonn_status (*queue)(const tonn_operation *operation, const tonn_backend *backend,
                         tonn_driver_stream *stream);
    /* NULL, or what else may be wrong with the call. It runs under the lock, before `queue`. */
    tonn_status (*check)(const tonn_operation *operation);
    const void *details; /* for those two */
    bool is_refused;     /* it races, so it is only searched for other faults, which come first */
    bool is_empty;       /* it moves no bytes, so it is only checked */
    bool reaches_peer;   /* other devices' buffers are left to tonn_operation_run_across */
    bool is_witness;     /* it only stands for work on another stream */
    bool is_queued;      /* set by tonn_operation_run */
    bool runs_host_code;
    bool blocks;          /* the call returns once the host memory may be used */
    tonn_touch host;      /* by address */
    tonn_operation *next; /* in its device's list */
};

/* Checks the ranges, queues the work and notes its uses. Takes the lock. The caller has pinned the
 * stream, unless the operation is empty. */
tonn_status tonn_operation_run(tonn_operation *operation);

/* Has the checker judge it, and then `run` queue it. The first is for a pinned stream. */
tonn_status tonn_operation_issue(tonn_operation *operation,
                                 tonn_status (*run)(tonn_operation *operation));
tonn_status tonn_operation_pin_and_issue(tonn_operation *operation,
                                         tonn_status (*run)(tonn_operation *operation));

/* As tonn_operation_run, where some buffers are on peers, whose links the caller holds and whose
 * handles it has checked. On each such device a witness waits for the work, and so stands in that
 * pool as the buffers' user: `witness` on its own device, if it is not NULL, and elsewhere the
 * stream's proxy.
 */
tonn_status tonn_operation_run_across(tonn_operation *operation, tonn_stream *witness);

/* host_function.c, for an operation's `queue`. Has the stream call `runner` with an outcome that
 * holds `call`, and which it must end. */
tonn_status tonn_operation_queue_call(const tonn_operation *operation, tonn_driver_stream *native,
                                      tonn_host_function runner, tonn_host_call call);

tonn_status tonn_check_range(const tonn_access *access, uint64_t buffer_bytes, const char *caller);

#endif
