#include "trim/answer.h"

#include "pressure/pressure.h"
#include "sharing/offers.h"
#include "sharing/queue.h"
#include "sharing/trim_rounds.h"
#include "util/numbers.h"

enum {
    WORK_WAIT_US = 1500000, /* for frees whose work has yet to run */
    NOTABLE_FREE_OF_LIMIT = 256
};

/* Whether to delay the answer. After one wait has timed out, the next starts only if the pool has
 * changed or some time has passed. Otherwise a stuck stream would delay every answer. */
static bool keeps_waiting(tonn_trim_wait *wait, const tonn_limits *limits, bool is_needed,
                          uint64_t length_us)
{
    if (!is_needed) {
        *wait = (tonn_trim_wait){0};
        return false;
    }
    uint64_t now_us = tonn_os_clock_us();
    uint64_t held_bytes = limits->quota->held_bytes, used_bytes = tonn_limits_used_bytes(limits);
    bool has_changed =
        held_bytes != wait->held_bytes ||
        used_bytes + limits->quota->limit_bytes / NOTABLE_FREE_OF_LIMIT < wait->used_bytes;
    if (!wait->is_running &&
        (!wait->until_us || has_changed || now_us > wait->last_look_us + length_us))
        *wait = (tonn_trim_wait){
            .until_us = now_us + length_us, .held_bytes = held_bytes, .used_bytes = used_bytes};
    wait->last_look_us = now_us;
    wait->is_running = now_us < wait->until_us;
    return wait->is_running;
}

/* An arena that is yielding delays no answer, since its bytes already count as offered. */
static bool is_calling_driver(tonn_pool *pool)
{
    const tonn_arena *arena = tonn_pool_owner_of(pool)->arena;
    return tonn_pool_usage_of(pool).is_calling_driver && !(arena && arena->is_yielding);
}

bool tonn_trimmer_serve(tonn_device *device, tonn_trimmer *trimmer)
{
    const tonn_limits *limits = &device->limits;
    tonn_shared_quota *quota = limits->quota;
    uint64_t kept_cache_bytes;
    uint64_t round = tonn_ledger_damage(quota->ledger)
                         ? 0
                         : tonn_trim_round_unanswered(quota, &kept_cache_bytes);
    if (!round)
        return false;
    if (device->collect_graphs)
        device->collect_graphs(device);
    uint64_t keep_bytes = tonn_limits_promised_bytes(limits) - limits->resuming_bytes +
                          tonn_min(kept_cache_bytes, quota->limit_bytes);
    bool has_pending_frees = false, is_in_flight = false;
    for (tonn_pool *pool = limits->first_pool; pool; pool = tonn_pool_next(pool))
        has_pending_frees |= tonn_pool_trim_finished(pool, tonn_pool_keep_bytes(pool, keep_bytes));
    tonn_pool_settle_quota(device->pool);
    if (tonn_ledger_damage(quota->ledger))
        return false;
    tonn_arenas_publish(device);
    for (tonn_pool *pool = limits->first_pool; pool; pool = tonn_pool_next(pool))
        is_in_flight |= quota->granted_bytes || is_calling_driver(pool);
    bool puts_off = keeps_waiting(&trimmer->for_work, limits, has_pending_frees, WORK_WAIT_US);
    puts_off |= keeps_waiting(&trimmer->for_driver, limits, is_in_flight, TONN_OVERDUE_US);
    bool is_news = !puts_off || quota->slot->reported < round;
    tonn_trim_round_report(quota, round, tonn_limits_used_bytes(limits), limits->allocation_count);
    if (!puts_off)
        tonn_trim_round_answer(quota, round);
    if (is_news)
        tonn_queue_wake_first(quota->account);
    return puts_off;
}

void tonn_trimmer_report(tonn_device *device, tonn_shared_quota *quota, bool is_closing)
{
    uint64_t kept_cache_bytes, round = tonn_trim_round_unanswered(quota, &kept_cache_bytes);
    if (!round)
        return;
    bool is_news = quota->slot->reported < round;
    tonn_trim_round_report(quota, round, is_closing ? 0 : tonn_limits_used_bytes(&device->limits),
                           is_closing ? 0 : device->limits.allocation_count);
    if (is_news)
        tonn_queue_wake_first(quota->account);
}

void tonn_trimmer_serve_pause(tonn_device *device)
{
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    if (!quota)
        return;
    if (tonn_queue_standby_is_due(quota->account, quota->slot))
        tonn_waiters_wake_all(device);
    uint64_t offer = quota->slot->arenas.asked_offer;
    if (!offer)
        return;
    /* A close waits for the pause. */
    device->blocking_count++;
    tonn_arenas_yield_offer(device, offer);
    device->blocking_count--;
    tonn_arenas_publish(device);
    if (tonn_device_shared_quota(device))
        tonn_offer_answer(quota, offer);
}
