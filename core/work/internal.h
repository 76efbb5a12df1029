/* What the files of this folder share. */
#ifndef TONN_WORK_INTERNAL_H
#define TONN_WORK_INTERNAL_H

#include "work/work.h"

/* operation.c */

/* These report the work to the observers, and have `run` queue it unless it races. The first is for
 * a pinned stream, and the second for work that a graph can capture. */
tonn_status tonn_operation_issue(tonn_operation *operation,
                                 tonn_status (*run)(tonn_operation *operation));
tonn_status tonn_operation_pin_and_issue(tonn_operation *operation,
                                         tonn_status (*run)(tonn_operation *operation));

static inline tonn_status tonn_check_mode(const tonn_access *access, bool is_read_only,
                                          const char *caller)
{
    if (!is_read_only || !(access->mode & TONN_WRITES))
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: the buffer was received read-only; write to a copy, or have it sent "
                     "without TONN_SEND_READ_ONLY",
                     caller);
}

static inline tonn_status tonn_refuse_captured_peer(const char *caller)
{
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "%s: the lent stream is capturing a graph, which can use only the buffers of "
                     "its own device; copy the data over before the capture begins",
                     caller);
}

/* across.c. As tonn_operation_run, where some buffers are on peers. The caller holds the links, and
 * has checked the handles. If `outer` is not NULL, it serves as the outer stream on its own
 * device. */
tonn_status tonn_operation_run_across(tonn_operation *operation, tonn_stream *outer);

/* optional.c, for an operation's `queue`. `bytes` may be 0. */
tonn_status tonn_queue_fill(const tonn_backend *backend, tonn_driver_stream *stream,
                            tonn_driver_location dst, uint64_t bytes, const void *pattern,
                            size_t pattern_bytes);

/* inputs.c. The first is false for a buffer that the host or another process may change at any
 * time; hold no lock. The second hashes a use whose mode is TONN_READS, and is otherwise 0. */
bool tonn_input_is_fixed(tonn_context *context, tonn_buffer buffer, const char *caller);
uint64_t tonn_input_hash(const tonn_launch *launch, const uint64_t *modes, size_t use);

/* guard.c. Calls the operation's `queue`, on a device that guards. */
tonn_status tonn_guard_queue(const tonn_operation *operation, const tonn_backend *backend,
                             tonn_driver_stream *stream);

/* sharers.c. Whether anything but the operation's stream may be using the buffer of an access that
 * has been resolved. Needs the lock. */
bool tonn_may_be_used_elsewhere(const tonn_operation *operation, const tonn_access *access);
/* The same for any memory of its device, while the operation is being queued. */
bool tonn_device_may_be_used_elsewhere(const tonn_operation *operation);

/* pinned.c */

/* Records that work just queued on a pinned stream uses the memory at `pointer`, if that is from
 * tonn_host_alloc. If it cannot be recorded, this waits for the work. Takes locks itself. */
tonn_status tonn_host_note_use(tonn_stream *stream, const void *pointer);

/* The location of host memory. It has a handle if this device pinned it. Takes the device's
 * lock. */
tonn_driver_location tonn_host_location(tonn_device *device, const void *pointer, uint64_t bytes);

/* Copies between buffers. A plain one is a copy of one row. */

enum {
    TONN_DST,
    TONN_SRC
};

typedef struct tonn_copy_shape {
    const char *caller;
    tonn_site site;
    tonn_access sides[2]; /* each from its first row's start to its last one's end */
    uint64_t pitches[2];
    uint64_t row_bytes;
    uint64_t row_count;
} tonn_copy_shape;

/* For an operation's `queue`. After a failure, none of the rows is still queued. */
tonn_status tonn_queue_rows(const tonn_operation *operation, const tonn_backend *backend,
                            tonn_driver_stream *stream, tonn_driver_location dst,
                            tonn_driver_location src, uint64_t row_bytes, uint64_t row_count);

/* staged_copy.c. The shape is checked, and `streams` has one for each side: the caller's, which is
 * pinned and on side `own`, and its proxy. */
tonn_status tonn_copy_staged(const tonn_copy_shape *shape, tonn_stream *streams[2], int own);

/* peers.c */

/* Whether work on `from` can reach `to` now, enabling that unless the application has disabled it.
 * If so, the link stays until tonn_peer_release. It never changes the last error. */
bool tonn_peer_acquire(tonn_device *from, tonn_device *to);
/* Keeps all the links of `from` as they are, until tonn_peer_release. */
void tonn_peer_hold(tonn_device *from);
bool tonn_peer_is_enabled(const tonn_device *from, const tonn_device *to);
void tonn_peer_release(tonn_device *from);

/* link_test.c. Beginning allocates what the test needs. That may be refused, so do it before
 * enabling the link. */
typedef struct tonn_link_test tonn_link_test;
tonn_status tonn_link_test_begin(tonn_device *from, tonn_device *to, tonn_link_test **out);
/* Sends data both ways over the link, which the backend has enabled. */
tonn_status tonn_link_test_run(tonn_link_test *test, bool *is_sound);
/* NULL is fine. */
void tonn_link_test_end(tonn_link_test *test);

#endif
