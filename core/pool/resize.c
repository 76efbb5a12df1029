/* Resizing a block that has a region to itself. With a mapping, pages come and go at its end. In a
 * private slab, it can only use more or less of that. */
#include "pool/alloc/alloc.h"
#include "pool/driver/driver.h"
#include "pool/footprint/footprint.h"
#include "pool/release/release.h"
#include "text/text.h"

bool tonn_pool_fits_in_place(const tonn_pool *pool, tonn_ref ref, uint64_t bytes)
{
    return tonn_pool_region(pool, ref)->mapping || bytes <= tonn_pool_block(pool, ref)->size;
}

static void set_size(tonn_pool *pool, tonn_ref ref, uint64_t bytes)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    const tonn_mapping *mapping = tonn_pool_region(pool, ref)->mapping;
    uint64_t size = mapping ? tonn_round_up(bytes, mapping->page_bytes) : block->size;
    tonn_pool_add_live(pool, tonn_block_budget(block), (int64_t)(bytes - block->requested),
                       (int64_t)(size - block->size));
    tonn_footprint_count(pool, tonn_pool_region(pool, ref), (int64_t)(bytes - block->requested));
    block->requested = bytes;
    block->size = size;
}

/* Parks a block, with the uses of the buffer, for the mapping's bytes from `start` on. Returns
 * false if memory ran out, and those pages then stay mapped until the buffer changes again. */
static bool park_tail(tonn_pool *pool, tonn_ref ref, uint64_t start)
{
    tonn_mapping *mapping = tonn_pool_region(pool, ref)->mapping;
    if (!mapping)
        return true;
    uint64_t mapped_bytes = mapping->count * mapping->page_bytes;
    uint64_t kept_bytes = tonn_round_up(start, mapping->page_bytes);
    if (mapped_bytes <= (pool->driver->backend->pages_protect ? start : kept_bytes))
        return true;
    const tonn_region model = {.kind = TONN_REGION_PRIVATE,
                               .offset = start,
                               .bytes = mapped_bytes - kept_bytes,
                               .mapping = mapping,
                               .is_tail = true};
    tonn_region *tail = tonn_region_add(&pool->regions, &pool->blocks, &model);
    if (!tail)
        return false;
    tonn_ref parked = tonn_region_first(tail, &pool->blocks);
    const tonn_block *buffer = tonn_pool_block(pool, ref);
    tonn_block *block = tonn_pool_block(pool, parked);
    uint32_t other_count = tonn_use_count(buffer) - 1;
    if (!tonn_extra_resize(block, other_count)) {
        tonn_region_remove(&pool->regions, &pool->blocks, tail);
        free(tail);
        return false;
    }
    block->owner |= pool->caches[tonn_owner_cache(buffer->owner)]->live_owner | TONN_HEAP_WHOLE;
    block->epoch = buffer->epoch;
    for (uint32_t i = 0; i < other_count; i++)
        block->extra->uses[block->extra->count++] = tonn_use_at(buffer, i + 1);
    tonn_parked_cancel_tail(pool, mapping);
    mapping->tail = tail;
    tonn_parked_settle(pool, parked);
    return true;
}

static tonn_status shrink(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref, uint64_t bytes)
{
    if (tonn_timeline_free_is_a_use(timeline)) {
        if (!tonn_pool_prepare_use(pool, ref, timeline))
            return TONN_FAIL_HOST_MEMORY("the record of a resize");
        tonn_pool_stamp_use(pool, ref, timeline);
    }
    tonn_region *region = tonn_pool_region(pool, ref);
    uint32_t use_count = tonn_use_count(tonn_pool_block(pool, ref));
    tonn_block_use *uses = malloc(use_count * sizeof *uses);
    if (!uses || !park_tail(pool, ref, bytes)) {
        free(uses);
        return TONN_FAIL_HOST_MEMORY("the record of a resize");
    }
    for (uint32_t i = 0; i < use_count; i++)
        uses[i] = tonn_use_at(tonn_pool_block(pool, ref), i);
    free(region->shrunk_uses);
    region->shrunk_uses = uses;
    region->shrunk_use_count = use_count;
    set_size(pool, ref, bytes);
    tonn_pool_settle_quota(pool);
    return TONN_OK;
}

typedef struct more_pages {
    tonn_supply supply; /* first, so that a pointer to it is one to this */
    tonn_mapping *mapping;
} more_pages;

static tonn_status map_more(tonn_pool *pool, tonn_supply *supply)
{
    tonn_mapping *mapping = ((more_pages *)supply)->mapping;
    uint64_t bytes = supply->bytes, call_count = 0;
    size_t count = mapping->count + bytes / mapping->page_bytes;
    if (!tonn_mapping_make_room(mapping, count))
        return tonn_pool_out_of_records();
    tonn_status status = tonn_pool_raise_quota(pool, bytes, 0);
    if (status != TONN_OK)
        return status;
    const tonn_page_span span = tonn_mapping_span(mapping, mapping->count, count);
    tonn_unlocked_call_begin(pool, bytes);
    status = tonn_span_map(pool, &span, &call_count);
    tonn_unlocked_call_end(pool, bytes, status == TONN_OK ? bytes : 0, 0, call_count);
    if (status == TONN_OK) {
        mapping->count = count;
        pool->mapped_page_count += span.count;
        tonn_footprint_on_growth(pool);
    }
    return status;
}

