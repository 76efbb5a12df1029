/* A hash table from 64-bit numbers to indexes. */
#ifndef TONNAGE_TOOLS_ID_MAP_H
#define TONNAGE_TOOLS_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

#define ID_MAP_NEW UINT32_MAX

/* All zeros is an empty map. At most half of the slots are taken. */
typedef struct id_map {
    struct id_map_slot *slots;
    size_t capacity; /* zero or a power of two */
    size_t count;
} id_map;

/* The place of the id's index, valid until the next call; it holds ID_MAP_NEW if the id was not
 * there. NULL if memory ran out. */
uint32_t *id_map_place(id_map *map, uint64_t id);
/* These return the id's index, or ID_MAP_NEW if it was not there. */
uint32_t id_map_find(const id_map *map, uint64_t id);
uint32_t id_map_remove(id_map *map, uint64_t id);
void id_map_free(id_map *map);

/* Ids may be addresses, which differ only in their middle bits, so every bit must count. */
static inline uint64_t id_map_hash(uint64_t id)
{
    for (int round = 0; round < 2; round++)
        id = (id ^ id >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return id ^ id >> 32;
}

#endif
