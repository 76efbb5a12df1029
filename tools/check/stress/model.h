/* The model of one device: where its live buffers lie, and what its statistics should say. */
#ifndef STRESS_MODEL_H
#define STRESS_MODEL_H

#include <pthread.h>

#include "footprint.h"
#include "stress.h"

enum {
    MODEL_EXTENT_LIMIT = 8192
};

/* Device pointers all share the space NULL; without them, each driver allocation is a space. */
typedef struct extent {
    const void *space;
    const void *memory;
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
    footprint footprint;
    pthread_mutex_t lock;
    extent extents[MODEL_EXTENT_LIMIT];
    size_t extent_count;
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
    uint64_t allocation_count;
    uint64_t host_live_bytes;
    uint64_t peak_held_bytes; /* the most that the driver's counters showed between steps */
} model;

void model_init(model *device, tonn_device *handle, const stress_plan *plan);

/* Checks that the buffer overlaps no other. */
void model_add(model *device, const tonn_buffer_info *buffer);
void model_remove(model *device, const tonn_buffer_info *buffer);
void model_add_host(model *device, int64_t bytes);

/* The checks that hold while other threads are at work. */
tonn_stats model_check_limits(model *device);

/* The rest need every other thread to be idle. If none ever ran, the live peak is exact too. */
void model_check_stats(model *device, bool peak_is_exact);
void model_reset_peaks(model *device);
void model_check_refusal(model *device, size_t bytes, const tonn_alloc_options *options);
void model_check_trimmed(model *device, size_t keep_bytes);
/* With nothing live: waits until the whole cache has gone back, without any call to the library. */
void model_check_decayed(model *device);

#endif
