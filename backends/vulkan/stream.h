/* The backend's operations on streams, and the work that only the host takes part in. */
#ifndef TONN_VULKAN_STREAM_H
#define TONN_VULKAN_STREAM_H

#include "steps.h"

tonn_status tonn_vk_stream_create(tonn_driver_device *device, tonn_driver_stream **out);
void tonn_vk_stream_destroy(tonn_driver_stream *stream);
tonn_status tonn_vk_stream_sync(tonn_driver_stream *stream);
tonn_status tonn_vk_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data);
tonn_status tonn_vk_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out);
void tonn_vk_gate_open(tonn_driver_gate *gate);

#endif
