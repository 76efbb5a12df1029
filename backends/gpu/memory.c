#include "memory.h"

#include "device.h"

#include <inttypes.h>

tonn_status tonn_gpu_memory_alloc(tonn_driver_device *device, uint64_t bytes, tonn_memory_kind kind,
                                  void **memory)
{
    const tonn_backend_host *host = device->host;
    if (kind == TONN_MEMORY_MANAGED)
        return GPU_ON(device, GPU_CALL(host, MallocManaged, memory, bytes, GPU(MemAttachGlobal)));
    return GPU_ON(device, GPU_CALL(host, Malloc, memory, bytes));
}

void tonn_gpu_memory_free(tonn_driver_device *device, void *memory, uint64_t bytes)
{
    (void)bytes;
    GPU_TIDY(device, GPU_QUIET(Free, memory));
}

/* By its two ends, since the application's memory may span several of the driver's mappings. */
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

tonn_status tonn_gpu_memory_check(tonn_driver_device *device, void *memory, uint64_t bytes)
{
    return GPU_ON(device, check_ends(device, memory, bytes));
}

/* Portable, so that it counts as pinned for the other devices too. */
tonn_status tonn_gpu_host_alloc(tonn_driver_device *device, uint64_t bytes, void **handle,
                                void **pointer)
{
    tonn_status status = GPU_ON(device, GPU_PIN(device->host, pointer, bytes));
    if (status == TONN_OK)
        *handle = *pointer;
    return status == TONN_OUT_OF_MEMORY ? TONN_OUT_OF_HOST_MEMORY : status;
}

void tonn_gpu_host_free(tonn_driver_device *device, void *handle, void *pointer, uint64_t bytes)
{
    (void)handle;
    (void)bytes;
    GPU_TIDY(device, GPU_UNPIN(pointer));
}
