/* Which device an address belongs to. */
#include "owners.h"

#include "device.h"

#include <search.h>
#include <stdlib.h>

typedef tonn_emu_holding holding;

/* Ranges that overlap are equal, so a search for one byte finds the range around it. */
static int compare(const void *first, const void *second)
{
    const holding *a = first, *b = second;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

static holding *find(const tonn_emu_owners *owners, const void *address)
{
    holding byte = {.start = (uintptr_t)address, .end = (uintptr_t)address + 1};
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

bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes,
                         bool is_managed)
{
    tonn_emu_owners *owners = &device->driver->owners;
    holding *held = malloc(sizeof *held);
    if (!held)
        return false;
    uintptr_t end = (uintptr_t)base + bytes;
    *held = (holding){(uintptr_t)base, end, device, is_managed, end};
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

void tonn_emu_owners_set_shared(tonn_driver *driver, const void *buffer, uint64_t bytes)
{
    pthread_rwlock_wrlock(&driver->owners.lock);
    holding *held = find(&driver->owners, buffer);
    if (held)
        held->shared_end = (uintptr_t)buffer + bytes;
    pthread_rwlock_unlock(&driver->owners.lock);
}

holding tonn_emu_holding_of(tonn_driver *driver, const void *address)
{
    pthread_rwlock_rdlock(&driver->owners.lock);
    const holding *held = find(&driver->owners, address);
    holding copy = held ? *held : (holding){0};
    pthread_rwlock_unlock(&driver->owners.lock);
    return copy;
}