/* The bytes that a buffer regains may still be in use by work from before it shrank. */
static tonn_status follow_shrunk_uses(tonn_pool *pool, tonn_timeline *timeline,
                                      const tonn_region *region)
{
    tonn_status status = TONN_OK;
    for (uint32_t i = 0; status == TONN_OK && i < region->shrunk_use_count; i++)
        status = tonn_uses_follow(pool, timeline, region->shrunk_uses[i]);
    return status == TONN_OK ? TONN_OK
                             : TONN_FAIL(status, "cannot grow a buffer on %s: %s",
                                         pool->settings.name, tonn_driver_message());
}

static tonn_status grow(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref, uint64_t bytes)
{
    tonn_region *region = tonn_pool_region(pool, ref);
    tonn_mapping *mapping = region->mapping;
    const tonn_block *block = tonn_pool_block(pool, ref);
    const tonn_pool_request request = {.bytes = bytes - block->requested,
                                       .budget = tonn_block_budget(block),
                                       .has_own_pages = mapping != NULL};
    if (mapping && bytes > mapping->range_bytes && bytes <= pool->limits->limit_bytes)
        return TONN_FAIL(TONN_OUT_OF_MEMORY,
                         "cannot grow a buffer to %s on %s: its largest buffer is %s; split the "
                         "data over several buffers",
                         TONN_SIZE(bytes), pool->settings.name, TONN_SIZE(mapping->range_bytes));
    more_pages more = {{.get = map_more}, mapping};
    while (mapping && mapping->is_unmapping)
        tonn_pool_wait(pool);
    if (mapping)
        more.supply.bytes = tonn_sub_or_zero(tonn_round_up(bytes, mapping->page_bytes),
                                             mapping->count * mapping->page_bytes);
    more.supply.is_met = !more.supply.bytes;
    /* The tail is cancelled first, or pressure would unmap the pages that are about to be used. */
    bool had_tail = mapping && mapping->tail;
    tonn_parked_cancel_tail(pool, mapping);
    tonn_status status = follow_shrunk_uses(pool, timeline, region);
    if (status == TONN_OK)
        status = tonn_pool_supply(pool, "grow a buffer by", &request, &more.supply);
    if (status == TONN_OK && mapping && mapping->is_protected)
        tonn_mapping_protect(pool, mapping, bytes - request.bytes, bytes, true);
    if (status == TONN_OK)
        set_size(pool, ref, bytes);
    if (had_tail || status != TONN_OK)
        (void)park_tail(pool, ref, tonn_pool_block(pool, ref)->requested);
    return status;
}

tonn_status tonn_pool_resize(tonn_pool *pool, tonn_timeline *timeline, tonn_ref ref, uint64_t bytes)
{
    tonn_pool_check(pool);
    assert(pool->phase == TONN_POOL_AWAKE && tonn_pool_fits_in_place(pool, ref, bytes));
    if (bytes < tonn_pool_block(pool, ref)->requested)
        return shrink(pool, timeline, ref, bytes);
    if (!tonn_pool_prepare_use(pool, ref, timeline))
        return TONN_FAIL_HOST_MEMORY("the record of a resize");
    tonn_region *region = tonn_pool_region(pool, ref);
    region->is_resizing = true;
    pool->request_count++;
    tonn_status status = grow(pool, timeline, ref, bytes);
    pool->request_count--;
    region->is_resizing = false;
    tonn_signal_raise(&pool->driver->changed);
    return status;
}

void tonn_pool_release_retired(tonn_pool *pool)
{
    tonn_releaser_run(pool, NULL);
}

static void move_to(tonn_pool *pool, tonn_ref ref, const tonn_block *other)
{
    tonn_block *block = tonn_pool_block(pool, ref), *anchor = tonn_pool_block(pool, other->next);
    block->size = other->size;
    block->requested = other->requested;
    block->region = other->region;
    block->prev = block->next = other->next;
    anchor->prev = anchor->next = ref;
}

/* The blocks exchange their slabs. The first then has `bytes`, and the second has none. */
static void exchange(tonn_pool *pool, tonn_ref first, tonn_ref second, uint64_t bytes)
{
    set_size(pool, first, 0);
    set_size(pool, second, bytes);
    const tonn_block was_first = *tonn_pool_block(pool, first);
    move_to(pool, first, tonn_pool_block(pool, second));
    move_to(pool, second, &was_first);
}

void tonn_pool_begin_move(tonn_pool *pool, tonn_ref ref, tonn_ref spare, uint64_t bytes)
{
    exchange(pool, ref, spare, bytes);
    tonn_pool_region(pool, ref)->is_resizing = true;
    pool->request_count++;
}

void tonn_pool_end_move(tonn_pool *pool, tonn_ref ref, tonn_ref spare, uint64_t old_bytes,
                        bool has_succeeded)
{
    tonn_pool_region(pool, ref)->is_resizing = false;
    if (!has_succeeded)
        exchange(pool, ref, spare, old_bytes);
    pool->request_count--;
    tonn_signal_raise(&pool->driver->changed);
}
