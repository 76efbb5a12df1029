/* Goes in front of the OpenCL dialect; see translate.h. Whoever compiles it defines TONN_OPENCL. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define TONN_PASTE(a, b) a##b
#define TONN_JOIN(a, b) TONN_PASTE(a, b)
#define TONN_PRAGMA(text) _Pragma(#text)
#define TONN_REFUSE(why) TONN_PRAGMA(GCC error why)

/* A driver tells the type of a parameter, but not its size. So each figure that the plugin needs is
 * the length of an array type. That of a pointer is its alignment, plus 2^20 to mark it. */
#define TONN_FIGURE(name, figure) __global char(*TONN_JOIN(tonn_figure_, name))[figure]
#define TONN_DESCRIBE(alone) __global char(*tonn_alone)[1 + alone]
#define TONN_VALUE(name) TONN_FIGURE(name, sizeof(name))
#define TONN_POINTER(name) TONN_FIGURE(name, (1 << 20) + __alignof__(*name))
#define TONN_VOID_POINTER(name) TONN_FIGURE(name, (1 << 20) + 1)

#define TONN_MOVE(space, name)                                                                     \
    name = (space void *)((space char *)name + TONN_JOIN(tonn_offset_, name))
