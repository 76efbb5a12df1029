/* Pending frees, and how they leave a stream's cache: for the common cache once their work has run,
 * or for another stream's behind a wait. Only the caches that have some are visited. */
#include "pool/cache/cache.h"

enum {
    SLACK_ALLOCATIONS = 16,
    MOST_UNDRAINED_SYNCS = 16,
    MOST_BLOCKS = 8,
    UNDRAINED_SYNCS_OF_SERVER = 3,
    MOST_LOOKS = 16
};

static void delist(tonn_stream_cache *cache)
{
    cache->prev->next = cache->next;
    cache->next->prev = cache->prev;
    cache->next = cache->prev = NULL;
}

static void move_to_back(tonn_pool *pool, tonn_stream_cache *cache)
{
    delist(cache);
    tonn_cache_enlist(pool, cache);
}

static void delist_if_empty(const tonn_pool *pool, tonn_stream_cache *cache)
{
    bool is_empty =
        cache->next && !cache->last_freed && !cache->waiting[TONN_HEAP_KINDS].first &&
        (!pool->parked_count || tonn_timeline_passed(cache->timeline, cache->awaited_epoch));
    for (unsigned kind = 0; is_empty && kind < TONN_HEAP_KINDS; kind++)
        is_empty = !cache->heaps[kind].summary && !cache->waiting[kind].first;
    if (is_empty)
        delist(cache);
}

static void move_block(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref, uint64_t epoch)
{
    tonn_cache_remove(pool, ref);
    tonn_pool_block(pool, ref)->epoch = epoch;
    tonn_cache_put(pool, cache, ref);
}

/* Walks the blocks in a cache's heaps, from 0 until it returns 0. The caller may remove a block
 * once it has the next. */
static tonn_ref next_block(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    unsigned kind = 0;
    if (ref) {
        kind = tonn_owner_heap(tonn_pool_block(pool, ref)->owner);
        ref = tonn_heap_next(&cache->heaps[kind++], &pool->blocks, ref);
    } else {
        tonn_cache_flush(pool, cache);
    }
    for (; !ref && kind < TONN_HEAP_KINDS; kind++)
        ref = cache->heaps[kind].summary ? tonn_heap_first(&cache->heaps[kind], 0) : 0;
    return ref;
}

static void collect(tonn_pool *pool, tonn_stream_cache *cache, bool thoroughly)
{
    for (tonn_ref ref = next_block(pool, cache, 0), next; ref; ref = next) {
        next = next_block(pool, cache, ref);
        if (tonn_timeline_passed(cache->timeline, tonn_pool_block(pool, ref)->epoch))
            move_block(pool, pool->common, ref, 0);
    }
    tonn_parked_collect(pool, cache, thoroughly);
    delist_if_empty(pool, cache);
}

void tonn_cache_on_sync(tonn_pool *pool, tonn_stream_cache *cache)
{
    uint64_t count = pool->allocation_count;
    cache->sync_due_at =
        tonn_max(cache->sync_due_at, count + 2 * (count - cache->synced_at) + SLACK_ALLOCATIONS);
    cache->synced_at = count;
    cache->synced_tick = pool->decay.tick;
    cache->sync_count++;
    cache->undrained_syncs = cache->drained_count == pool->drained_count
                                 ? tonn_min(cache->undrained_syncs + 1, MOST_UNDRAINED_SYNCS)
                                 : tonn_sub_or_zero(cache->undrained_syncs, 1);
    cache->drained_count = pool->drained_count;
}

void tonn_caches_collect(tonn_pool *pool)
{
    for (const tonn_timeline *timeline = pool->driver->last_advanced;
         timeline && timeline->advanced_at > pool->collected_at; timeline = timeline->earlier) {
        tonn_stream_cache *cache = tonn_cache_of(pool, timeline);
        if (cache && cache->next)
            collect(pool, cache, false);
    }
    pool->collected_at = pool->driver->progress_count;
}

/* Park the large blocks. Merging with a later free would give one an epoch that the fence does not
 * cover. */
static void set_largest_aside(tonn_pool *pool, tonn_stream_cache *cache)
{
    for (unsigned kind = 0; kind < TONN_CLASSES; kind++) {
        tonn_heap *heap = &cache->heaps[kind];
        for (unsigned count = 0; count < MOST_BLOCKS && heap->summary; count++) {
            tonn_ref ref = tonn_heap_last(heap);
            if (tonn_pool_block(pool, ref)->size < TONN_MIB)
                break;
            tonn_heap_remove(heap, &pool->blocks, ref);
            tonn_parked_set_aside(pool, cache, ref);
        }
    }
}

