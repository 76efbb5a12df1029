/* Events. An event is a point in a stream and, if it is timed, a timestamp. */
#ifndef TONN_VULKAN_EVENT_H
#define TONN_VULKAN_EVENT_H

#include "api.h"

tonn_status tonn_vk_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out);
tonn_status tonn_vk_event_query(tonn_driver_event *event, bool *done);
tonn_status tonn_vk_event_sync(tonn_driver_event *event);
tonn_status tonn_vk_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end, double *out);
void tonn_vk_event_release(tonn_driver_event *event);
tonn_status tonn_vk_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event);

#endif
