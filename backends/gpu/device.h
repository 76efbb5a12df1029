/* A device's state, and making the device current for the length of a call. */
#ifndef TONN_GPU_DEVICE_H
#define TONN_GPU_DEVICE_H

#include "vendor.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct tonn_gpu_peer {
    struct tonn_gpu_link *link; /* set while this device has access to that one */
    bool can_access_pages;      /* guarded by pages_lock */
} tonn_gpu_peer;

/* The last step that has succeeded with RDMA-capable pages on a device. */
typedef enum tonn_gpu_rdma {
    GPU_RDMA_NONE,
    GPU_RDMA_OFFERED,
    GPU_RDMA_CREATED,
    GPU_RDMA_MAPPED
} tonn_gpu_rdma;

/* What the driver has been seen to do with the memory of a released page. */
typedef enum tonn_gpu_release {
    GPU_RELEASE_UNKNOWN,
    GPU_RELEASE_FREES,
    GPU_RELEASE_KEEPS
} tonn_gpu_release;

/* Lives as long as its driver. No two of its locks are held at once. */
struct tonn_driver_device {
    const tonn_backend_host *host;
    int ordinal;
    int device_count;
    bool is_integrated;
    uint64_t page_bytes;          /* 0 without virtual memory */
    uint64_t longest_pitch_bytes; /* of a 2D copy; 0 if it is not known */
    bool mixes_mapping_sizes;
    _Atomic tonn_gpu_rdma rdma;
    _Atomic tonn_gpu_release release;

    atomic_bool is_open; /* the members below are valid only while it is open */
    bool is_borrowed;
    gpu_context context;
    tonn_gpu_peer *peers; /* by ordinal */

    pthread_mutex_t pages_lock;
    struct tonn_gpu_range *ranges;
    void *range_tree;     /* the same, for tsearch: each growing buffer has a range */
    uint64_t share_count; /* counts changes to peers' access to the pages */

    pthread_mutex_t physicals_lock;
    struct tonn_gpu_physical *physicals; /* those not yet destroyed */

    pthread_mutex_t spares_lock;
    tonn_driver_stream *spare_streams;
    tonn_driver_event *spare_events[2]; /* indexed by whether they are timed */
    size_t spare_event_count;
};

struct tonn_driver {
    int device_count;
    tonn_driver_device devices[];
};

/* Evaluates `work`, which gives a status, with the device current. The thread's capture mode is
 * relaxed meanwhile, so that the work cannot invalidate a graph capture. Both are then restored.
 * Uses of this macro must not nest. */
#define GPU_ON(device, work)                                                                       \
    (tonn_gpu_enter((device)->host, (device)->context) ? tonn_gpu_leave(work)                      \
                                                       : tonn_gpu_enter_status())
/* The same for clean-up: `work` is any expression, and failures are ignored. */
#define GPU_CLEAN_UP(device, work) ((void)GPU_ON(device, ((void)(work), TONN_OK)))

bool tonn_gpu_enter(const tonn_backend_host *host, gpu_context context);
tonn_status tonn_gpu_leave(tonn_status status);
/* Runs the application's callback inside GPU_ON. If it throws or is cancelled, this restores the
 * thread's device and capture mode. */
void tonn_gpu_call_back(tonn_host_function callback, void *user_data);
/* The status of this thread's last tonn_gpu_enter that returned false. */
tonn_status tonn_gpu_enter_status(void);

#endif