void tonn_cache_probe(tonn_pool *pool, tonn_stream_cache *cache)
{
    tonn_timeline *timeline = cache->timeline;
    uint64_t done = timeline->done;
    if (timeline->fence)
        tonn_timeline_probe(pool->driver, timeline, timeline->fence->epoch);
    if (timeline->done != done || !timeline->fence)
        collect(pool, cache, true);
    if (!cache->next || (timeline->fence && !timeline->fences_every_call))
        return;
    if (!timeline->fences_every_call)
        tonn_timeline_probe(pool->driver, timeline, timeline->epoch);
    tonn_cache_flush(pool, cache);
    if (timeline->fence)
        set_largest_aside(pool, cache);
    else
        collect(pool, cache, true);
}

bool tonn_cache_expects_sync(const tonn_pool *pool, const tonn_stream_cache *cache)
{
    return pool->allocation_count < cache->sync_due_at;
}

/* A server's streams are synced at different times, so some free is always pending. If the pool
 * waited for those syncs, it would hold the sum of every stream's peak. */
bool tonn_cache_skips_probe(const tonn_pool *pool, const tonn_stream_cache *cache,
                            tonn_probe_skip skip)
{
    if (skip == TONN_SKIP_NONE || !tonn_cache_expects_sync(pool, cache))
        return false;
    if (skip == TONN_SKIP_NEW_LOOPS && cache->sync_count == 1)
        return true;
    return cache->undrained_syncs < UNDRAINED_SYNCS_OF_SERVER &&
           (cache->drained_count != pool->drained_count || !cache->undrained_syncs);
}

bool tonn_caches_probe_next(tonn_pool *pool, tonn_probe_skip skip, const tonn_stream_cache **first)
{
    tonn_stream_cache *cache = pool->common->next;
    if (cache == pool->common || cache == *first)
        return false;
    uint64_t done = cache->timeline->done;
    if (!tonn_cache_skips_probe(pool, cache, skip))
        tonn_cache_probe(pool, cache);
    pool->probes_spent += cache->timeline->done == done;
    if (cache->next) {
        move_to_back(pool, cache);
        *first = *first ? *first : cache;
    }
    return true;
}

void tonn_caches_probe(tonn_pool *pool, size_t count)
{
    const tonn_stream_cache *first = NULL;
    while (count && tonn_caches_probe_next(pool, TONN_SKIP_NONE, &first))
        count--;
}

uint64_t tonn_caches_pending_bytes(tonn_pool *pool, const tonn_stream_cache *but)
{
    uint64_t bytes = pool->parked_bytes;
    for (tonn_stream_cache *cache = pool->common->next; cache != pool->common; cache = cache->next)
        for (tonn_ref ref = 0; cache != but && (ref = next_block(pool, cache, ref));)
            bytes += tonn_pool_block(pool, ref)->size;
    return bytes;
}

static tonn_status adopt_parked(tonn_pool *pool, tonn_stream_cache *cache, tonn_ref ref)
{
    tonn_status status = tonn_parked_adopt(pool, cache, ref);
    if (status == TONN_OK)
        tonn_cache_put(pool, cache, ref);
    return status;
}

static tonn_status adopt_free(tonn_pool *pool, tonn_stream_cache *cache, tonn_stream_cache *other,
                              tonn_ref ref)
{
    tonn_status status = tonn_timeline_follow(pool->driver, cache->timeline, other->timeline,
                                              tonn_pool_block(pool, ref)->epoch);
    if (status == TONN_OK)
        move_block(pool, cache, ref, cache->timeline->epoch);
    return status;
}

/* Looks only at the first few blocks of the list. */
static tonn_ref find_parked(const tonn_pool *pool, const tonn_parked_list *list,
                            const tonn_need *need)
{
    tonn_ref ref = tonn_parked_first(list);
    for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        if (tonn_owner_heap(block->owner) == need->size_class && block->size >= need->padded)
            return ref;
        ref = tonn_parked_next(pool, list, ref);
    }
    return 0;
}

