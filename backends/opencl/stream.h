/* Streams: an in-order queue, and what the plugin keeps beside it. */
#ifndef TONN_OPENCL_STREAM_H
#define TONN_OPENCL_STREAM_H

#include "device.h"
#include "journal.h"
#include "runner.h"

#include <stdatomic.h>

/* Lock order: submit_lock, then the journal's or the runner's, then the serial lock. */
struct tonn_driver_stream {
    tonn_driver_device *device;
    const tonn_cl_api *api;
    cl_command_queue queue;
    atomic_size_t references; /* the core holds one, and so does each event */
    /* Keeps the journal in the same order as the queue, keeps other work from being queued between
     * a host function's marker and its gate, and guards `runner`. Calls that must not block do not
     * take it, because a driver may block inside a transfer. */
    pthread_mutex_t submit_lock;
    tonn_cl_runner *runner; /* NULL until the first host function */
    tonn_cl_journal journal;
};

tonn_status tonn_cl_stream_create(tonn_driver_device *device, tonn_driver_stream **out);
tonn_status tonn_cl_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                  tonn_driver_stream **out);
void tonn_cl_stream_destroy(tonn_driver_stream *stream);
void *tonn_cl_stream_native(tonn_driver_stream *stream);

void tonn_cl_stream_retain(tonn_driver_stream *stream);
void tonn_cl_stream_release(tonn_driver_stream *stream);

/* Flushes the queue. The work is already queued and cannot be taken back, so a failure is recorded
 * in the journal. */
void tonn_cl_stream_flush(tonn_driver_stream *stream);

#endif
