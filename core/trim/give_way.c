/* Holding back a resume in a shared budget, so that requests which came before it get their turn.
 * Without this, an owner that resumes straight after each offer would keep its room for ever. */
#include "pressure/pressure.h"
#include "sharing/offers.h"
#include "sharing/queue.h"
#include "trim/ask.h"

enum {
    FIRST_POLL_US = 50,
    LONGEST_POLL_US = 2000,
    FIRST_DELAY_US = 100000
};

/* Whether waking the arena now could take room from an earlier request in the queue. */
static bool would_overtake(const tonn_arena *arena, const tonn_earlier_requests *earlier,
                           const tonn_offers *offers)
{
    tonn_pool_usage usage = tonn_pool_usage_of(arena->pool);
    uint64_t room = offers->free_bytes + offers->yieldable_bytes;
    /* A paused arena that does not fit will take its place in the queue anyway. */
    if (arena->state == TONN_ARENA_PAUSED)
        return usage.live_bytes <= offers->free_bytes &&
               earlier->missing_bytes + usage.live_bytes > room;
    /* A request of this process may lack room in limits that the ledger does not show. */
    const tonn_waiter *own = tonn_waiters_earliest(arena->device);
    return earlier->own_count || (own && own->is_woken) ||
           (earlier->count && earlier->missing_bytes + usage.reserved_bytes > room);
}

/* A request that needs the room of several arenas would starve if they were never offered at the
 * same time. So a resume is delayed for it, twice as long each time, while the other arenas keep
 * being offered. One that has not been since the last delay may never be, and is not waited for.
 * Returns the length of the delay, or 0. */
static uint64_t begin_delay(tonn_shared_quota *quota, uint64_t ticket,
                            const tonn_earlier_requests *earlier, const tonn_offers *offers)
{
    uint64_t room = offers->free_bytes + offers->yieldable_bytes;
    bool is_repeat = quota->delay.for_ticket == earlier->first_ticket;
    if (earlier->first_missing_bytes <= room ||
        earlier->first_missing_bytes >
            room + tonn_offers_expected_bytes(quota, is_repeat ? quota->delay.ticket
                                                               : earlier->first_ticket))
        return 0;
    quota->delay.for_ticket = earlier->first_ticket;
    quota->delay.ticket = ticket;
    return quota->delay.length_us = is_repeat ? 2 * quota->delay.length_us : FIRST_DELAY_US;
}

static bool may_give_way(const tonn_arena *arena)
{
    return arena->pool && !arena->device->is_closing && tonn_device_shared_quota(arena->device) &&
           (arena->state == TONN_ARENA_PAUSED || tonn_arena_can_yield(arena));
}

tonn_way_given tonn_other_processes_give_way(tonn_arena *arena, uint64_t deadline_us)
{
    tonn_shared_quota *quota = arena->device->limits.quota;
    /* A reclaim callback runs on the thread of the very request that it would wait for. */
    if (!may_give_way(arena) || tonn_tally_of_thread)
        return (tonn_way_given){0};
    tonn_way_given given = {.ticket = tonn_queue_take_ticket(quota)};
    const uint64_t start_us = tonn_os_clock_us();
    uint64_t delayed_for = 0, delay_us = 0;
    for (uint64_t poll_us = FIRST_POLL_US; may_give_way(arena);
         poll_us = tonn_min(2 * poll_us, LONGEST_POLL_US)) {
        tonn_ask_watch_holders(quota, 0);
        const tonn_earlier_requests earlier = tonn_queue_read_earlier(quota, given.ticket);
        const tonn_offers offers = tonn_offers_read(quota, 0);
        uint64_t timeout_us = tonn_sub_or_zero(deadline_us, start_us);
        if (!given.waited_us) {
            /* Half the timeout is left for the resume itself. */
            delay_us =
                tonn_min(begin_delay(quota, given.ticket, &earlier, &offers), timeout_us / 2);
            delayed_for = earlier.first_ticket;
        }
        if (!(given.waited_us < delay_us && earlier.first_ticket == delayed_for) &&
            !(given.waited_us < tonn_max(timeout_us, TONN_LEAST_PATIENCE_US) &&
              would_overtake(arena, &earlier, &offers)))
            break;
        /* So that the request which gets the room gives way in its turn, however soon that is. */
        tonn_queue_stand_by(quota, given.ticket, tonn_pool_usage_of(arena->pool).live_bytes,
                            quota->account->offer_count);
        tonn_ask_sleep(arena->device, quota->slot->wake, poll_us);
        given.waited_us = tonn_max(tonn_os_clock_us() - start_us, 1);
    }
    return given;
}

void tonn_other_processes_end_way(tonn_device *device, tonn_way_given given)
{
    if (!given.waited_us)
        return;
    tonn_device_lock(device);
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    if (quota)
        tonn_queue_end_standby(quota, given.ticket);
    tonn_device_unlock(device);
}
