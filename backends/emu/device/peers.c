#include "emu/device/peers.h"

#include "emu/device/faults.h"
#include "emu/device/owners.h"

static size_t route_index(const tonn_driver_device *from, const tonn_driver_device *to)
{
    return from->ordinal * from->driver->machine.device_count + to->ordinal;
}

tonn_status tonn_emu_peer_describe(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                   bool *can_access)
{
    tonn_emu_route route = tonn_emu_route_of(&driver->machine, from, to);
    *link = (tonn_link)route.link;
    *can_access = route.can_access;
    return TONN_OK;
}

tonn_status tonn_emu_peer_enable(tonn_driver_device *from, tonn_driver_device *to)
{
    tonn_status status = tonn_emu_check_alive(from);
    if (status != TONN_OK || (status = tonn_emu_check_alive(to)) != TONN_OK)
        return status;
    if (!tonn_emu_route_of(&from->driver->machine, from->ordinal, to->ordinal).can_access)
        return from->host->fail(TONN_UNSUPPORTED, "the emulated machine has no such access");
    atomic_store(&from->driver->enabled[route_index(from, to)], true);
    return TONN_OK;
}

tonn_status tonn_emu_peer_disable(tonn_driver_device *from, tonn_driver_device *to)
{
    atomic_store(&from->driver->enabled[route_index(from, to)], false);
    return TONN_OK;
}

static tonn_status check_side(const tonn_driver_device *device, const void *memory,
                              bool *is_corrupted)
{
    tonn_emu_owned_range held = tonn_emu_owners_find(device->driver, memory);
    const tonn_driver_device *owner = held.device;
    if (!owner || owner == device || held.is_managed)
        return TONN_OK;
    *is_corrupted |= tonn_emu_link_corrupts(device, owner);
    if (atomic_load(&device->driver->enabled[route_index(device, owner)]))
        return tonn_emu_check_alive(owner);
    return device->host->fail(TONN_INVALID_ARGUMENT,
                              "the memory at %p is of emulated device %zu, to which device %zu has "
                              "no access enabled",
                              memory, owner->ordinal, device->ordinal);
}

tonn_status tonn_emu_check_access(const tonn_driver_device *device, const void *dst,
                                  const void *src, bool *is_corrupted)
{
    *is_corrupted = false;
    tonn_status status = check_side(device, dst, is_corrupted);
    return status == TONN_OK ? check_side(device, src, is_corrupted) : status;
}
