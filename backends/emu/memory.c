/* Whole allocations, of device memory and of pinned host memory. */
#include "memory.h"

#include "backing.h"
#include "device.h"

#include <inttypes.h>

tonn_status tonn_emu_memory_alloc(tonn_driver_device *device, uint64_t bytes, tonn_memory_kind kind,
                                  void **memory)
{
    tonn_status status = tonn_emu_charge(device, bytes);
    if (status != TONN_OK)
        return status;
    void *block = tonn_emu_block_create(bytes, device->model->info.alignment_bytes);
    if (block && kind != TONN_MEMORY_MANAGED && !tonn_emu_owners_add(device, block, bytes)) {
        tonn_emu_block_destroy(block, bytes);
        block = NULL;
    }
    if (!block) {
        tonn_emu_refund(device, bytes);
        return device->host->fail(TONN_OUT_OF_HOST_MEMORY,
                                  "the host would not lend %" PRIu64 " bytes to the emulated "
                                  "device; see ulimit -v and vm.overcommit_memory",
                                  bytes);
    }
    *memory = block;
    return TONN_OK;
}

void tonn_emu_memory_free(tonn_driver_device *device, void *memory, uint64_t bytes)
{
    tonn_emu_owners_remove(device, memory);
    tonn_emu_block_destroy(memory, bytes);
    tonn_emu_refund(device, bytes);
}

/* With no driver to allocate from, an application wraps plain host memory. */
tonn_status tonn_emu_memory_check(tonn_driver_device *device, void *memory, uint64_t bytes)
{
    (void)bytes;
    return memory ? TONN_OK : device->host->fail(TONN_INVALID_ARGUMENT, "the pointer is null");
}

tonn_status tonn_emu_host_alloc(tonn_driver_device *device, uint64_t bytes, void **handle,
                                void **pointer)
{
    /* Nothing is really pinned, but what no driver could pin is refused. */
    void *block = bytes <= tonn_emu_physical_bytes()
                      ? tonn_emu_block_create(bytes, TONN_EMU_ALIGNMENT_BYTES)
                      : NULL;
    if (!block)
        return device->host->fail(TONN_OUT_OF_HOST_MEMORY, "the host cannot pin %" PRIu64 " bytes",
                                  bytes);
    *handle = block;
    *pointer = block;
    return TONN_OK;
}

void tonn_emu_host_free(tonn_driver_device *device, void *handle, void *pointer, uint64_t bytes)
{
    (void)device;
    (void)handle;
    tonn_emu_block_destroy(pointer, bytes);
}
