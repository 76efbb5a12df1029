/* Pausing a pool and resuming it. Its blocks and its addresses stay, and only the memory behind
 * them goes. The pool is frozen meanwhile, so each step can plan under the lock and then make all
 * its driver calls with the lock released. */
#include <stdio.h>

#include "pool/alloc/alloc.h"
#include "pool/fit/fit.h"
#include "pool/pause/pause.h"
#include "pool/release/release.h"
#include "text/text.h"

/* The pages that buffers have shrunk away go back first, since nothing would return them after a
 * failed pause. Any that the driver would not unmap then go with the rest of their mapping. */
static void freeze(tonn_pool *pool)
{
    pool->is_frozen = true;
    tonn_trim_await_releases(pool, 0);
    for (size_t i = 0; i < pool->regions.count; i++)
        if (pool->regions.items[i] && !pool->regions.items[i]->is_tail)
            tonn_parked_cancel_tail(pool, pool->regions.items[i]->mapping);
}

static void thaw(tonn_pool *pool)
{
    pool->is_frozen = false;
    tonn_signal_raise(&pool->driver->changed);
}

static void leave_sums(tonn_pool *pool)
{
    uint64_t bytes = pool->live_bytes, block_bytes = pool->live_block_bytes;
    tonn_paused_leave_budgets(pool);
    tonn_pool_add_live(pool, NULL, -(int64_t)bytes, -(int64_t)block_bytes);
    pool->paused.live_bytes = bytes;
    pool->paused.live_block_bytes = block_bytes;
    pool->phase = TONN_POOL_PAUSED;
}

static tonn_status save_and_release(tonn_pool *pool, tonn_contents_limit *keep,
                                    const tonn_contents_plan *plan, tonn_backing *backing)
{
    char *contents = NULL;
    tonn_unlocked_call_begin(pool, 0);
    tonn_status status = keep ? tonn_contents_save(pool, plan, keep, &contents) : TONN_OK;
    if (status == TONN_OK)
        tonn_aliases_release_all(pool); /* no other thread reaches those of a frozen pool */
    if (status == TONN_OK && (status = tonn_backing_release(pool, backing, true)) != TONN_OK &&
        keep)
        tonn_contents_free(contents, plan->bytes, 0, &keep->account);
    tonn_lock_acquire(&pool->driver->lock);
    if (status == TONN_OK) {
        tonn_backing_record(pool, backing, false);
        leave_sums(pool);
        pool->paused.contents = contents;
        pool->paused.contents_bytes = contents ? plan->bytes : 0;
        pool->paused.account = keep ? &keep->account : NULL;
    }
    tonn_pool_add_reserved(pool, 0, 0, backing->bytes - tonn_backing_present_bytes(backing));
    tonn_unlocked_call_finish(pool, backing->call_count);
    return status;
}

tonn_status tonn_pool_pause(tonn_pool *pool, tonn_contents_limit *keep)
{
    tonn_pool_check(pool);
    assert(pool->phase == TONN_POOL_IDLE);
    tonn_contents_plan plan = {0};
    tonn_backing backing = {0};
    freeze(pool);
    tonn_backing_protect(pool, true);
    tonn_status status = (!keep || tonn_contents_plan_make(pool, true, &plan)) &&
                                 tonn_backing_list_present(pool, &backing)
                             ? save_and_release(pool, keep, &plan, &backing)
                             : tonn_pool_out_of_records();
    tonn_contents_plan_destroy(&plan);
    free(backing.items);
    thaw(pool);
    if (status != TONN_OK)
        return TONN_FAIL(status, "cannot pause %s on %s: %s", tonn_pool_arena_name(pool).text,
                         pool->settings.name, tonn_driver_message());
    return TONN_OK;
}

void tonn_pool_finish_pause(tonn_pool *pool)
{
    tonn_pool_forget_demand(pool);
    (void)tonn_trim_idle(pool, 0);
    tonn_trim_await_releases(pool, 0);
}

typedef struct resumption {
    tonn_supply supply; /* first, so that a pointer to it is one to this */
    char verb[256];
    uint64_t demand_bytes; /* what it adds to the promised bytes */
} resumption;

static void drop_empty_slabs(tonn_pool *pool)
{
    tonn_fit_return_borrowed(pool);
    tonn_cache_flush(pool, pool->common);
    for (tonn_ref ref = tonn_cache_next_empty_slab(pool, 0), next; ref; ref = next) {
        next = tonn_cache_next_empty_slab(pool, ref);
        const tonn_region *slab = tonn_pool_region(pool, ref);
        if (slab->mapping ? !slab->mapping->count : !slab->memory.handle)
            tonn_cache_retire_slab(pool, ref);
    }
    /* A slab in a range still has its addresses to give back. */
    if (pool->settings.slab_page_bytes && pool->releaser.retired)
        tonn_releaser_wake(pool);
}

