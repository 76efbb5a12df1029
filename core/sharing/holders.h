/* Listing the holders of a device. The caller has checked the ledger for damage. */
#ifndef TONN_SHARING_HOLDERS_H
#define TONN_SHARING_HOLDERS_H

#include "sharing/ledger.h"

typedef struct tonn_holder {
    const tonn_ledger_slot *slot;
    tonn_os_process process; /* its id is 0 if it is in another PID namespace */
    uint64_t held_bytes;
} tonn_holder;

/* Lists the living holders, the largest first. Their sum is within the limit, even if they claim
 * and give back bytes meanwhile. */
size_t tonn_holders_list(tonn_ledger *ledger, const tonn_ledger_account *account,
                         tonn_holder holders[TONN_LEDGER_SLOTS]);

/* "process 71 ("train") holds 6 GiB, this context 1 GiB". `own` may be NULL. */
typedef struct tonn_holders_text {
    char text[480];
} tonn_holders_text;

tonn_holders_text tonn_holders_describe(tonn_ledger *ledger, const tonn_ledger_account *account,
                                        const tonn_ledger_slot *own);

#endif
