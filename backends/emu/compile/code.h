/* Finds what is not portable and only shows in the compiled code. */
#ifndef TONN_EMU_COMPILE_CODE_H
#define TONN_EMU_COMPILE_CODE_H

#include <tonnage/backend.h>

/* `code` is unoptimized LLVM assembly. Fails with TONN_INVALID_ARGUMENT if a function is recursive,
 * calls one that is never defined, or uses long long or a vector type. */
tonn_status tonn_emu_code_check(const tonn_backend_host *host, const char *code);

#endif
