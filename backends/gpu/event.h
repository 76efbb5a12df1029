/* Events. On CUDA, released events are kept and recorded again, which does not affect the waits
 * that were already queued on them. */
#ifndef TONN_GPU_EVENT_H
#define TONN_GPU_EVENT_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out);
tonn_status tonn_gpu_event_query(tonn_driver_event *event, bool *done);
tonn_status tonn_gpu_event_sync(tonn_driver_event *event);
tonn_status tonn_gpu_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end,
                                      double *out);
void tonn_gpu_event_release(tonn_driver_event *event);
tonn_status tonn_gpu_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event);

void tonn_gpu_events_drop_spares(tonn_driver_device *device);

#endif
