/* Which device's pool holds an address, so that a search need not visit every device. Its lock
 * guards it, and no other is taken under that. Zeroed, it is empty. */
#ifndef TONN_POOL_ATLAS_H
#define TONN_POOL_ATLAS_H

#include "base/lock.h"
#include "ranges/address_tree.h"

typedef struct tonn_atlas {
    tonn_lock lock;
    tonn_address_node *root;
} tonn_atlas;

typedef struct tonn_atlas_entry {
    tonn_address_node addresses; /* first, so that a node found in the tree is its entry */
    size_t device_index;
} tonn_atlas_entry;

void tonn_atlas_add(tonn_atlas *atlas, tonn_atlas_entry *entry);
void tonn_atlas_remove(tonn_atlas *atlas, tonn_atlas_entry *entry);

/* The index of a device that has a region there, or SIZE_MAX. */
size_t tonn_atlas_find(tonn_atlas *atlas, const void *pointer);

#endif
