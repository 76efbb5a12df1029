/* Access from one emulated device to the memory of another. */
#ifndef TONN_EMU_DEVICE_PEERS_H
#define TONN_EMU_DEVICE_PEERS_H

#include <tonnage/backend.h>

tonn_status tonn_emu_peer_describe(tonn_driver *driver, size_t from, size_t to, tonn_link *link,
                                   bool *can_access);
tonn_status tonn_emu_peer_enable(tonn_driver_device *from, tonn_driver_device *to);
tonn_status tonn_emu_peer_disable(tonn_driver_device *from, tonn_driver_device *to);

/* Fails if either side of a copy is on a peer to which `device` has no access enabled. A real
 * driver might silently stage such a copy, or fault. Sets `is_corrupted` if emu.corrupt_link
 * applies. */
tonn_status tonn_emu_check_access(const tonn_driver_device *device, const void *dst,
                                  const void *src, bool *is_corrupted);

#endif
