/* The scripted plugin that shim.h describes. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/shim.h"

static shim state;
static const tonn_backend *emu;
static const tonn_backend_host *core;
static uint64_t page_bytes;

static const char *scripted_option(const tonn_backend_host *host, const char *key)
{
    static _Thread_local char sizes[64];
    (void)host;
    snprintf(sizes, sizeof sizes, "%zux%" PRIu64, state.device_count, state.total_bytes);
    return strcmp(key, "emu.devices") == 0 ? sizes : core->option(core, key);
}

static const char *forward_origin(const tonn_backend_host *host, const char *key, uint32_t *rank)
{
    (void)host;
    return core->option_origin(core, key, rank);
}

static tonn_status open_driver(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    static tonn_backend_host for_emu;
    if (state.absent_reason)
        return host->fail(TONN_UNAVAILABLE, "%s", state.absent_reason);
    core = host;
    for_emu = (tonn_backend_host){sizeof for_emu, host->fail, scripted_option, forward_origin,
                                  host->parse_size};
    return emu->open(&for_emu, out, count);
}

static tonn_status device_describe(tonn_driver *driver, size_t ordinal,
                                   tonn_driver_device_info *out)
{
    const shim_device *script = &state.devices[ordinal];
    tonn_status status = emu->device_describe(driver, ordinal, out);
    page_bytes = out->page_bytes;
    out->type = script->type ? script->type : TONN_DEVICE_GPU;
    snprintf(out->pci_address, sizeof out->pci_address, "%s",
             script->pci_address ? script->pci_address : "");
    memset(out->uuid, script->uuid_byte, sizeof out->uuid);
    if (script->largest_allocation_bytes)
        out->largest_allocation_bytes = script->largest_allocation_bytes;
    out->capabilities &= ~script->hidden_capabilities;
    out->remap_on_request = script->remap_on_request;
    out->unified_memory = script->unified_memory;
    out->free_is_limit = script->free_is_limit;
    return status;
}

static tonn_status device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    (void)driver;
    (void)ordinal;
    *out = state.total_bytes - state.foreign_bytes - state.held_bytes;
    return TONN_OK;
}

static tonn_status device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    state.opened_device_count++;
    return emu->device_open(driver, ordinal, out);
}

static void raise_to(_Atomic uint64_t *peak, uint64_t value)
{
    uint64_t seen = *peak;
    while (seen < value && !atomic_compare_exchange_weak(peak, &seen, value))
        continue;
}

static tonn_status check_room(uint64_t bytes)
{
    if (state.foreign_bytes + state.held_bytes + bytes > state.total_bytes)
        return core->fail(TONN_OUT_OF_MEMORY, "other programs hold the rest");
    return TONN_OK;
}

static tonn_status count_held(tonn_status status, uint64_t bytes)
{
    if (status == TONN_OK)
        raise_to(&state.peak_held_bytes, atomic_fetch_add(&state.held_bytes, bytes) + bytes);
    return status;
}

static tonn_status memory_alloc(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    if (request->flags & TONN_REQUEST_PINNED)
        return emu->memory_alloc(device, request, out);
    uint64_t bytes = request->bytes;
    raise_to(&state.largest_request_bytes, bytes);
    tonn_status status = check_room(bytes);
    return status ? status : count_held(emu->memory_alloc(device, request, out), bytes);
}

static void memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory memory)
{
    emu->memory_free(device, request, memory);
    if (!(request->flags & TONN_REQUEST_PINNED))
        state.held_bytes -= request->bytes;
}

static tonn_status pages_create(tonn_driver_device *device,
                                const tonn_driver_memory_request *request, uint64_t *pages)
{
    uint64_t bytes = request->bytes;
    tonn_status status = check_room(bytes);
    return status ? status : count_held(emu->pages_create(device, request, pages), bytes);
}

static void pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    emu->pages_destroy(device, count, pages);
    state.held_bytes -= count * page_bytes;
}

shim *shim_attach(const tonn_backend *emu_table)
{
    emu = emu_table;
    state.entry = &state.table;
    state.device_count = 1;
    state.total_bytes = UINT64_C(1) << 30;
    state.table = *emu;
    state.table.flags = 0;
    state.table.open = open_driver;
    state.table.device_describe = device_describe;
    state.table.device_free_bytes = device_free_bytes;
    state.table.device_open = device_open;
    state.table.memory_alloc = memory_alloc;
    state.table.memory_free = memory_free;
    state.table.pages_create = pages_create;
    state.table.pages_destroy = pages_destroy;
    return &state;
}

const tonn_backend *tonn_backend_entry(void)
{
    return state.entry;
}
