/* From a buffer's handle to its device and its block. */
#ifndef TONN_RUNTIME_BUFFER_H
#define TONN_RUNTIME_BUFFER_H

#include "runtime/objects.h"

static inline tonn_status tonn_buffer_refuse_stale(tonn_buffer buffer, const char *caller)
{
    return TONN_FAIL(TONN_STALE_HANDLE,
                     "%s: buffer %#llx was freed already, or is not of this context", caller,
                     (unsigned long long)buffer.id);
}

/* The device whose tag the handle carries, or NULL. The buffer may still be stale. */
static inline tonn_device *tonn_buffer_home(tonn_context *context, tonn_buffer buffer)
{
    size_t index = (size_t)tonn_id_tag(buffer.id) - context->first_tag;
    return index < context->device_count ? &context->devices[index] : NULL;
}

/* Refuses a size that no object can have, as a negative number turns into. */
static inline tonn_status tonn_check_size(size_t bytes, const char *caller)
{
    if (bytes <= PTRDIFF_MAX)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: %zu bytes cannot be a size; was it negative, or did it overflow?", caller,
                     bytes);
}

/* Describes a buffer that is not the zero buffer. Takes its device's lock. */
tonn_status tonn_buffer_inspect(tonn_context *context, tonn_buffer buffer, const char *caller,
                                tonn_buffer_info *out);

#endif
