#include "base/structs.h"

#include <string.h>

#include "base/error.h"
#include "util/numbers.h"

enum {
    HEAD_BYTES = sizeof(size_t),
    MOST_STRUCT_BYTES = 4096 /* a larger struct_size is taken to be uninitialized */
};

static size_t size_of(const void *sized)
{
    size_t bytes;
    memcpy(&bytes, sized, sizeof bytes);
    return bytes;
}

tonn_status tonn_struct_check(const void *sized, size_t least_bytes, const char *caller)
{
    size_t bytes = size_of(sized);
    if (bytes >= least_bytes && bytes <= MOST_STRUCT_BYTES)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: struct_size is %zu; set it to the struct's sizeof",
                     caller, bytes);
}

tonn_status tonn_struct_clear(void *out, const char *caller)
{
    if (!out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: out is NULL", caller);
    tonn_status status = tonn_struct_check(out, HEAD_BYTES, caller);
    if (status == TONN_OK)
        memset((char *)out + HEAD_BYTES, 0, size_of(out) - HEAD_BYTES);
    return status;
}

void tonn_struct_store(void *out, const void *value, size_t value_bytes)
{
    memcpy((char *)out + HEAD_BYTES, (const char *)value + HEAD_BYTES,
           tonn_min(size_of(out), value_bytes) - HEAD_BYTES);
}

tonn_status tonn_struct_load(void *value, size_t value_bytes, const void *in, const char *caller)
{
    memset(value, 0, value_bytes);
    tonn_status status = in ? tonn_struct_check(in, HEAD_BYTES, caller) : TONN_OK;
    if (!in || status != TONN_OK)
        return status;
    for (size_t at = value_bytes; at < size_of(in); at++)
        if (((const char *)in)[at])
            return TONN_FAIL(TONN_UNSUPPORTED,
                             "%s: the options set a member that tonnage " TONN_VERSION
                             " does not have; upgrade the library",
                             caller);
    memcpy(value, in, tonn_min(size_of(in), value_bytes));
    return TONN_OK;
}
