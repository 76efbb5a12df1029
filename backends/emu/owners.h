/* Which device an address belongs to. All emulated memory is the host's, so nothing else would stop
 * one device from touching another's. */
#ifndef TONN_EMU_OWNERS_H
#define TONN_EMU_OWNERS_H

#include <pthread.h>
#include <tonnage/backend.h>

/* Copies only read, so the lock neither queues them nor orders their threads. */
typedef struct {
    pthread_rwlock_t lock;
    void *tree; /* tsearch's, of disjoint ranges */
} tonn_emu_owners;

void tonn_emu_owners_destroy(tonn_emu_owners *owners);

/* False if the host has no memory. */
bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes);
/* One that was never added is fine. */
void tonn_emu_owners_remove(const tonn_driver_device *device, const void *base);

/* NULL for managed memory and the application's own, which every device reaches. */
const tonn_driver_device *tonn_emu_owner_of(tonn_driver *driver, const void *address);

#endif
