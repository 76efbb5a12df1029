/* Shadow memory for the race checker: which bytes each actor has read and written.
 *
 * Only an actor's last read and last write of a byte are kept, because whatever is ordered after
 * those is ordered after its earlier ones too. Call every function here with the order's lock
 * held. */
#ifndef TONN_ORDER_SHADOW_H
#define TONN_ORDER_SHADOW_H

#include "order/order.h"
#include "order/spans.h"

/* The accesses to one piece of memory. A zeroed shadow has none. While it has any, it is linked
 * into its history's list, so it must not be moved. */
typedef struct tonn_shadow {
    struct tonn_access_set *sets;
    struct tonn_shadow *next;
    struct tonn_shadow **link; /* the pointer that points to this shadow in the list */
} tonn_shadow;

/* An order and all its shadows. It bounds the number of spans by forgetting the oldest. A zeroed
 * history is empty. */
typedef struct tonn_history {
    tonn_order order;
    tonn_span_counts spans;
    tonn_shadow *shadows;
    size_t swept_count; /* the number of spans that the last sweep left */
} tonn_history;

/* An access to memory: `row_count` rows of `row_bytes`, whose starts are `pitch` bytes apart. */
typedef struct tonn_byte_access {
    uint64_t start;
    uint64_t row_bytes;
    uint64_t pitch;
    uint64_t row_count;
    bool writes;
} tonn_byte_access;

static inline tonn_byte_access tonn_byte_access_of(uint64_t start, uint64_t bytes, bool writes)
{
    return (tonn_byte_access){start, bytes, bytes, 1, writes};
}

/* An earlier access that races with a new one, and the bytes where they overlap. It is valid until
 * the history changes. */
typedef struct tonn_conflict {
    const tonn_actor *actor;
    const tonn_access_record *record;
    uint64_t start;
    uint64_t end;
    bool wrote;
} tonn_conflict;

/* Returns whether the access would race if `actor` made it next. A NULL `actor` is the host. */
bool tonn_shadow_conflicts(const tonn_shadow *shadow, const tonn_actor *actor,
                           tonn_byte_access touch, tonn_conflict *out);

/* Whether an access that the host has not seen finish may happen before the actor's next operation.
 * It errs towards true, since only the last access to each byte is kept. */
bool tonn_shadow_may_precede(const tonn_shadow *shadow, const tonn_actor *actor);

/* Records an access. `record` has the actor's latest tick, or is NULL if host memory ran out. */
void tonn_shadow_add(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor,
                     tonn_byte_access touch, tonn_access_record *record);

/* The point after a shadow's accesses, and after `first` unless that has no actor. Its entries are
 * not sorted, so it serves only for tonn_order_host_wait. The caller frees them. */
tonn_clock tonn_shadow_mark(tonn_history *history, const tonn_shadow *shadow,
                            tonn_clock_entry first);

/* These forget accesses: erase forgets those to a range, waive forgets those that happen before the
 * actor's next operation, and clear forgets them all. */
void tonn_shadow_erase(tonn_history *history, tonn_shadow *shadow, uint64_t start, uint64_t end);
void tonn_shadow_drop_before(tonn_history *history, tonn_shadow *shadow, const tonn_actor *actor);
void tonn_shadow_clear(tonn_history *history, tonn_shadow *shadow);

static inline bool tonn_history_has_gaps(const tonn_history *history)
{
    return history->order.has_forgotten || history->spans.has_lost;
}

#endif
