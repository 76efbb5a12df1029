/* Checking a memory request's flags. */
#ifndef TONN_COMMON_REQUEST_H
#define TONN_COMMON_REQUEST_H

#include <inttypes.h>
#include <tonnage/backend.h>

/* TONN_UNSUPPORTED if the request has a flag outside `supported`. Ignoring one would hand a newer
 * core the wrong kind of memory. */
static inline tonn_status tonn_plugin_check_flags(const tonn_backend_host *host,
                                                  const tonn_driver_memory_request *request,
                                                  uint64_t supported)
{
    uint64_t others = request->flags & ~supported;
    if (!others)
        return TONN_OK;
    host->fail(TONN_UNSUPPORTED, "this plugin does not support the memory request flags 0x%" PRIx64,
               others);
    return TONN_UNSUPPORTED;
}

#endif
