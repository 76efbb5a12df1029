/* Runs part of a case on each ordered pair of the target's devices. */
#ifndef SUPPORT_PAIRS_H
#define SUPPORT_PAIRS_H

#include <tonnage/tonnage.h>

/* Fresh streams on two devices. */
typedef struct pair {
    tonn_stream *from, *to;
} pair;

/* All pairs share one context. `from_needs` leaves out those whose first device lacks a capability.
 */
void for_each_pair(const char *options, uint32_t from_needs, void (*run)(pair));

bool is_one_backend(pair p);

#endif
