#include "peers.h"

#include "device.h"
#include "pages.h"

#include <stdlib.h>

/* Peer access is process-wide, so all tonnage contexts share one counted record for each pair. */
typedef struct tonn_gpu_link {
    struct tonn_gpu_link *next;
    gpu_context from;
    gpu_context to;
    size_t user_count;
    bool is_ours; /* we enabled it, not the application */
} shared_link;

static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;
static shared_link *links;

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

/* Call the next three functions with links_lock held. */
static tonn_status acquire_link(tonn_driver_device *from, const tonn_driver_device *to)
{
    shared_link *link = links;
    while (link && (link->from != from->context || link->to != to->context))
        link = link->next;
    shared_link *made = link ? NULL : malloc(sizeof *made);
    if (!link && !made)
        return tonn_gpu_no_host_memory(from->host, "a link");
    bool changed = false;
    tonn_status status =
        GPU_ON(from, tonn_vendor_set_peer_access(from->host, to->context, true, &changed));
    if (status != TONN_OK) {
        free(made);
        return status;
    }
    if (made) {
        *made = (shared_link){.next = links, .from = from->context, .to = to->context};
        link = links = made;
    }
    link->user_count++;
    link->is_ours |= changed;
    from->peers[to->ordinal].link = link;
    return TONN_OK;
}

static void drop_reference(tonn_gpu_peer *peer)
{
    shared_link *link = peer->link;
    peer->link = NULL;
    if (!link || --link->user_count)
        return;
    shared_link **at = &links;
    while (*at != link)
        at = &(*at)->next;
    *at = link->next;
    free(link);
}

static tonn_status release_link(tonn_driver_device *from, const tonn_driver_device *to)
{
    tonn_gpu_peer *peer = &from->peers[to->ordinal];
    tonn_status status = TONN_OK;
    bool changed;
    if (peer->link && peer->link->is_ours && peer->link->user_count == 1)
        status =
            GPU_ON(from, tonn_vendor_set_peer_access(from->host, to->context, false, &changed));
    if (status == TONN_OK)
        drop_reference(peer);
    return status;
}

tonn_status tonn_gpu_peer_enable(tonn_driver_device *from, tonn_driver_device *to)
{
    pthread_mutex_lock(&links_lock);
    tonn_status status = from->peers[to->ordinal].link ? TONN_OK : acquire_link(from, to);
    if (status == TONN_OK && (status = tonn_gpu_pages_share(to, from->ordinal, true)) != TONN_OK)
        (void)release_link(from, to);
    pthread_mutex_unlock(&links_lock);
    return status;
}

tonn_status tonn_gpu_peer_disable(tonn_driver_device *from, tonn_driver_device *to)
{
    pthread_mutex_lock(&links_lock);
    tonn_status status = tonn_gpu_pages_share(to, from->ordinal, false);
    if (status == TONN_OK)
        status = release_link(from, to);
    pthread_mutex_unlock(&links_lock);
    return status;
}

void tonn_gpu_peers_release(tonn_driver_device *device)
{
    pthread_mutex_lock(&links_lock);
    for (int i = 0; i < device->device_count; i++)
        drop_reference(&device->peers[i]);
    pthread_mutex_unlock(&links_lock);
}
