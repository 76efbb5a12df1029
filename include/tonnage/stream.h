/* Streams. A stream is a queue of work that runs in order on one device. */
#ifndef TONNAGE_STREAM_H
#define TONNAGE_STREAM_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Returns the device's default stream, which is valid as long as the context. Unlike CUDA's legacy
 * default stream, it does not synchronize with other streams. */
TONN_API tonn_status tonn_device_stream(tonn_device *device, tonn_stream **out);

/* Creates a stream, which you must destroy. It does not synchronize with other streams. */
TONN_API tonn_status tonn_stream_create(tonn_device *device, tonn_stream **out);

/* Destroys a stream without waiting for it. Its queued work still runs, and its buffers stay valid.
 * `stream` may be NULL. Destroying a default stream gives TONN_INVALID_ARGUMENT.
 *
 * If another thread is making a call on the stream, that call either completes, or does nothing and
 * returns TONN_STALE_HANDLE. For a lent stream, this function waits until such calls have finished
 * with the native stream, so that you can destroy that afterwards. It does not wait for a sync, or
 * for an allocation that is waiting for room. */
TONN_API tonn_status tonn_stream_destroy(tonn_stream *stream);

/* Returns NULL for a NULL stream. */
TONN_API tonn_device *tonn_stream_device(const tonn_stream *stream);

/* Blocks until the work that is queued on the stream has run. It returns an error if that work
 * failed, or if work that the stream waited for did. Later calls on any stream are ordered after
 * it.
 *
 * On the emulator, a kernel's failure propagates to every event and wait that follows it, on any
 * device. Each stream that it reaches reports it once, at its next sync, tonn_read or tonn_write,
 * and then works normally. If no call reports it, tonn_close does. */
TONN_API tonn_status tonn_stream_sync(tonn_stream *stream);

/* Makes later work on `waiter` run after the work that is queued on `other` now. They may be any
 * two streams of a context. If they are on different backends, the call blocks unless the waiter's
 * device has TONN_CAN_GATE. */
TONN_API tonn_status tonn_stream_wait(tonn_stream *waiter, tonn_stream *other);

/* A host function may run on any thread. It must not call tonnage or the driver, or end its thread.
 * It must not wait for another host function, because CUDA may run those of all streams one at a
 * time. If it throws a C++ exception, that is discarded, and reported in the same way as a kernel's
 * failure on the emulator. */
typedef void (*tonn_host_function)(void *user_data);

/* Queues a host function, which runs after the stream's earlier work and before its later work.
 * `user_data` must stay valid until it has run. */
TONN_API tonn_status tonn_stream_call(tonn_stream *stream, tonn_host_function function,
                                      void *user_data);

/* Returns the driver's own handle, which the library still owns: a non-blocking cudaStream_t or
 * hipStream_t, or an in-order cl_command_queue. From then on, the pool assumes that the stream may
 * have work that tonnage did not queue. Do not capture a graph on it; lend a stream for that. On a
 * real backend the race checker stops judging it, unless you lend the handle with
 * TONN_LEND_CHECKED.
 *
 * On Vulkan it is NULL, because streams share queues. Use tonn_submit there. */
TONN_API tonn_status tonn_stream_native(tonn_stream *stream, void **out);

TONN_END_DECLS

#endif
