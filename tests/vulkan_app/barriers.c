/* The plugin's choice of barriers, against a map of every byte. lavapipe runs transfers one at a
 * time, so a result would not show a missing barrier, and nothing shows a needless one. */
#include <string.h>

#include "stress/random.h"
#include "support/fixture.h"
#include "vulkan/batch.h"

enum {
    BUFFERS = 3,
    BYTES = 600
};

static size_t barrier_count;

static void count_barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                          VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t count,
                          const VkMemoryBarrier *barriers, uint32_t buffer_count,
                          const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images)
{
    (void)commands, (void)before, (void)after, (void)flags, (void)barriers;
    (void)buffer_count, (void)buffers, (void)image_count, (void)images;
    barrier_count += count;
}

static tonn_vk_recorder new_recorder(void)
{
    static const tonn_vk_api api = {.vkCmdPipelineBarrier = count_barrier};
    barrier_count = 0;
    return (tonn_vk_recorder){.api = &api, .hazards = case_memory(sizeof(tonn_vk_hazards))};
}

/* A buffer's handle is the address of its map, which has TONN_READS and TONN_WRITES for each byte.
 */
static tonn_vk_range random_range(rng *random, unsigned char (*maps)[BYTES])
{
    uint64_t bytes = 1 + random_below(random, 12), start = random_below(random, BYTES - bytes);
    return (tonn_vk_range){(void *)maps[random_below(random, BUFFERS)], start, start + bytes};
}

/* Adds `mark` to each byte, and returns the marks that any had. */
static unsigned mark_range(tonn_vk_range range, unsigned char mark)
{
    unsigned char *map = (void *)range.buffer;
    unsigned seen = 0;
    for (uint64_t at = range.start; at < range.end; at++) {
        seen |= map[at];
        map[at] |= mark;
    }
    return seen;
}

CASE(barriers, one_is_recorded_exactly_where_ranges_conflict)
{
    const tonn_vk_recorder recorder = new_recorder();
    unsigned char maps[BUFFERS][BYTES] = {{0}};
    rng random = {1};
    size_t expected_count = 0;
    for (size_t step = 0; step < 50000; step++) {
        const tonn_vk_range written = random_range(&random, maps),
                            read = random_range(&random, maps);
        bool reads = random_below(&random, 2);
        if (mark_range(written, 0) || (reads && (mark_range(read, 0) & TONN_WRITES))) {
            expected_count++;
            memset(maps, 0, sizeof maps);
        }
        mark_range(written, TONN_WRITES);
        mark_range(read, reads ? TONN_READS : 0);
        tonn_vk_record_access(&recorder, &written, reads ? &read : NULL);
        CHECK_EQ(barrier_count, expected_count);
    }
    CHECK_AT_LEAST(expected_count, 1000);
}

CASE(barriers, scattered_ranges_need_one_only_when_the_table_is_full)
{
    enum {
        RANGES = 10007
    };
    const tonn_vk_recorder recorder = new_recorder();
    for (uint64_t i = 0; i < RANGES; i++) {
        uint64_t start = i * 7919 % RANGES * 8;
        tonn_vk_record_access(&recorder, &(tonn_vk_range){VK_NULL_HANDLE, start, start + 4}, NULL);
    }
    CHECK_EQ(barrier_count, RANGES / TONN_VK_MOST_RANGES);
}
