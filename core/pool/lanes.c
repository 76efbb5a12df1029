/* Free blocks, and how they pass from one stream's lane to another's: as they are once their work
 * has finished, or else behind a wait. */
#include "pool/parts.h"

static void put_in_slab_heaps(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    const tonn_region *region = tonn_pool_region(pool, ref);
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (block->size < region->bytes) {
        tonn_heap_add(&lane->heaps[TONN_HEAP_PARTS], &pool->blocks, ref);
        if (block->size < region->bytes)
            return;
        tonn_heap_remove(&lane->heaps[TONN_HEAP_PARTS], &pool->blocks, ref);
    }
    tonn_heap_add(&lane->heaps[TONN_HEAP_WHOLE], &pool->blocks, ref);
}

void tonn_lane_flush(tonn_pool *pool, tonn_lane *lane)
{
    if (lane->latest)
        tonn_heap_add(&lane->heaps[TONN_HEAP_MAIN], &pool->blocks, lane->latest);
    if (lane->latest_large)
        put_in_slab_heaps(pool, lane, lane->latest_large);
    lane->latest = lane->latest_large = 0;
}

void tonn_lane_put(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    tonn_region_kind kind = tonn_pool_region(pool, ref)->kind;
    if (kind == TONN_REGION_RANGE || kind == TONN_REGION_SHARED) {
        /* The fast path takes the latest free for the newest block of its heap. */
        tonn_lane_flush(pool, lane);
        tonn_heap_add(&lane->heaps[TONN_HEAP_MAIN], &pool->blocks, ref);
    } else {
        put_in_slab_heaps(pool, lane, ref);
    }
}

void tonn_lane_put_latest_large(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    if (lane->latest_large)
        put_in_slab_heaps(pool, lane, lane->latest_large);
    lane->latest_large = ref;
}

tonn_heap *tonn_pool_heap_of(const tonn_pool *pool, tonn_ref ref)
{
    uint32_t owner = tonn_pool_block(pool, ref)->owner;
    if (owner == TONN_OWNER_HOLE)
        return pool->pages.holes;
    return &pool->lanes[tonn_owner_lane(owner)]->heaps[owner & TONN_OWNER_HEAP_MASK];
}

/* Whether it is a lane other than `taker`, and has a free block. */
static bool can_give(const tonn_lane *lane, const tonn_lane *taker)
{
    return lane && lane != taker &&
           (lane->latest || lane->latest_large || lane->heaps[TONN_HEAP_MAIN].summary ||
            lane->heaps[TONN_HEAP_PARTS].summary || lane->heaps[TONN_HEAP_WHOLE].summary);
}

/* Moves a free block to `lane`, for which it is safe from `epoch` on. */
static void move_block(tonn_pool *pool, tonn_lane *lane, tonn_ref ref, uint64_t epoch)
{
    tonn_heap_remove(tonn_pool_heap_of(pool, ref), &pool->blocks, ref);
    tonn_pool_block(pool, ref)->epoch = epoch;
    tonn_lane_put(pool, lane, ref);
}

/* A block of `size` in some heap of `other`, finished if a brief look finds one that is. */
static tonn_ref find_in(tonn_pool *pool, tonn_lane *other, tonn_heap_kind first,
                        tonn_heap_kind last, uint64_t size)
{
    enum {
        MOST_LOOKS = 8
    };
    tonn_lane_flush(pool, other);
    tonn_ref unfinished = 0;
    for (unsigned kind = first; kind <= last; kind++) {
        const tonn_heap *heap = &other->heaps[kind];
        tonn_ref ref = heap->summary ? tonn_heap_find(heap, &pool->blocks, size) : 0;
        for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
            const tonn_block *block = tonn_pool_block(pool, ref);
            if (block->size >= size && tonn_timeline_passed(other->timeline, block->epoch))
                return ref;
            if (block->size >= size && !unfinished)
                unfinished = ref;
            ref = tonn_heap_next(heap, &pool->blocks, ref);
        }
    }
    return unfinished;
}

