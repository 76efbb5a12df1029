/* One device's stake in a shared budget: its seat in the ledger, and the bytes that it holds there.
 * No call waits. Each needs the device's lock, unless it says otherwise. */
#ifndef TONN_SHARING_STAKE_H
#define TONN_SHARING_STAKE_H

#include "base/error.h"
#include "sharing/holders.h"

typedef struct tonn_stake {
    tonn_ledger *ledger;
    tonn_ledger_account *account;
    tonn_ledger_seat *seat;
    /* Our own copies, which no damage to the file can reach. */
    uint64_t limit_bytes;
    uint64_t held_bytes;
    uint64_t wanted_bytes; /* the total that was last refused */
    /* From the pool to its caller, within one hold of the lock: a request has just been refused for
     * what others hold, and this was the thread's last error before. */
    bool has_refused;
    tonn_sentence earlier_error;
    /* For each seat that let an ask run out: one more than its `answered` then. */
    uint64_t silent_at[TONN_LEDGER_SEATS];
} tonn_stake;

/* Needs the ledger's door, and no lock. Leaves a sentence. */
tonn_status tonn_stake_join(tonn_stake *stake, tonn_ledger *ledger,
                            const tonn_ledger_device *device, uint64_t limit_bytes);

/* Holds at least `bytes` in all, taking back the shares of dead holders if need be. Otherwise
 * TONN_OVER_BUDGET; or TONN_BAD_CONFIG for a damaged ledger, whose words are kept as a driver's. */
tonn_status tonn_stake_raise(tonn_stake *stake, uint64_t bytes);
/* Holds at most `bytes`. */
void tonn_stake_lower(tonn_stake *stake, uint64_t bytes);
/* The most that it could hold now; 0 if the ledger is damaged. */
uint64_t tonn_stake_reach(tonn_stake *stake);

tonn_holders_text tonn_stake_tell(const tonn_stake *stake);

/* Asks the other holders to trim, and returns the number of that ask. */
uint64_t tonn_stake_ask(tonn_stake *stake);
/* Whether a holder has yet to answer it. With `give_up`, those are not awaited again until they
 * have answered something: a stopped process then costs one wait, and not one for each refusal. */
bool tonn_stake_is_awaiting(tonn_stake *stake, uint64_t ask, bool give_up);
/* The latest ask if it has no answer of ours, else 0. */
uint64_t tonn_stake_open_ask(const tonn_stake *stake);
void tonn_stake_answer(tonn_stake *stake, uint64_t ask);

#endif
