/* An open device. Each has its own context, because a shared context may keep a copy of a buffer on
 * every device. */
#ifndef TONN_OPENCL_DEVICE_H
#define TONN_OPENCL_DEVICE_H

#include "properties.h"

#include <pthread.h>
#include <stdatomic.h>

struct tonn_driver_device {
    tonn_cl_api api;
    const tonn_cl_properties *properties;
    cl_context context;
    /* The queue that commits and maps memory, so that neither waits behind a stream's work. The
     * lock keeps it to one command at a time, because a failed command may fail those queued after
     * it. */
    cl_command_queue service_queue;
    pthread_mutex_t service_lock;
    /* A completed event, which goes in the wait list of every read and write. With an empty list,
     * Intel's driver moves the bytes inside the call, ahead of earlier work in the queue. */
    cl_event completed;
    atomic_bool clock_has_advanced; /* it has been seen to advance */
};

tonn_status tonn_cl_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
tonn_status tonn_cl_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                  tonn_driver_device **out);
void tonn_cl_device_close(tonn_driver_device *device);
void *tonn_cl_device_native(tonn_driver *driver, size_t ordinal);
void *tonn_cl_device_context(tonn_driver_device *device);

/* Creates an in-order queue. */
tonn_status tonn_cl_queue_create(tonn_driver_device *device, cl_command_queue_properties properties,
                                 cl_command_queue *out);

#endif
