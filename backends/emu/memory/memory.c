#include "emu/memory/memory.h"

#include "common/request.h"
#include "emu/device/device.h"
#include "emu/device/faults.h"
#include "emu/device/owners.h"
#include "emu/host/backing.h"
#include "emu/hostile/host_writes.h"
#include "emu/hostile/poison.h"
#include "util/numbers.h"

#include <inttypes.h>

/* Extra bytes on each side of an allocation, for redzones. They do not count as used. */
static uint64_t margin_of(const tonn_driver_device *device)
{
    return device->driver->guard || device->driver->poison
               ? tonn_max(device->spec->info.alignment_bytes, tonn_emu_host_page_bytes())
               : 0;
}

static void destroy_block(const tonn_driver_device *device, char *block, uint64_t bytes)
{
    uint64_t margin = margin_of(device);
    tonn_emu_poison_remove_memory(device->driver, block - margin, bytes + 2 * margin);
    tonn_emu_block_destroy(block - margin, bytes + 2 * margin);
}

static void *create_block(const tonn_driver_device *device, uint64_t bytes, bool is_managed)
{
    uint64_t margin = margin_of(device);
    char *padded = tonn_emu_block_create(bytes + 2 * margin, device->spec->info.alignment_bytes);
    if (!padded)
        return NULL;
    char *block = padded + margin;
    if (!tonn_emu_owners_add(device, block, bytes, is_managed)) {
        destroy_block(device, block, bytes);
        return NULL;
    }
    if (is_managed) {
        tonn_emu_poison_fill_fresh(device->driver, block, bytes);
        tonn_emu_poison_add_memory(device->driver, padded, margin);
        tonn_emu_poison_add_memory(device->driver, block + bytes, margin);
    } else {
        tonn_emu_poison_add_memory(device->driver, padded, bytes + 2 * margin);
    }
    return block;
}

static tonn_status allocate_on_device(tonn_driver_device *device, uint64_t bytes, bool is_managed,
                                      tonn_driver_memory *out)
{
    tonn_status status = tonn_emu_charge(device, bytes);
    if (status != TONN_OK)
        return status;
    void *block = create_block(device, bytes, is_managed);
    if (!block) {
        tonn_emu_refund(device, bytes);
        return device->host->fail(TONN_OUT_OF_HOST_MEMORY,
                                  "the host would not lend %" PRIu64 " bytes to the emulated "
                                  "device; see ulimit -v and vm.overcommit_memory",
                                  bytes);
    }
    *out = (tonn_driver_memory){block, block};
    return TONN_OK;
}

/* With no driver to allocate from, an application wraps plain host memory. */
tonn_status tonn_emu_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                  uint64_t bytes)
{
    if (!start->address)
        return device->host->fail(TONN_INVALID_ARGUMENT, "the pointer is null");
    tonn_emu_watch_expose(start->address, bytes);
    return TONN_OK;
}

void tonn_emu_memory_expose(tonn_driver_device *device, void *address, uint64_t bytes)
{
    if (device->driver->watch)
        tonn_emu_watch_expose(address, bytes);
}

static tonn_status allocate_pinned(tonn_driver_device *device, uint64_t bytes,
                                   tonn_driver_memory *out)
{
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    /* Nothing is really pinned, but what no driver could pin is refused. */
    void *block = bytes <= tonn_emu_physical_bytes()
                      ? tonn_emu_block_create(bytes, TONN_EMU_ALIGNMENT_BYTES)
                      : NULL;
    if (!block)
        return device->host->fail(TONN_OUT_OF_MEMORY, "the host cannot pin %" PRIu64 " bytes",
                                  bytes);
    *out = (tonn_driver_memory){block, block};
    return TONN_OK;
}

tonn_status tonn_emu_memory_alloc(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request,
                                  tonn_driver_memory *out)
{
    tonn_status status =
        tonn_plugin_check_flags(device->host, request, TONN_REQUEST_MANAGED | TONN_REQUEST_PINNED);
    if (status != TONN_OK)
        return status;
    if (request->flags & TONN_REQUEST_PINNED)
        return allocate_pinned(device, request->bytes, out);
    return allocate_on_device(device, request->bytes, request->flags & TONN_REQUEST_MANAGED, out);
}

void tonn_emu_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                          tonn_driver_memory memory)
{
    if (request->flags & TONN_REQUEST_PINNED) {
        tonn_emu_block_destroy(memory.address, request->bytes);
        return;
    }
    tonn_emu_owners_remove(device, memory.address);
    destroy_block(device, memory.address, request->bytes);
    tonn_emu_refund(device, request->bytes);
}
