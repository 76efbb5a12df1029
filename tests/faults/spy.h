/* The backend "spy" passes every call on to a real plugin. It keeps counters that are independent
 * of the library's, and fails calls on request. A test links it to read the counters. */
#ifndef TESTS_SPY_H
#define TESTS_SPY_H

#include <tonnage/types.h>

#include "fault.h"

/* The calls that can fail come first. */
// clang-format off
#define SPY_CALLS(X)                                                                               \
    X(open) X(device_describe) X(device_free_bytes) X(device_open) X(memory_alloc) X(memory_check) \
    X(pinned_alloc) X(stream_create) X(stream_sync) X(write) X(read) X(copy) X(fill) X(call)       \
    X(event_record) X(event_query) X(event_sync) X(event_elapsed_ms) X(stream_wait_event)          \
    X(gate_create) X(peer_describe) X(peer_enable) X(peer_disable)                                 \
    X(range_reserve) X(pages_create) X(pages_map) X(pages_unmap) X(pages_export) X(pages_import)   \
    X(memory_free) X(event_release) X(range_release) X(pages_destroy)

#define SPY_OBJECTS(X)                                                                             \
    X(drivers) X(devices) X(allocations) X(host_allocations) X(streams) X(events) X(gates)         \
    X(ranges) X(pages) X(mappings)

#define SPY_CONSTANT(name) SPY_##name,
typedef enum spy_call { SPY_CALLS(SPY_CONSTANT) SPY_CALL_COUNT } spy_call;
typedef enum spy_object { SPY_OBJECTS(SPY_CONSTANT) SPY_OBJECT_COUNT } spy_object;
// clang-format on

enum {
    SPY_FALLIBLE_COUNT = SPY_memory_free,
    SPY_DEVICE_LIMIT = 8,
    SPY_ALLOCATION_LIMIT = 4096
};

typedef struct spy_allocation {
    _Atomic(const void *) memory; /* NULL if the entry is unused */
    _Atomic uint64_t bytes;
} spy_allocation;

/* Bytes are counted from before the driver allocates them until after it frees them. */
typedef struct spy_device {
    _Atomic(const void *) handle;
    _Atomic uint64_t page_bytes;
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t peak_held_bytes;
    spy_allocation allocations[SPY_ALLOCATION_LIMIT];
} spy_device;

/* For one context at a time. The plain fields are set before it opens. */
typedef struct spy_state {
    const char *plugin;           /* the path of the real one */
    uint32_t hidden_capabilities; /* TONN_CAN_* bits to deny */
    bool hides_peers;             /* so that copies between its devices are staged */
    bool fails_as_full;           /* calls for memory fail as "out of memory", not "driver error" */
    atomic_bool waits_finish;     /* a wait that is to fail lets the work finish first */
    spy_call trigger;             /* until the fault first fires, only these calls are counted */
    fault fault;
    _Atomic uint64_t calls[SPY_CALL_COUNT];
    _Atomic uint64_t failures[SPY_CALL_COUNT];
    _Atomic uint64_t live[SPY_OBJECT_COUNT];
    _Atomic uint64_t mapped_page_count;
    spy_device devices[SPY_DEVICE_LIMIT]; /* by ordinal */
} spy_state;

TONN_EXPORT extern spy_state spy;

TONN_EXPORT const char *spy_call_name(spy_call call);

/* How often the calling thread has made this call. */
TONN_EXPORT uint64_t spy_thread_calls(spy_call call);

/* The size of a live result of memory_alloc; 0 for anything else, such as an address range. */
TONN_EXPORT uint64_t spy_allocation_bytes(spy_device *counters, const void *memory);

/* The name of a kind of object of which some were never released; NULL if all were. */
TONN_EXPORT const char *spy_leak(void);

#endif
