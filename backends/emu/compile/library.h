/* A loaded copy of a compiled program. Each has its own variables, and so its own __local memory.
 */
#ifndef TONN_EMU_COMPILE_LIBRARY_H
#define TONN_EMU_COMPILE_LIBRARY_H

#include "emu/compile/clang.h"
#include "emu/compile/runtime.h"

typedef struct tonn_emu_library {
    struct tonn_emu_library *next; /* for its owner */
    void *handle;
    char *base; /* what the addresses in the file count from */
    tonn_emu_runtime *runtime;
} tonn_emu_library;

/* Loads it from memory, so no folder needs to allow programs to run. */
tonn_status tonn_emu_library_load(const tonn_backend_host *host, tonn_emu_image image,
                                  tonn_emu_library **out);
void tonn_emu_library_unload(tonn_emu_library *library);

#endif
