/* Which device an address belongs to. All emulated memory is the host's, so nothing else would stop
 * one device from touching another's. */
#ifndef TONN_EMU_DEVICE_OWNERS_H
#define TONN_EMU_DEVICE_OWNERS_H

#include "emu/device/state.h"

/* An allocation, or a reserved range. */
typedef struct {
    uintptr_t start;
    uintptr_t end;
    const tonn_driver_device *device;
    bool is_managed;      /* every device can access it */
    uintptr_t shared_end; /* the end of the managed memory that the host may touch */
    bool is_shareable;    /* other processes may touch all of it */
} tonn_emu_owned_range;

void tonn_emu_owners_destroy(tonn_emu_owners *owners);

/* False if the host has no memory. */
bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes,
                         bool is_managed);
/* Does nothing if the range was never added. */
void tonn_emu_owners_remove(const tonn_driver_device *device, const void *base);

/* Notes where the buffer in a managed allocation ends. */
void tonn_emu_owners_set_shared(tonn_driver *driver, const void *buffer, uint64_t bytes);

/* Notes that shareable pages are mapped in the range at `address`. */
void tonn_emu_owners_set_shareable(tonn_driver *driver, const void *address);

/* All zeros for the application's own memory. */
tonn_emu_owned_range tonn_emu_owners_find(tonn_driver *driver, const void *address);

#endif
