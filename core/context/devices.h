/* A context's devices, from their listing to their end. */
#ifndef TONN_CONTEXT_DEVICES_H
#define TONN_CONTEXT_DEVICES_H

#include "device/device.h"

/* Makes a device for each entry of the context's list, and every room's state for them. After a
 * failure, only tonn_devices_destroy is needed. */
tonn_status tonn_devices_create(tonn_context *context);
/* Gives them their limits and pools, from the options. It calls no driver but to ask. */
tonn_status tonn_devices_configure(tonn_context *context);
/* Waits for all queued work and returns its first failure, then ends the streams and events. */
tonn_status tonn_devices_stop(tonn_context *context);
/* Frees the memory of stopped devices, and closes them. */
void tonn_devices_destroy(tonn_context *context);

#endif
