/* tonnage and cudaMallocAsync behind one set of calls, on many streams. A process opens one. */
#ifndef BENCH_POOLS_H
#define BENCH_POOLS_H

#include <cuda_runtime_api.h>

#include "script.h"

/* Streams are numbered, below SCRIPT_MOST_STREAMS. A call that fails ends the process. */
typedef struct stream_pool {
    cudaStream_t (*create_stream)(size_t stream);
    void (*destroy_stream)(size_t stream);
    void (*sync)(size_t stream);
    uint64_t (*allocate)(size_t stream, uint64_t bytes);
    void (*release)(size_t stream, uint64_t handle);
    void *(*address)(uint64_t handle);
    void (*trim)(void);
    uint64_t (*held_bytes)(void);
    uint64_t (*peak_held_bytes)(void);
} stream_pool;

/* `name` is tonnage, which has no option set; tonnage-slabs; cudaMallocAsync, which keeps its
 * cache; or cudaMallocAsync-default, which releases it at each sync. This also creates the device's
 * context. */
const stream_pool *stream_pool_open(const char *name);

#endif
