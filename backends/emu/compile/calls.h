/* Checks who calls whom, which no compiler's front end does. */
#ifndef TONN_EMU_COMPILE_CALLS_H
#define TONN_EMU_COMPILE_CALLS_H

#include <tonnage/backend.h>

/* `code` is unoptimized LLVM assembly. Fails with TONN_INVALID_ARGUMENT if a function is recursive,
 * or calls one that is never defined. */
tonn_status tonn_emu_calls_check(const tonn_backend_host *host, const char *code);

#endif
