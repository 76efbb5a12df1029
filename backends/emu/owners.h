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

/* An allocation, or a reserved range. */
typedef struct {
    uintptr_t start;
    uintptr_t end;
    const tonn_driver_device *device;
    bool is_managed;      /* every device reaches it */
    uintptr_t shared_end; /* of the part of managed memory that the host may touch */
} tonn_emu_holding;

void tonn_emu_owners_destroy(tonn_emu_owners *owners);

/* False if the host has no memory. */
bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes,
                         bool is_managed);
/* One that was never added is fine. */
void tonn_emu_owners_remove(const tonn_driver_device *device, const void *base);

/* Notes where the buffer in a managed allocation ends. */
void tonn_emu_owners_set_shared(tonn_driver *driver, const void *buffer, uint64_t bytes);

/* All zeros for the application's own memory. */
tonn_emu_holding tonn_emu_holding_of(tonn_driver *driver, const void *address);

#endif
