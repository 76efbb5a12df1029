#include "sharing/trim_rounds.h"

#include "sharing/rows.h"
#include "util/numbers.h"

enum {
    PING_AFTER_US = 100000
};

uint64_t tonn_trim_round_start(tonn_shared_quota *quota, uint64_t kept_cache_bytes)
{
    uint64_t round = ++quota->account->trim_round;
    /* This holder keeps its cached memory only if no other holder has a round open. */
    if (tonn_max(quota->slot->answered, quota->own_round) == round - 1) {
        quota->own_round = round;
        quota->kept_cache_bytes = kept_cache_bytes;
    }
    tonn_ledger_notify(quota->ledger, &quota->ledger->layout->trim_signal);
    return round;
}

bool tonn_holder_is_silent(const tonn_ledger_slot *slot)
{
    if (slot->silent_at != slot->heartbeat + 1)
        return false;
    /* A thread that only waits for a processor is slow, or has just been resumed. It may also have
     * run during this look, so the heartbeat is read again. */
    tonn_os_process process = slot->process;
    return !tonn_os_thread_is_runnable(&process, slot->heartbeat_thread) &&
           slot->silent_at == slot->heartbeat + 1;
}

static bool is_given_up_on(const tonn_ledger_slot *slot, uint64_t answered)
{
    return slot->overdue_at == (unsigned)answered + 1 || tonn_holder_is_silent(slot);
}

bool tonn_holder_is_given_up_on(const tonn_ledger_slot *slot)
{
    return is_given_up_on(slot, slot->answered);
}

tonn_answers tonn_trim_round_read_answers(const tonn_shared_quota *quota, uint64_t round)
{
    tonn_row_sums sent;
    tonn_rows_sum(quota->ledger, quota->account, NULL, &sent);
    tonn_answers all = {
        .are_complete = true, .held_bytes = sent.bytes, .most_used_bytes = sent.bytes};
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        const tonn_ledger_slot *slot = &quota->account->slots[i];
        /* The figures are written before the round numbers, so they are read after them. */
        uint64_t answered = slot->answered;
        bool has_reported = slot->reported >= round;
        uint64_t held = tonn_min(slot->claimed_bytes, quota->limit_bytes);
        if (!held && !sent.has_row[i])
            continue;
        bool is_given_up = answered < round && is_given_up_on(slot, answered);
        all.are_complete &= answered >= round || is_given_up;
        if (slot == quota->slot)
            continue;
        uint64_t used = has_reported && !is_given_up ? tonn_min(slot->used_bytes, held) : held;
        bool is_known = has_reported || is_given_up || answered >= round;
        all.lack_reports |= !is_known;
        all.holder_count++;
        all.held_bytes += held;
        all.most_used_bytes += used;
        all.least_used_bytes += is_known ? used : 0;
    }
    /* Until they have all answered, one of them may still give sent memory back. */
    all.least_used_bytes += all.are_complete ? sent.bytes : 0;
    return all;
}

void tonn_trim_round_watch(tonn_shared_quota *quota, uint64_t round, unsigned elapsed_us)
{
    bool must_ping = false;
    tonn_row_sums sent;
    tonn_rows_sum(quota->ledger, quota->account, NULL, &sent);
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        tonn_ledger_slot *slot = &quota->account->slots[i];
        uint64_t answered = slot->answered, held = slot->claimed_bytes;
        bool owes_answer =
            (held || sent.has_row[i]) && answered < round && !is_given_up_on(slot, answered);
        /* A pause may take any time, so only a holder's silence ends the wait for one. */
        if (!owes_answer && !slot->arenas.asked_offer)
            continue;
        unsigned heartbeat = slot->heartbeat;
        uint64_t progress = answered - held;
        uint64_t silent_us =
            tonn_stall_add(&quota->stalls[i].heartbeat, progress + heartbeat, elapsed_us);
        must_ping |= silent_us >= PING_AFTER_US;
        if (silent_us >= TONN_SILENCE_US)
            slot->silent_at = heartbeat + 1;
        if (owes_answer &&
            tonn_stall_add(&quota->stalls[i].progress, progress, elapsed_us) >= TONN_OVERDUE_US)
            slot->overdue_at = (unsigned)answered + 1;
    }
    if (must_ping)
        tonn_ledger_notify(quota->ledger, &quota->ledger->layout->ping);
}

uint64_t tonn_trim_round_unanswered(const tonn_shared_quota *quota, uint64_t *kept_cache_bytes)
{
    uint64_t round = quota->account->trim_round;
    *kept_cache_bytes = round == quota->own_round ? quota->kept_cache_bytes : 0;
    return round > quota->slot->answered ? round : 0;
}

void tonn_trim_round_report(tonn_shared_quota *quota, uint64_t round, uint64_t used_bytes,
                            uint64_t allocation_count)
{
    tonn_ledger_slot *slot = quota->slot;
    used_bytes = tonn_sub_or_zero(used_bytes, quota->sent_bytes);
    if (used_bytes != slot->used_bytes || allocation_count != quota->reported_allocation_count)
        quota->account->activity++;
    quota->reported_allocation_count = allocation_count;
    slot->used_bytes = used_bytes;
    slot->reported = tonn_max(slot->reported, round);
}

void tonn_trim_round_answer(tonn_shared_quota *quota, uint64_t round)
{
    quota->slot->answered = tonn_max(quota->slot->answered, round);
}
