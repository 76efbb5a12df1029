/* Open addressing with linear probing. */
#include "id_map.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct id_map_slot {
    uint64_t id;
    uint32_t index;
    bool taken;
} slot;

static slot *find(const id_map *map, uint64_t id)
{
    size_t mask = map->capacity - 1;
    size_t at = id_map_hash(id) & mask;
    while (map->slots[at].taken && map->slots[at].id != id)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static bool grow(id_map *map)
{
    id_map larger = {.capacity = map->capacity ? 2 * map->capacity : 64, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof(slot));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].taken)
            *find(&larger, map->slots[i].id) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

uint32_t *id_map_place(id_map *map, uint64_t id)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return NULL;
    slot *found = find(map, id);
    if (!found->taken) {
        *found = (slot){id, ID_MAP_NEW, true};
        map->count++;
    }
    return &found->index;
}

uint32_t id_map_find(const id_map *map, uint64_t id)
{
    const slot *found = map->count ? find(map, id) : NULL;
    return found && found->taken ? found->index : ID_MAP_NEW;
}

/* Each later entry of the probe sequence moves back into the hole, unless its search starts after
 * the hole. */
uint32_t id_map_remove(id_map *map, uint64_t id)
{
    const slot *found = map->count ? find(map, id) : NULL;
    if (!found || !found->taken)
        return ID_MAP_NEW;
    uint32_t index = found->index;
    size_t mask = map->capacity - 1, hole = (size_t)(found - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].taken; at = (at + 1) & mask) {
        if (((at - id_map_hash(map->slots[at].id)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].taken = false;
    map->count--;
    return index;
}

void id_map_free(id_map *map)
{
    free(map->slots);
    *map = (id_map){0};
}
