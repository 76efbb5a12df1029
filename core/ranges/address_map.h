/* Which device's pool holds an address, so that a search need not visit every device. Its lock
 * guards it, and no other is taken under that. Zeroed, it is empty. */
#ifndef TONN_RANGES_ADDRESS_MAP_H
#define TONN_RANGES_ADDRESS_MAP_H

#include "base/lock.h"
#include "ranges/address_tree.h"

typedef struct tonn_address_map {
    tonn_lock lock;
    tonn_address_node *root;
} tonn_address_map;

typedef struct tonn_address_map_entry {
    tonn_address_node addresses; /* first, so that a node found in the tree is its entry */
    size_t device_index;
} tonn_address_map_entry;

void tonn_address_map_add(tonn_address_map *address_map, tonn_address_map_entry *entry);
void tonn_address_map_remove(tonn_address_map *address_map, tonn_address_map_entry *entry);

/* The index of a device that has a region there, or SIZE_MAX. */
size_t tonn_address_map_find(tonn_address_map *address_map, const void *pointer);

#endif
