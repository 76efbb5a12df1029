/* Open addressing with linear probing. */
#include "id_map.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct id_map_slot {
    uint64_t id;
    uint32_t index;
    bool taken;
} slot;

/* Ids may be addresses, which differ only in their middle bits, so every bit must count. */
static size_t scatter(uint64_t id)
{
    for (int round = 0; round < 2; round++)
        id = (id ^ id >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(id ^ id >> 32);
}

static slot *find(const id_map *map, uint64_t id)
{
    size_t mask = map->capacity - 1;
    size_t at = scatter(id) & mask;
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

void id_map_free(id_map *map)
{
    free(map->slots);
    *map = (id_map){0};
}
