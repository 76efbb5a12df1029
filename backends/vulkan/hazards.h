/* The bytes that commands have read and written since the last barrier. A command needs a barrier
 * only if it reads what they wrote, or writes what they read or wrote. */
#ifndef TONN_VULKAN_HAZARDS_H
#define TONN_VULKAN_HAZARDS_H

#include "api.h"

enum {
    TONN_VK_MOST_RANGES = 512 /* a longer table would cost more than the barrier that empties it */
};

typedef struct {
    VkBuffer buffer;
    uint64_t start;
    uint64_t end;
} tonn_vk_range;

/* In order of buffer and start. No two touch. */
typedef struct {
    size_t count;
    tonn_vk_range items[TONN_VK_MOST_RANGES];
} tonn_vk_ranges;

typedef struct {
    tonn_vk_ranges read;
    tonn_vk_ranges written;
} tonn_vk_hazards;

static inline void tonn_vk_hazards_clear(tonn_vk_hazards *hazards)
{
    hazards->read.count = hazards->written.count = 0;
}

static inline bool tonn_vk_hazards_have_room(const tonn_vk_hazards *hazards, size_t count)
{
    return hazards->read.count + count <= TONN_VK_MOST_RANGES &&
           hazards->written.count + count <= TONN_VK_MOST_RANGES;
}

bool tonn_vk_hazards_conflict(const tonn_vk_hazards *hazards, const tonn_vk_range *range,
                              bool writes);

/* These need room. The second adds a written range unless it conflicts, with one search. */
void tonn_vk_hazards_add(tonn_vk_hazards *hazards, const tonn_vk_range *range, bool writes);
bool tonn_vk_hazards_try_write(tonn_vk_hazards *hazards, const tonn_vk_range *range);

#endif
