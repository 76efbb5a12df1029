/* tonn_write and tonn_read, for other public calls that are made of them. */
#ifndef TONN_RUNTIME_TRANSFER_H
#define TONN_RUNTIME_TRANSFER_H

#include "runtime/operation.h"

/* The access's mode says which way the bytes go. */
tonn_status tonn_transfer(tonn_stream *stream, tonn_access access, const void *host, bool blocks,
                          const char *caller, tonn_site site);

static inline tonn_access tonn_access_of(tonn_buffer buffer, uint64_t offset, uint64_t bytes,
                                         uint64_t mode)
{
    return (tonn_access){.buffer = buffer, .offset = offset, .bytes = bytes, .mode = mode};
}

#endif
