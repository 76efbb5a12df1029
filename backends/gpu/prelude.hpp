/* What source/cxx.h asks of a backend, where CUDA and HIP are alike. It follows the vendor's own
 * prelude.hpp. */
#define TONN_LOCAL __shared__
#define TONN_CONSTANT constexpr
#define TONN_LIBM(name) ::name
#define TONN_FAST(name) ::__##name

#define TONN_AXIS(name, of, beyond)                                                                \
    inline unsigned long long name(unsigned axis)                                                  \
    {                                                                                              \
        return axis == 0   ? unsigned(of.x)                                                        \
               : axis == 1 ? unsigned(of.y)                                                        \
               : axis == 2 ? unsigned(of.z)                                                        \
                           : beyond;                                                               \
    }
TONN_AXIS(get_local_id, threadIdx, 0)
TONN_AXIS(get_local_size, blockDim, 1)
TONN_AXIS(get_group_id, blockIdx, 0)
TONN_AXIS(get_num_groups, gridDim, 1)

inline unsigned long long get_global_id(unsigned axis)
{
    return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}

/* A kernel that calls this is never padded. */
inline unsigned long long get_global_size(unsigned axis)
{
    return get_num_groups(axis) * get_local_size(axis);
}

/* The first parameter of every kernel: the work-items that were asked for. */
struct tonn_global_size {
    unsigned long long items[3];
};

inline bool tonn_is_padding(tonn_global_size size)
{
    return (get_global_id(0) >= size.items[0]) | (get_global_id(1) >= size.items[1]) |
           (get_global_id(2) >= size.items[2]);
}

#define TONN_GRID tonn_global_size tonn_global
#define TONN_ENTER                                                                                 \
    if (tonn_is_padding(tonn_global))                                                              \
        return;

inline void barrier(unsigned)
{
    __syncthreads();
}
inline void mem_fence(unsigned flags)
{
    flags & 2 ? __threadfence() : __threadfence_block();
}
inline void read_mem_fence(unsigned flags)
{
    mem_fence(flags);
}
inline void write_mem_fence(unsigned flags)
{
    mem_fence(flags);
}

inline float tonn_rsqrt(float x)
{
    return ::rsqrtf(x);
}

template <class T> T tonn_atomic_add(T *p, T x)
{
    return atomicAdd(p, x);
}
template <class T> T tonn_atomic_xchg(T *p, T x)
{
    return atomicExch(p, x);
}
template <class T> T tonn_atomic_min(T *p, T x)
{
    return atomicMin(p, x);
}
template <class T> T tonn_atomic_max(T *p, T x)
{
    return atomicMax(p, x);
}
template <class T> T tonn_atomic_and(T *p, T x)
{
    return atomicAnd(p, x);
}
template <class T> T tonn_atomic_or(T *p, T x)
{
    return atomicOr(p, x);
}
template <class T> T tonn_atomic_xor(T *p, T x)
{
    return atomicXor(p, x);
}
template <class T> T tonn_atomic_cmpxchg(T *p, T expected, T x)
{
    return atomicCAS(p, expected, x);
}
