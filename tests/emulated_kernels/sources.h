/* Short forms for running source on the emulator. A missing compiler fails these cases. */
#ifndef TONN_TESTS_EMULATED_KERNELS_SOURCES_H
#define TONN_TESTS_EMULATED_KERNELS_SOURCES_H

#include "support/programs.h"

/* `options` come after backend=emu. */
fixture open_emulator(const char *options);

tonn_status compile_status(const fixture *f, const char *source);
tonn_program *compiled(const fixture *f, const char *source);

/* Checks that the stream's work fails, and says this about the kernel. */
void check_reported(const fixture *f, const char *kernel, const char *message);

#endif
