#include "pool/atlas.h"

void tonn_atlas_add(tonn_atlas *atlas, tonn_atlas_entry *entry)
{
    tonn_lock_acquire(&atlas->lock);
    atlas->root = tonn_address_insert(atlas->root, &entry->addresses);
    tonn_lock_release(&atlas->lock);
}

void tonn_atlas_remove(tonn_atlas *atlas, tonn_atlas_entry *entry)
{
    tonn_lock_acquire(&atlas->lock);
    atlas->root = tonn_address_remove(atlas->root, &entry->addresses);
    tonn_lock_release(&atlas->lock);
}

size_t tonn_atlas_find(tonn_atlas *atlas, const void *pointer)
{
    tonn_lock_acquire(&atlas->lock);
    const tonn_atlas_entry *entry =
        (const tonn_atlas_entry *)tonn_address_find(atlas->root, (uintptr_t)pointer);
    size_t index = entry ? entry->device_index : SIZE_MAX;
    tonn_lock_release(&atlas->lock);
    return index;
}
