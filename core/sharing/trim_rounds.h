/* Trim rounds. In a round, one holder requests that all the holders of a device trim, and reads
 * their answers. Every call needs the device's lock, and a ledger that has been checked for damage
 * since that was taken. */
#ifndef TONN_SHARING_TRIM_ROUNDS_H
#define TONN_SHARING_TRIM_ROUNDS_H

#include "sharing/quota.h"

enum {
    /* A holder is waited for until its heartbeat has stood still this long, */
    TONN_SILENCE_US = 2000000,
    /* or, where it runs, until it has neither answered nor given anything back for this long. */
    TONN_OVERDUE_US = 10000000
};

/* Starts a round, and returns its number. This holder answers too, but keeps `kept_cache_bytes`. */
uint64_t tonn_trim_round_start(tonn_shared_quota *quota, uint64_t kept_cache_bytes);

/* The sums are over the other holders, and all the memory that was sent between processes. A holder
 * that has been given up on counts as using all it holds. */
typedef struct tonn_answers {
    bool are_complete;
    bool lack_reports;
    size_t holder_count; /* of those that hold anything */
    uint64_t held_bytes;
    /* Two bounds on what they use: a holder that has yet to report may use all it holds, or none.
     */
    uint64_t most_used_bytes;
    uint64_t least_used_bytes;
} tonn_answers;

/* A `round` of 0 gives just what they hold. */
tonn_answers tonn_trim_round_read_answers(const tonn_shared_quota *quota, uint64_t round);

/* Whether it has been found to be stopped; and that, or stuck in an answer. */
bool tonn_holder_is_silent(const tonn_ledger_slot *slot);
bool tonn_holder_is_given_up_on(const tonn_ledger_slot *slot);

/* Call it at intervals while waiting for answers or for a pause. Once it gives up on a holder,
 * nobody waits for that one until it shows life again. So a stopped process costs one wait, not one
 * for each refusal. */
void tonn_trim_round_watch(tonn_shared_quota *quota, uint64_t round, unsigned elapsed_us);

/* The latest round if this holder has yet to answer it, else 0. It also gives how much cached
 * memory the holder may keep. */
uint64_t tonn_trim_round_unanswered(const tonn_shared_quota *quota, uint64_t *kept_cache_bytes);
/* Reports what the holder uses. `allocation_count` shows whether it has been busy meanwhile. */
void tonn_trim_round_report(tonn_shared_quota *quota, uint64_t round, uint64_t used_bytes,
                            uint64_t allocation_count);
/* Call it after a report, once the holder has given back what it can. */
void tonn_trim_round_answer(tonn_shared_quota *quota, uint64_t round);

#endif
