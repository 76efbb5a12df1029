/* The arenas that the holders of a device have offered, and asking for one to be paused. Every call
 * needs the device's lock, and a ledger that has been checked for damage since that was taken. */
#ifndef TONN_SHARING_OFFERS_H
#define TONN_SHARING_OFFERS_H

#include "sharing/quota.h"

/* An offered arena: the slot of its holder, and the number of its offer. Zero is none. */
typedef struct tonn_offer {
    tonn_ledger_slot *slot;
    uint64_t number;
} tonn_offer;

/* The sums are over all the holders, with this one. */
typedef struct tonn_offers {
    uint64_t free_bytes;      /* that nobody holds */
    uint64_t yieldable_bytes; /* that pausing every offered arena would add to those */
    tonn_offer first;         /* the arena that has been idle longest */
} tonn_offers;

/* It leaves out the holders that have been given up on, and those whose first offer is not after
 * `last_asked`. So a request asks no holder twice for a pause that fails. */
tonn_offers tonn_offers_read(const tonn_shared_quota *quota, uint64_t last_asked);

/* What the other holders have offered but cannot pause, or cannot be asked to. */
uint64_t tonn_offers_stuck_bytes(const tonn_shared_quota *quota);

/* What the awake arenas hold that were offered after the ticket or offer `since`. These are likely
 * to be offered again. */
uint64_t tonn_offers_expected_bytes(const tonn_shared_quota *quota, uint64_t since);

/* Puts the requests on standby back in the queue. Call it after an offer, or an owner's pause. */
void tonn_offers_announce(tonn_shared_quota *quota);

/* Asks the arena's holder to pause it. The holder does nothing if it is no longer offered. */
void tonn_offer_ask(tonn_shared_quota *quota, tonn_offer offer);
/* False once the pause has ended or failed, or its holder has died or been found to be stopped. */
bool tonn_offer_is_awaited(const tonn_shared_quota *quota, tonn_offer offer);
/* For the holder that was asked, once it has published the outcome. */
void tonn_offer_answer(tonn_shared_quota *quota, uint64_t number);

#endif
