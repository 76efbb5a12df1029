#include "peers.h"

#include "device.h"
#include "pages.h"

tonn_status tonn_gpu_peer_describe(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                   bool *can_access)
{
    const tonn_backend_host *host = driver->devices[from].host;
    int count = 0, possible = 0;
    tonn_status status = tonn_vendor_start(host, &count); /* fails once the runtime has unloaded */
    if (status == TONN_OK)
        status = GPU_CALL(host, DeviceCanAccessPeer, &possible, (int)from, (int)to);
    if (status != TONN_OK)
        return status;
    *can_access = possible != 0;
    *link = tonn_vendor_link((int)from, (int)to);
    return TONN_OK;
}

static tonn_status withdraw(tonn_driver_device *from, const tonn_driver_device *to)
{
    bool *enabled_here = &from->peers[to->ordinal].enabled_here;
    bool changed;
    if (!*enabled_here)
        return TONN_OK;
    tonn_status status =
        GPU_ON(from, tonn_vendor_set_peer_access(from->host, to->place, false, &changed));
    *enabled_here = status != TONN_OK;
    return status;
}

tonn_status tonn_gpu_peer_enable(tonn_driver_device *from, tonn_driver_device *to)
{
    bool changed = false;
    tonn_status status =
        GPU_ON(from, tonn_vendor_set_peer_access(from->host, to->place, true, &changed));
    if (status != TONN_OK)
        return status;
    from->peers[to->ordinal].enabled_here |= changed;
    status = tonn_gpu_pages_share(to, from->ordinal, true);
    if (status != TONN_OK)
        (void)withdraw(from, to);
    return status;
}

tonn_status tonn_gpu_peer_disable(tonn_driver_device *from, tonn_driver_device *to)
{
    tonn_status status = tonn_gpu_pages_share(to, from->ordinal, false);
    return status == TONN_OK ? withdraw(from, to) : status;
}
