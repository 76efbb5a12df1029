/* The fragment has a stream of CUDA's, and launches a "kernel" that fills memory with sevens. */
#include <cuda_runtime_api.h>

#include "../frame.h"

static unsigned char result[4096];

static void launch_kernel(cudaStream_t on, void *pointer, size_t bytes)
{
    assert(cudaMemsetAsync(pointer, 7, bytes, on) == cudaSuccess);
    assert(cudaMemcpyAsync(result, pointer, bytes, cudaMemcpyDeviceToHost, on) == cudaSuccess);
}

void frame(void)
{
    const size_t bytes = sizeof result;
    cudaStream_t cuda_stream;
    assert(cudaStreamCreate(&cuda_stream) == cudaSuccess);
#include "block.c"
    assert(cudaStreamSynchronize(cuda_stream) == cudaSuccess);
    assert(result[0] == 7 && result[bytes - 1] == 7);
}
