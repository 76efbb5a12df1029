/* Getting a request its memory from the driver, by pages or by a slab. */
#include "pool/attempt.h"

enum {
    MOST_DRIVER_REFUSALS = 2 /* in a row, with nothing given back in between */
};

/* A driver that is out of memory sends the request round again, to try with what the pool holds.
 * So does a shared budget that others have filled. */
static tonn_status after_driver(tonn_attempt *job, tonn_status status)
{
    if (status != TONN_OUT_OF_MEMORY && !(status == TONN_OVER_BUDGET && job->pool->stake))
        return status;
    job->others_hold_it = status == TONN_OVER_BUDGET;
    job->driver_refusals++;
    job->again = true;
    return TONN_OK;
}

tonn_status tonn_attempt_shed(tonn_attempt *job, uint64_t bytes, uint64_t idle_slab_bytes)
{
    job->again = true;
    job->driver_refusals = job->driver_refusals != 0;
    return idle_slab_bytes ? tonn_slabs_shed(job->pool, job->lane, bytes)
                           : tonn_pages_shed(job->pool, job->lane, bytes);
}

static tonn_status grow_by_slab(tonn_attempt *job, bool alone, bool may_shed)
{
    tonn_pool *pool = job->pool;
    uint64_t room = tonn_pool_room(pool);
    uint64_t least = alone ? job->size : job->padded;
    if (least > pool->settings.largest_allocation_bytes || (alone && job->alone_failed))
        return TONN_OK;
    if (least > room || job->driver_refusals >= MOST_DRIVER_REFUSALS) {
        if (!may_shed)
            return TONN_OK;
        uint64_t slabs = tonn_slabs_idle_bytes(pool, job->lane);
        uint64_t idle = slabs + tonn_pages_idle_bytes(pool, job->lane, least);
        if (!idle || room + idle < least)
            return TONN_OK;
        uint64_t wanted = alone ? least : tonn_slabs_plan(pool, least, room + idle).bytes;
        return tonn_attempt_shed(job, least > room ? wanted - room : least, slabs);
    }
    tonn_region model = {
        .kind = TONN_REGION_PRIVATE, .bytes = least, .memory_kind = job->request->kind};
    if (!alone)
        model = tonn_slabs_plan(pool, least, job->driver_refusals ? least : room);
    tonn_status status = tonn_slab_create(pool, job->lane, &model, &job->found);
    if (status == TONN_OK && alone && tonn_attempt_offset(job, job->found) != 0) {
        job->found = 0;
        job->alone_failed = job->again = true;
        return tonn_slabs_shed(pool, job->lane, least);
    }
    return after_driver(job, status);
}

static tonn_status grow_by_pages(tonn_attempt *job, bool may_move)
{
    tonn_pool *pool = job->pool;
    tonn_place site;
    if (job->driver_refusals && !may_move)
        return TONN_OK;
    if (!pool->pages.range && job->driver_refusals < MOST_DRIVER_REFUSALS) {
        job->again = true;
        return after_driver(job, tonn_pages_open(pool));
    }
    if (!tonn_pages_choose_site(pool, job->lane, job->size, job->alignment, &site))
        return TONN_OK;
    uint64_t room = tonn_round_down(tonn_pool_room(pool), pool->settings.page_bytes);
    uint64_t moved = site.missing_bytes - tonn_min(site.missing_bytes, room);
    if (moved || job->driver_refusals) {
        if (!may_move)
            return TONN_OK;
        uint64_t slabs = tonn_slabs_idle_bytes(pool, job->lane);
        if (slabs)
            return tonn_attempt_shed(job, site.missing_bytes, slabs);
        uint64_t idle =
            tonn_pages_idle_bytes(pool, job->lane, site.missing_bytes + site.idle_bytes);
        idle = tonn_min(idle - site.idle_bytes, site.missing_bytes);
        if (idle < (job->driver_refusals >= MOST_DRIVER_REFUSALS ? site.missing_bytes : moved))
            return TONN_OK;
        if (job->driver_refusals)
            moved = idle;
    }
    return after_driver(job, tonn_pages_move(pool, job->lane, &site, moved, &job->found));
}

tonn_status tonn_attempt_grow(tonn_attempt *job, bool under_pressure)
{
    if (job->pool->settings.page_bytes && !job->request->dedicated)
        return grow_by_pages(job, under_pressure);
    return grow_by_slab(job, job->request->dedicated, under_pressure);
}

/* Any free block that happens to hold the request; else a slab of exactly its size, which needs
 * neither whole pages nor padding. */
tonn_status tonn_attempt_last_resort(tonn_attempt *job)
{
    tonn_pool *pool = job->pool;
    for (unsigned kind = 0; kind < TONN_HEAP_KINDS; kind++) {
        const tonn_heap *heap = &job->lane->heaps[kind];
        for (tonn_ref ref = tonn_heap_first(heap, job->size); ref;
             ref = tonn_heap_next(heap, &pool->blocks, ref)) {
            const tonn_block *block = tonn_pool_block(pool, ref);
            if (tonn_attempt_offset(job, ref) + job->size <= block->offset + block->size &&
                tonn_pool_region(pool, ref)->kind != TONN_REGION_PRIVATE) {
                job->found = ref;
                return TONN_OK;
            }
        }
    }
    /* A driver with no page to give may still have room for less than one. */
    if (pool->settings.page_bytes && !job->tried_alone && job->driver_refusals)
        job->driver_refusals = 1;
    job->tried_alone = true;
    return grow_by_slab(job, true, true);
}
