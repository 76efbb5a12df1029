#include "fill.h"

#include "memory.h"
#include "util/numbers.h"
#include "work.h"

#include <string.h>

enum {
    WORD_BYTES = 4,
    WIDEST_PATTERN_BYTES = 16,
    SEED_BYTES = 4096,
    COPIES_IN_ROUND = 31
};

/* The bytes outside the whole words are copied one by one from a table of all values. */
static void fill_edges(const tonn_vk_recorder *recorder, tonn_vk_range table, tonn_vk_range range,
                       tonn_vk_range words, const unsigned char *word)
{
    VkBufferCopy copies[2 * (WORD_BYTES - 1)];
    uint32_t count = 0;
    for (uint64_t at = range.start; at < words.start; at++)
        copies[count++] = (VkBufferCopy){table.start + word[at % WORD_BYTES], at, 1};
    for (uint64_t at = words.end; at < range.end; at++)
        copies[count++] = (VkBufferCopy){table.start + word[at % WORD_BYTES], at, 1};
    recorder->api->vkCmdCopyBuffer(recorder->commands, table.buffer, range.buffer, count, copies);
}

static void fill_narrow(const tonn_driver_device *device, const tonn_vk_recorder *recorder,
                        tonn_vk_range range, const unsigned char *word)
{
    tonn_vk_range words = range;
    words.start = tonn_min(tonn_round_up(range.start, WORD_BYTES), range.end);
    words.end = tonn_max(tonn_round_down(range.end, WORD_BYTES), words.start);
    uint32_t value;
    memcpy(&value, word, sizeof value);
    if (words.start < words.end)
        recorder->api->vkCmdFillBuffer(recorder->commands, range.buffer, words.start,
                                       words.end - words.start, value);
    if (words.start != range.start || words.end != range.end)
        fill_edges(recorder, tonn_vk_byte_table(device), range, words, word);
}

/* The command buffer carries the first few patterns. Each round then copies all that is filled many
 * times over, so a gigabyte takes four barriers. */
static void fill_wide(const tonn_vk_recorder *recorder, tonn_vk_range range,
                      const unsigned char *widest)
{
    uint64_t bytes = range.end - range.start, done = tonn_min(bytes, SEED_BYTES);
    unsigned char seed[SEED_BYTES];
    memcpy(seed, widest, WIDEST_PATTERN_BYTES);
    for (size_t at = WIDEST_PATTERN_BYTES; at < done; at *= 2)
        memcpy(seed + at, seed, at);
    recorder->api->vkCmdUpdateBuffer(recorder->commands, range.buffer, range.start, done, seed);
    while (done < bytes) {
        VkBufferCopy copies[COPIES_IN_ROUND];
        uint32_t count = 0;
        for (uint64_t unit = done; count < COPIES_IN_ROUND && done < bytes; count++) {
            copies[count] =
                (VkBufferCopy){range.start, range.start + done, tonn_min(unit, bytes - done)};
            done += copies[count].size;
        }
        tonn_vk_record_barrier(recorder);
        tonn_vk_record_access(recorder, &range, NULL);
        recorder->api->vkCmdCopyBuffer(recorder->commands, range.buffer, range.buffer, count,
                                       copies);
    }
}

tonn_status tonn_vk_fill(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const void *pattern, size_t pattern_bytes, uint64_t bytes)
{
    unsigned char widest[WIDEST_PATTERN_BYTES];
    for (size_t i = 0; i < (pattern_bytes > WORD_BYTES ? sizeof widest : WORD_BYTES); i++)
        widest[i] = ((const unsigned char *)pattern)[i & (pattern_bytes - 1)];
    bool is_narrow = pattern_bytes <= WORD_BYTES ||
                     memcmp(widest, widest + WORD_BYTES, sizeof widest - WORD_BYTES) == 0;
    const tonn_vk_range range = tonn_vk_range_at(dst, bytes);
    tonn_vk_recorder recorder;
    tonn_status status = tonn_vk_operation_begin(stream, &recorder);
    if (status != TONN_OK)
        return status;
    tonn_vk_record_access(&recorder, &range, NULL);
    if (is_narrow)
        fill_narrow(stream->device, &recorder, range, widest);
    else
        fill_wide(&recorder, range, widest);
    tonn_vk_operation_end(stream, 1, bytes);
    return TONN_OK;
}
