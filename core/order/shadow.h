/* What each actor has read and written of some memory. Of one actor's touches of a byte only the
 * last matters: whoever comes after that comes after them all. Everything here needs the order's
 * lock. */
#ifndef TONN_ORDER_SHADOW_H
#define TONN_ORDER_SHADOW_H

#include "order/order.h"
#include "order/spans.h"

/* Zero is untouched. While it holds anything it is listed in its history, and may not move. */
typedef struct tonn_shadow {
    struct tonn_trail *trails;
    struct tonn_shadow *next;
    struct tonn_shadow **link; /* what points to it in the list */
} tonn_shadow;

/* An order and its shadows, whose spans it keeps few by forgetting the oldest. Zero is empty. */
typedef struct tonn_history {
    tonn_order order;
    tonn_span_census spans;
    tonn_shadow *shadows;
    size_t swept_count; /* of spans, after the last sweep */
} tonn_history;

/* Rows of bytes, each a pitch after the last. */
typedef struct tonn_touch {
    uint64_t start;
    uint64_t row_bytes;
    uint64_t pitch;
    uint64_t row_count;
    bool writes;
} tonn_touch;

static inline tonn_touch tonn_touch_of(uint64_t start, uint64_t bytes, bool writes)
{
    return (tonn_touch){start, bytes, bytes, 1, writes};
}

/* An earlier touch, where it meets a new one. Valid until the history changes. */
typedef struct tonn_conflict {
    const tonn_actor *actor;
    const tonn_access_record *record;
    uint64_t start;
    uint64_t end;
    bool wrote;
} tonn_conflict;

/* Whether the touch, made next by `actor` or with NULL by the host, would race. */
bool tonn_shadow_conflicts(const tonn_shadow *shadow, const tonn_actor *actor, tonn_touch touch,
                           tonn_conflict *out);

/* `record` has the actor's latest tick, or is NULL because memory ran out. */
void tonn_shadow_add(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor,
                     tonn_touch touch, tonn_access_record *record);

/* These drop touches: of a range; those before what `actor` does next; and all. */
void tonn_shadow_erase(tonn_history *history, tonn_shadow *shadow, uint64_t start, uint64_t end);
void tonn_shadow_waive(tonn_history *history, tonn_shadow *shadow, const tonn_actor *actor);
void tonn_shadow_clear(tonn_history *history, tonn_shadow *shadow);

static inline bool tonn_history_has_gaps(const tonn_history *history)
{
    return history->order.has_forgotten || history->spans.has_lost;
}

#endif
