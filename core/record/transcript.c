#include "record/transcript.h"

#include <string.h>

#include "util/numbers.h"

enum {
    LONGEST_EVENT_BYTES = TONN_FRAME_TEXT_BYTES + 256,
    MOST_DIGITS = 20
};

/* Writes a space and the number. */
static char *put_number(char *at, uint64_t value)
{
    size_t length = 1;
    for (uint64_t power = 10; length < MOST_DIGITS && power <= value; power *= 10)
        length++;
    *at = ' ';
    for (size_t i = length; i > 0; i--, value /= 10)
        at[i] = (char)('0' + value % 10);
    return at + 1 + length;
}

/* NULL if memory ran out. */
static uint64_t *id_of(tonn_trace_ids *ids, size_t slot)
{
    if (slot >= ids->count) {
        size_t old_count = ids->count;
        uint64_t *items = tonn_array_grow(ids->items, slot, &ids->count, sizeof *items);
        if (!items)
            return NULL;
        memset(items + old_count, 0, (ids->count - old_count) * sizeof *items);
        ids->items = items;
    }
    return &ids->items[slot];
}

/* NULL if memory ran out. */
static uint64_t *id_of_block(tonn_trace_device *device, uint64_t block_id)
{
    tonn_trace_pool **link = &device->pools;
    while (*link && (*link)->tag != tonn_id_tag(block_id))
        link = &(*link)->next;
    if (!*link && !(*link = calloc(1, sizeof **link)))
        return NULL;
    (*link)->tag = tonn_id_tag(block_id);
    return id_of(&(*link)->blocks, tonn_id_ref(block_id) >> TONN_BLOCK_SHIFT);
}

void tonn_trace_device_destroy(tonn_trace_device *device)
{
    for (tonn_trace_pool *pool = device->pools, *next; pool; pool = next) {
        next = pool->next;
        free(pool->blocks.items);
        free(pool);
    }
    free(device->streams.items);
}

/* NULL if memory ran out. */
static char *put_event(char *at, tonn_transcript *transcript, tonn_trace_device *device,
                       tonn_frame frame)
{
    unsigned kind = frame.head % (1 << TONN_FRAME_KIND_BITS);
    /* Only now, so that a release which reads only version 1 can read every trace that it could
     * have recorded, and says of any other that it is too new. */
    if (frame.head & TONN_FRAME_IS_VERSION_2 && !transcript->is_version_2) {
        transcript->is_version_2 = true;
        at = stpcpy(at, "version 2\n");
    }
    if (kind == TONN_FRAME_LINE)
        return at;
    uint64_t *stream = id_of(&device->streams, frame.head >> TONN_FRAME_STREAM_SHIFT);
    uint64_t *block = id_of_block(device, frame.block_id);
    if (!stream || !block)
        return NULL;
    if (!*stream) {
        *stream = ++transcript->stream_count;
        at = stpcpy(put_number(put_number(stpcpy(at, "stream"), *stream - 1), device->index), "\n");
    }
    if (kind == TONN_FRAME_FREE) {
        at = put_number(stpcpy(at, "f"), *block - 1);
    } else if (kind == TONN_FRAME_ALLOC) {
        *block = ++transcript->block_count;
        at = put_number(put_number(stpcpy(at, "a"), *block - 1), frame.bytes);
    } else if (kind == TONN_FRAME_REFUSAL) {
        at = put_number(stpcpy(at, "refused"), frame.bytes);
    } else {
        at = stpcpy(at, kind == TONN_FRAME_RESIZE ? "resize" : "refused-resize");
        at = put_number(put_number(at, *block - 1), frame.bytes);
    }
    return put_number(at, *stream - 1);
}

static char *put_text(char *at, const tonn_trace_ring *ring, uint64_t *taken)
{
    for (;; at += sizeof(tonn_frame)) {
        memcpy(at, &ring->frames[(*taken)++ % TONN_TRACE_RING_FRAMES], sizeof(tonn_frame));
        size_t length = strnlen(at, sizeof(tonn_frame));
        if (length < sizeof(tonn_frame))
            return at + length;
    }
}

bool tonn_transcribe(tonn_transcript *transcript, tonn_trace_ring *ring, tonn_trace_device *device,
                     uint64_t put)
{
    char *at = transcript->text;
    const char *full = at + sizeof transcript->text - LONGEST_EVENT_BYTES;
    uint64_t taken = atomic_load(&ring->taken);
    while (taken < put && at < full) {
        tonn_frame frame = ring->frames[taken++ % TONN_TRACE_RING_FRAMES];
        if (!(at = put_event(at, transcript, device, frame)))
            return false;
        if (frame.head & TONN_FRAME_HAS_TEXT)
            at = put_text(at, ring, &taken);
        *at++ = '\n';
    }
    transcript->length = (size_t)(at - transcript->text);
    atomic_store(&ring->taken, taken);
    return true;
}
