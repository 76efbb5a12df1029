/* Streams, the plugin's own and the application's. */
#ifndef TONN_GPU_STREAM_H
#define TONN_GPU_STREAM_H

#include "device.h"

struct tonn_driver_stream {
    tonn_driver_device *device;
    GPU(Stream_t) native;
    uint64_t thread; /* for a per-thread default stream, its thread; otherwise 0 */
    /* On HIP an event becomes unusable if its stream is destroyed or starts capturing. So a lent
     * stream's events are recorded on this stream of our own, which first waits for the lent
     * one. */
    tonn_driver_stream *event_stream;
    tonn_driver_stream *next_spare;
};

tonn_status tonn_gpu_stream_create(tonn_driver_device *device, tonn_driver_stream **out);
void tonn_gpu_stream_destroy(tonn_driver_stream *stream);
tonn_status tonn_gpu_stream_sync(tonn_driver_stream *stream);
void *tonn_gpu_stream_native(tonn_driver_stream *stream);
void tonn_gpu_streams_drop_spares(tonn_driver_device *device);

tonn_status tonn_gpu_stream_borrow(tonn_driver_device *device, void *native_stream, uint32_t flags,
                                   tonn_driver_stream **out);
tonn_status tonn_gpu_stream_identify(tonn_driver_device *device, void *native_stream, uint64_t *id);
void tonn_gpu_stream_return(tonn_driver_stream *stream);
tonn_status tonn_gpu_stream_check(tonn_driver_stream *stream, uint64_t *capture_id);
tonn_status tonn_gpu_graph_watch(tonn_driver_stream *stream, tonn_host_function gone,
                                 void *user_data);

#endif
