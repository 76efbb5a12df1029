#include "runtime/trimmer.h"

#include "pool/shared.h"
#include "sharing/asks.h"
#include "sharing/queue.h"
#include "util/numbers.h"

enum {
    WORK_WAIT_US = 1500000, /* for frees whose work has yet to run */
    NOTABLE_FREE_OF_LIMIT = 256
};

/* Whether to put off the answer. Once a wait has run out, later asks get another only after a
 * change or a pause, or else a stuck stream would slow every one of them. */
static bool keeps_waiting(tonn_trim_wait *wait, const tonn_pool *pool, bool is_needed,
                          uint64_t length_us)
{
    if (!is_needed) {
        *wait = (tonn_trim_wait){0};
        return false;
    }
    uint64_t now_us = tonn_os_clock_us();
    uint64_t held_bytes = pool->quota->held_bytes, used_bytes = tonn_pool_used_bytes(pool);
    bool has_changed =
        held_bytes != wait->held_bytes ||
        used_bytes + pool->quota->limit_bytes / NOTABLE_FREE_OF_LIMIT < wait->used_bytes;
    if (!wait->is_running &&
        (!wait->until_us || has_changed || now_us > wait->last_look_us + length_us))
        *wait = (tonn_trim_wait){
            .until_us = now_us + length_us, .held_bytes = held_bytes, .used_bytes = used_bytes};
    wait->last_look_us = now_us;
    wait->is_running = now_us < wait->until_us;
    return wait->is_running;
}

bool tonn_trimmer_serve(tonn_device *device, tonn_trimmer *trimmer)
{
    tonn_pool *pool = &device->pool;
    tonn_shared_quota *quota = pool->quota;
    uint64_t spared_bytes;
    uint64_t ask = tonn_ledger_damage(quota->ledger) ? 0 : tonn_asks_open(quota, &spared_bytes);
    if (!ask)
        return false;
    uint64_t keep_bytes =
        tonn_pool_promised_bytes(pool) + tonn_min(spared_bytes, quota->limit_bytes);
    bool has_pending_frees = tonn_pool_trim_finished(pool, keep_bytes);
    tonn_pool_settle_quota(pool);
    if (tonn_ledger_damage(quota->ledger))
        return false;
    bool is_in_flight = quota->granted_bytes || tonn_pool_has_memory_in_flight(pool);
    bool puts_off = keeps_waiting(&trimmer->for_work, pool, has_pending_frees, WORK_WAIT_US);
    puts_off |= keeps_waiting(&trimmer->for_driver, pool, is_in_flight, TONN_OVERDUE_US);
    bool is_news = !puts_off || quota->seat->reported < ask;
    tonn_asks_report(quota, ask, tonn_pool_used_bytes(pool), pool->allocation_count);
    if (!puts_off)
        tonn_asks_answer(quota, ask);
    if (is_news)
        tonn_queue_wake_first(quota->account);
    return puts_off;
}

void tonn_trimmer_report(tonn_device *device, tonn_shared_quota *quota, bool is_closing)
{
    uint64_t spared_bytes, ask = tonn_asks_open(quota, &spared_bytes);
    if (!ask)
        return;
    bool is_news = quota->seat->reported < ask;
    tonn_asks_report(quota, ask, is_closing ? 0 : tonn_pool_used_bytes(&device->pool),
                     is_closing ? 0 : device->pool.allocation_count);
    if (is_news)
        tonn_queue_wake_first(quota->account);
}
