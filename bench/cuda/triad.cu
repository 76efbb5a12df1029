/* tools/check/kernels/triad.cl, as a CUDA programmer would write it. ci/hardware gives it to nvcc.
 */
extern "C" __global__ void triad(float *a, const float *b, const float *c, float scale, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        a[i] = b[i] + scale * c[i];
}
