#include "emu/device/owners.h"

#include <search.h>
#include <stdlib.h>

typedef tonn_emu_owned_range owned_range;

/* Ranges that overlap are equal, so a search for one byte finds the range around it. */
static int compare(const void *first, const void *second)
{
    const owned_range *a = first, *b = second;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

static owned_range *find(const tonn_emu_owners *owners, const void *address)
{
    owned_range byte = {.start = (uintptr_t)address, .end = (uintptr_t)address + 1};
    owned_range *const *node = tfind(&byte, &owners->tree, compare);
    return node ? *node : NULL;
}

static void drop(tonn_emu_owners *owners, owned_range *held)
{
    tdelete(held, &owners->tree, compare);
    free(held);
}

void tonn_emu_owners_destroy(tonn_emu_owners *owners)
{
    while (owners->tree)
        drop(owners, *(owned_range **)owners->tree);
    pthread_rwlock_destroy(&owners->lock);
}

bool tonn_emu_owners_add(const tonn_driver_device *device, const void *base, uint64_t bytes,
                         bool is_managed)
{
    tonn_emu_owners *owners = &device->driver->owners;
    owned_range *held = malloc(sizeof *held);
    if (!held)
        return false;
    uintptr_t end = (uintptr_t)base + bytes;
    *held = (owned_range){(uintptr_t)base, end, device, is_managed, end, false};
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
    owned_range *held = find(owners, base);
    if (held)
        drop(owners, held);
    pthread_rwlock_unlock(&owners->lock);
}

void tonn_emu_owners_set_shared(tonn_driver *driver, const void *buffer, uint64_t bytes)
{
    pthread_rwlock_wrlock(&driver->owners.lock);
    owned_range *held = find(&driver->owners, buffer);
    if (held)
        held->shared_end = (uintptr_t)buffer + bytes;
    pthread_rwlock_unlock(&driver->owners.lock);
}

void tonn_emu_owners_set_shareable(tonn_driver *driver, const void *address)
{
    pthread_rwlock_wrlock(&driver->owners.lock);
    find(&driver->owners, address)->is_shareable = true;
    pthread_rwlock_unlock(&driver->owners.lock);
}

owned_range tonn_emu_owners_find(tonn_driver *driver, const void *address)
{
    pthread_rwlock_rdlock(&driver->owners.lock);
    const owned_range *held = find(&driver->owners, address);
    owned_range copy = held ? *held : (owned_range){0};
    pthread_rwlock_unlock(&driver->owners.lock);
    return copy;
}
