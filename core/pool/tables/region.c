#include "pool/tables/region.h"

#include "util/numbers.h"

/* `vacant` grows with `items`, so that removing a region cannot fail. */
static bool make_vacancy(tonn_regions *regions)
{
    if (regions->vacant_count)
        return true;
    tonn_region **items =
        tonn_array_grow(regions->items, regions->count, &regions->capacity, sizeof(tonn_region *));
    if (!items)
        return false;
    regions->items = items;
    uint32_t *vacant =
        tonn_array_grow(regions->vacant, regions->count, &regions->vacant_capacity, sizeof *vacant);
    if (!vacant)
        return false;
    regions->vacant = vacant;
    items[regions->count] = NULL;
    vacant[regions->vacant_count++] = (uint32_t)regions->count++;
    return true;
}

static tonn_address_node **tree_of(tonn_regions *regions, const tonn_region *region)
{
    return &regions->trees[region->kind == TONN_REGION_WRAPPED];
}

static bool is_in_address_map(const tonn_regions *regions, const tonn_region *region)
{
    return regions->address_map && region->memory.address && region->kind != TONN_REGION_WRAPPED;
}

static void add_addresses(tonn_regions *regions, tonn_region *region)
{
    if (region->memory.address) {
        region->addresses.start = (uintptr_t)region->memory.address + region->offset;
        region->addresses.end = region->addresses.start +
                                (region->mapping ? region->mapping->range_bytes : region->bytes);
        tonn_address_node **tree = tree_of(regions, region);
        *tree = tonn_address_insert(*tree, &region->addresses);
    }
    if (is_in_address_map(regions, region)) {
        region->in_address_map = (tonn_address_map_entry){region->addresses, regions->device_index};
        tonn_address_map_add(regions->address_map, &region->in_address_map);
    }
}

static void remove_addresses(tonn_regions *regions, tonn_region *region)
{
    if (region->memory.address) {
        tonn_address_node **tree = tree_of(regions, region);
        *tree = tonn_address_remove(*tree, &region->addresses);
    }
    if (is_in_address_map(regions, region))
        tonn_address_map_remove(regions->address_map, &region->in_address_map);
}

tonn_region *tonn_region_add(tonn_regions *regions, tonn_blocks *blocks, const tonn_region *model)
{
    if (!make_vacancy(regions) || !tonn_blocks_ensure(blocks, 2))
        return NULL;
    tonn_region *region = malloc(sizeof *region);
    if (!region)
        return NULL;
    *region = *model;
    region->index = regions->vacant[--regions->vacant_count];
    region->anchor = tonn_blocks_start_ring(blocks, region->index, region->offset, region->bytes);
    regions->items[region->index] = region;
    add_addresses(regions, region);
    return region;
}

void tonn_region_remove(tonn_regions *regions, tonn_blocks *blocks, tonn_region *region)
{
    remove_addresses(regions, region);
    tonn_blocks_end_ring(blocks, region->anchor);
    tonn_locator_destroy(&region->locator);
    free(region->shrunk_uses);
    regions->items[region->index] = NULL;
    regions->vacant[regions->vacant_count++] = region->index;
}

void tonn_region_set_memory(tonn_regions *regions, tonn_region *region, tonn_driver_memory memory)
{
    remove_addresses(regions, region);
    region->memory = memory;
    add_addresses(regions, region);
}

tonn_ref tonn_regions_locate(tonn_regions *regions, const tonn_blocks *blocks, const void *pointer,
                             bool wrapped)
{
    uintptr_t address = (uintptr_t)pointer;
    tonn_region *region = (tonn_region *)tonn_address_find(regions->trees[wrapped], address);
    if (!region)
        return 0;
    if (region->kind == TONN_REGION_PRIVATE)
        return tonn_region_first(region, blocks);
    return tonn_locate(&region->locator, blocks, region->anchor,
                       address - (uintptr_t)region->memory.address);
}

void tonn_regions_destroy(tonn_regions *regions)
{
    for (size_t i = 0; i < regions->count; i++) {
        if (!regions->items[i])
            continue;
        tonn_locator_destroy(&regions->items[i]->locator);
        free(regions->items[i]->shrunk_uses);
        free(regions->items[i]);
    }
    free(regions->items);
    free(regions->vacant);
    *regions = (tonn_regions){0};
}
