/* Inspecting budgets that are shared between processes. To join one, you need only the options
 * budget.shared and budget.shared_limit. */
#ifndef TONNAGE_SHARING_H
#define TONNAGE_SHARING_H

#include <tonnage/context.h>

TONN_BEGIN_DECLS

/* One context's share of a budget on one device. This is valid only during the callback. */
typedef struct tonn_holder_info {
    size_t struct_size;
    const char *budget;
    const char *device; /* its UUID, else its PCI address; "emu:1" if it is emulated */
    const char *device_name;
    const char *program;
    uint64_t process_id;  /* 0 if it is in another PID namespace */
    uint64_t held_bytes;  /* a buffer that was sent counts for just one of those that hold it */
    uint64_t limit_bytes; /* the limit for all the holders on this device together */
    /* Its arenas on this device, by their state. */
    uint64_t awake_arena_count;
    uint64_t offered_arena_count;
    uint64_t paused_arena_count;
    uint64_t offered_bytes; /* the part of held_bytes that offered arenas have */
    uint64_t paused_bytes;  /* of the buffers in paused arenas; no part of held_bytes */
} tonn_holder_info;

typedef void (*tonn_holder_function)(const tonn_holder_info *holder, void *user_data);

/* Calls `visit` for each holder of this user's shared budgets, or only of the one that the option
 * budget.shared names. Holders are grouped by budget and then by device, largest first. The call
 * joins no budget and loads no driver. `options` may be NULL.
 *
 * Errors: TONN_BAD_CONFIG if a budget's ledger file is damaged, or was removed and its holders
 * cannot be reached; TONN_UNSUPPORTED if the file has another version's format; TONN_TIMEOUT. */
TONN_API tonn_status tonn_holders_visit(const tonn_open_options *options,
                                        tonn_holder_function visit, void *user_data);

TONN_END_DECLS

#endif
