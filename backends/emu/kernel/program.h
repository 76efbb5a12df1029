/* Programs from source. The devices of a context share each one, so it is compiled only once. */
#ifndef TONN_EMU_KERNEL_PROGRAM_H
#define TONN_EMU_KERNEL_PROGRAM_H

#include "emu/device/state.h"

tonn_status tonn_emu_program_build(tonn_driver_device *device, const char *source,
                                   tonn_driver_program **out, size_t *kernel_count);
void tonn_emu_program_describe(tonn_driver_program *program, size_t kernel,
                               tonn_driver_kernel *out);
void tonn_emu_program_destroy(tonn_driver_program *program);
tonn_status tonn_emu_program_run(tonn_driver_stream *stream, const tonn_driver_run *run);

/* Call once every program has been destroyed. */
void tonn_emu_programs_destroy(tonn_emu_programs *programs);

#endif
