__kernel void triad(__global float *a, __global const float *b, __global const float *c, float scale)
{
    size_t i = get_global_id(0);
    a[i] = b[i] + scale * c[i];
}
