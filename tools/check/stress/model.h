/* The model of one device: where its live buffers lie, and what its statistics should say. */
#ifndef STRESS_MODEL_H
#define STRESS_MODEL_H

#include <pthread.h>

#include "footprint.h"
#include "stress.h"

enum {
    MODEL_EXTENT_LIMIT = 8192,
    ARENAS_PER_WALKER = 4
};

/* Device pointers all share the space NULL; without them, each driver allocation is a space. */
typedef struct extent {
    const void *space;
    const void *memory;
    uint64_t base; /* where `memory` begins */
    uint64_t begin;
    uint64_t end;
    bool dedicated;
} extent;

/* A buffer enters after its allocation and leaves before its free, so with many threads the model
 * holds a subset of what is live. `lock` guards what follows it. */
typedef struct model {
    tonn_device *device;
    tonn_device_info info;
    const driver_counters *counters; /* NULL unless they cover this device */
    uint64_t budget_bytes;
    uint64_t page_bytes; /* of its pool or, if the run has them, of its arenas */
    footprint footprint;
    pthread_mutex_t lock;
    extent extents[MODEL_EXTENT_LIMIT];
    size_t extent_count;
    tonn_arena *offers[STRESS_MOST_THREADS * ARENAS_PER_WALKER]; /* the earliest first */
    size_t offer_count;
    uint64_t live_bytes; /* of the extents */
    uint64_t peak_live_bytes;
    uint64_t allocation_count;
    uint64_t host_live_bytes;
    uint64_t peak_held_bytes; /* the most that the driver's counters showed between steps */
} model;

void model_init(model *device, tonn_device *handle, const stress_plan *plan);

/* These check that the buffer overlaps no other. The second is for one that was here before. */
void model_add(model *device, const tonn_buffer_info *buffer);
void model_add_again(model *device, const tonn_buffer_info *buffer);
void model_remove(model *device, const tonn_buffer_info *buffer);
void model_add_host(model *device, int64_t bytes);

/* An offered arena's buffers are no extents, since it may yield at any time. Until it does, its own
 * figures count instead. */
void model_offer(model *device, tonn_arena *arena);
void model_end_offer(model *device, tonn_arena *arena);

/* The checks that hold while other threads are at work. */
tonn_stats model_check_limits(model *device);

/* The rest need every other thread to be idle. If none ever ran, the live peak is exact too. */
void model_check_stats(model *device, bool is_only_thread);
void model_reset_peaks(model *device);
/* These check that a refusal was needed. */
void model_check_refusal(model *device, size_t bytes, const tonn_alloc_options *options,
                         bool is_in_arena);
void model_check_refused_growth(model *device, size_t old_bytes, size_t bytes);
void model_check_lacks_room(model *device, uint64_t bytes);
void model_check_trimmed(model *device, size_t keep_bytes);
/* With nothing live: waits until the whole cache has gone back, without any call to the library. */
void model_check_decayed(model *device);

#endif
