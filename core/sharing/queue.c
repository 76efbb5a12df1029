#include "sharing/queue.h"

enum {
    STALE_US = 1000000
};

static tonn_ledger_seat *first_seat(tonn_ledger_account *account)
{
    tonn_ledger_seat *first = NULL;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0, count = tonn_ledger_seat_count(account); i < count; i++) {
        uint64_t ticket = account->seats[i].ticket;
        if (ticket && ticket < earliest) {
            earliest = ticket;
            first = &account->seats[i];
        }
    }
    return first;
}

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry)
{
    return quota->queue == entry && first_seat(quota->account) == quota->seat;
}

void tonn_queue_wake_first(tonn_ledger_account *account)
{
    tonn_ledger_seat *first = first_seat(account);
    if (!first)
        return;
    first->wake++;
    tonn_os_wake_shared(&first->wake);
}

void tonn_queue_renew(tonn_shared_quota *quota)
{
    static const tonn_queue_entry none;
    const tonn_queue_entry *entry = quota->queue ? quota->queue : &none;
    tonn_ledger_seat *seat = quota->seat;
    bool wants_more = entry->wanted_bytes > seat->wanted_bytes;
    seat->wanted_bytes = entry->wanted_bytes;
    seat->lets_pass = entry->lets_pass;
    seat->ticket = entry->ticket;
    seat->renewals++;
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
    for (size_t i = 0, count = tonn_ledger_seat_count(quota->account); i < count; i++) {
        tonn_ledger_seat *seat = &quota->account->seats[i];
        uint64_t ticket = seat->ticket;
        if (ticket &&
            tonn_stall_add(&quota->stalls[i].renewals, seat->renewals, elapsed_us) >= STALE_US)
            atomic_compare_exchange_strong(&seat->ticket, &ticket, 0);
    }
}
