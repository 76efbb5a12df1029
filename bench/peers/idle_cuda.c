/* A dummy CUDA runtime for RMM, which gives out addresses with no memory behind them, and whose
 * events do nothing. That favours RMM, which records an event at every free. */
#include "idle_cuda.h"

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define TOTAL_BYTES (UINT64_C(1) << 44)

static driver_usage usage;

driver_usage idle_cuda_usage(void)
{
    return usage;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    static uintptr_t next = TOTAL_BYTES;
    usage.memory_calls++;
    usage.peak_reserved_bytes += size; /* RMM's pool frees nothing until it is destroyed */
    *devPtr = (void *)next;
    next += (size + 255) / 256 * 256;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = TOTAL_BYTES;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    static uintptr_t last;
    *event = (cudaEvent_t)++last;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    usage.event_calls++;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    usage.event_calls++;
    usage.stream_waits++;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return "cudaSuccess";
}

const char *cudaGetErrorString(cudaError_t error)
{
    return "no error";
}
