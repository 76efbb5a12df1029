/* Follows source/opencl_prelude.cl, in the pass that checks the source as OpenCL C. It refuses what
 * OpenCL takes and a card's compiler may not. docs/kernel-language.md has the list. */
#define TONN_EMU 1
/* As in the C++ pass, since both must take the same branches. */
#undef __clang__
#undef __STDC_VERSION__
#define __OPENCL_VERSION__ 120

/* Clang 14 does not declare these. */
#define TONN_OVERLOAD __attribute__((overloadable))
#define TONN_STORE_HALF(name, space)                                                               \
    TONN_OVERLOAD void name(float, size_t, space half *);                                          \
    TONN_OVERLOAD void name(double, size_t, space half *);
#define TONN_HALVES_IN(space)                                                                      \
    TONN_OVERLOAD float vload_half(size_t, const space half *);                                    \
    TONN_STORE_HALF(vstore_half, space) TONN_STORE_HALF(vstore_half_rte, space)                    \
    TONN_STORE_HALF(vstore_half_rtz, space) TONN_STORE_HALF(vstore_half_rtp, space)                \
    TONN_STORE_HALF(vstore_half_rtn, space)
TONN_HALVES_IN(__global) TONN_HALVES_IN(__local) TONN_HALVES_IN(__private)
TONN_OVERLOAD float vload_half(size_t, const __constant half *);

#define TONN_VECTOR(type, count)                                                                   \
    typedef type type##count                                                                       \
        __attribute__((ext_vector_type(count), unavailable("vector types are not portable")));
#define TONN_VECTORS(type)                                                                         \
    TONN_VECTOR(type, 2)                                                                           \
    TONN_VECTOR(type, 3) TONN_VECTOR(type, 4) TONN_VECTOR(type, 8) TONN_VECTOR(type, 16)
TONN_VECTORS(char) TONN_VECTORS(uchar) TONN_VECTORS(short) TONN_VECTORS(ushort)
TONN_VECTORS(int) TONN_VECTORS(uint) TONN_VECTORS(long) TONN_VECTORS(ulong)
TONN_VECTORS(half) TONN_VECTORS(float) TONN_VECTORS(double)

#define TONN_IMAGE TONN_REFUSE("images and samplers are not portable; use a buffer")
#define image1d_t TONN_IMAGE image1d_t
#define image1d_array_t TONN_IMAGE image1d_array_t
#define image1d_buffer_t TONN_IMAGE image1d_buffer_t
#define image2d_t TONN_IMAGE image2d_t
#define image2d_array_t TONN_IMAGE image2d_array_t
#define image3d_t TONN_IMAGE image3d_t
#define sampler_t TONN_IMAGE sampler_t

#define printf(...) TONN_REFUSE("printf is not portable; write to a buffer") 0

#define kernel __kernel
#define __kernel                                                                                   \
    __kernel __attribute__((__diagnose_if__(                                                       \
        1, "a kernel cannot be called; move its body to a helper function", "error")))
