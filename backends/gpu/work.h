/* The work that a stream can be given: transfers, fills and host functions. */
#ifndef TONN_GPU_WORK_H
#define TONN_GPU_WORK_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                           const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_gpu_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_gpu_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_gpu_copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                               const tonn_driver_location *src, uint64_t row_bytes,
                               uint64_t row_count);
tonn_status tonn_gpu_stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch);
tonn_status tonn_gpu_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const void *pattern, size_t pattern_bytes, uint64_t bytes);
tonn_status tonn_gpu_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data);

#endif
