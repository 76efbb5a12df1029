#include "sharing/queue.h"

#include "util/numbers.h"

enum {
    STALE_US = 1000000
};

/* The lowest rank is first in the queue. */
static uint64_t rank_of(uint64_t ticket, bool has_turn)
{
    return !ticket ? UINT64_MAX : has_turn ? ticket : ticket | UINT64_C(1) << 63;
}

bool tonn_queue_standby_is_due(const tonn_ledger_account *account, const tonn_ledger_slot *slot)
{
    return slot->standby.ticket && slot->standby.offer_count != account->offer_count;
}

/* A request enters the queue before it ends its standby, so the standby is read first. */
static tonn_ledger_slot *first_slot(tonn_ledger_account *account, uint64_t *first_rank)
{
    tonn_ledger_slot *first = NULL;
    *first_rank = UINT64_MAX;
    for (size_t i = 0, count = tonn_ledger_slot_count(account); i < count; i++) {
        tonn_ledger_slot *slot = &account->slots[i];
        uint64_t due = tonn_queue_standby_is_due(account, slot) ? slot->standby.ticket : 0;
        uint64_t ticket = slot->ticket;
        uint64_t rank = tonn_min(rank_of(due, false), rank_of(ticket, slot->has_turn));
        if (rank < *first_rank) {
            *first_rank = rank;
            first = slot;
        }
    }
    return first;
}

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry)
{
    uint64_t rank;
    return first_slot(quota->account, &rank) == quota->slot &&
           rank == rank_of(entry->ticket, entry->has_turn);
}

void tonn_queue_wake_first(tonn_ledger_account *account)
{
    uint64_t rank;
    tonn_ledger_slot *first = first_slot(account, &rank);
    if (!first)
        return;
    first->wake++;
    tonn_os_wake_shared(&first->wake);
}

void tonn_queue_renew(tonn_shared_quota *quota)
{
    static const tonn_queue_entry none;
    const tonn_queue_entry *entry = &none;
    for (const tonn_queue_entry *each = quota->queue; each; each = each->next)
        if (rank_of(each->ticket, each->has_turn) < rank_of(entry->ticket, entry->has_turn))
            entry = each;
    tonn_ledger_slot *slot = quota->slot;
    bool wants_more = entry->wanted_bytes > slot->wanted_bytes;
    slot->wanted_bytes = entry->wanted_bytes;
    slot->missing_bytes = entry->missing_bytes;
    slot->lets_pass = entry->lets_pass;
    slot->has_turn = entry->has_turn;
    slot->ticket = entry->ticket;
    slot->renewals++;
    /* A claim in progress has not seen the larger figure, so make it start again. */
    if (wants_more)
        quota->account->turn++;
}

static void relink(tonn_shared_quota *quota, const tonn_queue_entry *from, tonn_queue_entry *to)
{
    tonn_queue_entry **link = &quota->queue;
    while (*link != from)
        link = &(*link)->next;
    *link = to;
}

void tonn_queue_enter(tonn_shared_quota *quota, tonn_queue_entry *entry)
{
    entry->next = NULL;
    relink(quota, NULL, entry);
    tonn_queue_renew(quota);
    tonn_queue_end_standby(quota, entry->ticket);
}

void tonn_queue_leave(tonn_shared_quota *quota, tonn_queue_entry *entry)
{
    relink(quota, entry, entry->next);
    if (tonn_ledger_damage(quota->ledger))
        return;
    tonn_queue_renew(quota);
    tonn_queue_wake_first(quota->account);
}

static void clear_if_stale(_Atomic uint64_t *place, tonn_stall *stall, uint64_t renewals,
                           unsigned elapsed_us)
{
    uint64_t ticket = *place;
    if (ticket && tonn_stall_add(stall, renewals, elapsed_us) >= STALE_US)
        atomic_compare_exchange_strong(place, &ticket, 0);
}

void tonn_queue_pass_over_stale(tonn_shared_quota *quota, unsigned elapsed_us)
{
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        tonn_ledger_slot *slot = &quota->account->slots[i];
        clear_if_stale(&slot->ticket, &quota->stalls[i].renewals, slot->renewals, elapsed_us);
        clear_if_stale(&slot->standby.ticket, &quota->stalls[i].standby, slot->standby.renewals,
                       elapsed_us);
    }
}

void tonn_queue_stand_by(tonn_shared_quota *quota, uint64_t ticket, uint64_t missing_bytes,
                         uint64_t offer_count)
{
    tonn_ledger_standby *standby = &quota->slot->standby;
    uint64_t present = standby->ticket;
    if (present && present < ticket)
        return;
    standby->missing_bytes = missing_bytes;
    standby->offer_count = offer_count;
    standby->renewals++;
    standby->ticket = ticket;
    quota->standby_thread = tonn_os_this_thread();
}

void tonn_queue_end_standby(tonn_shared_quota *quota, uint64_t ticket)
{
    if (ticket && atomic_compare_exchange_strong(&quota->slot->standby.ticket, &ticket, 0))
        tonn_queue_wake_first(quota->account);
}

void tonn_queue_end_own_standby(tonn_shared_quota *quota)
{
    uint64_t ticket = quota->slot->standby.ticket;
    if (ticket && quota->standby_thread == tonn_os_this_thread())
        tonn_queue_end_standby(quota, ticket);
}

static void add_earlier(tonn_earlier_requests *all, uint64_t ticket, uint64_t missing_bytes,
                        bool is_in_queue, bool is_own)
{
    all->count += is_in_queue;
    all->own_count += is_in_queue && is_own;
    all->missing_bytes += is_in_queue ? missing_bytes : 0;
    if (missing_bytes && (!all->first_ticket || ticket < all->first_ticket)) {
        all->first_ticket = ticket;
        all->first_missing_bytes = missing_bytes;
    }
}

tonn_earlier_requests tonn_queue_read_earlier(const tonn_shared_quota *quota, uint64_t ticket)
{
    tonn_earlier_requests all = {0};
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        const tonn_ledger_slot *slot = &quota->account->slots[i];
        uint64_t standing = slot->standby.ticket;
        if (standing && standing < ticket)
            add_earlier(&all, standing, tonn_min(slot->standby.missing_bytes, quota->limit_bytes),
                        slot->standby.offer_count != quota->account->offer_count,
                        slot == quota->slot);
        uint64_t queued = slot->ticket;
        if (queued && queued < ticket)
            add_earlier(&all, queued, tonn_min(slot->missing_bytes, quota->limit_bytes), true,
                        slot == quota->slot);
    }
    return all;
}