/* Without the lock. After a failure it has given back what it got. */
static tonn_status get_and_restore(const tonn_pool *pool, tonn_backing *backing,
                                   tonn_contents_plan *plan)
{
    tonn_status status = tonn_backing_get(pool, backing);
    for (size_t i = 0; status == TONN_OK && i < backing->count; i++)
        if (!backing->items[i].span.count)
            plan->memories[backing->items[i].region->index] = backing->items[i].memory;
    if (status == TONN_OK)
        status = tonn_contents_restore(pool, plan, pool->paused.contents);
    if (status != TONN_OK)
        (void)tonn_backing_release(pool, backing, false);
    return status;
}

static void join_sums(tonn_pool *pool)
{
    pool->phase = TONN_POOL_AWAKE;
    tonn_pool_add_live(pool, NULL, (int64_t)pool->paused.live_bytes,
                       (int64_t)pool->paused.live_block_bytes);
    pool->paused.live_bytes = pool->paused.live_block_bytes = 0;
    tonn_paused_update_peaks(pool);
}

/* All the memory is claimed in one step, from the limit and from a shared budget. So two pools that
 * resume at once can never each hold a part of what the other needs. */
static tonn_status claim_and_restore(tonn_pool *pool, resumption *self, tonn_backing *backing,
                                     tonn_contents_plan *plan)
{
    if (backing->bytes > tonn_pool_room(pool))
        return TONN_DRIVER_FAIL(TONN_OUT_OF_MEMORY, "another thread has taken the room");
    tonn_status status = tonn_pool_raise_quota(pool, backing->bytes, self->demand_bytes);
    if (status != TONN_OK)
        return status;
    if ((status = tonn_paused_join_budgets(pool, self->verb)) != TONN_OK) {
        self->supply.is_final = true;
        tonn_pool_settle_quota(pool);
        return status;
    }
    /* The copy may take seconds, and no request may be promised the same room meanwhile. */
    pool->limits->resuming_bytes += pool->paused.live_bytes;
    tonn_unlocked_call_begin(pool, backing->bytes);
    status = get_and_restore(pool, backing, plan);
    tonn_lock_acquire(&pool->driver->lock);
    pool->limits->resuming_bytes -= pool->paused.live_bytes;
    tonn_backing_record(pool, backing, true);
    tonn_pool_add_reserved(pool, backing->bytes, tonn_backing_present_bytes(backing), 0);
    if ((self->supply.is_final = status == TONN_OK)) {
        tonn_backing_protect_shrunk(pool);
        join_sums(pool);
    } else {
        tonn_paused_leave_budgets(pool);
    }
    tonn_unlocked_call_finish(pool, backing->call_count);
    return status;
}

/* Buffers may have been freed since the supply was measured, so it lists the memory again. */
static tonn_status restore(tonn_pool *pool, tonn_supply *supply)
{
    tonn_contents_plan plan = {0};
    tonn_backing backing = {0};
    tonn_status status;
    pool->is_frozen = true;
    drop_empty_slabs(pool);
    if (!tonn_contents_plan_make(pool, false, &plan) || !tonn_backing_list_missing(pool, &backing))
        status = tonn_pool_out_of_records();
    else
        status = claim_and_restore(pool, (resumption *)supply, &backing, &plan);
    tonn_contents_plan_destroy(&plan);
    free(backing.items);
    thaw(pool);
    return status;
}

tonn_status tonn_pool_resume(tonn_pool *pool)
{
    tonn_pool_check(pool);
    assert(pool->phase == TONN_POOL_PAUSED);
    const tonn_pool_request request = tonn_pool_resume_request(pool);
    resumption self = {.supply = {.get = restore},
                       .demand_bytes = tonn_budget_demand(request.budget, request.bytes, NULL)};
    snprintf(self.verb, sizeof self.verb, "resume %s, which needs",
             tonn_pool_arena_name(pool).text);
    /* The named budgets are checked first, so that nothing is trimmed for a request they refuse. */
    tonn_status status = tonn_paused_join_budgets(pool, self.verb);
    if (status != TONN_OK)
        return status;
    tonn_paused_leave_budgets(pool);
    tonn_backing missing = {0};
    drop_empty_slabs(pool);
    bool is_listed = tonn_backing_list_missing(pool, &missing);
    free(missing.items);
    if (!is_listed)
        return TONN_FAIL_HOST_MEMORY("the pool's records");
    self.supply.bytes = missing.bytes;
    return tonn_pool_supply(pool, self.verb, &request, &self.supply);
}

bool tonn_pool_reuse(tonn_pool *pool)
{
    if (!pool->is_retired || pool->request_count || pool->owner.graph_memory ||
        pool->reserved_bytes || pool->paused.live_block_bytes || pool->releaser.retired ||
        tonn_pool_next_live(pool, 0) || (pool->common && tonn_pool_has_pending(pool)))
        return false;
    if (pool->common)
        drop_empty_slabs(pool);
    tonn_pool_forget_demand(pool);
    for (size_t i = 0; i < pool->cache_count; i++)
        if (pool->caches[i])
            pool->caches[i]->is_user = false;
    pool->phase = TONN_POOL_AWAKE;
    pool->is_retired = false;
    return true;
}
