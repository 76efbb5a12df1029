/* The objects behind the public handles. Streams and events stay allocated until their context
 * closes, and are reused late, so that a call on a destroyed one is an error and not a crash. */
#ifndef TONN_RUNTIME_OBJECTS_H
#define TONN_RUNTIME_OBJECTS_H

#include <tonnage/tonnage.h>

#include "base/error.h"
#include "loader/device_list.h"
#include "pool/pool.h"
#include "ranges/slots.h"
#include "watch/checker.h"

typedef struct tonn_outcome tonn_outcome;

typedef enum tonn_stream_kind {
    TONN_STREAM_OWN,
    TONN_STREAM_STEADY, /* lent, and vouched for */
    TONN_STREAM_LENT
} tonn_stream_kind;

/* Guarded by its device's lock, unless a member says otherwise. */
struct tonn_stream {
    tonn_device *device;      /* never changes */
    tonn_stream_cache *cache; /* in the device's pool */
    /* tonn_stream_update_fast_path sets these. While a fast path is shut, no size or block matches
     * them. */
    uint64_t fast_limit_bytes;
    uint64_t counted_limit_bytes; /* of the fast path for named budgets */
    tonn_budget *fast_budget;
    uint32_t live_owner;
    uint32_t counted_owner;
    /* A watched device has paths of its own, which make the same choices. */
    uint32_t watched_owner;
    uint64_t watched_limit_bytes;
    tonn_stream *next_fast;
    bool is_among_fast;
    tonn_budget *budget;
    tonn_stream *next_in_budget;
    tonn_stream *prev_in_budget;
    bool is_open; /* to the application, so never for a proxy */
    tonn_timeline timeline;
    _Atomic tonn_stream_kind kind;
    uint64_t generation;     /* counts the streams that have had this slot */
    size_t pin_count;        /* see pin.h */
    size_t native_pin_count; /* of those, the ones that may still use the native stream */
    struct tonn_deferred *unfenced_frees;  /* made during a capture that has not been seen to end */
    struct tonn_deferred *unwatched_frees; /* that last as long as the loan */
    uint64_t peer_epoch;                   /* of its last copy over a link */
    tonn_outcome *_Atomic outcome; /* of all its work; changes under the context's outcome_lock */
    struct tonn_waiter *waiters;   /* the requests on it that wait for room */
    tonn_stream *principal;        /* whose proxy it is; else NULL */
    /* Streams on other devices that stand in for this one there. */
    tonn_stream *first_proxy;
    tonn_stream *next_proxy;
    tonn_stream *next_destroyed;
    /* Guarded by the relay's lock. */
    struct tonn_relay_item *first_gate;
    struct tonn_relay_item *last_gate;
    tonn_stream *next_gated;
    /* Its last round-robin turn; the device keeps that of a default stream. */
    _Atomic uint64_t turn;
    /* In the checker's order. A proxy has none, nor has a stream whose driver the application can
     * reach: that one is opaque. */
    tonn_actor *_Atomic actor;
    atomic_bool is_opaque;
};

struct tonn_event {
    tonn_device *device; /* never changes */
    tonn_fence *fence;   /* NULL once destroyed */
    tonn_outcome *outcome;
    tonn_event *next_of_device;
    tonn_event *next_destroyed;
};

typedef struct tonn_stream_queue {
    tonn_stream *first;
    tonn_stream *last;
    size_t count;
} tonn_stream_queue;

/* A cache line apart from the next, so that threads on two devices do not slow each other. */
struct tonn_device {
    _Alignas(64) tonn_driver_link driver; /* its lock guards what follows, down to `context` */
    tonn_pool pool;
    tonn_pool host_pool;
    tonn_stream **streams; /* by timeline slot, less one */
    size_t stream_count;
    size_t stream_capacity;
    tonn_stream *fast_streams;  /* all whose fast paths are open, and perhaps others */
    tonn_stream_queue draining; /* destroyed, with work that may not have run */
    tonn_stream_queue vacant;
    tonn_event *events;
    tonn_event *destroyed_events; /* the earliest first */
    tonn_event *last_destroyed_event;
    size_t destroyed_event_count;
    struct tonn_operation *operations; /* that threads are queueing now */
    struct tonn_graph_post *graph_post;
    uint64_t unnamed_charged_bytes;
    struct tonn_reclaimer *reclaimers;
    struct tonn_wait_queues *wait_queues;
    size_t waiter_count;
    size_t pressed_count; /* nonzero while a request waits or asks the reclaim callbacks */
    bool is_closing;
    atomic_uint patient_count; /* threads in an allocation that may reclaim or wait */
    struct tonn_share *shares;
    bool is_watched; /* something wants to know of each allocation */
    bool is_checked; /* and not only its site or the recording */
    bool keeps_sites;
    tonn_slots sites;
    tonn_slots host_sites;
    tonn_shadow touched; /* of its pool, by address; guarded by the lock of the context's `reuse` */

