/* What the two kinds of waiting on a ledger share: for room, and for earlier requests. Both calls
 * need the device's lock, and a ledger that has been checked for damage. */
#ifndef TONN_TRIM_ASK_H
#define TONN_TRIM_ASK_H

#include "trim/trim.h"

enum {
    /* However short a timeout is, there is this long to find out whether an offered arena can make
     * room. Otherwise a short timeout would fail where none at all succeeds. */
    TONN_LEAST_PATIENCE_US = 500000
};

/* Reclaims the quotas of dead processes, and stops waiting for those that are stopped or stuck.
 * Call it at each poll. `round` is the trim round that is awaited, or 0. */
void tonn_ask_watch_holders(tonn_shared_quota *quota, uint64_t round);
/* Releases the lock meanwhile. It ends early if the slot's `wake` differs from `seen_wake`. */
void tonn_ask_sleep(tonn_device *device, unsigned seen_wake, uint64_t length_us);

#endif
