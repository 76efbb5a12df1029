/* Access from one device to another's memory. */
#ifndef TONN_GPU_PEERS_H
#define TONN_GPU_PEERS_H

#include <tonnage/backend.h>

tonn_status tonn_gpu_peer_describe(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                   bool *can_access);
tonn_status tonn_gpu_peer_enable(tonn_driver_device *from, tonn_driver_device *to);
tonn_status tonn_gpu_peer_disable(tonn_driver_device *from, tonn_driver_device *to);

/* Call when the device closes. Peer access stays enabled, because the application may have come to
 * rely on it. */
void tonn_gpu_peers_release(tonn_driver_device *device);

#endif
