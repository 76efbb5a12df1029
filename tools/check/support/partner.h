/* A second process that sends and receives buffers on a case's orders. It is this program run
 * again, since no GPU's driver works in a child that was only forked. */
#ifndef SUPPORT_PARTNER_H
#define SUPPORT_PARTNER_H

#include "support/sockets.h"

typedef struct partner partner;

/* It opens exactly `options`, and uses the first device. It receives from one socket and sends to
 * another, which may be the same. It is killed when the case ends. */
partner *start_partner(const char *options, int from, int to);
void kill_partner(partner *other);
/* It closes its context, without freeing its buffers, and exits. */
void end_partner(partner *other);

enum {
    PARTNER_PLACES = 8
};

typedef enum partner_verb {
    PARTNER_ALLOC, /* a shareable buffer of `amount` bytes */
    PARTNER_FREE,
    PARTNER_SEND,    /* with `amount` as the flags */
    PARTNER_RECEIVE, /* with `amount` as the timeout */
    PARTNER_PAINT,   /* with `amount` as the seed */
    PARTNER_CHECK,   /* that it is painted with that seed */
    PARTNER_CLEAR    /* with tonn_fill */
} partner_verb;

/* Has it act on the buffer in one of its places, and gives the status of its call. A check that
 * fails there fails the case. */
tonn_status partner_try(partner *other, partner_verb verb, size_t place, uint64_t amount);
/* Fails the case unless the call succeeds. */
void partner_do(partner *other, partner_verb verb, size_t place, uint64_t amount);
/* The same in two steps, between which the case may do other things, or kill it. */
void partner_begin(partner *other, partner_verb verb, size_t place, uint64_t amount);
tonn_status partner_finish(partner *other);
/* The message of its last failure. */
const char *partner_error(const partner *other);

#endif
