/* What a device may hold, and what all its pools hold together. A device has one set of limits for
 * its own memory and one for pinned host memory. The device's lock guards them. */
#ifndef TONN_LIMITS_LIMITS_H
#define TONN_LIMITS_LIMITS_H

#include <assert.h>

#include "limits/budget.h"
#include "limits/host_account.h"
#include "sharing/quota.h"
#include "util/numbers.h"

#define TONN_MOST_LIMIT_BYTES ((uint64_t)1 << 45)

/* reserved_bytes + claimed_bytes never passes limit_bytes. A pool claims bytes before it asks the
 * driver for them, and they stay reserved until the driver has taken them back. */
typedef struct tonn_limits {
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
    uint64_t allocation_count;
    uint64_t reserved_bytes;
    uint64_t claimed_bytes;
    uint64_t resuming_bytes; /* that will be live once the resumes in the driver have ended */
    uint64_t peak_reserved_bytes;
    unsigned unlocked_call_count; /* threads that have blocks or claims in a driver call */

    uint64_t limit_bytes; /* at most TONN_MOST_LIMIT_BYTES */
    bool has_budget;      /* the limit is a budget, not the device's size */
    char origin[128];     /* follows the limit in messages; may be empty */
    tonn_budgets budgets;
    tonn_shared_quota *quota; /* NULL unless other processes share a budget */
    struct tonn_pool *first_pool;

    /* For the caller of a refused request, until the lock is released. */
    tonn_budget *refusing_budget;     /* one that was full, though the request does not name it */
    tonn_error_message earlier_error; /* the thread's last error before the refusal */
} tonn_limits;

TONN_INLINE void tonn_limits_check(const tonn_limits *limits)
{
    assert(limits->live_bytes <= limits->reserved_bytes &&
           limits->reserved_bytes <= limits->limit_bytes);
    assert(limits->claimed_bytes <= limits->limit_bytes - limits->reserved_bytes);
    assert(limits->budgets.charged_bytes <= limits->limit_bytes &&
           limits->budgets.aside_bytes <= limits->limit_bytes);
    (void)limits;
}

/* What the pools have or are getting from the driver, and the charges. */
static inline uint64_t tonn_limits_taken_bytes(const tonn_limits *limits)
{
    return limits->reserved_bytes + limits->claimed_bytes + limits->budgets.charged_bytes;
}

/* The live bytes, those being resumed, and the unused reservations. */
static inline uint64_t tonn_limits_promised_bytes(const tonn_limits *limits)
{
    return limits->live_bytes + limits->resuming_bytes + limits->budgets.aside_bytes;
}

/* What no trim can give back: the promised bytes and the charges. */
static inline uint64_t tonn_limits_used_bytes(const tonn_limits *limits)
{
    return tonn_limits_promised_bytes(limits) + limits->budgets.charged_bytes;
}

/* The part of that which is in the process's own slot of a shared budget. */
static inline uint64_t tonn_limits_unsent_used_bytes(const tonn_limits *limits)
{
    return tonn_sub_or_zero(tonn_limits_used_bytes(limits), limits->quota->sent_bytes);
}

/* What is left for requests that have no reservation. Cached memory counts as available. */
static inline uint64_t tonn_limits_remaining_bytes(const tonn_limits *limits)
{
    return tonn_sub_or_zero(limits->limit_bytes, tonn_limits_used_bytes(limits));
}

/* Call it just before the refusal sets the last error. `budget` may be NULL. */
static inline void tonn_limits_note_refusal(tonn_limits *limits, tonn_budget *budget)
{
    limits->refusing_budget = budget;
    if (limits->quota)
        limits->quota->missing_bytes = 0;
    limits->earlier_error = tonn_error_save();
}

void tonn_limits_reset_peaks(tonn_limits *limits);
/* Frees the named budgets. */
void tonn_limits_destroy(tonn_limits *limits);

#endif
