/* A device's pool: reading its statistics, and growing or shrinking it explicitly. */
#ifndef TONNAGE_POOL_H
#define TONNAGE_POOL_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef struct tonn_stats {
    size_t struct_size;
    uint64_t live_bytes; /* allocated and not freed, in the sizes that were requested */
    uint64_t peak_live_bytes;
    uint64_t reserved_bytes; /* held from the driver, including the cache */
    uint64_t peak_reserved_bytes;
    uint64_t budget_bytes;      /* the limit on reserved_bytes; at most the device's memory */
    uint64_t allocation_count;  /* since the context was opened */
    uint64_t remaining_bytes;   /* the budget minus the live, charged and set-aside bytes */
    uint64_t driver_call_count; /* the pool's calls to the backend, for memory and ordering */
    uint64_t mapped_page_count; /* pages that those calls mapped, whether new or moved */
    uint64_t host_live_bytes;   /* pinned host memory, which is outside the budget */
    uint64_t host_reserved_bytes;
    uint64_t charged_bytes;   /* by tonn_budget_charge */
    uint64_t set_aside_bytes; /* the unused part of reservations */
    uint64_t waiting_count;   /* allocations that are waiting for room now */
} tonn_stats;

/* The figures are a consistent snapshot. The call does not open the device. */
TONN_API tonn_status tonn_device_stats(tonn_device *device, tonn_stats *out);

/* Resets both peaks, and those of the device's named budgets, to the current values. */
TONN_API tonn_status tonn_device_reset_peaks(tonn_device *device);

/* Grows the pool until it holds `bytes`, or as many whole pages as the budget allows, so that later
 * allocations need no driver call. Until you call this again, the pool keeps that much, and at
 * least `pool.reserve`. Only a trim or a shortage of memory shrinks it further. Errors:
 * TONN_OVER_BUDGET, TONN_OUT_OF_MEMORY. */
TONN_API tonn_status tonn_device_reserve(tonn_device *device, size_t bytes);

/* Returns cached memory to the driver until at most `keep_bytes` are reserved, or nothing unused is
 * left. It also returns all unused pinned host memory. It waits for the work that is still queued
 * on freed buffers. */
TONN_API tonn_status tonn_device_trim(tonn_device *device, size_t keep_bytes);

TONN_END_DECLS

#endif
