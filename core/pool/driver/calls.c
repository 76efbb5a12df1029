/* The bookkeeping around a driver call, which is made with the lock released. */
#include <stdio.h>

#include "pool/driver/driver.h"

void tonn_unlocked_call_begin(tonn_pool *pool, uint64_t claim_bytes)
{
    assert(claim_bytes <= tonn_pool_room(pool));
    pool->claimed_bytes += claim_bytes;
    pool->limits->claimed_bytes += claim_bytes;
    pool->limits->unlocked_call_count++;
    tonn_pool_check(pool);
    tonn_lock_release(&pool->driver->lock);
}

void tonn_pool_add_reserved(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes)
{
    pool->claimed_bytes -= claim_bytes;
    pool->reserved_bytes = pool->reserved_bytes + gained_bytes - released_bytes;
    pool->released_bytes += released_bytes;
    tonn_limits *limits = pool->limits;
    limits->claimed_bytes -= claim_bytes;
    limits->reserved_bytes = limits->reserved_bytes + gained_bytes - released_bytes;
    limits->peak_reserved_bytes = tonn_max(limits->peak_reserved_bytes, limits->reserved_bytes);
}

void tonn_unlocked_call_finish(tonn_pool *pool, uint64_t call_count)
{
    tonn_pool_settle_quota(pool);
    pool->driver->pool_call_count += call_count;
    pool->limits->unlocked_call_count--;
    tonn_signal_raise(&pool->driver->changed);
}

void tonn_unlocked_call_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes, uint64_t call_count)
{
    tonn_lock_acquire(&pool->driver->lock);
    tonn_pool_add_reserved(pool, claim_bytes, gained_bytes, released_bytes);
    tonn_unlocked_call_finish(pool, call_count);
}

bool tonn_pool_trim_others(tonn_pool *pool, uint64_t awaited_bytes)
{
    tonn_error_message message;
    snprintf(message.text, sizeof message.text, "%s", tonn_driver_message());
    tonn_lock_release(&pool->driver->lock);
    bool has_gained = pool->settings.trim_others(pool, awaited_bytes);
    tonn_lock_acquire(&pool->driver->lock);
    tonn_driver_fail(TONN_OK, "%s", message.text);
    return has_gained;
}
