/* The requests of all holders that wait for room on one device, in the order of their tickets. Only
 * the first starts trim rounds. Every call needs the device's lock, and a ledger that has been
 * checked for damage since that was taken. */
#ifndef TONN_SHARING_QUEUE_H
#define TONN_SHARING_QUEUE_H

#include "sharing/quota.h"

/* It lives on the stack of the waiting thread. A holder's slot shows its earliest entry. */
typedef struct tonn_queue_entry {
    uint64_t ticket;
    uint64_t wanted_bytes; /* what others must leave free; 0 unless it is the first */
    bool lets_pass;        /* see tonn_ledger_slot */
    struct tonn_queue_entry *next;
} tonn_queue_entry;

void tonn_queue_enter(tonn_shared_quota *quota, tonn_queue_entry *entry);
/* This one checks for damage itself. */
void tonn_queue_leave(tonn_shared_quota *quota, tonn_queue_entry *entry);

/* Copies the holder's earliest entry to its slot. An entry that is not renewed for a second is
 * skipped until it is, so that a process which is stopped in the queue blocks nobody. */
void tonn_queue_renew(tonn_shared_quota *quota);
void tonn_queue_pass_over_stale(tonn_shared_quota *quota, unsigned elapsed_us);

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry);
/* Wakes the holder of the first request, if there is one. */
void tonn_queue_wake_first(tonn_ledger_account *account);

#endif
