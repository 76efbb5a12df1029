#include "memory.h"

#include "common/request.h"
#include "device.h"

#include <inttypes.h>

static tonn_status allocate(const tonn_backend_host *host,
                            const tonn_driver_memory_request *request, void **out)
{
    if (request->flags & TONN_REQUEST_PINNED)
        return GPU_PIN(host, out, request->bytes);
    if (request->flags & TONN_REQUEST_MANAGED)
        return GPU_CALL(host, MallocManaged, out, request->bytes, GPU(MemAttachGlobal));
    return GPU_CALL(host, Malloc, out, request->bytes);
}

tonn_status tonn_gpu_memory_alloc(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request,
                                  tonn_driver_memory *out)
{
    void *address = NULL;
    tonn_status status =
        tonn_plugin_check_flags(device->host, request, TONN_REQUEST_MANAGED | TONN_REQUEST_PINNED);
    if (status == TONN_OK)
        status = GPU_ON(device, allocate(device->host, request, &address));
    if (status == TONN_OK)
        *out = (tonn_driver_memory){address, address};
    return status;
}

void tonn_gpu_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                          tonn_driver_memory memory)
{
    if (request->flags & TONN_REQUEST_PINNED)
        GPU_CLEAN_UP(device, GPU_UNPIN(memory.address));
    else
        GPU_CLEAN_UP(device, GPU_QUIET(Free, memory.address));
}

/* Checks only the first and last byte, because the application's memory may span several of the
 * driver's mappings. */
static tonn_status check_ends(const tonn_driver_device *device, const char *memory, uint64_t bytes)
{
    if (tonn_vendor_device_at(memory) != device->ordinal)
        return device->host->fail(TONN_INVALID_ARGUMENT, "%p is not memory of this device",
                                  (const void *)memory);
    if (tonn_vendor_device_at(memory + bytes - 1) != device->ordinal)
        return device->host->fail(TONN_INVALID_ARGUMENT,
                                  "the memory at %p holds fewer than %" PRIu64 " bytes",
                                  (const void *)memory, bytes);
    return TONN_OK;
}

tonn_status tonn_gpu_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                  uint64_t bytes)
{
    return GPU_ON(device, check_ends(device, start->handle, start->offset + bytes));
}
