/* What the soak's parts share. A buffer is written once and then only read, so a thread need only
 * remember one stream that follows the write. */
#ifndef SOAK_SOAK_H
#define SOAK_SOAK_H

#include <pthread.h>
#include <stdatomic.h>

#include <tonnage/tonnage.h>

#include "stress/random.h"
#include "stress/stop.h"

enum {
    THREADS = 4,
    DEVICES = 4,
    STREAMS = 2 * DEVICES, /* of a thread; stream i is on device i % DEVICES */
    HELD_ITEMS = 256,      /* of a thread */
    BUDGET_BYTES = 32 << 20,
    NAMED_BUDGET_BYTES = 6 << 20,
    LARGEST_BYTES = 12 << 20,
    WINDOW_BYTES = 4096
};

// clang-format off
#define SOAK_KINDS(X)                                                                              \
    X(allocations) X(frees) X(frees_on_other_streams) X(frees_on_other_devices) X(fills) X(writes) \
    X(reads) X(host_functions) X(copies_within_devices) X(copies_between_devices) X(waits)         \
    X(syncs) X(event_calls) X(stream_calls) X(trims) X(budget_calls) X(pinned_calls) X(queries)
#define SOAK_CONSTANT(name) KIND_##name,
typedef enum call_kind { SOAK_KINDS(SOAK_CONSTANT) KIND_COUNT } call_kind;
// clang-format on

/* A buffer, of which a window of whole words holds a stamp that no other write has. */
typedef struct item {
    tonn_buffer buffer; /* zero if the place is empty */
    size_t home;        /* the stream that follows its allocation and its write */
    size_t bytes;
    size_t window_offset;
    size_t window_bytes; /* 0 if it was never written */
    uint64_t stamp;
} item;

/* An item on its way from one thread to another. */
typedef struct mailbox {
    pthread_mutex_t lock;
    item message;
    tonn_event *ready;
} mailbox;

typedef struct totals {
    uint64_t calls[KIND_COUNT];
    uint64_t call_count;
    uint64_t refusals;
    uint64_t handovers;
    _Atomic uint64_t verified_bytes; /* added to by host functions */
} totals;

typedef struct worker {
    tonn_context *context;
    mailbox *mailbox;
    rng random;
    char budget[32]; /* its named budget, on every device */
    bool corrupts_data;
    uint64_t goal; /* the call count at which this round ends */
    tonn_stream *streams[STREAMS];
    item held[HELD_ITEMS];
    totals totals;
} worker;

static inline void count_call(worker *self, call_kind kind)
{
    self->totals.calls[kind]++;
    self->totals.call_count++;
}

/* A call that must succeed. */
#define CALL(self, kind, call) (count_call(self, KIND_##kind), CHECK_OK(call))

#endif
