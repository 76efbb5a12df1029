/* Streams: a queue of tasks, and the thread that runs them. Tasks are numbered from 1 as they are
 * queued; that number, the ticket, names a point in the stream. */
#ifndef TONN_EMU_STREAM_STREAM_H
#define TONN_EMU_STREAM_STREAM_H

#include "emu/stream/queue.h"

tonn_status tonn_emu_stream_create(tonn_driver_device *device, tonn_driver_stream **out);
void tonn_emu_stream_destroy(tonn_driver_stream *stream);
tonn_status tonn_emu_stream_sync(tonn_driver_stream *stream);
void *tonn_emu_stream_native(tonn_driver_stream *stream);
tonn_status tonn_emu_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                   tonn_driver_stream **out);
tonn_status tonn_emu_stream_check(tonn_driver_stream *stream, uint64_t *capture_id);

tonn_driver_device *tonn_emu_stream_device(const tonn_driver_stream *stream);

/* A retained stream can be asked about its tickets after it is destroyed. */
void tonn_emu_stream_retain(tonn_driver_stream *stream);
void tonn_emu_stream_release(tonn_driver_stream *stream);

/* Fails with TONN_OUT_OF_HOST_MEMORY, and names `what` in the message. */
tonn_status tonn_emu_stream_no_memory(const tonn_driver_stream *stream, const char *what);

/* Queues a task, or fails and leaves it with the caller. Never waits. `ticket` may be NULL. */
tonn_status tonn_emu_stream_submit(tonn_driver_stream *stream, tonn_emu_task *task,
                                   uint64_t *ticket);

tonn_status tonn_emu_stream_submit_copy(tonn_driver_stream *stream, const void *task,
                                        size_t task_bytes);

/* Whether the queue is far longer than throttling would let it grow. */
bool tonn_emu_stream_is_backlogged(tonn_driver_stream *stream);

/* Waits while the queue is long, unless it has stalled. */
void tonn_emu_stream_throttle(tonn_driver_stream *stream);

/* The last ticket given out; 0, which is always reached, if there was none. */
uint64_t tonn_emu_stream_last_ticket(tonn_driver_stream *stream);
bool tonn_emu_stream_reached(tonn_driver_stream *stream, uint64_t ticket);
void tonn_emu_stream_await(tonn_driver_stream *stream, uint64_t ticket);

/* With `delay`, lets work run until the ticket is reached, but does not wait. Ticket 0 only signals
 * that a task may have become ready. */
void tonn_emu_stream_hurry(tonn_driver_stream *stream, uint64_t ticket);

#endif
