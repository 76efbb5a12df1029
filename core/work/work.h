/* Every piece of work that the library queues on a stream passes tonn_operation_run, which knows
 * what it reads and writes. Safe reuse of memory hangs on that. What the application asks for first
 * passes tonn_operation_issue, once however many pieces it takes; the race checker hangs on that.
 */
#ifndef TONN_WORK_WORK_H
#define TONN_WORK_WORK_H

#include "buffer/buffer.h"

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
    bool is_proxy_use;   /* it only stands for work on another stream */
    bool is_queued;      /* set by tonn_operation_run */
    bool runs_host_code;
    bool blocks;          /* the call returns once the host memory may be used */
    tonn_touch host;      /* by address */
    tonn_operation *next; /* in its device's list */
};

/* Checks the ranges, queues the work and notes its uses. Takes the lock. The caller has pinned the
 * stream, unless the operation is empty. */
tonn_status tonn_operation_run(tonn_operation *operation);

/* Whether the range lies in a buffer of that size. */
tonn_status tonn_check_range(const tonn_access *access, uint64_t buffer_bytes, const char *caller);

/* tonn_write and tonn_read, as a part of the public function `caller`. The access's mode says which
 * way the bytes go. */
tonn_status tonn_transfer(tonn_stream *stream, tonn_access access, const void *host, bool blocks,
                          const char *caller, tonn_site site);

static inline tonn_access tonn_access_of(tonn_buffer buffer, uint64_t offset, uint64_t bytes,
                                         uint64_t mode)
{
    return (tonn_access){.buffer = buffer, .offset = offset, .bytes = bytes, .mode = mode};
}

/* At close. */
void tonn_peers_destroy(tonn_device *device);

#endif
