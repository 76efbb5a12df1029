/* Keeping a pool of slabs within its cap. Work whose sizes keep changing outgrows its slabs, and
 * would fill the device with empty ones. Those go back, and between two batches of the work one
 * merged slab takes their place: that fits about as well as remapping. */
#include "pool/footprint/footprint.h"
#include "pool/slabs/slabs.h"

enum {
    /* In hundredths of the peak. The first leaves the cap room for a few more slabs. */
    MERGED_POOL = 142,
    POOL_AT_NEW_PEAK = 125,
    /* Divisors. */
    LEAST_REQUEST_OF_MERGED = 1024,
    NOTABLE_OF_PEAK = 32
};
#define LEAST_SLACK_BYTES (48 * TONN_MIB)

typedef struct empty_slabs {
    uint64_t bytes;
    uint64_t largest_bytes;
} empty_slabs;

static empty_slabs measure_empty(const tonn_pool *pool)
{
    empty_slabs sum = {0};
    const tonn_heap *heap = &pool->common->heaps[TONN_HEAP_WHOLE];
    for (tonn_ref ref = tonn_heap_first(heap, 0); ref;
         ref = tonn_heap_next(heap, &pool->blocks, ref)) {
        sum.bytes += tonn_pool_block(pool, ref)->size;
        sum.largest_bytes = tonn_max(sum.largest_bytes, tonn_pool_block(pool, ref)->size);
    }
    return sum;
}

static uint64_t share_of(uint64_t peak, unsigned hundredths)
{
    return tonn_max(peak / 100 * hundredths, peak + LEAST_SLACK_BYTES);
}

/* The size of one slab that replaces the empty ones; 0 if the limit is too near to risk it. */
static uint64_t merged_size(const tonn_pool *pool, uint64_t peak, uint64_t empty_bytes)
{
    if (pool->settings.is_host || tonn_footprint_is_tight(pool, peak) ||
        !tonn_footprint_has_ample_room(pool, peak))
        return 0;
    return tonn_min(
        tonn_sub_or_zero(share_of(peak, MERGED_POOL), tonn_pool_held(pool) - empty_bytes),
        pool->settings.largest_allocation_bytes);
}

/* A merge is due when most of the pool is empty. Returns the new slab's size, or 0. */
static uint64_t due_size(const tonn_pool *pool, const tonn_need *need)
{
    if (!pool->slabs.wants_merge || need->has_evicted)
        return 0;
    empty_slabs empty = measure_empty(pool);
    uint64_t held = tonn_pool_held(pool);
    uint64_t bytes = merged_size(pool, tonn_footprint_peak(pool, need->size), empty.bytes);
    bool is_due = empty.bytes >= held / 2 && held >= pool->floor_bytes + empty.bytes &&
                  bytes >= need->padded && need->padded >= bytes / LEAST_REQUEST_OF_MERGED &&
                  bytes > empty.largest_bytes + empty.largest_bytes / 8;
    return is_due ? bytes : 0;
}

bool tonn_slabs_merge_is_due(tonn_pool *pool, const tonn_need *need)
{
    uint64_t peak = tonn_footprint_peak(pool, need->size);
    uint64_t trough = pool->slabs.trough_bytes =
        tonn_min(pool->slabs.trough_bytes, pool->live_bytes);
    /* It is too late once the live bytes have risen most of the way back to the peak. */
    if (peak - trough > peak / 8 && pool->live_bytes - trough > (peak - trough) / 4 * 3)
        pool->slabs.wants_merge = false;
    return due_size(pool, need) != 0;
}

uint64_t tonn_slabs_take_merged(tonn_pool *pool, const tonn_need *need)
{
    uint64_t bytes = pool->slabs.merged_bytes;
    if (need->padded < bytes / LEAST_REQUEST_OF_MERGED)
        return 0;
    pool->slabs.merged_bytes = 0;
    return bytes;
}

static uint64_t retire_empty(tonn_pool *pool, uint64_t most_bytes)
{
    uint64_t retired = 0;
    const tonn_heap *heap = &pool->common->heaps[TONN_HEAP_WHOLE];
    for (tonn_ref ref = tonn_heap_first(heap, 0), next; ref; ref = next) {
        next = tonn_heap_next(heap, &pool->blocks, ref);
        uint64_t bytes = tonn_pool_block(pool, ref)->size;
        if (retired + bytes <= most_bytes) {
            retired += bytes;
            tonn_cache_retire_slab(pool, ref);
        }
    }
    return retired;
}

/* Replaces the empty slabs at a new peak or at the cap. Otherwise the pool only adds slabs, since
 * that is what lets repeated work settle. */
static void replace_outgrown(tonn_pool *pool, tonn_need *need, uint64_t most_bytes)
{
    uint64_t peak = tonn_footprint_peak(pool, need->size);
    bool is_over = tonn_footprint_excess(pool, need, need->padded) != 0;
    uint64_t at_peak =
        share_of(tonn_max(peak, pool->footprint.pending_peak_bytes), POOL_AT_NEW_PEAK);
    if (is_over || (tonn_footprint_is_new_peak(pool, need->size) &&
                    tonn_pool_held(pool) + need->padded > at_peak)) {
        need->replaced_bytes = retire_empty(pool, most_bytes);
        pool->slabs.were_replaced |= need->replaced_bytes > peak / NOTABLE_OF_PEAK;
    }
    if (is_over) {
        pool->slabs.wants_merge = true;
        pool->slabs.trough_bytes = pool->live_bytes;
    }
}

void tonn_slabs_evict(tonn_pool *pool, tonn_need *need)
{
    /* The driver's free may block, so the request must fit even before the evicted slabs have gone.
     */
    uint64_t most = tonn_min(tonn_sub_or_zero(tonn_pool_room(pool), need->padded),
                             tonn_sub_or_zero(tonn_pool_held(pool), pool->floor_bytes));
    if (need->size_class == TONN_CLASS_LARGE) {
        uint64_t merged = due_size(pool, need);
        if (merged) {
            pool->slabs.merged_bytes = merged;
            retire_empty(pool, UINT64_MAX);
            return;
        }
        if (!tonn_footprint_is_near_limit(pool, tonn_footprint_peak(pool, need->size)))
            replace_outgrown(pool, need, most);
    }
    uint64_t excess = tonn_footprint_excess(pool, need, need->padded);
    if (excess)
        (void)tonn_slabs_retire_idle(pool, excess, most - need->replaced_bytes);
}

/* Work that needed its slabs replaced would need that again, so it regrows into one merged slab. */
void tonn_slabs_remember_layout(tonn_pool *pool)
{
    if (!pool->slabs.were_replaced && !pool->slabs.wants_merge)
        return;
    tonn_cache_flush(pool, pool->common);
    uint64_t empty = measure_empty(pool).bytes;
    uint64_t most = merged_size(pool, tonn_footprint_peak(pool, 0), empty);
    if (empty && !pool->slabs.merged_bytes)
        pool->slabs.merged_bytes = pool->slabs.wants_merge ? most : tonn_min(empty, most);
    pool->slabs.wants_merge = false;
}
