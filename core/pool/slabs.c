/* Slabs: getting whole allocations from the driver, and giving empty ones back. */
#include "pool/parts.h"

void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region)
{
    const tonn_port *port = pool->port;
    if (pool->settings.is_host)
        port->backend->host_free(port->device, region->memory, region->base, region->bytes);
    else
        port->backend->memory_free(port->device, region->memory, region->bytes);
}

static tonn_status get_memory(const tonn_pool *pool, tonn_region *region)
{
    const tonn_port *port = pool->port;
    void *base = NULL;
    tonn_status status;
    if (pool->settings.is_host) {
        status = port->backend->host_alloc(port->device, region->bytes, &region->memory, &base);
        /* To the pool, this is its own kind of memory running out. */
        if (status == TONN_OUT_OF_HOST_MEMORY)
            status = TONN_OUT_OF_MEMORY;
    } else {
        status = port->backend->memory_alloc(port->device, region->bytes, region->memory_kind,
                                             &region->memory);
        base = pool->settings.has_pointers ? region->memory : NULL;
    }
    region->base = base;
    return status;
}

static void give_back(tonn_pool *pool, const tonn_region *region)
{
    tonn_errand_begin(pool, 0);
    tonn_slab_free_memory(pool, region);
    tonn_errand_end(pool, 0, 0, region->bytes, 1);
}

tonn_status tonn_slab_create(tonn_pool *pool, tonn_lane *lane, const tonn_region *model,
                             tonn_ref *out)
{
    tonn_region made = *model;
    tonn_status status = tonn_pool_raise_stake(pool, made.bytes, 0);
    if (status != TONN_OK)
        return status;
    tonn_errand_begin(pool, made.bytes);
    status = get_memory(pool, &made);
    tonn_errand_end(pool, made.bytes, status == TONN_OK ? made.bytes : 0, 0, 1);
    if (status != TONN_OK)
        return status;
    made.birth = made.last_use = pool->allocation_count;
    const tonn_region *region = tonn_region_add(&pool->regions, &pool->blocks, &made);
    if (!region) {
        give_back(pool, &made);
        return tonn_pool_out_of_bookkeeping();
    }
    if (region->kind == TONN_REGION_LARGE)
        pool->slabs.idle_bytes += region->bytes;
    uint64_t *least = &pool->slabs.least_shared_bytes;
    if (region->kind == TONN_REGION_SHARED && (!*least || region->bytes < *least))
        *least = region->bytes;
    *out = tonn_region_first(region, &pool->blocks);
    tonn_lane_put(pool, lane, *out);
    return TONN_OK;
}

/* Gives back a list of unowned, finished slabs. */
static void return_slabs(tonn_pool *pool, tonn_ref list)
{
    while (list) {
        tonn_region *region = tonn_pool_region(pool, list);
        list = tonn_pool_block(pool, list)->next_free;
        tonn_region_remove(&pool->regions, &pool->blocks, region);
        give_back(pool, region);
        if (region->kind == TONN_REGION_LARGE)
            pool->slabs.idle_bytes -= region->bytes;
        free(region);
    }
}

void tonn_slabs_return_finished(tonn_pool *pool)
{
    tonn_ref list = pool->parked.finished_slabs;
    pool->parked.finished_slabs = 0;
    return_slabs(pool, list);
}

/* Of the main heap's blocks from `ref` on, the first that is a whole slab; else 0. */
static tonn_ref empty_shared_slab(const tonn_pool *pool, const tonn_heap *heap, tonn_ref ref)
{
    for (; ref; ref = tonn_heap_next(heap, &pool->blocks, ref)) {
        const tonn_region *region = tonn_pool_region(pool, ref);
        if (region->kind == TONN_REGION_SHARED && tonn_pool_block(pool, ref)->size == region->bytes)
            break;
    }
    return ref;
}

/* Walks the slabs that lie empty in a lane, starting from 0 and ending with it. It looks at free
 * blocks of their sizes, and so at no slab that is in use. */
