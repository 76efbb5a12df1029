/* Lending your own driver context and streams to tonnage, so that it works beside your GPU code. */
#ifndef TONNAGE_LENDING_H
#define TONNAGE_LENDING_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Opens the device in your own CUcontext, cl_context or tonn_vulkan_context, which must stay valid
 * until tonn_close has returned. Programs that use the CUDA runtime do not need this, because
 * tonnage already shares their primary context.
 *
 * Call it before anything else uses the device. Once the device is open, passing a different
 * context gives TONN_INVALID_ARGUMENT. On HIP and the emulator, which have no choice of context, it
 * gives TONN_UNSUPPORTED. */
TONN_API tonn_status tonn_device_lend_context(tonn_device *device, void *native_context);

/* Bits of `flags`. */
enum {
    /* You promise that the stream is not a per-thread default stream, never captures a graph, and
     * exists until tonn_stream_destroy returns. If it is the legacy default stream, no blocking
     * stream may capture a graph either. The stream is then as fast as one that tonnage created. */
    TONN_LEND_STEADY = 1 << 0,
    /* You promise that, while the loan lasts, tonnage's own waits and syncs give the stream all the
     * order with other streams and with the host that its tonnage calls need. The race checker then
     * judges it, and every other tonn_stream with the same native stream. You may still queue
     * native work on it, which is not judged. */
    TONN_LEND_CHECKED = 1 << 1
};

/* Wraps your cudaStream_t, hipStream_t or in-order cl_command_queue in a tonn_stream, which you
 * must destroy. tonn_stream_destroy does not destroy the native stream. The native stream must
 * belong to the device and its context. On CUDA and HIP, NULL is the legacy default stream. On the
 * emulator, lend a handle from tonn_stream_native. Errors: TONN_UNSUPPORTED if the backend cannot
 * use lent streams.
 *
 * Without TONN_LEND_STEADY, tonnage touches the native stream only during calls that you make on
 * this tonn_stream, and each free records an event. That allows the following:
 * - You may destroy the native stream after the last such call. tonn_close waits only for the work
 *   before the stream's last free, transfer, submit or event, so sync any later work first.
 * - It may be the per-thread default stream. Each thread lends its own. Calls on it from another
 *   thread give TONN_INVALID_ARGUMENT, except for tonn_stream_destroy.
 * - It may capture a graph. During the capture you may allocate, free, fill, copy, submit and call
 *   tonn_buffer_use, with buffers of the same device. The same goes for any other lent stream that
 *   joins the capture. Other calls that would queue work or wait give TONN_UNSUPPORTED.
 *
 * Every buffer that one of those calls names belongs to the graph. Freeing it invalidates the
 * handle at once, but its memory stays live until the graph and its copies have been destroyed and
 * their launches have finished. Only the capture itself reuses what it has allocated and freed, and
 * so do later captures in the same arena.
 *
 * If you free an older buffer during the capture, it also stays until you have made a call on the
 * stream since the capture. If that call is tonn_stream_destroy, the native stream must still
 * exist, and for a per-thread stream you must call it on that thread.
 *
 * tonnage cannot track the graph on HIP before 6.2, after a capture has failed, or for a free on
 * the legacy stream. The memory then stays live until tonn_stream_destroy of each stream in the
 * capture, so destroy the graph first. */
TONN_API tonn_status tonn_stream_lend(tonn_device *device, void *native_stream, uint32_t flags,
                                      tonn_stream **out);

/* Like tonn_stream_lend, but the device keeps the stream, and returns it again for the same handle
 * and flags. It is for an allocator hook, which is given a native stream with each call.
 *
 * Call it anew each time, and do not store the result. That makes these safe:
 * - The native stream may be destroyed with work queued, and its handle may pass to a new stream.
 *   The new stream then waits for the old one's frees, and inherits its budget and arena.
 * - The handle of the per-thread default stream gives each thread its own stream.
 *
 * You need not destroy the result, and if you do, the next call lends anew. Past 1,024 streams, the
 * device ends the loan that it was asked for longest ago. It keeps those that are steady, have a
 * budget or an arena, have captured a graph, or were passed to tonn_record_stream. */
TONN_API tonn_status tonn_stream_from_native(tonn_device *device, void *native_stream,
                                             uint32_t flags, tonn_stream **out);

TONN_END_DECLS

#endif