    /* These never change once the context, or the device, is open. */
    tonn_context *context;
    const tonn_device_entry *entry;
    size_t index;
    char name[320];
    uint64_t usable_bytes; /* its total, within the host's limit if the memory is the host's */
    /* Of its two pools, by tonn_memory_kind. Their counts are atomic, and do change. */
    tonn_host_account accounts[TONN_MEMORY_MANAGED + 1];
    tonn_host_account pinned_accounts[1];
    uint64_t upfront_bytes;
    uint64_t headroom_bytes;
    char limit_origin[128];
    tonn_stream *default_stream;

    /* Guarded by the context's outcome_lock. */
    tonn_outcome *outcomes;
    bool keeps_failure_for_close;

    tonn_lock peer_lock;
    struct tonn_peer *peers; /* its row of the matrix, or NULL */

    _Atomic uint64_t turn; /* its default stream's last, in round-robin placement */

    tonn_lock open_lock;
    atomic_bool is_open;
    atomic_bool awaits_headroom; /* its limit will fall when it opens */
};

/* The thread that opens gates once the foreign work that they wait for has run. */
typedef struct tonn_relay {
    tonn_lock lock;
    tonn_signal changed;
    tonn_os_thread *thread; /* NULL until the first gate */
    tonn_stream *gated;
    bool stopping;
} tonn_relay;

/* A queue of those whose events may yet fail. The lock comes before any device's. */
typedef struct tonn_native_waits {
    tonn_lock lock;
    struct tonn_native_wait *first;
    struct tonn_native_wait *last;
    size_t count;
} tonn_native_waits;

/* Keeps the end of an export, which may come on any thread, apart from the context's close. */
typedef struct tonn_exports {
    atomic_size_t export_count; /* the lock guards the rest */
    tonn_lock lock;
    tonn_signal changed;
    size_t ending_count;
    enum {
        TONN_EXPORTS_OPEN,
        TONN_EXPORTS_PAUSED,
        TONN_EXPORTS_CLOSED
    } phase;
} tonn_exports;

/* Counts allocations for fault.allocation. */
typedef struct tonn_fault {
    bool is_set;
    bool has_counter;
    uint64_t number;
    tonn_os_output counter;
    tonn_lock lock; /* guards the count, here or in the file */
    uint64_t count;
} tonn_fault;

struct tonn_context {
    tonn_options *options;
    tonn_plugins plugins;
    tonn_device_list device_list;
    tonn_device *devices;
    size_t device_count;
    uint32_t first_tag; /* device i has first_tag + i; 0 until they are claimed */
    bool is_inherited;  /* this process is a fork of the one that opened it */
    /* Guarded by the registry's lock. */
    tonn_context *next_of_process;
    size_t visit_count;
    bool refuses_visits;

    tonn_address_map address_map;      /* of its devices' own memory */
    tonn_address_map host_address_map; /* of their pinned memory */
    tonn_relay relay;
    tonn_native_waits native_waits;
    tonn_lock outcome_lock; /* guards every outcome and the next; no other is taken under it */
    uint64_t failure_count;
    struct tonn_other_processes *other_processes; /* NULL without a shared budget */
    _Atomic uint64_t turn;                        /* the last given, in round-robin placement */
    tonn_exports exports;
    tonn_lock budget_lock; /* makes a reservation on several devices one step */
    tonn_lock active_lock;
    atomic_bool has_active;
    tonn_os_local active; /* each thread's device, once any thread has set one */
    tonn_log log;
    tonn_fault fault;
    /* Each is NULL unless the options ask for it. */
    tonn_checker *checker;
    tonn_history *reuse;
    tonn_recorder *recorder;
};

static inline tonn_status tonn_context_admit(const tonn_context *context, const char *caller)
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

/* Comes before any lock of the device is taken: in a forked child they may be held for good. */
static inline tonn_status tonn_device_admit(const tonn_device *device, const char *caller)
{
    return device ? tonn_context_admit(device->context, caller)
                  : TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: device is NULL", caller);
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

/* Passes a backend's status on, making a message of a failure: "cannot WHAT on DEVICE: ...". */
static inline tonn_status tonn_device_explain(const tonn_device *device, tonn_status status,
                                              const char *what)
{
    if (status != TONN_OK)
        tonn_error_set("cannot %s on %s: %s", what, device->name, tonn_driver_message());
    return status;
}

#endif