static tonn_ref next_empty_slab(const tonn_pool *pool, const tonn_lane *lane, tonn_ref ref)
{
    const tonn_heap *whole = &lane->heaps[TONN_HEAP_WHOLE];
    const tonn_heap *shared = &lane->heaps[TONN_HEAP_MAIN];
    if (ref && tonn_pool_heap_of(pool, ref) == shared)
        return empty_shared_slab(pool, shared, tonn_heap_next(shared, &pool->blocks, ref));
    ref = ref ? tonn_heap_next(whole, &pool->blocks, ref) : tonn_heap_first(whole, 0);
    if (ref || !pool->slabs.least_shared_bytes)
        return ref;
    return empty_shared_slab(pool, shared, tonn_heap_first(shared, pool->slabs.least_shared_bytes));
}

uint64_t tonn_slabs_idle_bytes(const tonn_pool *pool, const tonn_lane *lane)
{
    uint64_t idle = 0;
    for (tonn_ref ref = 0; (ref = next_empty_slab(pool, lane, ref));)
        idle += tonn_pool_block(pool, ref)->size;
    return idle;
}

typedef struct candidate {
    tonn_ref ref;
    int rank; /* private slabs first; last, those whose work makes the host wait */
    double score;
} candidate;

static int better_first(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->ref > b->ref) - (a->ref < b->ref);
}

/* Long unused and large enough is best: it is the least missed, for the fewest driver calls. */
static candidate rate(const tonn_pool *pool, const tonn_lane *lane, tonn_ref ref, uint64_t bytes)
{
    const tonn_region *region = tonn_pool_region(pool, ref);
    bool finished = tonn_timeline_passed(lane->timeline, tonn_pool_block(pool, ref)->epoch);
    uint64_t age = pool->allocation_count - region->last_use + 1;
    return (candidate){ref, region->kind == TONN_REGION_PRIVATE ? 0 : 2 - finished,
                       (double)age * (double)tonn_min(region->bytes, bytes)};
}

static bool is_large_and_finished(const tonn_pool *pool, const tonn_lane *lane, tonn_ref ref)
{
    return tonn_pool_region(pool, ref)->kind == TONN_REGION_LARGE &&
           tonn_timeline_passed(lane->timeline, tonn_pool_block(pool, ref)->epoch);
}

static tonn_status shed(tonn_pool *pool, tonn_lane *lane, uint64_t bytes, bool gently)
{
    size_t count = 0;
    for (tonn_ref ref = 0; (ref = next_empty_slab(pool, lane, ref));)
        count++;
    candidate *candidates = malloc((count + 1) * sizeof *candidates);
    if (!candidates)
        return tonn_pool_out_of_bookkeeping();
    count = 0;
    for (tonn_ref ref = 0; (ref = next_empty_slab(pool, lane, ref));)
        if (!gently || is_large_and_finished(pool, lane, ref))
            candidates[count++] = rate(pool, lane, ref, bytes);
    qsort(candidates, count, sizeof *candidates, better_first);

    tonn_ref list = 0;
    uint64_t epoch = 0;
    for (size_t i = 0; i < count && bytes; i++) {
        tonn_ref ref = candidates[i].ref;
        tonn_block *block = tonn_pool_block(pool, ref);
        tonn_heap_remove(tonn_pool_heap_of(pool, ref), &pool->blocks, ref);
        block->next_free = list;
        list = ref;
        epoch = tonn_max(epoch, block->epoch);
        bytes -= tonn_min(bytes, block->size);
    }
    free(candidates);

    tonn_status status = tonn_errand_wait(pool, lane->timeline, epoch, 0);
    if (status == TONN_OK) {
        return_slabs(pool, list);
        return TONN_OK;
    }
    for (tonn_ref next; list; list = next) {
        next = tonn_pool_block(pool, list)->next_free;
        tonn_lane_put(pool, lane, list);
    }
    return status;
}

tonn_status tonn_slabs_shed(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    return shed(pool, lane, bytes, false);
}

tonn_status tonn_slabs_prune(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    return shed(pool, lane, bytes, true);
}
