#include "sharing/offers.h"

#include "sharing/queue.h"
#include "sharing/rows.h"
#include "sharing/trim_rounds.h"
#include "util/numbers.h"

tonn_offers tonn_offers_read(const tonn_shared_quota *quota, uint64_t last_asked)
{
    tonn_row_sums sent;
    tonn_rows_sum(quota->ledger, quota->account, NULL, &sent);
    tonn_offers all = {.free_bytes = tonn_sub_or_zero(quota->limit_bytes, sent.bytes)};
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        tonn_ledger_slot *slot = &quota->account->slots[i];
        uint64_t held = tonn_min(slot->claimed_bytes, quota->limit_bytes);
        uint64_t number = slot->arenas.first_offer;
        all.free_bytes = tonn_sub_or_zero(all.free_bytes, held);
        if (!held || number <= last_asked || tonn_holder_is_given_up_on(slot))
            continue;
        all.yieldable_bytes += tonn_min(slot->arenas.yieldable_bytes, held);
        if (!all.first.slot || number < all.first.number)
            all.first = (tonn_offer){slot, number};
    }
    return all;
}

uint64_t tonn_offers_stuck_bytes(const tonn_shared_quota *quota)
{
    uint64_t bytes = 0;
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        const tonn_ledger_slot *slot = &quota->account->slots[i];
        uint64_t offered = tonn_min(slot->arenas.offered_bytes, quota->limit_bytes);
        if (slot != quota->slot && offered)
            bytes += tonn_sub_or_zero(
                offered, tonn_holder_is_given_up_on(slot) ? 0 : slot->arenas.yieldable_bytes);
    }
    return bytes;
}

uint64_t tonn_offers_expected_bytes(const tonn_shared_quota *quota, uint64_t since)
{
    uint64_t bytes = 0;
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        const tonn_ledger_arenas *arenas = &quota->account->slots[i].arenas;
        if (arenas->first_resumed_offer > since)
            bytes += tonn_min(arenas->resumed_bytes, quota->limit_bytes);
    }
    return bytes;
}

void tonn_offers_announce(tonn_shared_quota *quota)
{
    quota->account->offer_count++;
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        if (quota->account->slots[i].standby.ticket) {
            tonn_ledger_notify(quota->ledger, &quota->ledger->layout->arena_signal);
            return;
        }
    }
}

void tonn_offer_ask(tonn_shared_quota *quota, tonn_offer offer)
{
    offer.slot->arenas.asked_offer = offer.number;
    tonn_ledger_notify(quota->ledger, &quota->ledger->layout->arena_signal);
}

static void end_ask(tonn_offer offer)
{
    atomic_compare_exchange_strong(&offer.slot->arenas.asked_offer, &offer.number, 0);
}

bool tonn_offer_is_awaited(const tonn_shared_quota *quota, tonn_offer offer)
{
    /* A holder that has closed shows no offer, and has no thread left to answer. */
    if (offer.slot != quota->slot &&
        (!offer.slot->arenas.first_offer || tonn_holder_is_silent(offer.slot)))
        end_ask(offer);
    return offer.slot->arenas.asked_offer == offer.number;
}

void tonn_offer_answer(tonn_shared_quota *quota, uint64_t number)
{
    end_ask((tonn_offer){quota->slot, number});
    tonn_queue_wake_first(quota->account);
}
