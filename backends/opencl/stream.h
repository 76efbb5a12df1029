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
    atomic_size_t references; /* the caller's and each event's, which needs the journal */
    /* Keeps the journal in the queue's order, and other work out of a host function's turn. Guards
     * `runner`. Brief calls do without it, since a driver may block in a transfer's call. */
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

/* Starts what was just queued. That cannot be taken back, so a failure goes in the journal. */
void tonn_cl_stream_flush(tonn_driver_stream *stream);

#endif
