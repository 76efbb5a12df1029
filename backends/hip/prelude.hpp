/* What source/cxx.h asks of a backend, for hiprtc. ../gpu/prelude.hpp follows. */
#define TONN_HIP 1
#ifdef __HIP__
/* A source that was ported from CUDA may define __device__ as nothing. */
#define TONN_EXPORT __attribute__((device, __used__))
#else
#define TONN_EXPORT __device__ __attribute__((__used__))
#endif
#define TONN_KERNEL(k, x, y, z)                                                                    \
    extern "C" __global__ void __launch_bounds__((x) ? (x) * (y) * (z) : 1024)                     \
        TONN_JOIN(tonn_kernel_, k)

#ifdef __HIP_DEVICE_COMPILE__
/* Functions run on the device without being marked for it. */
#pragma clang force_cuda_host_device begin

#define TONN_CONVERTS_HALF
inline unsigned short tonn_float_to_half(float x)
{
    return __builtin_bit_cast(unsigned short, _Float16(x));
}
inline float tonn_half_to_float(unsigned short bits)
{
    return __builtin_bit_cast(_Float16, bits);
}
#endif
