/* Sharing a buffer with another process, over a Unix socket. */
#ifndef TONNAGE_SENDING_H
#define TONNAGE_SENDING_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Bits of tonn_buffer_send's `flags`. */
enum {
    TONN_SEND_READ_ONLY = 1 << 0
};

/* Gives the process at the other end of `socket` a buffer's memory, with no copy. The buffer was
 * allocated as `shareable`, or was received, and `stream` is on its device. You keep the buffer,
 * and may send it again, free it or exit at any time, even before it is received. Until you free
 * it, its arena cannot pause. A buffer that you received read-only is always sent read-only.
 *
 * The call first waits for the work on `stream`, and for the buffer's work on every other stream.
 * Ordering any later work between the two processes is up to you.
 *
 * `socket` is a connected Unix socket of any type, blocking or not. While it is full, the call
 * waits, for at most its SO_SNDTIMEO if it has one.
 *
 * Errors: TONN_CLOSED if the other end has closed; TONN_TIMEOUT; TONN_UNSUPPORTED during a capture;
 * TONN_UNAVAILABLE if a shared budget tracks too many sent buffers. */
TONN_API tonn_status tonn_buffer_send(tonn_stream *stream, tonn_buffer buffer, int socket,
                                      uint32_t flags);

/* Receives the next buffer from `socket`, and waits up to `timeout_ms` for it; UINT64_MAX waits
 * forever. `stream` must be on the device that the sender used. You may use the buffer on any
 * stream at once, and must free it. Its pointer differs from the sender's. If it is read-only, any
 * call that would write to it fails with TONN_INVALID_ARGUMENT, and a kernel that does so faults.
 *
 * The buffer is in no arena, and does not count in the context's statistics or its own budgets. In
 * a shared budget it counts once, for as long as any member holds it.
 *
 * A message that is refused has still been read from the socket, and so has any part of one that
 * came before the timeout.
 *
 * Errors: TONN_TIMEOUT; TONN_CLOSED if the other end has closed; TONN_INVALID_ARGUMENT for a
 * message that is damaged, foreign or for another device; TONN_DRIVER_ERROR if the driver refuses
 * its descriptor; TONN_OVER_BUDGET if no member of the shared budget holds the buffer and there is
 * no room for it; TONN_UNAVAILABLE as above; TONN_UNSUPPORTED without TONN_CAN_SEND, during a
 * capture, or for a message of another version. */
TONN_API tonn_status tonn_buffer_receive(tonn_stream *stream, int socket, uint64_t timeout_ms,
                                         tonn_buffer *out);

TONN_END_DECLS

#endif
