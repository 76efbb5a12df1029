/* One device's part of a shared budget: its slot in the ledger, and the bytes that it holds there.
 * No call waits. Each needs the device's lock, unless it says otherwise. */
#ifndef TONN_SHARING_QUOTA_H
#define TONN_SHARING_QUOTA_H

#include "base/error.h"
#include "sharing/holders.h"

/* How long a figure in another holder's slot has been seen not to change. */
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
    tonn_ledger_slot *slot;
    /* Private copies, which no damage to the file can reach. */
    uint64_t limit_bytes;
    uint64_t held_bytes;
    uint64_t granted_bytes; /* the part of held_bytes that is kept for requests that waited */
    uint64_t sent_bytes;    /* what the pools have that is in rows, and so not in held_bytes */

    /* The pool sets these for its caller, and they are valid until the lock is released. The first
     * is how much more a refused request must hold, or 0. The second is the thread's last error
     * before the refusal. */
    uint64_t missing_bytes;
    tonn_error_message earlier_error;

    struct tonn_queue_entry *queue; /* this holder's waiting requests */
    unsigned standby_thread;        /* of the request that the slot's standby shows */
    uint64_t own_round;             /* the unanswered trim rounds up to this one are all our own */
    uint64_t kept_cache_bytes;
    uint64_t reported_allocation_count;
    uint64_t watched_at_us;
    struct {
        tonn_stall renewals, standby, heartbeat, progress;
    } stalls[TONN_LEDGER_SLOTS];
    /* The last time that a resume was delayed for an earlier request: their tickets, and how long.
     */
    struct {
        uint64_t ticket, for_ticket, length_us;
    } delay;
} tonn_shared_quota;

/* Call with the ledger's join lock held; the device's lock is not needed. Sets the last error on
 * failure. */
tonn_status tonn_quota_join(tonn_shared_quota *quota, tonn_ledger *ledger,
                            const tonn_ledger_device *device, uint64_t limit_bytes);

/* Describes the damage to the ledger or to this holder's figures, or returns NULL. */
const char *tonn_quota_damage(const tonn_shared_quota *quota);

/* Holds at least `bytes` for the pools. It takes back the shares of dead holders if need be, but
 * leaves the room that the first request in the queue waits for. It fails with TONN_OVER_BUDGET, or
 * with TONN_BAD_CONFIG and a driver message if the ledger is damaged. */
tonn_status tonn_quota_raise(tonn_shared_quota *quota, uint64_t bytes);
/* How much more this thread's last refused raise wanted. */
uint64_t tonn_quota_refused_bytes(void);
/* Holds at most `bytes` for the pools. */
void tonn_quota_lower(tonn_shared_quota *quota, uint64_t bytes);
/* The most that this thread could raise it to now; 0 if the ledger is damaged. */
uint64_t tonn_quota_reach(tonn_shared_quota *quota);
/* The limit less what the other holders hold; 0 if the ledger is damaged. */
uint64_t tonn_quota_left_by_others(tonn_shared_quota *quota);

/* These two need a ledger that has been checked for damage. The first takes back the shares of dead
 * holders. The second makes a grant: it holds between `least_bytes` and `most_bytes` more, which
 * only this thread's raises can use. It returns how much, or 0 if there is no room. A thread has
 * one grant at a time. */
void tonn_quota_reap(tonn_shared_quota *quota);
uint64_t tonn_quota_grant(tonn_shared_quota *quota, uint64_t least_bytes, uint64_t most_bytes,
                          bool is_first_in_queue);
/* Gives back the part of its grant that this thread has not used. */
void tonn_quota_end_grant(tonn_shared_quota *quota);

tonn_holders_text tonn_quota_describe(const tonn_shared_quota *quota);

#endif
