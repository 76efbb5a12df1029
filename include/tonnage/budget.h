/* Named budgets: caps on the live bytes of parts of the application, inside a device's budget.
 *
 * A name is up to 255 letters, digits, '_', '-' and '.', and its case does not matter. '/' nests up
 * to 16 deep: what is live in "model/cache" counts in "model" too. A device has at most 4,096. An
 * allocation is charged to the budget that its options name, or else to its stream's. An unknown
 * name is TONN_INVALID_ARGUMENT. */
#ifndef TONNAGE_BUDGET_H
#define TONNAGE_BUDGET_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

#define TONN_NO_LIMIT UINT64_MAX

/* Makes the budget, and with no limit those around it that are missing, or changes its limit. A
 * limit below what is live frees nothing, and refuses more. */
TONN_API tonn_status tonn_budget_set(tonn_device *device, const char *name, uint64_t limit_bytes);

/* Ends its reservation too, and streams that had it then have none. TONN_INVALID_ARGUMENT while it
 * holds a buffer, a charge, a waiting request or another budget. */
TONN_API tonn_status tonn_budget_remove(tonn_device *device, const char *name);

/* Charges the stream's later allocations to a budget of its device; NULL for none. */
TONN_API tonn_status tonn_stream_set_budget(tonn_stream *stream, const char *name);

typedef struct tonn_budget_info {
    size_t struct_size;
    char name[256];
    uint64_t limit_bytes;
    uint64_t live_bytes; /* with its charges, and those of the budgets inside it */
    uint64_t peak_live_bytes;
    uint64_t charged_bytes;     /* by tonn_budget_charge, to itself */
    uint64_t reservation_bytes; /* its own, used or not */
    uint64_t remaining_bytes;   /* that it could still get, past every limit around it */
    uint64_t allocation_count;
    uint64_t refusal_count; /* of allocations and charges that failed on its own limit */
} tonn_budget_info;

/* All of one instant. */
TONN_API tonn_status tonn_budget_describe(tonn_device *device, const char *name,
                                          tonn_budget_info *out);

/* In the order that they were made. Indexes shift when another thread removes one. */
TONN_API size_t tonn_budget_count(tonn_device *device);
TONN_API tonn_status tonn_budget_describe_at(tonn_device *device, size_t index,
                                             tonn_budget_info *out);

typedef struct tonn_reservation {
    tonn_device *device;
    uint64_t bytes;
} tonn_reservation;

/* Sets bytes aside for the budget `name` on each of several devices, all or nothing, making it with
 * no limit where it is missing. Up to those bytes, nobody else can use up its room in the budgets
 * around it. It replaces an earlier reservation, so 0 ends one. This is a promise of budget, not of
 * memory: fragmentation or another program can still refuse. It asks no reclaim callback. Errors:
 * TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_budget_reserve(const char *name, const tonn_reservation *parts,
                                         size_t part_count);

/* Counts memory that the application got elsewhere, in a budget or with NULL in the device's alone.
 * The pool gives cache back to make room. It asks no reclaim callback. Errors: TONN_OVER_BUDGET,
 * TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_budget_charge(tonn_device *device, const char *name, uint64_t bytes);
/* More than was charged to that name is TONN_INVALID_ARGUMENT. */
TONN_API tonn_status tonn_budget_refund(tonn_device *device, const char *name, uint64_t bytes);

TONN_END_DECLS

#endif
