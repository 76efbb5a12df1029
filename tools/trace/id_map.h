/* A hash table from 64-bit numbers to indexes, which only grows. */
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
void id_map_free(id_map *map);

#endif
