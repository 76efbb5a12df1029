/* Named budgets. Each limits the live bytes of one part of a program, within its device's budget.
 * An allocation is charged to the budget that its options name, or else to its stream's budget.
 *
 * A name has up to 255 letters, digits, '_', '-' and '.', and is not case-sensitive. A '/' nests
 * budgets, up to 16 deep: what is live in "model/cache" also counts in its parent, "model". A
 * device can have up to 4,096 budgets. An unknown name gives TONN_INVALID_ARGUMENT. */
#ifndef TONNAGE_BUDGET_H
#define TONNAGE_BUDGET_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

#define TONN_NO_LIMIT UINT64_MAX

/* Creates a budget, or changes its limit. Any missing parents are created with no limit. Lowering
 * the limit below the live bytes frees nothing, but further allocations fail. */
TONN_API tonn_status tonn_budget_set(tonn_device *device, const char *name, uint64_t limit_bytes);

/* Removes a budget and its reservation. Streams that used it are left with no budget. It gives
 * TONN_INVALID_ARGUMENT if the budget still has a buffer, a charge, a waiting allocation or a
 * child. */
TONN_API tonn_status tonn_budget_remove(tonn_device *device, const char *name);

/* Charges the stream's later allocations to a budget of its device, or to none if `name` is
 * NULL. */
TONN_API tonn_status tonn_stream_set_budget(tonn_stream *stream, const char *name);

typedef struct tonn_budget_info {
    size_t struct_size;
    char name[256];
    uint64_t limit_bytes;
    uint64_t live_bytes; /* including its charges and its children */
    uint64_t peak_live_bytes;
    uint64_t charged_bytes;     /* by tonn_budget_charge, not counting its children */
    uint64_t reservation_bytes; /* its own reservation, whether used or not */
    uint64_t remaining_bytes;   /* what it can still get, given its own and its parents' limits */
    uint64_t allocation_count;
    uint64_t refusal_count; /* allocations and charges that failed because of its own limit */
} tonn_budget_info;

/* The figures are a consistent snapshot. */
TONN_API tonn_status tonn_budget_describe(tonn_device *device, const char *name,
                                          tonn_budget_info *out);

/* These list the budgets in order of creation. Indexes shift if another thread removes one. */
TONN_API size_t tonn_budget_count(tonn_device *device);
TONN_API tonn_status tonn_budget_describe_at(tonn_device *device, size_t index,
                                             tonn_budget_info *out);

typedef struct tonn_reservation {
    tonn_device *device;
    uint64_t bytes;
} tonn_reservation;

/* Sets room aside for the budget `name` on several devices, either on all of them or on none. Where
 * the budget is missing, it is created with no limit. Other allocations then cannot use up that
 * room in its parents or in the device's budget. A new reservation replaces the earlier one, so
 * reserving 0 bytes ends it.
 *
 * This reserves budget and not memory, so an allocation can still fail because of fragmentation or
 * another program. It runs no reclaim callbacks. Errors: TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_budget_reserve(const char *name, const tonn_reservation *parts,
                                         size_t part_count);

/* Counts memory that you allocated elsewhere against a named budget or, if `name` is NULL, against
 * only the device's budget. The pool returns cache to the driver to make room. It runs no reclaim
 * callbacks. Errors: TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_budget_charge(tonn_device *device, const char *name, uint64_t bytes);
/* Undoes a charge. Refunding more than was charged to that name gives TONN_INVALID_ARGUMENT. */
TONN_API tonn_status tonn_budget_refund(tonn_device *device, const char *name, uint64_t bytes);

TONN_END_DECLS

#endif