tonn_status tonn_cache_adopt_one(tonn_pool *pool, const tonn_need *need)
{
    tonn_stream_cache *cache = need->cache;
    tonn_ref ref = find_parked(pool, &cache->allocated[need->size_class], need);
    if (ref)
        return adopt_parked(pool, cache, ref);
    /* Caches with nothing that fits go to the back, so the next request tries others first. */
    for (const tonn_stream_cache *first = NULL; pool->common->next != first;) {
        tonn_stream_cache *other = pool->common->next;
        if (other == pool->common)
            break;
        tonn_cache_flush(pool, other);
        if (other != cache &&
            ((ref = tonn_heap_find(&other->heaps[need->size_class], &pool->blocks, need->padded)) ||
             (need->size_class == TONN_CLASS_LARGE &&
              (ref = tonn_heap_find(&other->heaps[TONN_HEAP_WHOLE], &pool->blocks, need->padded)))))
            return adopt_free(pool, cache, other, ref);
        if ((ref = find_parked(pool, &other->waiting[need->size_class], need)) ||
            (ref = find_parked(pool, &other->waiting[TONN_HEAP_KINDS], need)))
            return adopt_parked(pool, cache, ref);
        move_to_back(pool, other);
        first = first ? first : other;
    }
    return TONN_OK;
}

static uint64_t newest_epoch(tonn_pool *pool, tonn_stream_cache *cache)
{
    uint64_t newest = pool->parked_count ? cache->awaited_epoch : 0;
    for (tonn_ref ref = 0; (ref = next_block(pool, cache, ref));)
        newest = tonn_max(newest, tonn_pool_block(pool, ref)->epoch);
    return newest;
}

static tonn_status adopt_from(tonn_pool *pool, tonn_stream_cache *cache, tonn_stream_cache *other)
{
    tonn_status status = TONN_OK;
    for (tonn_ref ref = other == cache ? 0 : next_block(pool, other, 0), next;
         ref && status == TONN_OK; ref = next) {
        next = next_block(pool, other, ref);
        status = adopt_free(pool, cache, other, ref);
    }
    for (size_t i = 0; i < TONN_COUNT_OF(other->waiting); i++) {
        const tonn_parked_list *list = &other->waiting[i];
        for (tonn_ref ref = tonn_parked_first(list), next; ref && status == TONN_OK; ref = next) {
            next = tonn_parked_next(pool, list, ref);
            if (tonn_pool_region(pool, ref)->kind != TONN_REGION_PRIVATE)
                status = adopt_parked(pool, cache, ref);
        }
    }
    return status;
}

tonn_status tonn_cache_adopt_all(tonn_pool *pool, tonn_stream_cache *cache)
{
    tonn_status status = TONN_OK;
    for (tonn_stream_cache *other = pool->common->next, *next;
         status == TONN_OK && other != pool->common; other = next) {
        status = adopt_from(pool, cache, other);
        next = other->next;
        delist_if_empty(pool, other);
    }
    return status;
}

tonn_status tonn_caches_await(tonn_pool *pool)
{
    typedef struct target {
        tonn_stream_cache *cache;
        uint64_t epoch;
    } target;
    size_t count = 0;
    for (const tonn_stream_cache *cache = pool->common->next; cache != pool->common;
         cache = cache->next)
        count++;
    /* The epochs are read first, since other threads go on freeing during the waits. */
    target *targets = malloc((count + 1) * sizeof *targets);
    if (!targets)
        return tonn_pool_out_of_records();
    tonn_stream_cache *cache = pool->common;
    for (size_t i = 0; i < count; i++) {
        cache = cache->next;
        targets[i] = (target){cache, newest_epoch(pool, cache)};
    }
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < count; i++)
        status = tonn_timeline_wait(pool->driver, targets[i].cache->timeline, targets[i].epoch);
    for (size_t i = 0; i < count; i++)
        collect(pool, targets[i].cache, true);
    free(targets);
    return status;
}

void tonn_pool_restart_timeline(tonn_pool *pool, tonn_timeline *timeline)
{
    tonn_pool_check(pool);
    tonn_stream_cache *cache = tonn_cache_of(pool, timeline);
    if (!cache)
        return;
    tonn_parked_forget_allocator(pool, cache);
    cache->is_user = false;
    cache->first_epoch = tonn_timeline_close_epoch(timeline) + 1;
    cache->synced_at = pool->allocation_count;
    cache->sync_due_at = cache->sync_count = cache->undrained_syncs = 0;
    cache->drained_count = pool->drained_count;
}
