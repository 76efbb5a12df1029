#include "sharing/queue.h"

enum {
    STALE_US = 1000000
};

static tonn_ledger_slot *first_slot(tonn_ledger_account *account)
{
    tonn_ledger_slot *first = NULL;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0, count = tonn_ledger_slot_count(account); i < count; i++) {
        uint64_t ticket = account->slots[i].ticket;
        if (ticket && ticket < earliest) {
            earliest = ticket;
            first = &account->slots[i];
        }
    }
    return first;
}

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry)
{
    return quota->queue == entry && first_slot(quota->account) == quota->slot;
}

void tonn_queue_wake_first(tonn_ledger_account *account)
{
    tonn_ledger_slot *first = first_slot(account);
    if (!first)
        return;
    first->wake++;
    tonn_os_wake_shared(&first->wake);
}

void tonn_queue_renew(tonn_shared_quota *quota)
{
    static const tonn_queue_entry none;
    const tonn_queue_entry *entry = quota->queue ? quota->queue : &none;
    tonn_ledger_slot *slot = quota->slot;
    bool wants_more = entry->wanted_bytes > slot->wanted_bytes;
    slot->wanted_bytes = entry->wanted_bytes;
    slot->lets_pass = entry->lets_pass;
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
    *entry = (tonn_queue_entry){.ticket = ++quota->account->tickets};
    relink(quota, NULL, entry);
    tonn_queue_renew(quota);
}

void tonn_queue_leave(tonn_shared_quota *quota, tonn_queue_entry *entry)
{
    relink(quota, entry, entry->next);
    if (tonn_ledger_damage(quota->ledger))
        return;
    tonn_queue_renew(quota);
    tonn_queue_wake_first(quota->account);
}

void tonn_queue_pass_over_stale(tonn_shared_quota *quota, unsigned elapsed_us)
{
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        tonn_ledger_slot *slot = &quota->account->slots[i];
        uint64_t ticket = slot->ticket;
        if (ticket &&
            tonn_stall_add(&quota->stalls[i].renewals, slot->renewals, elapsed_us) >= STALE_US)
            atomic_compare_exchange_strong(&slot->ticket, &ticket, 0);
    }
}