/* Half of a big block, so that two busy streams do not pass all of it back and forth. */
static void take_share(tonn_pool *pool, tonn_lane *lane, tonn_ref ref, uint64_t size,
                       uint64_t epoch)
{
    const tonn_block *block = tonn_pool_block(pool, ref);
    uint64_t half = tonn_round_down(block->size / 2, pool->settings.alignment_bytes);
    if (half < size || (block->owner & TONN_OWNER_HEAP_MASK) != TONN_HEAP_MAIN ||
        !pool->blocks.spare) {
        move_block(pool, lane, ref, epoch);
        return;
    }
    ref = tonn_heap_carve(tonn_pool_heap_of(pool, ref), &pool->blocks, ref, half);
    tonn_pool_block(pool, ref)->epoch = epoch;
    tonn_lane_put(pool, lane, ref);
}

/* Where many streams take turns, the last to have searched has just freed what the next wants, and
 * that saves a walk. Only an exact fit will do: taking from the first lanes packs others better. */
static bool take_over_latest(tonn_pool *pool, tonn_lane *lane, uint64_t size)
{
    enum {
        FEW_LANES = 16
    };
    tonn_lane *other = pool->last_lane;
    if (pool->lane_count <= FEW_LANES || !other || other == lane)
        return false;
    tonn_ref ref = other->latest;
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (block->size != size || !tonn_timeline_passed(other->timeline, block->epoch))
        return false;
    other->latest = 0;
    tonn_pool_block(pool, ref)->epoch = 0;
    tonn_lane_put(pool, lane, ref);
    return true;
}

bool tonn_lane_steal(tonn_pool *pool, tonn_lane *lane, tonn_heap_kind first, tonn_heap_kind last,
                     uint64_t size, bool ask)
{
    if (first == TONN_HEAP_MAIN && take_over_latest(pool, lane, size))
        return true;
    for (size_t slot = 0; slot < pool->lane_count; slot++) {
        tonn_lane *other = pool->lanes[slot];
        tonn_ref ref = can_give(other, lane) ? find_in(pool, other, first, last, size) : 0;
        if (!ref)
            continue;
        uint64_t epoch = tonn_pool_block(pool, ref)->epoch;
        bool fenced = ask && tonn_timeline_probe(pool->port, other->timeline, epoch);
        if (tonn_timeline_passed(other->timeline, epoch)) {
            take_share(pool, lane, ref, size, 0);
            return true;
        }
        if (fenced)
            tonn_parked_set_aside(pool, other, ref);
    }
    return false;
}

/* Moves the blocks of `other` up to epoch `upto`, and returns how many it looked at. */
static size_t move_blocks(tonn_pool *pool, tonn_lane *lane, tonn_lane *other, uint64_t upto,
                          uint64_t new_epoch)
{
    size_t looked = 0;
    tonn_lane_flush(pool, other);
    for (unsigned kind = 0; kind < TONN_HEAP_KINDS; kind++) {
        const tonn_heap *heap = &other->heaps[kind];
        tonn_ref next = heap->summary ? tonn_heap_first(heap, 0) : 0;
        for (; next; looked++) {
            tonn_ref ref = next;
            next = tonn_heap_next(heap, &pool->blocks, ref);
            uint64_t epoch = tonn_pool_block(pool, ref)->epoch;
            if (tonn_timeline_passed(other->timeline, epoch))
                move_block(pool, lane, ref, 0);
            else if (epoch <= upto)
                move_block(pool, lane, ref, new_epoch);
        }
    }
    return looked;
}

/* The latest epoch of the blocks that a lane holds. */
static uint64_t newest_epoch(tonn_pool *pool, tonn_lane *lane)
{
    uint64_t newest = 0;
    tonn_lane_flush(pool, lane);
    for (unsigned kind = 0; kind < TONN_HEAP_KINDS; kind++) {
        const tonn_heap *heap = &lane->heaps[kind];
        for (tonn_ref ref = tonn_heap_first(heap, 0); ref;
             ref = tonn_heap_next(heap, &pool->blocks, ref))
            newest = tonn_max(newest, tonn_pool_block(pool, ref)->epoch);
    }
    return newest;
}

