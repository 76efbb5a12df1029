/* The work that a stream can be given: transfers, fills and host functions. */
#ifndef TONN_EMU_STREAM_WORK_H
#define TONN_EMU_STREAM_WORK_H

#include <tonnage/backend.h>

tonn_status tonn_emu_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                           const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_emu_read(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_emu_copy(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const tonn_driver_location *src, uint64_t bytes);
tonn_status tonn_emu_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                          const void *pattern, size_t pattern_bytes, uint64_t bytes);
tonn_status tonn_emu_call(tonn_driver_stream *stream, tonn_host_function function, void *user_data);

bool tonn_emu_kernel_run(tonn_driver_device *device, tonn_host_function kernel, void *user_data,
                         const tonn_view *views, size_t view_count, tonn_driver_overrun *out);

tonn_status tonn_emu_memory_mark(tonn_driver_stream *stream, const tonn_driver_location *location,
                                 uint64_t bytes, bool is_live);

/* Says that the kernel on this thread can write only its views. */
void tonn_emu_note_contained_kernel(void);

#endif
