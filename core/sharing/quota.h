/* One device's shared quota in a shared budget: its seat in the ledger, and the bytes that it holds
 * there. No call waits. Each needs the device's lock, unless it says otherwise. */
#ifndef TONN_SHARING_QUOTA_H
#define TONN_SHARING_QUOTA_H

#include "base/error.h"
#include "sharing/holders.h"

/* For how long a figure of another seat has been seen to stand still. */
typedef struct tonn_stall {
    uint64_t figure;
    uint64_t length_us;
} tonn_stall;

static inline uint64_t tonn_stall_add(tonn_stall *stall, uint64_t figure, unsigned elapsed_us)
{
    *stall = (tonn_stall){figure, figure == stall->figure ? stall->length_us + elapsed_us : 0};
    return stall->length_us;
}

typedef struct tonn_shared_quota {
    tonn_ledger *ledger;
    tonn_ledger_account *account;
    tonn_ledger_seat *seat;
    /* Our own copies, which no damage to the file can reach. */
    uint64_t limit_bytes;
    uint64_t held_bytes;
    uint64_t granted_bytes; /* the part of held_bytes that is kept for requests that waited */

    /* From the pool to its caller, within one hold of the lock: how much more a request that has
     * just been refused must hold, else 0; and the thread's last error before that. */
    uint64_t missing_bytes;
    tonn_error_message earlier_error;

    struct tonn_queue_entry *queue; /* this holder's waiting requests, the earliest first */
    uint64_t sparing_ask;           /* the open asks up to this one are all our own */
    uint64_t spared_bytes;
    uint64_t reported_allocation_count;
    uint64_t watched_at_us;
    struct {
        tonn_stall renewals, heartbeat, progress;
    } stalls[TONN_LEDGER_SEATS];
} tonn_shared_quota;

/* Call with the ledger's door held, and no lock. Sets the last error on failure. */
tonn_status tonn_quota_join(tonn_shared_quota *quota, tonn_ledger *ledger,
                            const tonn_ledger_device *device, uint64_t limit_bytes);

/* What has happened to the ledger or to this shared quota's figures, or NULL. */
const char *tonn_quota_damage(const tonn_shared_quota *quota);

/* Holds at least `bytes` for the pool, taking back the shares of dead holders if need be, but
 * leaving the room that the first request in the queue waits for. Otherwise TONN_OVER_BUDGET; or
 * TONN_BAD_CONFIG for a damaged ledger, whose words are kept as a driver's. */
tonn_status tonn_quota_raise(tonn_shared_quota *quota, uint64_t bytes);
/* By how much this thread's last refused raise would have grown the pool's part. */
uint64_t tonn_quota_refused_bytes(void);
/* Holds at most `bytes` for the pool. */
void tonn_quota_lower(tonn_shared_quota *quota, uint64_t bytes);
/* The most that this thread could raise it to now; 0 if the ledger is damaged. */
uint64_t tonn_quota_reach(tonn_shared_quota *quota);
/* The limit less what the other holders hold; 0 if the ledger is damaged. */
uint64_t tonn_quota_left_by_others(tonn_shared_quota *quota);

/* These two need a ledger that has been checked for damage. The first takes back the shares of dead
 * holders. The second holds between `least_bytes` and `most_bytes` more, which only this thread's
 * raises can use, and returns how much; 0 if there is no room. A thread has one grant at a time. */
void tonn_quota_reap(tonn_shared_quota *quota);
uint64_t tonn_quota_grant(tonn_shared_quota *quota, uint64_t least_bytes, uint64_t most_bytes,
                          bool is_first_in_queue);
/* Gives back what this thread has not used of it. */
void tonn_quota_end_grant(tonn_shared_quota *quota);

tonn_holders_text tonn_quota_tell(const tonn_shared_quota *quota);

#endif
