/* Arenas in a shared budget, in contexts of the case and in other processes. */
#ifndef SHARING_MODELS_H
#define SHARING_MODELS_H

#include <pthread.h>
#include <stdatomic.h>

#include "sharing/team.h"

/* An arena with a stream of its own and one buffer, whose contents follow from `seed`. */
typedef struct model {
    tonn_arena *arena;
    tonn_stream *stream;
    tonn_buffer weights;
    size_t bytes;
    uint32_t seed;
} model;

/* These make no checks, so any thread or process may call them. */
bool model_load(tonn_device *device, size_t bytes, uint32_t seed, model *out);
bool model_is_intact(const model *self);
uint32_t model_state(const model *self);

model loaded(const fixture *f, size_t bytes);
model offered(const fixture *f, size_t bytes);
void check_wakes_intact(const model *self);

/* Zeroed memory that the case shares with the processes that it starts later. */
void *shared_memory(size_t bytes);

/* Polls until the condition holds. It fails the case after PATIENT_MS. */
#define AWAIT(condition)                                                                           \
    for (int polls_ = 0; !(condition); polls_++, usleep(1000))                                     \
    CHECK(polls_ < PATIENT_MS)

/* A figure of the first device's account, read from the ledger's file. */
uint64_t ledger_figure(const team *t, size_t offset);
#define SLOT_FIGURE(t, slot, member)                                                               \
    ledger_figure(t, offsetof(tonn_ledger_layout, accounts[0].slots[0].member) +                   \
                         (slot) * sizeof(tonn_ledger_slot))

/* An allocation, or with an arena its resume, on a thread of its own. */
typedef struct request {
    tonn_stream *stream;
    size_t bytes;
    tonn_arena *arena;
    uint64_t timeout_ms;
    tonn_buffer buffer;
    tonn_status status;
    atomic_bool is_done;
    pthread_t thread;
} request;

request *start_allocation(tonn_stream *stream, size_t bytes, uint64_t timeout_ms);
request *start_resume(const model *sleeper, uint64_t timeout_ms);
tonn_status outcome_of(request *started);

#endif
