/* A pool's life, its lanes and its ledger of reserved bytes. */
#include "pool/parts.h"

bool tonn_pool_init(tonn_pool *pool, tonn_port *port, const tonn_pool_settings *settings)
{
    *pool = (tonn_pool){.port = port, .settings = *settings, .no_work = {.epoch = 1}};
    pool->regions =
        (tonn_regions){.atlas = settings->atlas, .device_index = settings->device_index};
    tonn_slabs_configure(pool);
    return tonn_blocks_init(&pool->blocks, settings->tag);
}

void tonn_pool_lower_limit(tonn_pool *pool, uint64_t limit_bytes)
{
    pool->settings.limit_bytes = limit_bytes;
    tonn_slabs_configure(pool);
}

void tonn_pool_destroy(tonn_pool *pool)
{
    tonn_pages_close(pool);
    for (size_t i = 0; i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (region && region->kind != TONN_REGION_RANGE && region->kind != TONN_REGION_WRAPPED)
            tonn_slab_free_memory(pool, region);
    }
    for (uint64_t at = 0; at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        const tonn_block *block = tonn_pool_block(pool, (tonn_ref)at);
        if ((block->owner & TONN_OWNER_NOTED))
            tonn_uses_free_note(block->note);
    }
    for (size_t i = 0; i < pool->lane_count; i++)
        free(pool->lanes[i]);
    free(pool->lanes);
    for (size_t i = 0; i < pool->budgets.count; i++)
        free(pool->budgets.items[i]);
    free(pool->budgets.items);
    tonn_regions_destroy(&pool->regions);
    tonn_blocks_destroy(&pool->blocks);
}

static tonn_lane *add_lane(tonn_pool *pool, tonn_timeline *timeline)
{
    while (pool->lane_count <= timeline->slot) {
        tonn_lane **lanes = tonn_array_grow(pool->lanes, pool->lane_count, &pool->lane_capacity,
                                            sizeof(tonn_lane *));
        if (!lanes)
            return NULL;
        pool->lanes = lanes;
        lanes[pool->lane_count++] = NULL;
    }
    tonn_lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return NULL;
    uint32_t slot_bits = timeline->slot << TONN_OWNER_LANE_SHIFT;
    lane->timeline = timeline;
    lane->live_owner = TONN_OWNER_LIVE | slot_bits;
    for (uint32_t kind = 0; kind < TONN_HEAP_KINDS; kind++)
        lane->heaps[kind].owner = TONN_OWNER_FREE | slot_bits | kind;
    pool->lanes[timeline->slot] = lane;
    return lane;
}

tonn_lane *tonn_pool_lane(tonn_pool *pool, tonn_timeline *timeline)
{
    if (timeline->slot < pool->lane_count && pool->lanes[timeline->slot])
        return pool->lanes[timeline->slot];
    /* Lane 0 exists whenever any other does. */
    if (timeline->slot && (!pool->lane_count || !pool->lanes[0]) && !add_lane(pool, &pool->no_work))
        return NULL;
    return add_lane(pool, timeline);
}

void tonn_errand_begin(tonn_pool *pool, uint64_t claim_bytes)
{
    pool->claimed_bytes += claim_bytes;
    pool->errands++;
    tonn_lock_release(&pool->port->lock);
}

void tonn_errand_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                     uint64_t released_bytes, uint64_t call_count)
{
    tonn_lock_acquire(&pool->port->lock);
    pool->claimed_bytes -= claim_bytes;
    pool->reserved_bytes = pool->reserved_bytes + gained_bytes - released_bytes;
    pool->peak_reserved_bytes = tonn_max(pool->peak_reserved_bytes, pool->reserved_bytes);
    tonn_pool_settle_stake(pool);
    pool->port->pool_call_count += call_count;
    pool->errands--;
    tonn_signal_raise(&pool->port->changed);
}

tonn_status tonn_errand_wait(tonn_pool *pool, tonn_timeline *timeline, uint64_t epoch,
                             uint64_t claim_bytes)
{
    pool->claimed_bytes += claim_bytes;
    pool->errands++;
    tonn_status status = tonn_timeline_wait(pool->port, timeline, epoch);
    pool->errands--;
    pool->claimed_bytes -= claim_bytes;
    tonn_signal_raise(&pool->port->changed);
    return status;
}

tonn_status tonn_pool_wrap(tonn_pool *pool, void *memory, uint64_t offset, uint64_t bytes,
                           tonn_ref *out)
{
    tonn_region model = {.kind = TONN_REGION_WRAPPED,
                         .memory = memory,
                         .base = pool->settings.has_pointers ? memory : NULL,
                         .offset = offset,
                         .bytes = bytes};
    const tonn_region *region = tonn_region_add(&pool->regions, &pool->blocks, &model);
    if (!region)
        return TONN_FAIL_HOST_MEMORY("a wrapped buffer");
    *out = tonn_region_first(region, &pool->blocks);
    tonn_block *block = tonn_pool_block(pool, *out);
    block->id += TONN_GENERATION_STEP;
    block->owner = TONN_OWNER_LIVE | TONN_HEAP_WHOLE;
    block->requested = bytes;
    return TONN_OK;
}

