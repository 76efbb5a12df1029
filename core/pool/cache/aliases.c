/* Aliases: the driver's own objects for ranges of live blocks, such as OpenCL's sub-buffers. They
 * are made on demand, since some drivers slow down with each one that a slab has. */
#include "pool/cache/cache.h"

typedef struct alias {
    uint64_t offset;
    uint64_t bytes;
    void *handle;
} alias;

/* Those of one block, sorted by offset and then by size. */
typedef struct alias_list {
    size_t count;
    size_t capacity;
    alias items[];
} alias_list;

/* Where that range is in the list, or would be. */
static size_t place_of(const alias_list *list, uint64_t offset, uint64_t bytes)
{
    size_t low = 0;
    for (size_t high = list ? list->count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        const alias *each = &list->items[middle];
        if (each->offset < offset || (each->offset == offset && each->bytes < bytes))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the block's list, with room for one more. NULL if memory ran out. */
static alias_list *make_room(tonn_pool *pool, tonn_ref ref)
{
    alias_list *list = tonn_slots_get(&pool->aliases, ref);
    size_t count = list ? list->count : 0;
    if (list && count < list->capacity)
        return list;
    /* An extra record keeps the block from the fast path, which would not release them. That path
     * never frees a wrapped block. */
    tonn_block *block = tonn_pool_block(pool, ref);
    bool needs_extra =
        !tonn_extra_of(block) && tonn_pool_region(pool, ref)->kind != TONN_REGION_WRAPPED;
    if ((needs_extra && !tonn_extra_resize(block, 0)) ||
        !tonn_slots_set(&pool->aliases, ref, list) ||
        !(list = realloc(list, sizeof *list + (2 * count + 1) * sizeof(alias))))
        return NULL;
    list->count = count;
    list->capacity = 2 * count + 1;
    return pool->aliases.items[ref >> TONN_BLOCK_SHIFT] = list;
}

tonn_status tonn_pool_alias(tonn_pool *pool, tonn_ref ref, uint64_t offset, uint64_t bytes,
                            void **out)
{
    tonn_pool_check(pool);
    alias_list *list = tonn_slots_get(&pool->aliases, ref);
    size_t place = place_of(list, offset, bytes);
    if (list && place < list->count && list->items[place].offset == offset &&
        list->items[place].bytes == bytes) {
        *out = list->items[place].handle;
        return TONN_OK;
    }
    if (!(list = make_room(pool, ref)))
        return tonn_pool_out_of_records();
    const tonn_driver_location start =
        tonn_location_in(tonn_pool_region(pool, ref)->memory,
                         tonn_buffer_offset(tonn_pool_block(pool, ref)) + offset);
    void *handle = NULL;
    tonn_status status =
        pool->driver->backend->alias_create(pool->driver->device, &start, bytes, &handle);
    if (status != TONN_OK)
        return status;
    memmove(&list->items[place + 1], &list->items[place], (list->count++ - place) * sizeof(alias));
    list->items[place] = (alias){offset, bytes, handle};
    *out = handle;
    return TONN_OK;
}

void tonn_pool_release_aliases(tonn_pool *pool, tonn_ref ref)
{
    alias_list *list = tonn_slots_get(&pool->aliases, ref);
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        pool->driver->backend->alias_release(pool->driver->device, list->items[i].handle);
    free(list);
    (void)tonn_slots_set(&pool->aliases, ref, NULL);
}

void tonn_aliases_release_all(tonn_pool *pool)
{
    for (size_t slot = 0; slot < pool->aliases.count; slot++)
        if (pool->aliases.items[slot])
            tonn_pool_release_aliases(pool, (tonn_ref)(slot << TONN_BLOCK_SHIFT));
    free(pool->aliases.items);
    pool->aliases = (tonn_slots){0};
}
