/* Runs a case on each ordered pair of the target's devices. */
#ifndef SUPPORT_PAIRS_H
#define SUPPORT_PAIRS_H

#include "support/fixture.h"

/* Fresh streams on two devices. */
typedef struct pair {
    tonn_stream *from, *to;
} pair;

/* Defines a case whose body gets `pair p`, once for each pair. All pairs share one context, opened
 * with `options`. Pairs whose first device lacks the capabilities `from_needs` are left out. */
#define EACH_PAIR_CASE(group, name, options, from_needs)                                           \
    CASE_TAKING(group, name, true, pair, p, for_each_pair(options, from_needs, body))

void for_each_pair(const char *options, uint32_t from_needs, void (*run)(pair));

bool is_one_backend(pair p);

#endif
