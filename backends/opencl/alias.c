#include "alias.h"

#include "device.h"

#include <inttypes.h>

typedef struct {
    cl_mem root; /* the buffer itself, or its parent if it is a sub-buffer */
    size_t origin;
    size_t bytes;
    cl_mem_flags flags;
} placement;

/* Wrapped memory may be a sub-buffer, and that cannot have sub-buffers of its own. */
static tonn_status find_placement(const tonn_cl_api *api, cl_mem memory, placement *out)
{
#define ASK(name, type, member)                                                                    \
    TONN_CL_CHECK(api, clGetMemObjectInfo, memory, name, sizeof(type), &out->member, NULL)
    tonn_status status = ASK(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, root);
    if (status == TONN_OK)
        status = ASK(CL_MEM_SIZE, size_t, bytes);
    if (status == TONN_OK && out->root && (status = ASK(CL_MEM_OFFSET, size_t, origin)) == TONN_OK)
        status = ASK(CL_MEM_FLAGS, cl_mem_flags, flags);
#undef ASK
    out->root = out->root ? out->root : memory;
    /* Only the access flags may be passed on. A sub-buffer inherits the rest. */
    out->flags &= CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                  CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
    return status;
}

tonn_status tonn_cl_alias_create(tonn_driver_device *device, const tonn_driver_location *start,
                                 uint64_t bytes, void **out)
{
    const tonn_cl_api *api = &device->api;
    placement whole = {0};
    tonn_status status = find_placement(api, start->handle, &whole);
    if (status != TONN_OK)
        return status;
    if (bytes == whole.bytes) {
        *out = start->handle;
        return TONN_CL_CHECK(api, clRetainMemObject, start->handle);
    }
    /* Not every driver checks this, and some fail only when a kernel is queued. */
    const cl_buffer_region region = {whole.origin + (size_t)start->offset, (size_t)bytes};
    uint64_t alignment = device->properties->info.alignment_bytes;
    if (region.origin % alignment)
        return api->host->fail(TONN_INVALID_ARGUMENT,
                               "it must start at a multiple of %" PRIu64 " bytes, and is %" PRIu64
                               " past one; align it, or pass the offset to the kernel",
                               alignment, region.origin % alignment);
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(api);
    *out =
        clCreateSubBuffer(whole.root, whole.flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    return tonn_cl_check(api, "clCreateSubBuffer", tonn_cl_leave(api, error));
}

/* The driver keeps it until the commands that use it have run. */
void tonn_cl_alias_release(tonn_driver_device *device, void *alias)
{
    TONN_CL_CALL(&device->api, clReleaseMemObject, alias);
}
