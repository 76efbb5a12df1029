/* Compiles a program with clang. One pass checks it as OpenCL C 1.2. The other builds the C++ that
 * CUDA and HIP get into a shared library, in which every access to memory calls the emulator. */
#ifndef TONN_EMU_COMPILE_CLANG_H
#define TONN_EMU_COMPILE_CLANG_H

#include <tonnage/backend.h>

/* The bytes of an ELF file, from malloc. */
typedef struct {
    char *start;
    size_t bytes;
} tonn_emu_image;

/* Call with cancellation disabled. Fails as program_build does, or with TONN_UNAVAILABLE. */
tonn_status tonn_emu_compile(const tonn_backend_host *host, const char *source,
                             tonn_emu_image *out);

#endif
