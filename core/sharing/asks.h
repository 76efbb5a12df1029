/* Asking the holders of a device to trim, their answers, and giving up on those that give none.
 * Every call needs the device's lock, and a ledger that has been checked for damage since that was
 * taken. */
#ifndef TONN_SHARING_ASKS_H
#define TONN_SHARING_ASKS_H

#include "sharing/quota.h"

enum {
    /* A holder is waited for until its heartbeat has stood still this long, */
    TONN_SILENCE_US = 2000000,
    /* or, where it runs, until it has neither answered nor given anything back for this long. */
    TONN_OVERDUE_US = 10000000
};

/* Returns the number of the ask. This holder answers it too, but keeps `spared_bytes` of cache. */
uint64_t tonn_asks_make(tonn_shared_quota *quota, uint64_t spared_bytes);

/* The sums are over the other holders. One that has been given up on uses all that it holds. */
typedef struct tonn_answers {
    bool are_complete;
    bool lack_reports;
    size_t holder_count; /* of those that hold anything */
    uint64_t held_bytes;
    /* What they use, if those that have yet to report use all that they hold, or none of it. */
    uint64_t most_used_bytes;
    uint64_t least_used_bytes;
} tonn_answers;

/* An `ask` of 0 gives just what they hold. */
tonn_answers tonn_asks_read_answers(const tonn_shared_quota *quota, uint64_t ask);

/* Call it at intervals while waiting for answers. Whom it gives up on, no holder waits for until
 * it shows life again: a stopped process costs one wait, and not one for each refusal. */
void tonn_asks_watch(tonn_shared_quota *quota, uint64_t ask, unsigned elapsed_us);

/* The latest ask if it has no answer of ours, else 0; and the cache that the answer may keep. */
uint64_t tonn_asks_open(const tonn_shared_quota *quota, uint64_t *spared_bytes);
/* Tells what the holder uses. `allocation_count` shows whether it has been busy meanwhile. */
void tonn_asks_report(tonn_shared_quota *quota, uint64_t ask, uint64_t used_bytes,
                      uint64_t allocation_count);
/* After a report, once the holder has given back what it can. */
void tonn_asks_answer(tonn_shared_quota *quota, uint64_t ask);

#endif
