/* The application's events. */
#ifndef TONN_RUNTIME_EVENT_H
#define TONN_RUNTIME_EVENT_H

#include "runtime/objects.h"

/* Gives the caller a reference to the event's fence, unless the event is NULL or destroyed. */
tonn_status tonn_event_hold(tonn_event *event, const char *caller, tonn_fence **out);

/* Each takes the device's lock. The wait leaves a failure's words with the driver's. */
void tonn_device_release_fence(tonn_device *device, tonn_fence *fence);
tonn_status tonn_device_await_fence(tonn_device *device, tonn_fence *fence);

void tonn_events_destroy(tonn_device *device);

#endif