static size_t gather_from(tonn_pool *pool, tonn_lane *lane, tonn_lane *other)
{
    if (!can_give(other, lane))
        return 0;
    if (!tonn_timeline_is_idle(other->timeline))
        tonn_timeline_probe(pool->port, other->timeline, newest_epoch(pool, other));
    return move_blocks(pool, lane, other, 0, 0);
}

size_t tonn_lane_gather(tonn_pool *pool, tonn_lane *lane)
{
    size_t looked = 0;
    for (size_t slot = 0; slot < pool->lane_count; slot++)
        looked += gather_from(pool, lane, pool->lanes[slot]);
    return looked;
}

bool tonn_lanes_share_finished(tonn_pool *pool, const tonn_lane *asker)
{
    bool others_gave = false;
    for (size_t slot = 1; slot < pool->lane_count; slot++) {
        tonn_lane *lane = pool->lanes[slot];
        if (!lane ||
            !(tonn_timeline_is_idle(lane->timeline) || lane->shared_epoch != lane->timeline->done))
            continue;
        lane->shared_epoch = lane->timeline->done;
        others_gave |= move_blocks(pool, pool->lanes[0], lane, 0, 0) && lane != asker;
    }
    return others_gave;
}

void tonn_lane_take_finished(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    move_block(pool, lane, ref, 0);
}

tonn_lane *tonn_lane_holding(tonn_pool *pool, const tonn_lane *lane, tonn_heap_kind first,
                             tonn_heap_kind last, uint64_t size)
{
    for (size_t slot = 0; slot < pool->lane_count; slot++) {
        tonn_lane *other = pool->lanes[slot];
        if (can_give(other, lane) && find_in(pool, other, first, last, size))
            return other;
    }
    return NULL;
}

tonn_status tonn_lane_adopt_one(tonn_pool *pool, tonn_lane *lane, tonn_heap_kind first,
                                tonn_heap_kind last, uint64_t size)
{
    tonn_lane *other = tonn_lane_holding(pool, lane, first, last, size);
    if (!other)
        return TONN_OK;
    tonn_ref ref = find_in(pool, other, first, last, size);
    uint64_t epoch = tonn_pool_block(pool, ref)->epoch;
    if (!lane->timeline->slot) {
        tonn_status status = tonn_timeline_wait(pool->port, other->timeline, epoch);
        gather_from(pool, lane, other);
        return status;
    }
    tonn_status status = tonn_timeline_follow(pool->port, lane->timeline, other->timeline, epoch);
    if (status == TONN_OK)
        move_block(pool, lane, ref, lane->timeline->epoch);
    return status;
}

static tonn_status wait_for_all(tonn_pool *pool, tonn_lane *lane)
{
    for (size_t slot = 1; slot < pool->lane_count; slot++) {
        tonn_lane *other = pool->lanes[slot];
        if (!other || tonn_timeline_is_idle(other->timeline))
            continue;
        uint64_t epoch = newest_epoch(pool, other);
        if (pool->parked.count)
            epoch = tonn_max(epoch, other->timeline->awaited);
        tonn_status status = tonn_timeline_wait(pool->port, other->timeline, epoch);
        if (status != TONN_OK)
            return status;
    }
    tonn_parked_sweep(pool, lane, false);
    tonn_lane_gather(pool, lane);
    return TONN_OK;
}

tonn_status tonn_lane_adopt_all(tonn_pool *pool, tonn_lane *lane)
{
    if (!lane->timeline->slot)
        return wait_for_all(pool, lane);
    for (size_t slot = 0; slot < pool->lane_count; slot++) {
        tonn_lane *other = pool->lanes[slot];
        if (!can_give(other, lane))
            continue;
        uint64_t newest = newest_epoch(pool, other);
        tonn_status status =
            tonn_timeline_follow(pool->port, lane->timeline, other->timeline, newest);
        if (status != TONN_OK)
            return status;
        move_blocks(pool, lane, other, newest, lane->timeline->epoch);
    }
    return tonn_parked_adopt(pool, lane);
}