tonn_ref tonn_pool_find(tonn_pool *pool, const void *pointer, bool wrapped)
{
    tonn_ref ref = tonn_regions_locate(&pool->regions, &pool->blocks, pointer, wrapped);
    const tonn_block *block = tonn_pool_block(pool, ref);
    if (!tonn_block_has_handle(block))
        return 0;
    uintptr_t start = (uintptr_t)tonn_pool_region(pool, ref)->base + block->offset;
    return (uintptr_t)pointer - start < block->requested ? ref : 0;
}

bool tonn_pool_free_large(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    if ((block->owner & ~(uint32_t)TONN_OWNER_HEAP_MASK) != lane->live_owner ||
        block->id >= TONN_LAST_GENERATION)
        return false;
    tonn_region *region = tonn_pool_region(pool, ref);
    if (region->kind != TONN_REGION_LARGE)
        return false;
    pool->live_bytes -= block->requested;
    tonn_slab_count_free(pool, region, block);
    block->owner = TONN_OWNER_NONE;
    block->epoch = lane->timeline->epoch;
    tonn_lane_put_latest_large(pool, lane, ref);
    return true;
}

/* Here, since this may release the lock, and then the slot can have a new buffer. */
static void record_free(const tonn_pool *pool, const tonn_lane *lane, tonn_ref ref, uint64_t bytes)
{
    if (pool->tape && bytes)
        tonn_tape_put(pool->tape, tonn_frame_of(TONN_FRAME_FREE, lane->timeline->slot, ref, bytes),
                      NULL);
}

tonn_status tonn_pool_free(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    bool is_stamped = lane->timeline->is_eager;
    uint64_t bytes =
        region->kind == TONN_REGION_WRAPPED ? 0 : tonn_pool_block(pool, ref)->requested;
    if (!is_stamped && !pool->counts_padding && tonn_pool_free_large(pool, lane, ref)) {
        record_free(pool, lane, ref, bytes);
        return TONN_OK;
    }
    bool exhausted = tonn_pool_block(pool, ref)->id >= TONN_LAST_GENERATION;
    bool busy = !is_stamped && !tonn_timeline_is_idle(lane->timeline);
    if ((exhausted && !tonn_blocks_ensure(&pool->blocks, 1)) ||
        (busy && !tonn_pool_prepare_use(pool, ref, lane->timeline)))
        return TONN_FAIL_HOST_MEMORY("the record of a free");
    record_free(pool, lane, ref, bytes);
    if (exhausted)
        ref = tonn_block_retire(&pool->blocks, ref);
    if (busy)
        tonn_pool_stamp_use(pool, ref, lane->timeline);

    tonn_block *block = tonn_pool_block(pool, ref);
    if (region->kind == TONN_REGION_WRAPPED) {
        tonn_region_remove(&pool->regions, &pool->blocks, region);
        free(region);
        return TONN_OK;
    }
    pool->live_bytes -= block->requested;
    pool->padding_bytes -= pool->counts_padding ? block->size - block->requested : 0;
    tonn_uses_leave_budget(pool, block);
    if (region->kind == TONN_REGION_LARGE)
        tonn_slab_count_free(pool, region, block);
    tonn_uses_release(pool, lane, ref);
    if (pool->parked.count > pool->parked.next_sweep_at)
        tonn_parked_sweep(pool, lane, true);
    tonn_slabs_return_finished(pool);
    return TONN_OK;
}

uint64_t tonn_pool_unpromised(const tonn_pool *pool, uint64_t request_bytes)
{
    uint64_t remaining = tonn_pool_remaining(pool);
    if (!pool->counts_padding)
        return remaining;
    uint64_t own = tonn_round_up(request_bytes, pool->settings.alignment_bytes) - request_bytes;
    return remaining - tonn_min(remaining, pool->padding_bytes + own);
}

tonn_obstacle tonn_pool_obstacle(const tonn_pool *pool, const tonn_pool_request *request)
{
    /* The library's own blocks are gone in a moment, so they may borrow from a reservation. */
    uint64_t borrowed = request->is_uncounted ? pool->budgets.aside_bytes : 0;
    return tonn_budget_obstacle(request->budget, request->bytes,
                                tonn_pool_unpromised(pool, request->bytes) + borrowed);
}

void tonn_pool_count_padding(tonn_pool *pool, bool wanted)
{
    if (wanted == pool->counts_padding)
        return;
    pool->counts_padding = wanted;
    pool->padding_bytes = 0;
    for (uint64_t at = 0; wanted && at < pool->blocks.used_bytes; at += sizeof(tonn_block)) {
        const tonn_block *block = tonn_pool_block(pool, (tonn_ref)at);
        if (block->owner & TONN_OWNER_LIVE)
            pool->padding_bytes += block->size - block->requested;
    }
}

void tonn_pool_reset_peaks(tonn_pool *pool)
{
    pool->earlier_peak_bytes = tonn_max(pool->earlier_peak_bytes, pool->peak_live_bytes);
    pool->peak_live_bytes = pool->live_bytes;
    pool->peak_reserved_bytes = pool->reserved_bytes;
    for (size_t i = 0; i < pool->budgets.count; i++) {
        pool->budgets.items[i]->peak_bytes = 0;
        tonn_budget_note_peaks(pool->budgets.items[i]);
    }
}

void tonn_pool_tidy(tonn_pool *pool)
{
    if (tonn_parked_are_due(pool))
        tonn_parked_sweep(pool, pool->lanes[0], false);
    tonn_slabs_return_finished(pool);
}
