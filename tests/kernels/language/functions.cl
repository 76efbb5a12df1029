/* Follows rows.h. Each work-item reads x, y and z, and writes the result of each row. */
#define STORE(call, in_c) *out = call, out += get_global_size(0);
#define EVALUATE(T, In, ROWS)                                                                      \
    {                                                                                              \
        __global const In *three = in + 3 * get_global_id(0);                                      \
        T x = three[0], y = three[1], z = three[2];                                                \
        ROWS(STORE)                                                                                \
    }

__kernel void floats(__global float *out, __global const float *in)
{
    out += get_global_id(0);
    EVALUATE(float, float, REAL_ROWS)
    EVALUATE(float, float, QUICK_ROWS)
}

#ifdef cl_khr_fp64
__kernel void doubles(__global double *out, __global const float *in)
{
    out += get_global_id(0);
    EVALUATE(double, float, REAL_ROWS)
}
#endif

__kernel void integers(__global long *out, __global const long *in)
{
    out += get_global_id(0);
    EVALUATE(char, long, INTEGER_ROWS) EVALUATE(uchar, long, INTEGER_ROWS)
    EVALUATE(short, long, INTEGER_ROWS) EVALUATE(ushort, long, INTEGER_ROWS)
    EVALUATE(int, long, INTEGER_ROWS) EVALUATE(uint, long, INTEGER_ROWS)
    EVALUATE(long, long, INTEGER_ROWS) EVALUATE(ulong, long, INTEGER_ROWS)
}

/* Storing and loading halves needs no extension. */
__kernel void halves(__global half *stored, __global float *loaded, __global const float *in)
{
    size_t i = get_global_id(0);
    vstore_half(in[i], 5 * i, stored);
    vstore_half_rte(in[i], 5 * i + 1, stored);
    vstore_half_rtz(in[i], 5 * i + 2, stored);
    vstore_half_rtp(in[i], 5 * i + 3, stored);
    vstore_half_rtn(in[i], 5 * i + 4, stored);
    loaded[i] = vload_half(5 * i, stored);
}
