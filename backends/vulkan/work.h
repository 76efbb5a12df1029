/* Transfers, copies and launches. */
#ifndef TONN_VULKAN_WORK_H
#define TONN_VULKAN_WORK_H

#include "steps.h"

/* Locks the stream, and gives the place for one operation's commands. On success, follow it with
 * tonn_vk_operation_end, which counts as tonn_vk_steps_count does. */
tonn_status tonn_vk_operation_begin(tonn_driver_stream *stream, tonn_vk_recorder *out);
void tonn_vk_operation_end(tonn_driver_stream *stream, uint64_t operation_count,
                           uint64_t work_bytes);

/* It serves as write, read and copy. */
tonn_status tonn_vk_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_vk_copy_rows(tonn_driver_stream *stream, const tonn_driver_location *dst,
                              const tonn_driver_location *src, uint64_t row_bytes,
                              uint64_t row_count);
tonn_status tonn_vk_stream_launch(tonn_driver_stream *stream, const tonn_driver_launch *launch);

#endif
