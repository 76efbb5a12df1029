/* The phase of an arena's pool, and whose it is. */
#include <stdio.h>

#include "pool/pause/pause.h"
#include "pool/release/release.h"
#include "text/text.h"

bool tonn_pool_prepare_arena(tonn_pool *pool)
{
    return tonn_pool_cache(pool, &pool->no_work) != NULL;
}

tonn_pool_owner *tonn_pool_owner_of(tonn_pool *pool)
{
    return &pool->owner;
}

tonn_arena_name tonn_pool_arena_name(const tonn_pool *pool)
{
    tonn_arena_name name;
    if (pool->owner.label[0])
        snprintf(name.text, sizeof name.text, "arena %s",
                 TONN_QUOTE(tonn_span_of(pool->owner.label)));
    else
        snprintf(name.text, sizeof name.text, "arena %u", pool->owner.number);
    return name;
}

tonn_pool_phase tonn_pool_phase_of(const tonn_pool *pool)
{
    return pool->phase;
}

void tonn_pool_set_phase(tonn_pool *pool, tonn_pool_phase phase)
{
    assert(pool->phase != TONN_POOL_PAUSED && phase != TONN_POOL_PAUSED);
    if ((pool->phase == TONN_POOL_IDLE) != (phase == TONN_POOL_IDLE))
        tonn_backing_protect(pool, phase != TONN_POOL_IDLE);
    pool->phase = phase;
}

tonn_status tonn_pool_check_awake(const tonn_pool *pool, const char *caller)
{
    if (TONN_LIKELY(pool->phase == TONN_POOL_AWAKE))
        return TONN_OK;
    return TONN_FAIL(TONN_PAUSED, "%s: %s of %s is %s", caller, tonn_pool_arena_name(pool).text,
                     pool->settings.name,
                     pool->is_retired ? "paused and was destroyed, so its buffers can only be freed"
                     : pool->phase == TONN_POOL_PAUSED ? "paused; call tonn_arena_resume first"
                     : pool->phase == TONN_POOL_IDLE   ? "offered; call tonn_arena_resume first"
                                                     : "being paused or offered by another thread");
}

bool tonn_pool_is_in_use(const tonn_pool *pool)
{
    for (tonn_ref ref = 0; !pool->request_count && (ref = tonn_pool_next_live(pool, ref));)
        if (tonn_pool_block(pool, ref)->owner & TONN_OWNER_HELD)
            return true;
    return pool->request_count;
}

void tonn_pool_await_thaw(tonn_pool *pool)
{
    while (pool->is_frozen)
        tonn_pool_wait(pool);
}

void tonn_pool_retire(tonn_pool *pool)
{
    pool->is_retired = true;
    tonn_pool_forget_demand(pool);
    if (!pool->common)
        return;
    (void)tonn_pool_collect_frees(pool);
    tonn_releaser_run(pool, NULL);
}
