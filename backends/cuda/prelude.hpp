/* What source/cxx.h asks of a backend, for NVRTC. ../gpu/prelude.hpp follows. */
#define TONN_CUDA 1
#define TONN_EXPORT __device__
/* Launch bounds of 0 are ignored. */
#define TONN_KERNEL(k, x, y, z)                                                                    \
    extern "C" __global__ void __launch_bounds__((x) * (y) * (z)) TONN_JOIN(tonn_kernel_, k)

#ifdef __CUDA_ARCH__
inline int tonn_clz(unsigned x)
{
    return __clz(x);
}
inline int tonn_clz(unsigned long x)
{
    return __clzll(x);
}
inline int tonn_popcount(unsigned x)
{
    return __popc(x);
}
inline int tonn_popcount(unsigned long x)
{
    return __popcll(x);
}
inline long tonn_mul_hi(long a, long b)
{
    return __mul64hi(a, b);
}
inline unsigned long tonn_mul_hi(unsigned long a, unsigned long b)
{
    return __umul64hi(a, b);
}

#define TONN_CONVERTS_HALF
inline unsigned short tonn_float_to_half(float x)
{
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
inline float tonn_half_to_float(unsigned short bits)
{
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}
#endif
