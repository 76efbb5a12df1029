/* Contexts and their devices: what each is, its lock, its limits and its pools. Every room above
 * this one keeps its own state behind a pointer here, whose type only that room defines. */
#ifndef TONN_DEVICE_DEVICE_H
#define TONN_DEVICE_DEVICE_H

#include <tonnage/tonnage.h>

#include "base/error.h"
#include "loader/device_list.h"
#include "pool/pool.h"

/* Why a buffer is filled with poison. */
typedef enum tonn_poisoning {
    TONN_POISON_FRESH,
    TONN_POISON_READY, /* fresh, and any stream may use it at once */
    TONN_POISON_FREED
} tonn_poisoning;

/* A cache line apart from the next, so that threads on two devices do not slow each other. */
struct tonn_device {
    /* The driver link's lock is the device's lock. It guards this group. */
    _Alignas(64) tonn_driver_link driver;
    bool is_observed; /* something must hear of each allocation and free */
    bool is_closing;
    tonn_limits limits;
    tonn_limits host_limits; /* of pinned memory */
    struct tonn_device_streams *streams;
    struct tonn_operation *operations;
    struct tonn_watch *watches; /* the guard's */
    size_t native_stream_count; /* of its open streams, those whose handle the application has */
    struct tonn_share *shares;
    struct tonn_graph_mailbox *graph_mailbox; /* NULL until a call is made during a capture */
    /* Set with that. It frees what destroyed graphs kept, on one of the library's threads. */
    void (*collect_graphs)(tonn_device *device);
    struct tonn_reclaimer *reclaimers;    /* NULL if there is no reclaim callback */
    struct tonn_wait_queues *wait_queues; /* NULL while no request waits */
    tonn_arena *arenas;                   /* the offered ones in the order of their offers */
    tonn_arena *destroyed_arenas;
    uint32_t arena_count; /* ever created */
    size_t offered_count;
    uint64_t offer_count;
    bool has_tried_pages;
    bool are_pages_unsupported; /* as that trial showed */
    size_t pressure_count;      /* nonzero while a request waits, or asks the reclaim callbacks */

    /* These never change once the context, or the device, is open. */
    tonn_context *context;
    const tonn_device_entry *entry;
    size_t index;
    char name[320];
    tonn_pool *pool; /* the first of its limits, which its streams start with */
    tonn_pool *host_pool;
    bool may_remap; /* the options let arenas and growing buffers use pages */
    bool poisons;   /* these two are the core's checks, which an emulated device does itself */
    bool guards;
    bool guards_inputs; /* of native kernels, on an emulated device; see work/inputs.c */
    /* tonn_poison, for the layers below it. */
    void (*poison)(tonn_stream *stream, tonn_buffer buffer, uint64_t offset, tonn_poisoning why);
    tonn_stream *default_stream;
    uint64_t usable_bytes;   /* its total, within the host's limit if the memory is the host's */
    uint64_t upfront_bytes;  /* from pool.reserve */
    uint64_t headroom_bytes; /* for a budget of what is free */
    /* What it takes of the host's memory, by tonn_memory_kind. The counts are atomic, and do
     * change. */
    tonn_host_account accounts[TONN_MEMORY_MANAGED + 1];
    tonn_host_account pinned_accounts[1];

    tonn_lock peer_lock;
    struct tonn_peer *peers; /* its row of the peer matrix, or NULL */

    tonn_lock open_lock;
    atomic_bool is_open;
    atomic_bool awaits_headroom; /* its limit will fall when it opens */
    atomic_uint blocking_count;  /* threads in an allocation that may reclaim or wait */
    _Atomic uint64_t turn;       /* its default stream's last, in round-robin placement */
};

struct tonn_context {
    tonn_options *options;
    tonn_plugins plugins;
    tonn_device_list device_list;
    tonn_device *devices;
    size_t device_count;
    bool is_inherited;  /* this process is a fork of the one that opened it */
    bool skips_kernels; /* emu.skip_kernels, which is too slow to look up for each launch */
    tonn_address_map address_map;      /* of its devices' own memory */
    tonn_address_map host_address_map; /* of their pinned memory */

    /* One reference lasts until tonn_close, and each export has one. The last runs `destroy`. */
    atomic_size_t reference_count;
    void (*destroy)(tonn_context *context);

    struct tonn_observers *observers;
    struct tonn_other_processes *other_processes; /* NULL without a shared budget */
    struct tonn_exports *exports;
    struct tonn_programs *programs;
    struct tonn_context_streams *streams;
    tonn_lock budget_lock; /* makes a reservation on several devices one step */
    tonn_lock set_up_lock; /* under which the first arena sets up the next member */
    tonn_contents_limit contents_limit;
    _Atomic uint64_t turn; /* the last given, in round-robin placement */

    struct {
        tonn_lock lock;
        atomic_bool exists;
        tonn_os_local device; /* each thread's, once any thread has set one */
    } active;

    struct { /* guarded by the registry's lock */
        bool is_listed;
        bool refuses_visits;
        size_t visit_count;
        void (*at_exit)(tonn_context *context);
        tonn_context *next;
    } registry;
};

static inline tonn_status tonn_context_check(const tonn_context *context, const char *caller)
{
    if (!context)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: context is NULL", caller);
    if (context->is_inherited)
        return TONN_FAIL(TONN_CLOSED,
                         "%s: the context belongs to the process that this one was forked from; "
                         "fork before tonn_open, or exec in the child",
                         caller);
    return TONN_OK;
}

/* Call it before taking any lock of the device: in a forked child, they may be held for good. */
static inline tonn_status tonn_device_check(const tonn_device *device, const char *caller)
{
    return device ? tonn_context_check(device->context, caller)
                  : TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: device is NULL", caller);
}

