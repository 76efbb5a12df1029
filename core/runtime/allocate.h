/* What the ways to allocate share. Everything here needs the device's lock. */
#ifndef TONN_RUNTIME_ALLOCATE_H
#define TONN_RUNTIME_ALLOCATE_H

#include "runtime/objects.h"

/* These release the lock. The first is tonn_alloc in a budget, which may be NULL. */
tonn_status tonn_alloc_plainly(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                               tonn_budget *budget, tonn_site site);
tonn_status tonn_alloc_slowly(tonn_stream *stream, const tonn_pool_request *request,
                              uint64_t timeout_ms, const char *caller, tonn_site site,
                              tonn_buffer *out);

/* A block of the lane's main heap, in the caller's hands; 0 if it has none. */
TONN_INLINE tonn_ref tonn_lane_take_from_heap(tonn_blocks *blocks, tonn_lane *lane, uint64_t size)
{
    tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    if (lane->latest) {
        tonn_heap_add_newest(heap, blocks, lane->latest);
        lane->latest = 0;
    }
    tonn_ref ref = tonn_heap_find(heap, blocks, size);
    return TONN_UNLIKELY(!ref || !blocks->spare) ? 0 : tonn_heap_carve(heap, blocks, ref, size);
}

/* The same, or the lane's latest free if that has just this size. */
TONN_INLINE tonn_ref tonn_lane_take(tonn_blocks *blocks, tonn_lane *lane, uint64_t size)
{
    tonn_ref latest = lane->latest;
    if (tonn_block_at(blocks, latest)->size != size)
        return tonn_lane_take_from_heap(blocks, lane, size);
    lane->latest = 0;
    return latest;
}

/* Whether the fast path for named budgets is open to the request, and passes no limit or peak. */
TONN_INLINE bool tonn_stream_is_calm(const tonn_stream *stream, const tonn_budget *budget,
                                     size_t bytes)
{
    if (TONN_UNLIKELY(bytes - 1 >= stream->counted_limit_bytes))
        return false;
    do {
        if (TONN_UNLIKELY(budget->live_bytes + bytes > budget->calm_bytes))
            return false;
    } while ((budget = budget->parent));
    return true;
}

/* For a request that is calm. */
TONN_INLINE void tonn_block_count_in(tonn_block *block, tonn_budget *budget, size_t bytes)
{
    block->budget = budget;
    budget->allocation_count++;
    do
        budget->live_bytes += bytes;
    while ((budget = budget->parent));
}

#endif
