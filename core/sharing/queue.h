/* The queue of requests that wait for room on one device, in the order of their tickets, across
 * all holders. Only the first asks the holders to trim. Every call needs the device's lock, and a
 * ledger that has been checked for damage since that was taken. */
#ifndef TONN_SHARING_QUEUE_H
#define TONN_SHARING_QUEUE_H

#include "sharing/quota.h"

/* On the stack of the thread that waits. A seat shows the earliest of its holder's. */
typedef struct tonn_queue_entry {
    uint64_t ticket;
    uint64_t wanted_bytes; /* what others must leave free; 0 unless it is the first */
    bool lets_pass;        /* see tonn_ledger_seat */
    struct tonn_queue_entry *next;
} tonn_queue_entry;

void tonn_queue_enter(tonn_shared_quota *quota, tonn_queue_entry *entry);
/* It checks for damage itself. */
void tonn_queue_leave(tonn_shared_quota *quota, tonn_queue_entry *entry);

/* Shows the holder's earliest entry as it is now. One that is not renewed for a second is passed
 * over until it is, so that a process which is stopped in the queue blocks nobody. */
void tonn_queue_renew(tonn_shared_quota *quota);
void tonn_queue_pass_over_stale(tonn_shared_quota *quota, unsigned elapsed_us);

bool tonn_queue_is_first(const tonn_shared_quota *quota, const tonn_queue_entry *entry);
/* Changes the `wake` word of the first request's seat, if there is one, and wakes its sleepers. */
void tonn_queue_wake_first(tonn_ledger_account *account);

#endif
