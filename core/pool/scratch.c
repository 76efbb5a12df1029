/* Scratch memory for captured graphs. Its blocks lie in heaps of their own, so they split and merge
 * like free ones, but they count as live and the pool never hands them out. */
#include "pool/fit/fit.h"
#include "pool/release/release.h"

/* The number in its heaps' owner keeps its blocks from merging with another scratch's. */
static tonn_scratch *add_scratch(tonn_pool *pool)
{
    tonn_scratch *scratch =
        pool->scratch_count < TONN_OWNER_CACHE_MASK ? calloc(1, sizeof *scratch) : NULL;
    if (!scratch)
        return NULL;
    uint32_t owner = TONN_OWNER_SCRATCH | pool->scratch_count++ << TONN_OWNER_CACHE_SHIFT;
    for (uint32_t size_class = 0; size_class < TONN_CLASSES; size_class++)
        scratch->heaps[size_class].owner = owner | size_class;
    scratch->next = pool->scratches;
    return pool->scratches = scratch;
}

tonn_scratch *tonn_scratch_create(tonn_pool *pool, tonn_budget *budget)
{
    tonn_scratch *scratch = pool->vacant_scratches;
    if (scratch)
        pool->vacant_scratches = scratch->next_vacant;
    else if (!(scratch = add_scratch(pool)))
        return NULL;
    scratch->budget = budget;
    if (budget)
        budget->holds++;
    return scratch;
}

static void vacate(tonn_pool *pool, tonn_scratch *scratch)
{
    if (scratch->budget)
        scratch->budget->holds--;
    scratch->budget = NULL;
    scratch->live_bytes = scratch->block_bytes = 0;
    scratch->next_vacant = pool->vacant_scratches;
    pool->vacant_scratches = scratch;
}

/* Detaches any one of its blocks; 0 if none is left. */
static tonn_ref detach_any(tonn_pool *pool, tonn_scratch *scratch)
{
    for (tonn_heap *heap = scratch->heaps; heap < scratch->heaps + TONN_CLASSES; heap++) {
        if (heap->summary) {
            tonn_ref ref = tonn_heap_first(heap, 0);
            tonn_heap_remove(heap, &pool->blocks, ref);
            return ref;
        }
    }
    return 0;
}

void tonn_scratch_destroy(tonn_pool *pool, tonn_scratch *scratch)
{
    assert(!pool->is_frozen);
    tonn_pool_add_live(pool, scratch->budget, -(int64_t)scratch->live_bytes,
                       -(int64_t)scratch->block_bytes);
    for (tonn_ref ref; (ref = detach_any(pool, scratch));)
        tonn_cache_put(pool, pool->common, ref);
    vacate(pool, scratch);
    (void)tonn_releaser_wake(pool);
}

void tonn_scratch_merge(tonn_pool *pool, tonn_scratch *from, tonn_scratch *to)
{
    for (tonn_ref ref; (ref = detach_any(pool, from));)
        tonn_heap_add(&to->heaps[tonn_pool_block(pool, ref)->owner], &pool->blocks, ref);
    to->live_bytes += from->live_bytes;
    to->block_bytes += from->block_bytes;
    vacate(pool, from);
}

uint64_t tonn_scratch_live_bytes(const tonn_scratch *scratch)
{
    return scratch->live_bytes;
}

bool tonn_scratch_admits(tonn_pool *pool, tonn_ref ref)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (pool->phase != TONN_POOL_AWAKE || tonn_owner_heap(block->owner) >= TONN_CLASSES ||
        block->id >= TONN_LAST_GENERATION)
        return false;
    for (uint32_t i = 0; i < tonn_use_count(block); i++) {
        tonn_block_use use = tonn_use_at(block, i);
        tonn_timeline *timeline = tonn_use_timeline(pool, use);
        tonn_timeline_probe(pool->driver, timeline, use.epoch);
        if (!tonn_timeline_passed(timeline, use.epoch))
            return false;
    }
    return true;
}

void tonn_scratch_put(tonn_pool *pool, tonn_scratch *scratch, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    assert(tonn_block_budget(block) == scratch->budget);
    scratch->live_bytes += block->requested;
    scratch->block_bytes += block->size;
    tonn_pool_release_aliases(pool, ref);
    tonn_extra_destroy(tonn_extra_of(block));
    block->owner = tonn_owner_heap(block->owner);
    block->epoch = 0;
    tonn_heap_add(&scratch->heaps[block->owner], &pool->blocks, ref);
}

/* Its own class first. The rest would otherwise stay unused for as long as the graph lives. */
static tonn_ref find(tonn_pool *pool, tonn_scratch *scratch, const tonn_need *need)
{
    tonn_ref ref = 0;
    for (unsigned i = 0; !ref && i < TONN_CLASSES; i++)
        ref = tonn_heap_search(&scratch->heaps[(need->size_class + i) % TONN_CLASSES],
                               &pool->blocks, need->padded);
    return ref;
}

tonn_ref tonn_scratch_take(tonn_pool *pool, tonn_scratch *scratch, const tonn_pool_request *request)
{
    if (tonn_request_is_alone(request) || request->bytes > scratch->block_bytes)
        return 0;
    const tonn_need need = tonn_need_of(
        pool, pool->common, tonn_round_up(request->bytes, pool->settings.alignment_bytes),
        request->alignment);
    /* The block's padding may have counted for nothing, so the request can add a little. */
    tonn_pool_request more = *request;
    more.bytes = tonn_sub_or_zero(request->bytes, scratch->live_bytes);
    tonn_ref ref = find(pool, scratch, &need);
    tonn_block_extra *extra = NULL;
    if (!ref || (more.bytes && tonn_pool_obstacle(pool, &more).shortfall_bytes) ||
        !tonn_blocks_ensure(&pool->blocks, 2) ||
        (request->label && !tonn_extra_create(request->label, &extra)))
        return 0;
    tonn_heap *heap = &scratch->heaps[tonn_owner_heap(tonn_pool_block(pool, ref)->owner)];
    ref =
        tonn_heap_extract(heap, &pool->blocks, ref, tonn_fit_in(pool, &need, ref).start, need.size);
    scratch->block_bytes -= need.size;
    uint64_t left =
        tonn_min(tonn_sub_or_zero(scratch->live_bytes, request->bytes), scratch->block_bytes);
    tonn_pool_add_live(pool, scratch->budget, -(int64_t)(scratch->live_bytes - left),
                       -(int64_t)need.size);
    scratch->live_bytes = left;
    tonn_block *block = tonn_pool_block(pool, ref);
    (void)tonn_pool_issue(pool, block, pool->common->live_owner, 0, request->bytes);
    if (extra) {
        block->extra = extra;
        block->owner |= TONN_OWNER_HAS_EXTRA;
    }
    if (request->budget)
        tonn_block_join_budget(pool, block, request->budget);
    return ref;
}
