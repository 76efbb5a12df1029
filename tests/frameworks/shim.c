/* What the real PyTorch needs beyond the CUDA stand-in. It is preloaded, and also serves as
 * libcuda.so.1. Kernels register and launch, but do nothing. ci/frameworks adds a function that
 * fails for each other call that PyTorch links to. */
#include <cuda_runtime_api.h>

#define SUCCEEDS(name)                                                                             \
    int shim_##name(void) __asm__(#name);                                                          \
    int shim_##name(void)                                                                          \
    {                                                                                              \
        return 0;                                                                                  \
    }

SUCCEEDS(__cudaRegisterFatBinary)
SUCCEEDS(__cudaRegisterFatBinaryEnd)
SUCCEEDS(__cudaUnregisterFatBinary)
SUCCEEDS(__cudaRegisterFunction)
SUCCEEDS(__cudaRegisterVar)
SUCCEEDS(__cudaPushCallConfiguration)
SUCCEEDS(__cudaPopCallConfiguration)
SUCCEEDS(__cudaGetKernel)
SUCCEEDS(__cudaLaunchKernel)
SUCCEEDS(cudaLaunchKernel)
SUCCEEDS(cuInit)

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = *greatest = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *out, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(out, flags);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return flags ? cudaErrorNotSupported : cudaEventRecord(event, stream);
}

/* PyTorch only warns if there are none. */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    (void)graph, (void)nodes;
    *count = 1;
    return cudaSuccess;
}

/* The flags are for priorities and for cudaMallocAsync, and the stand-in refuses them. */
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph,
                                          unsigned long long flags)
{
    (void)flags;
    return cudaGraphInstantiate(out, graph, 0);
}

/* Each has at most three parameters, and all of them go in integer registers. */
#define FORWARDS(name)                                                                             \
    int shim_##name(void *a, void *b, void *c) __asm__(#name);                                     \
    int shim_##name(void *a, void *b, void *c)                                                     \
    {                                                                                              \
        int (*call)(void *, void *, void *);                                                       \
        cudaGetDriverEntryPointByVersion(#name, (void **)&call, 12000, cudaEnableDefault, NULL);   \
        return call(a, b, c);                                                                      \
    }

FORWARDS(cuDevicePrimaryCtxGetState)
FORWARDS(cuDevicePrimaryCtxRetain)
FORWARDS(cuCtxGetCurrent)
FORWARDS(cuCtxSetCurrent)
FORWARDS(cuGetErrorString)
