/* Shows the program its budget as the device's memory. */
#include <string.h>

#include "account.h"
#include "session.h"
#include "util/numbers.h"

enum {
    AMD_FREE_KIB = 0x4039 /* one or two of size_t: in all, and in one piece */
};

/* The program's variable may be misaligned. */
static void lower_size(void *value, uint64_t most_bytes)
{
    cl_ulong bytes;
    memcpy(&bytes, value, sizeof bytes);
    bytes = tonn_min(bytes, most_bytes);
    memcpy(value, &bytes, sizeof bytes);
}

static void lower_free_kib(char *values, size_t count, uint64_t free_bytes)
{
    for (size_t i = 0, kib; i < count; i++) {
        memcpy(&kib, values + i * sizeof kib, sizeof kib);
        kib = (size_t)tonn_min(kib, free_bytes / 1024);
        memcpy(values + i * sizeof kib, &kib, sizeof kib);
    }
}

cl_int hook_clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t capacity, void *out,
                            size_t *bytes_out)
{
    session_note_call();
    bool is_about_memory = query == CL_DEVICE_GLOBAL_MEM_SIZE ||
                           query == CL_DEVICE_MAX_MEM_ALLOC_SIZE ||
                           query == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE || query == AMD_FREE_KIB;
    if (!is_about_memory || !out || caller_is_library)
        return next.clGetDeviceInfo(device, query, capacity, out, bytes_out);
    size_t bytes = 0;
    cl_int error = next.clGetDeviceInfo(device, query, capacity, out, &bytes);
    if (error != CL_SUCCESS)
        return error;
    if (bytes_out)
        *bytes_out = bytes;
    bytes = (size_t)tonn_min(bytes, capacity);
    uint64_t budget_bytes, free_bytes;
    if (!account_describe(device, &budget_bytes, &free_bytes))
        return CL_SUCCESS;
    if (query == AMD_FREE_KIB)
        lower_free_kib(out, bytes / sizeof(size_t), free_bytes);
    else if (bytes == sizeof(cl_ulong))
        lower_size(out, budget_bytes);
    return CL_SUCCESS;
}

/* Every program makes this call, so it shows that the layer is in the program's way. */
cl_int hook_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                           cl_device_id *out, cl_uint *count)
{
    session_note_call();
    return next.clGetDeviceIDs(platform, type, capacity, out, count);
}
