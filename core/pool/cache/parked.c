/* Parked blocks: freed blocks that wait for queued work outside any heap. They wait for several
 * streams, or for a stream that did not allocate them, or are private slabs that will go back to
 * the driver. Each is looked at only when a timeline that it waits for has advanced. */
#include "pool/cache/cache.h"

static uint64_t size_of(const tonn_pool *pool, const tonn_block_extra *extra)
{
    return tonn_pool_block(pool, extra->ref)->size;
}

static void link_in(const tonn_pool *pool, tonn_parked_list *list, tonn_block_extra *extra,
                    int link, bool at_front)
{
    tonn_block_extra *prev = at_front ? NULL : list->last, *next = at_front ? list->first : NULL;
    extra->links[link].list = list;
    extra->links[link].prev = prev;
    extra->links[link].next = next;
    *(prev ? &prev->links[link].next : &list->first) = extra;
    *(next ? &next->links[link].prev : &list->last) = extra;
    list->bytes += size_of(pool, extra);
}

static void link_out(const tonn_pool *pool, tonn_block_extra *extra, int link)
{
    tonn_parked_list *list = extra->links[link].list;
    if (!list)
        return;
    tonn_block_extra *prev = extra->links[link].prev, *next = extra->links[link].next;
    *(prev ? &prev->links[link].next : &list->first) = next;
    *(next ? &next->links[link].prev : &list->last) = prev;
    list->bytes -= size_of(pool, extra);
    extra->links[link].list = NULL;
}

static void wait_in(tonn_pool *pool, tonn_stream_cache *cache, unsigned kind,
                    tonn_block_extra *extra, uint64_t epoch)
{
    tonn_parked_list *list = &cache->waiting[kind];
    extra->awaited_epoch = epoch;
    link_in(pool, list, extra, TONN_LINK_WAITING,
            list->first && epoch < list->first->awaited_epoch);
    tonn_cache_enlist(pool, cache);
}

static void park(tonn_pool *pool, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    assert(tonn_block_state(block) == TONN_OWNER_LIVE && tonn_extra_of(block));
    block->owner ^= TONN_OWNER_LIVE | TONN_OWNER_PARKED;
    block->extra->ref = ref;
    pool->parked_bytes += block->size;
    pool->parked_count++;
    for (uint32_t i = 0; i < tonn_use_count(block); i++) {
        tonn_block_use use = tonn_use_at(block, i);
        tonn_stream_cache *cache = pool->caches[use.slot];
        if (!tonn_timeline_passed(cache->timeline, use.epoch)) {
            cache->awaited_epoch = tonn_max(cache->awaited_epoch, use.epoch);
            tonn_cache_enlist(pool, cache);
        }
    }
}

/* Detaches a live or parked block. `epoch` is that of the one use that may be unfinished. */
static void detach(tonn_pool *pool, tonn_ref ref, uint64_t epoch)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    assert(block->owner & (TONN_OWNER_LIVE | TONN_OWNER_PARKED));
    if (block->owner & TONN_OWNER_PARKED) {
        link_out(pool, block->extra, TONN_LINK_WAITING);
        link_out(pool, block->extra, TONN_LINK_ALLOCATED);
        pool->parked_bytes -= block->size;
        pool->parked_count--;
    }
    tonn_extra_destroy(tonn_extra_of(block));
    block->owner = tonn_owner_heap(block->owner);
    block->epoch = epoch;
}

/* Returns how many uses have yet to run, and gives the first of them. */
static uint32_t count_unfinished(const tonn_pool *pool, const tonn_block *block,
                                 tonn_block_use *first)
{
    uint32_t count = 0;
    for (uint32_t i = tonn_use_count(block); i-- > 0;) {
        tonn_block_use use = tonn_use_at(block, i);
        if (!tonn_timeline_passed(tonn_use_timeline(pool, use), use.epoch)) {
            *first = use;
            count++;
        }
    }
    return count;
}

void tonn_parked_settle(tonn_pool *pool, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    tonn_block_use awaited = {0};
    uint32_t unfinished = count_unfinished(pool, block, &awaited);
    tonn_stream_cache *home = pool->caches[awaited.slot];
    tonn_stream_cache *allocator = pool->caches[tonn_owner_cache(block->owner)];
    bool is_private = tonn_owner_heap(block->owner) == TONN_HEAP_WHOLE &&
                      tonn_pool_region(pool, ref)->kind == TONN_REGION_PRIVATE;
    bool was_parked = block->owner & TONN_OWNER_PARKED;
    /* While the stream that allocated it lives, it must be able to find the block again. */
    bool has_allocator = was_parked ? block->extra->links[TONN_LINK_ALLOCATED].list != NULL
                                    : block->epoch >= allocator->first_epoch;
    if (!unfinished && is_private) {
        detach(pool, ref, 0);
        tonn_cache_retire_slab(pool, ref);
    } else if (!unfinished ||
               (unfinished == 1 && !is_private && (home == allocator || !has_allocator))) {
        detach(pool, ref, awaited.epoch);
        tonn_cache_put(pool, home, ref);
    } else {
        tonn_block_extra *extra = block->extra;
        if (!was_parked)
            park(pool, ref);
        if (!was_parked && has_allocator)
            link_in(pool, &allocator->allocated[tonn_owner_heap(block->owner)], extra,
                    TONN_LINK_ALLOCATED, false);
        link_out(pool, extra, TONN_LINK_WAITING);
        wait_in(pool, home,
                unfinished == 1 && !is_private ? tonn_owner_heap(block->owner) : TONN_HEAP_KINDS,
                extra, awaited.epoch);
    }
}

