/* Waiting on a shared budget's ledger. Every call needs the device's lock, and a ledger that has
 * been checked for damage. */
#ifndef TONN_TRIM_ASK_H
#define TONN_TRIM_ASK_H

#include "trim/trim.h"

enum {
    /* However short a timeout is, there is this long to find out whether an offered arena can make
     * room. Otherwise a short timeout would fail where none at all succeeds. */
    TONN_LEAST_PATIENCE_US = 500000
};

/* What stands in the way of a try that has just been refused. */
typedef struct tonn_lack {
    uint64_t missing_bytes; /* of the shared budget */
    bool is_own;            /* this process's own limits refused it */
    uint64_t own_offer;     /* of an arena whose pause would help with those */
} tonn_lack;

/* Takes one turn in the queue, with the lock released meanwhile. It ends the request's last grant,
 * and may give it a new one. */
void tonn_ask_for_room(tonn_device *device, tonn_trim_request *request, tonn_lack what);

/* This one checks for damage itself. */
static inline void tonn_ask_end_grant(tonn_shared_quota *quota, tonn_trim_request *request)
{
    if (request->granted_bytes)
        tonn_quota_end_grant(quota);
    request->granted_bytes = 0;
}

/* Reclaims the quotas of dead processes, and stops waiting for those that are stopped or stuck.
 * Call it at each poll. `round` is the trim round that is awaited, or 0. */
void tonn_ask_watch_holders(tonn_shared_quota *quota, uint64_t round);
/* Releases the lock meanwhile. It ends early if the slot's `wake` differs from `seen_wake`. */
void tonn_ask_sleep(tonn_device *device, unsigned seen_wake, uint64_t length_us);

#endif
