/* Whole allocations, of device memory and of pinned host memory. */
#include "memory.h"

#include "backing.h"
#include "device.h"
#include "util/numbers.h"

#include <inttypes.h>

/* Spare bytes on each side of an allocation, outside its capacity, for canaries and red zones. */
static uint64_t margin_of(const tonn_driver_device *device)
{
    return device->driver->guard || device->driver->poison
               ? tonn_max(device->model->info.alignment_bytes, tonn_emu_host_page_bytes())
               : 0;
}

static void destroy_block(const tonn_driver_device *device, char *block, uint64_t bytes)
{
    uint64_t margin = margin_of(device);
    tonn_emu_poison_depart(device->driver, block - margin, bytes + 2 * margin);
    tonn_emu_block_destroy(block - margin, bytes + 2 * margin);
}

static void *create_block(const tonn_driver_device *device, uint64_t bytes, bool is_managed)
{
    uint64_t margin = margin_of(device);
    char *padded = tonn_emu_block_create(bytes + 2 * margin, device->model->info.alignment_bytes);
    if (!padded)
        return NULL;
    char *block = padded + margin;
    if (!tonn_emu_owners_add(device, block, bytes, is_managed)) {
        destroy_block(device, block, bytes);
        return NULL;
    }
    if (is_managed) {
        tonn_emu_poison_freshen(device->driver, block, bytes);
        tonn_emu_poison_arrive(device->driver, padded, margin);
        tonn_emu_poison_arrive(device->driver, block + bytes, margin);
    } else {
        tonn_emu_poison_arrive(device->driver, padded, bytes + 2 * margin);
    }
    return block;
}

tonn_status tonn_emu_memory_alloc(tonn_driver_device *device, uint64_t bytes, tonn_memory_kind kind,
                                  void **memory)
{
    tonn_status status = tonn_emu_charge(device, bytes);
    if (status != TONN_OK)
        return status;
    void *block = create_block(device, bytes, kind == TONN_MEMORY_MANAGED);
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
    destroy_block(device, memory, bytes);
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
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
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