void tonn_parked_set_aside(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_block_extra *extra;
    if (!tonn_extra_create(NULL, &extra)) {
        tonn_cache_put(pool, cache, ref);
        return;
    }
    tonn_block *block = tonn_pool_block(pool, ref);
    block->extra = extra;
    block->owner |= cache->live_owner | TONN_OWNER_HAS_EXTRA;
    park(pool, ref);
    wait_in(pool, cache, tonn_owner_heap(block->owner), extra, block->epoch);
}

static void collect_list(tonn_pool *pool, const tonn_stream_cache *cache, tonn_parked_list *list,
                         bool thoroughly)
{
    for (tonn_block_extra *extra = list->first, *next; extra; extra = next) {
        next = extra->links[TONN_LINK_WAITING].next;
        if (tonn_timeline_passed(cache->timeline, extra->awaited_epoch))
            tonn_parked_settle(pool, extra->ref);
        else if (!thoroughly)
            return;
    }
}

void tonn_parked_collect(tonn_pool *pool, tonn_stream_cache *cache, bool thoroughly)
{
    for (size_t i = 0; i < TONN_COUNT_OF(cache->waiting); i++)
        collect_list(pool, cache, &cache->waiting[i], thoroughly);
}

void tonn_parked_forget_allocator(tonn_pool *pool, tonn_stream_cache *cache)
{
    for (unsigned kind = 0; kind < TONN_HEAP_KINDS; kind++)
        while (cache->allocated[kind].first)
            link_out(pool, cache->allocated[kind].first, TONN_LINK_ALLOCATED);
}

/* Cuts the front off a parked block. The rest stays parked. */
static tonn_ref cut_front(tonn_pool *pool, tonn_block_extra *extra, uint64_t size)
{
    for (int link = 0; link < 2; link++)
        if (extra->links[link].list)
            extra->links[link].list->bytes -= size;
    pool->parked_bytes -= size;
    tonn_ref front = tonn_block_cut(&pool->blocks, extra->ref, size);
    tonn_pool_block(pool, front)->owner = tonn_owner_heap(tonn_pool_block(pool, extra->ref)->owner);
    return front;
}

bool tonn_parked_take_back(tonn_pool *pool, tonn_stream_cache *cache, unsigned kind, uint64_t size)
{
    tonn_block_extra *extra = cache->waiting[kind].first;
    if (!extra)
        return false;
    uint64_t epoch = extra->awaited_epoch;
    tonn_ref ref = extra->ref;
    const tonn_block *block = tonn_pool_block(pool, ref);
    /* The rest must keep its old epoch, or a stream that is never idle would keep it for ever. */
    if (block->size / 2 >= size && !tonn_block_is_alone(block) && pool->blocks.first_unused)
        ref = cut_front(pool, extra, size);
    else
        detach(pool, ref, epoch);
    tonn_pool_block(pool, ref)->epoch = epoch;
    tonn_cache_put(pool, cache, ref);
    return true;
}

tonn_ref tonn_parked_next(const tonn_pool *pool, const tonn_parked_list *list, tonn_ref ref)
{
    const tonn_block_extra *extra = tonn_pool_block(pool, ref)->extra;
    const tonn_block_extra *next =
        extra->links[extra->links[TONN_LINK_ALLOCATED].list == list].next;
    return next ? next->ref : 0;
}

tonn_status tonn_parked_adopt(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_status status = tonn_pool_follow_uses(pool, cache->timeline, ref);
    if (status == TONN_OK)
        detach(pool, ref, cache->timeline->epoch);
    return status;
}

tonn_status tonn_parked_await(tonn_pool *pool, tonn_ref ref)
{
    tonn_block_use awaited = {0};
    if (!count_unfinished(pool, tonn_pool_block(pool, ref), &awaited)) {
        tonn_parked_settle(pool, ref);
        return TONN_OK;
    }
    return tonn_timeline_wait(pool->driver, tonn_use_timeline(pool, awaited), awaited.epoch);
}

void tonn_parked_cancel_tail(tonn_pool *pool, tonn_mapping *mapping)
{
    tonn_region *tail = mapping ? mapping->tail : NULL;
    if (!tail)
        return;
    mapping->tail = NULL;
    tail->mapping = NULL;
    /* One that is already retired stays in the releaser's list, and gives nothing back. */
    if (pool->regions.items[tail->index] != tail)
        return;
    tonn_ref ref = tonn_region_first(tail, &pool->blocks);
    detach(pool, ref, 0);
    tonn_cache_retire_slab(pool, ref);
}
