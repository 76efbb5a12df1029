/* Declarations, statements and names. One work-item runs it. */
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable

/* As in a header that the host shares. */
#if defined __cplusplus || !defined __OPENCL_VERSION__ || __OPENCL_C_VERSION__ != CL_VERSION_1_2 || \
    __OPENCL_C_VERSION__ >= CL_VERSION_2_0
#error "this is not OpenCL C 1.2"
#endif

/* These are free in OpenCL C, but taken in CUDA, HIP or C++. */
#undef __device__
#define __device__
__device__ int assert(int x) { return x; }
typedef uchar uint8_t;
typedef long int64_t;
typedef struct { int x; } dim3;
__constant int warpSize = 7;
static float norm(float x) { return x * x; }
inline float lerp(float a, float b, float t) { return a + t * (b - a); }
static inline int y1(int class) { int class_ = 1; return class + class_; }
int saturate(int new, int this);
int saturate(int new, int this) { return new < this ? new : this; }

enum colour { RED, GREEN = 5 };
typedef struct { char tag; long wide; float pair[2]; } record;
struct point { int x, y; };
union word { uint whole; uchar bytes[4]; };
typedef struct __attribute__((packed)) { char tag; int value; } tight;
typedef struct __attribute__((aligned(16))) { char tag; } loose;
typedef struct { char tag; } __attribute__((aligned(16))) loose_too;
#define PACKED __attribute__((packed))
struct nested { char tag; struct { char tag; int value; } PACKED inner; int value; } PACKED;
typedef struct { char tag; int value __attribute__((aligned(8))); } spaced;

__constant float weights[3] = {0.25f, 0.5f, INFINITY};
__constant struct point corners[] = {{1, 2}, {3, 4}};
#define ORIGIN (struct point){0, 0}

int sum_of(__constant struct point *p) { return p->x + p->y; }
struct point swapped(struct point p) { return (struct point){p.y, p.x}; }
__attribute__((always_inline)) void advance(__private int *restrict p) { ++*p; }

__kernel void run(__global int *outcome, int one)
{
    CHECK(norm(3 * one) == 9 && lerp(2, 4, 0.5f) == 3 && y1(one) == 2 && saturate(9, one) == 1);
    uint8_t small = 257 * one;
    dim3 extent = {warpSize};
    CHECK(small == 1 && extent.x == 7 && sizeof(int64_t) == 8);

    CHECK(sizeof(ushort) == 2 && sizeof(uint) == 4 && sizeof(long) == 8 && sizeof(ulong) == 8);
    CHECK((char)(255 * one) == -1 && (unsigned char)(-one) == 255 && (signed char)-one < 0);
    CHECK(sizeof(size_t) == sizeof(ptrdiff_t) && sizeof(intptr_t) == sizeof(uintptr_t));
    CHECK(sizeof(record) == 24 && sizeof(tight) == 5 && sizeof(spaced) == 16);
    CHECK(sizeof(loose) == 16 && sizeof(loose_too) == 16 && sizeof(struct nested) == 10);

    size_t index = get_global_id(0) + 2;
    record r = {'a', index, {1, 2.5}};
    struct point p = {.x = one, .y = index};
    union word w;
    w.whole = 0x01020304 * one;
    CHECK(r.wide == 2 && r.pair[one] == 2.5f && swapped(p).x == 2 && w.bytes[0] == 4);
    p = ORIGIN;
    CHECK(p.y == 0);

    __constant int squares[] = {0, 1, 4};
    CHECK(weights[one] == 0.5f && isinf(weights[2 * one]) && sum_of(corners + one) == 7);
    CHECK(squares[2 * one] == 4);

    _Static_assert(sizeof(r.pair) == 8, "two floats");
    __typeof__(corners[0].x + 1) total = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        advance(&total);
#pragma unroll 2
    for (int i = 0; i < 4 * one; i++)
        total += i;
    enum colour colour = GREEN;
    switch (colour) {
    case RED:
        break;
    default:
        do
            total++;
        while (total < 12);
    }
    if (total == 12)
        goto done;
    total = 0;
done:
    CHECK(total == 12 && max(GREEN, one) == 5);
    switch ((uint)-one) {
    case GREEN > RED ? 1 | 2 : 0:
        break;
    case -1:
        total = assert(13);
    }
    CHECK(total == 13);

    int backend_count = 0;
#if defined(TONN_CUDA) + defined(TONN_HIP) + defined(TONN_OPENCL) + defined(TONN_EMU) == 1
    backend_count = 1;
#endif
    CHECK(backend_count == 1);
}

/* A kernel may have any name, and no parameter. */
__kernel void index(void) {}
__kernel void dot(__global volatile void *out) { *(__global volatile int *)out = 1; }
__kernel void delete(__global int *out) { __local int new; new = 2; *out = new; }
