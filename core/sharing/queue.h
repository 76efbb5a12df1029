/* The requests of all holders that wait for room on one device, in the order of their tickets. Only
 * the first starts trim rounds and asks for pauses. Every call needs the device's lock, and a
 * ledger that has been checked for damage since that was taken. */
#ifndef TONN_SHARING_QUEUE_H
#define TONN_SHARING_QUEUE_H

#include "sharing/quota.h"

/* It lives on the stack of the waiting thread. A holder's slot shows its first entry. */
typedef struct tonn_queue_entry {
    uint64_t ticket;
    uint64_t missing_bytes;
    uint64_t wanted_bytes; /* what others must leave free; 0 unless it has the turn */
    bool lets_pass;        /* see tonn_ledger_slot */
    bool has_turn;         /* so an earlier request that comes back to the queue goes after it */
    struct tonn_queue_entry *next;
} tonn_queue_entry;

static inline uint64_t tonn_queue_take_ticket(tonn_shared_quota *quota)
{
    return ++quota->account->tickets;
}

/* The entry has its ticket. If that was on standby, it no longer is. */
void tonn_queue_enter(tonn_shared_quota *quota, tonn_queue_entry *entry);
/* This one checks for damage itself. */
void tonn_queue_leave(tonn_shared_quota *quota, tonn_queue_entry *entry);

/* Copies the holder's first entry to its slot. An entry that is not renewed for a second is
 * skipped until it is, so that a process which is stopped in the queue blocks nobody. */
void tonn_queue_renew(tonn_shared_quota *quota);
void tonn_queue_pass_over_stale(tonn_shared_quota *quota, unsigned elapsed_us);

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry);
/* Wakes the holder of the first request, if there is one. */
void tonn_queue_wake_first(tonn_ledger_account *account);

/* Puts this thread's refused request on standby, or renews it there, unless an earlier one of the
 * holder has that place. It holds up nobody while the account's count of offers is `offer_count`.
 */
void tonn_queue_stand_by(tonn_shared_quota *quota, uint64_t ticket, uint64_t missing_bytes,
                         uint64_t offer_count);
void tonn_queue_end_standby(tonn_shared_quota *quota, uint64_t ticket);
/* Ends the standby of this thread's request, if it has one. Call it once that has got its room. */
void tonn_queue_end_own_standby(tonn_shared_quota *quota);
/* Whether an offer has put the slot's standby request back in the queue. */
bool tonn_queue_standby_is_due(const tonn_ledger_account *account, const tonn_ledger_slot *slot);

/* The requests with a ticket before a given one. */
typedef struct tonn_earlier_requests {
    /* Of those in the queue: how many, how many of this holder, and what they lack together. */
    size_t count;
    size_t own_count;
    uint64_t missing_bytes;
    /* The earliest that lacks shared room, in the queue or on standby; 0 if there is none. */
    uint64_t first_ticket;
    uint64_t first_missing_bytes;
} tonn_earlier_requests;

tonn_earlier_requests tonn_queue_read_earlier(const tonn_shared_quota *quota, uint64_t ticket);

#endif