/* Refuses a size that no object can have, such as a negative number turns into. */
static inline tonn_status tonn_check_size(size_t bytes, const char *caller)
{
    if (bytes <= PTRDIFF_MAX)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     "%s: %zu bytes cannot be a size; was it negative, or did it overflow?", caller,
                     bytes);
}

static inline void tonn_context_unreference(tonn_context *context)
{
    if (atomic_fetch_sub(&context->reference_count, 1) == 1)
        context->destroy(context);
}

static inline bool tonn_is_refusal(tonn_status status)
{
    return status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY;
}

/* For calls that give something up: once the driver has unloaded, nothing is left to wait for. */
static inline tonn_status tonn_unless_unloaded(tonn_status status)
{
    return status == TONN_CLOSED ? TONN_OK : status;
}

static inline void tonn_device_lock(tonn_device *device)
{
    tonn_lock_acquire(&device->driver.lock);
}

static inline void tonn_device_unlock(tonn_device *device)
{
    tonn_assert_locked(&device->driver);
    tonn_lock_release(&device->driver.lock);
}

static inline bool tonn_device_can(const tonn_device *device, uint32_t capability)
{
    return device->entry->info.capabilities & capability;
}

static inline bool tonn_device_is_emulated(const tonn_device *device)
{
    return device->entry->plugin->table.flags & TONN_BACKEND_EMULATED;
}

/* Returns a backend's status. For a failure, it sets the last error to "cannot WHAT on DEVICE: "
 * and the driver's message. */
static inline tonn_status tonn_device_explain(const tonn_device *device, tonn_status status,
                                              const char *what)
{
    if (status != TONN_OK)
        tonn_error_set("cannot %s on %s: %s", what, device->name, tonn_driver_message());
    return status;
}

/* info.c. NULL where the backend has none. The second needs the driver's device to be open. */
void *tonn_device_handle(const tonn_device *device);
void *tonn_device_driver_context(const tonn_device *device);

/* pools.c */

/* Whether it has TONN_CAN_KEEP_ADDRESSES. Needs the lock. */
bool tonn_device_keeps_addresses(const tonn_device *device);
/* Call before relying on that, with the driver's device open. A backend that remaps only on request
 * may find out at its first range that it cannot, so this reserves one, once. Needs the lock, and
 * may release it. */
void tonn_device_try_pages(tonn_device *device);
/* Adds a pool within the device's limits, under a tag of its own. `settings` needs no tag. Takes
 * the lock. */
tonn_status tonn_device_add_pool(tonn_device *device, tonn_pool_settings settings, tonn_pool **out);
/* Walks its pools, the one of pinned memory last, from NULL until it gives NULL. */
tonn_pool *tonn_device_next_pool(const tonn_device *device, const tonn_pool *pool);
/* As tonn_pool_after_sync, for each of its pools. */
void tonn_device_after_sync(tonn_device *device, const tonn_timeline *timeline,
                            tonn_sync_kind kind);
/* Frees the memory of its pools, which have stopped. */
void tonn_device_destroy_pools(tonn_device *device);

static inline tonn_device *tonn_pool_device(const tonn_pool *pool)
{
    return tonn_pool_settings_of(pool)->device;
}

/* free_memory.c: the one figure that budgets, placement and plans use. Hold no device's lock. */

/* Sets `usable_bytes` and the host accounts, as the device is listed. */
void tonn_free_memory_set_up(tonn_device *device);
/* Reads arena.host_limit, unless that is done. */
void tonn_contents_limit_set_up(tonn_context *context);
/* What its pools could get now, besides what they hold. If that is not known, it gives the total
 * and returns false. */
bool tonn_device_free_bytes(const tonn_device *device, uint64_t *out);

/* headroom.c: budgets of "what is free, less some". Each is measured once. */

/* The bytes that an amount of the option `budget` comes to, as the device is listed. Where the
 * driver cannot tell yet, this gives the most that they could be, and sets `awaits_headroom`. */
uint64_t tonn_headroom_resolve(tonn_device *device, uint64_t amount);
/* Lowers the limit of such a device, once its driver context exists. */
tonn_status tonn_headroom_settle(tonn_device *device);

/* registry.c: the contexts and pools of this process. Hold no device's lock. */

/* From then on, a forked child finds the context closed to it. False if memory ran out. */
bool tonn_registry_add(tonn_context *context);
void tonn_registry_remove(tonn_context *context);
/* `handler` runs if the process exits with the context still open. NULL cancels it. */
void tonn_registry_set_exit_handler(tonn_context *context, void (*handler)(tonn_context *context));

/* Calls `visit` for each open device of the process, with no lock held. Its context stays open
 * meanwhile: one that closes first ends its visits, and waits for those that have begun. */
void tonn_registry_visit(void (*visit)(tonn_device *device, void *argument), void *argument);
void tonn_registry_end_visits(tonn_context *context);

/* A buffer's id carries its pool's tag. No two pools of the process share one, so a handle is stale
 * everywhere else. Claiming gives 0 if none is left. */
uint32_t tonn_tag_claim(void);
void tonn_tag_assign(uint32_t tag, tonn_context *context, tonn_pool *pool);
void tonn_tag_release(uint32_t tag);

/* The context's pool that a handle names, or NULL. The buffer may still be stale. These two take no
 * lock, and may be called under any. */
tonn_pool *tonn_buffer_pool(const tonn_context *context, tonn_buffer buffer);
tonn_device *tonn_buffer_device(const tonn_context *context, tonn_buffer buffer);

#endif
