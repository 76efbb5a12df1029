/* The observers' state, and what their files ask of each other. */
#ifndef TONN_OBSERVE_INTERNAL_H
#define TONN_OBSERVE_INTERNAL_H

#include "observe/checker.h"
#include "observe/log.h"
#include "record/recorder.h"

/* Counts allocations for fault.allocation. */
typedef struct tonn_injection {
    bool is_set;
    bool has_counter;
    uint64_t number;
    tonn_os_output counter;
    tonn_lock lock; /* guards the count, here or in the file */
    uint64_t count;
} tonn_injection;

typedef struct tonn_device_observers {
    /* Guarded by the device's lock. */
    bool keeps_sites;
    tonn_trace_ring *ring; /* NULL unless it is open and recorded */
    bool has_recorded_pages;
    struct tonn_recorded_scratch *scratch; /* see scratch.c */
    size_t scratch_count;
    size_t scratch_capacity;
    /* Which work has touched its pools' addresses. Guarded by the lock of `reuse`. */
    tonn_shadow touched;
} tonn_device_observers;

typedef struct tonn_observers {
    tonn_log log;
    tonn_injection injection;
    /* Each is NULL unless the options ask for it. */
    tonn_checker *checker;
    tonn_history *reuse; /* the order that the drivers were really given; see reuse.c */
    tonn_recorder *recorder;
    bool checks_were_asked;         /* by an option, and not by default */
    bool prints_unchecked;          /* to the standard error, if the log has no listener */
    atomic_bool has_opaque_stream;  /* or has had one */
    atomic_uint unchecked;          /* a bit for each tonn_unchecked that was noted */
    atomic_uint unchecked_reported; /* of those bits */
    tonn_device_observers devices[];
} tonn_observers;

static inline tonn_device_observers *tonn_observers_of(const tonn_device *device)
{
    return &device->context->observers->devices[device->index];
}

static inline bool tonn_device_wants_marks(const tonn_device *device)
{
    return device->entry->info.wants_marks && device->entry->plugin->table.memory_mark;
}

/* checks.c. Sets which devices poison and guard, and returns whether to check for races. */
bool tonn_checks_choose(tonn_context *context);

/* injection.c */
tonn_status tonn_injection_open(tonn_injection *injection, const tonn_options *options);

/* recording.c. An `id` of 0 is a refusal. */
void tonn_record_request(tonn_pool *pool, uint32_t stream_slot, uint64_t id,
                         const tonn_pool_request *request);
void tonn_record_resize(const tonn_observed_stream *stream, uint64_t id, uint64_t bytes);
/* Whether the pool is an arena that the trace so far shows as awake. */
bool tonn_is_awake_arena(tonn_pool *pool);

/* reuse.c. After an allocation; it fails as tonn_on_alloc does. */
tonn_status tonn_reuse_check(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                             const char *caller, tonn_site site);

/* Marks a block's bytes from `old_bytes` on as a buffer's. */
void tonn_mark_growth(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                      uint64_t old_bytes, tonn_site site);

/* leaks.c */
void tonn_leaks_report(tonn_device *device);

#endif
