/* Work on a stream: transfers, copies, fills, kernels and host functions.
 *
 * Every piece of work that the library gives a driver goes through tonn_operation_run, which stamps
 * the blocks that it touches. That is what makes their reuse safe. A call of the application's
 * first goes through tonn_operation_issue, once however many pieces it takes, and the race checker
 * sees it there. */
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
    tonn_capture capture; /* zero unless the stream is capturing this work */
    tonn_access *accesses;
    size_t access_count;
    const uint8_t *argument_indexes; /* of the accesses of tonn_run; otherwise NULL */
    /* Hands the work to the driver, with no lock held. NULL if there is nothing to hand over. */
    tonn_status (*queue)(const tonn_operation *operation, const tonn_backend *backend,
                         tonn_driver_stream *stream);
    /* NULL, or a further check of the call. It runs under the lock, before `queue`. */
    tonn_status (*check)(const tonn_operation *operation);
    const void *details; /* for those two */
    /* it races: check it for other errors, which come first, but do not queue it */
    bool is_refused;
    bool is_empty;     /* it moves no bytes, so it is only checked */
    bool reaches_peer; /* other devices' buffers are left to tonn_operation_run_across */
    bool is_proxy_use; /* it only records a use on behalf of another stream; see across.c */
    bool is_queued;    /* set by tonn_operation_run */
    bool runs_host_code;
    bool is_kernel;        /* the guard watches around the ranges that it writes */
    bool blocks;           /* the call returns once the host memory may be used */
    tonn_byte_access host; /* by address */
    tonn_operation *next;  /* in its device's list */
};

/* Checks the ranges, queues the work and stamps its uses. Takes the lock. The caller has pinned the
 * stream. */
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

/* optional.c, for an operation's `queue`. Has the stream call `runner` with an outcome that
 * holds `call`, and which it must end. */
tonn_status tonn_operation_queue_call(const tonn_operation *operation, tonn_driver_stream *native,
                                      tonn_host_function runner, tonn_host_call call);

/* kernel.c */

/* Checks a range that a kernel is given, and finds its size if that was left out. */
tonn_status tonn_kernel_take_use(const tonn_device *device, const tonn_use *use, const char *caller,
                                 tonn_access *out);
/* Issues a kernel on a pinned stream. Its buffers may be on the device's enabled peers. */
tonn_status tonn_kernel_issue(tonn_operation *operation);

/* For an operation's `queue`. */
static inline tonn_view tonn_view_of(const tonn_access *access)
{
    return (tonn_view){access->start.address, access->start.handle, access->start.offset,
                       access->bytes};
}

typedef struct tonn_cpu_kernel {
    tonn_device *device;
    const char *name;
    tonn_site site;
    tonn_host_function function;
    void *user_data;
    const tonn_view *views;
    size_t view_count;
} tonn_cpu_kernel;

/* Runs it now, from a call on an emulated stream. False if that has failed the outcome. */
bool tonn_kernel_emulate(const tonn_cpu_kernel *kernel, tonn_outcome *outcome);

/* For a device that poisons. Fills a buffer from `offset` on, after it was allocated or has grown,
 * or before it is freed. It never changes the last error. Hold no lock. */
void tonn_poison(tonn_stream *stream, tonn_buffer buffer, uint64_t offset, tonn_poisoning why);

/* At close. */
void tonn_guard_destroy(tonn_device *device);
void tonn_peers_destroy(tonn_device *device);

#endif
