#include "ranges/address_map.h"

void tonn_address_map_add(tonn_address_map *address_map, tonn_address_map_entry *entry)
{
    tonn_lock_acquire(&address_map->lock);
    address_map->root = tonn_address_insert(address_map->root, &entry->addresses);
    tonn_lock_release(&address_map->lock);
}

void tonn_address_map_remove(tonn_address_map *address_map, tonn_address_map_entry *entry)
{
    tonn_lock_acquire(&address_map->lock);
    address_map->root = tonn_address_remove(address_map->root, &entry->addresses);
    tonn_lock_release(&address_map->lock);
}

size_t tonn_address_map_find(tonn_address_map *address_map, const void *pointer)
{
    tonn_lock_acquire(&address_map->lock);
    const tonn_address_map_entry *entry =
        (const tonn_address_map_entry *)tonn_address_find(address_map->root, (uintptr_t)pointer);
    size_t index = entry ? entry->device_index : SIZE_MAX;
    tonn_lock_release(&address_map->lock);
    return index;
}
