/* For CUDA and for HIP, which differ here in two names. */
#include "kernel.h"

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaStream_t hipStream_t
#define cudaGetLastError hipGetLastError
#endif

static __global__ void diffuse(float *to, const float *from, grid_size size)
{
    int x = 1 + blockIdx.x * blockDim.x + threadIdx.x, y = 1 + blockIdx.y;
    int pitch = size.columns, i = y * pitch + x;
    if (x < size.columns - 1)
        to[i] = 0.25f * ((from[i - 1] + from[i + 1]) + (from[i - pitch] + from[i + pitch]));
}

int stencil_launch(const tonn_launch *launch)
{
    grid_size size = *(const grid_size *)launch->arguments;
    dim3 blocks((size.columns - 2 + 127) / 128, size.rows - 2);
    diffuse<<<blocks, 128, 0, (cudaStream_t)launch->native_stream>>>(
        (float *)launch->views[0].pointer, (const float *)launch->views[1].pointer, size);
    return cudaGetLastError();
}
