/* The failure that every part of the emulator reports. */
#ifndef TONN_EMU_HOST_FAIL_H
#define TONN_EMU_HOST_FAIL_H

#include <tonnage/backend.h>

static inline tonn_status tonn_emu_no_host_memory(const tonn_backend_host *host, const char *what)
{
    host->fail(TONN_OUT_OF_HOST_MEMORY, "the host has no memory for %s", what);
    return TONN_OUT_OF_HOST_MEMORY;
}

#endif
