/* The bytes of buffers that were sent between processes. They are in no holder's slot. Each holder
 * of such memory has a row for it, and rows of the same memory count once. So the bytes stay
 * counted until the last row has gone, whichever holder frees it or dies first.
 *
 * A row is visible before the account's turn changes, and bytes leave a slot only after that. So no
 * claim that wins its compare-and-swap has missed them. */
#ifndef TONN_SHARING_SENT_H
#define TONN_SHARING_SENT_H

#include "sharing/quota.h"

/* A holder's private copy of one of its rows. Zero is none. */
typedef struct tonn_sent_row {
    tonn_ledger_row *row;
    uint64_t bytes;
    bool is_in_pools; /* this holder allocated the memory, so its pools count it too */
} tonn_sent_row;

/* These four need the device's lock. */

/* Moves bytes that the quota holds into a new row. It fails with a driver message, if the ledger is
 * damaged or has no vacant row. */
tonn_status tonn_sent_add(tonn_shared_quota *quota, uint64_t id, uint64_t bytes, bool is_in_pools,
                          tonn_sent_row *out);
/* Undoes that, for memory of the pools that nobody else has received. */
void tonn_sent_take_back(tonn_shared_quota *quota, tonn_sent_row *row);
/* Adds a row for memory that is counted already, and so needs no room. False if it is not, or if no
 * row is vacant. */
bool tonn_sent_join(tonn_shared_quota *quota, uint64_t id, uint64_t bytes, tonn_sent_row *out);
/* Call it as the memory goes back to the driver, before the quota is lowered. It clears `row`. */
void tonn_sent_leave(tonn_shared_quota *quota, tonn_sent_row *row);

#endif
