/* Which device an address belongs to. */
#include "owners.h"

#include "device.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    uintptr_t start;
    uintptr_t end;
    const tonn_driver_device *device;
} holding;

/* Ranges that overlap are equal, so a search for one byte finds the range around it. */
static int compare(const void *first, const void *second)
{
    const holding *a = first, *b = second;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

static holding *find(const tonn_emu_owners *owners, const void *address)
{
    holding byte = {(uintptr_t)address, (uintptr_t)address + 1, NULL};
    holding *const *node = tfind(&byte, &owners->tree, compare);
    return node ? *node : NULL;
}

static void drop(tonn_emu_owners *owners, holding *held)
{
    tdelete(held, &owners->tree, compare);
    free(held);
}

void tonn_emu_owners_destroy(tonn_emu_owners *owners)
{
    while (owners->tree)
        drop(owners, *(holding **)owners->tree);
    pthread_rwlock_destroy(&owners->lock);
}

bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes)
{
    tonn_emu_owners *owners = &device->driver->owners;
    holding *held = malloc(sizeof *held);
    if (!held)
        return false;
    *held = (holding){(uintptr_t)base, (uintptr_t)base + bytes, device};
    pthread_rwlock_wrlock(&owners->lock);
    bool is_added = tsearch(held, &owners->tree, compare) != NULL;
    pthread_rwlock_unlock(&owners->lock);
    if (!is_added)
        free(held);
    return is_added;
}

void tonn_emu_owners_remove(const tonn_driver_device *device, const void *base)
{
    tonn_emu_owners *owners = &device->driver->owners;
    pthread_rwlock_wrlock(&owners->lock);
    holding *held = find(owners, base);
    if (held)
        drop(owners, held);
    pthread_rwlock_unlock(&owners->lock);
}

const tonn_driver_device *tonn_emu_owner_of(tonn_driver *driver, const void *address)
{
    pthread_rwlock_rdlock(&driver->owners.lock);
    const holding *held = find(&driver->owners, address);
    const tonn_driver_device *device = held ? held->device : NULL;
    pthread_rwlock_unlock(&driver->owners.lock);
    return device;
}
