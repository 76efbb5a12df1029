#include "sharing/asks.h"

#include "util/numbers.h"

enum {
    PING_AFTER_US = 100000
};

uint64_t tonn_asks_make(tonn_shared_quota *quota, uint64_t kept_cache_bytes)
{
    uint64_t round = ++quota->account->trim_round;
    /* This holder keeps its cached memory only if no other holder has a round open. */
    if (tonn_max(quota->seat->answered, quota->own_round) == round - 1) {
        quota->own_round = round;
        quota->kept_cache_bytes = kept_cache_bytes;
    }
    tonn_ledger_ring(quota->ledger, &quota->ledger->layout->bell);
    return round;
}

static bool is_given_up_on(const tonn_ledger_seat *seat, uint64_t answered)
{
    if (seat->overdue_at == (unsigned)answered + 1)
        return true;
    if (seat->silent_at != seat->heartbeat + 1)
        return false;
    /* A thread that only waits for a processor is slow, or has just been resumed. It may also have
     * run during this look, so the heartbeat is read again. */
    tonn_os_process process = seat->process;
    return !tonn_os_thread_is_runnable(&process, seat->heartbeat_thread) &&
           seat->silent_at == seat->heartbeat + 1;
}

tonn_answers tonn_asks_read_answers(const tonn_shared_quota *quota, uint64_t round)
{
    tonn_answers all = {.are_complete = true};
    for (size_t i = 0, count = tonn_ledger_seat_count(quota->account); i < count; i++) {
        const tonn_ledger_seat *seat = &quota->account->seats[i];
        /* The figures are written before the round numbers, so they are read after them. */
        uint64_t answered = seat->answered;
        bool has_reported = seat->reported >= round;
        uint64_t held = tonn_min(seat->claimed_bytes, quota->limit_bytes);
        if (!held)
            continue;
        bool is_given_up = answered < round && is_given_up_on(seat, answered);
        all.are_complete &= answered >= round || is_given_up;
        if (seat == quota->seat)
            continue;
        uint64_t used = has_reported && !is_given_up ? tonn_min(seat->used_bytes, held) : held;
        bool is_known = has_reported || is_given_up || answered >= round;
        all.lack_reports |= !is_known;
        all.holder_count++;
        all.held_bytes += held;
        all.most_used_bytes += used;
        all.least_used_bytes += is_known ? used : 0;
    }
    return all;
}

void tonn_asks_watch(tonn_shared_quota *quota, uint64_t round, unsigned elapsed_us)
{
    bool must_ping = false;
    for (size_t i = 0, count = tonn_ledger_seat_count(quota->account); i < count; i++) {
        tonn_ledger_seat *seat = &quota->account->seats[i];
        uint64_t answered = seat->answered, held = seat->claimed_bytes;
        if (!held || answered >= round || is_given_up_on(seat, answered))
            continue;
        unsigned heartbeat = seat->heartbeat;
        uint64_t progress = answered - held;
        uint64_t silent_us =
            tonn_stall_add(&quota->stalls[i].heartbeat, progress + heartbeat, elapsed_us);
        must_ping |= silent_us >= PING_AFTER_US;
        if (silent_us >= TONN_SILENCE_US)
            seat->silent_at = heartbeat + 1;
        if (tonn_stall_add(&quota->stalls[i].progress, progress, elapsed_us) >= TONN_OVERDUE_US)
            seat->overdue_at = (unsigned)answered + 1;
    }
    if (must_ping)
        tonn_ledger_ring(quota->ledger, &quota->ledger->layout->ping);
}

uint64_t tonn_asks_open(const tonn_shared_quota *quota, uint64_t *kept_cache_bytes)
{
    uint64_t round = quota->account->trim_round;
    *kept_cache_bytes = round == quota->own_round ? quota->kept_cache_bytes : 0;
    return round > quota->seat->answered ? round : 0;
}

void tonn_asks_report(tonn_shared_quota *quota, uint64_t round, uint64_t used_bytes,
                      uint64_t allocation_count)
{
    tonn_ledger_seat *seat = quota->seat;
    if (used_bytes != seat->used_bytes || allocation_count != quota->reported_allocation_count)
        quota->account->activity++;
    quota->reported_allocation_count = allocation_count;
    seat->used_bytes = used_bytes;
    seat->reported = tonn_max(seat->reported, round);
}

void tonn_asks_answer(tonn_shared_quota *quota, uint64_t round)
{
    quota->seat->answered = tonn_max(quota->seat->answered, round);
}
