/* Sending buffers to other processes, and receiving them. No other folder uses this one. */
#ifndef TONN_SENDING_INTERNAL_H
#define TONN_SENDING_INTERNAL_H

#include <stdio.h>

#include "buffer/buffer.h"
#include "sending/message.h"

static inline tonn_message_end tonn_message_end_of(const tonn_device *device)
{
    const tonn_device_entry *entry = device->entry;
    tonn_message_end end = {.page_bytes = entry->info.page_bytes,
                            .total_bytes = entry->info.total_bytes};
    snprintf(end.device.backend, sizeof end.device.backend, "%.31s", entry->plugin->name);
    snprintf(end.device.uuid, sizeof end.device.uuid, "%s", entry->uuid);
    snprintf(end.device.pci_address, sizeof end.device.pci_address, "%s", entry->info.pci_address);
    return end;
}

#endif
