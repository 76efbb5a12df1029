/* What source/cxx.h asks of a backend, for the CPU. It follows runtime.h and hooks.hpp. */
#define TONN_EMU 1
/* The OpenCL pass does not have these, and both must take the same branches. */
#undef __STDCPP_DEFAULT_NEW_ALIGNMENT__
#undef __STDCPP_THREADS__

/* `used` keeps the compiler from assuming that only this work-item touches the array. */
#define TONN_LOCAL static __attribute__((__used__))
#define TONN_CONSTANT constexpr
#define TONN_LIBM(name) __builtin_##name
#define TONN_FAST(name) __builtin_##name

#define TONN_AXIS(name, of, beyond)                                                                \
    inline unsigned long long name(unsigned i)                                                     \
    {                                                                                              \
        return i < 3 ? tonn_state.of[i] : beyond;                                                  \
    }
TONN_AXIS(get_local_id, local_id, 0)
TONN_AXIS(get_local_size, local_size, 1)
TONN_AXIS(get_group_id, group_id, 0)
TONN_AXIS(get_num_groups, group_count, 1)
TONN_AXIS(get_global_id, global_id, 0)
TONN_AXIS(get_global_size, global_size, 1)

inline void barrier(unsigned, unsigned line = __builtin_LINE(),
                    unsigned column = __builtin_COLUMN())
{
    tonn_stop(TONN_EMU_AT_BARRIER, line, column);
}

constexpr int tonn_sequential = 5; /* __ATOMIC_SEQ_CST, which -undef removes */
inline void mem_fence(unsigned)
{
    __atomic_thread_fence(tonn_sequential);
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
    return 1 / __builtin_sqrtf(x);
}

/* These go to the real memory, which kernels on other streams may be updating too. */
template <class T> TONN_UNCHECKED T *tonn_atomic_target(T *p)
{
    if ((unsigned long)p % sizeof *p)
        tonn_stop(TONN_EMU_MISALIGNED, 0, (unsigned long)p);
    return (T *)tonn_check(p, sizeof *p, TONN_EMU_STORES | TONN_EMU_DIRECT);
}
#define TONN_CPU_ATOMIC(name, builtin)                                                             \
    template <class T> TONN_UNCHECKED T tonn_atomic_##name(T *p, T x)                              \
    {                                                                                              \
        return builtin(tonn_atomic_target(p), x, tonn_sequential);                                 \
    }
TONN_CPU_ATOMIC(add, __atomic_fetch_add)
TONN_CPU_ATOMIC(xchg, __atomic_exchange_n)
TONN_CPU_ATOMIC(min, __atomic_fetch_min)
TONN_CPU_ATOMIC(max, __atomic_fetch_max)
TONN_CPU_ATOMIC(and, __atomic_fetch_and)
TONN_CPU_ATOMIC(or, __atomic_fetch_or)
TONN_CPU_ATOMIC(xor, __atomic_fetch_xor)
template <class T> TONN_UNCHECKED T tonn_atomic_cmpxchg(T *p, T expected, T x)
{
    return __sync_val_compare_and_swap(tonn_atomic_target(p), expected, x);
}

template <class Kernel> struct tonn_caller;
template <class... P> struct tonn_caller<void(P...)> {
    template <class T> struct __attribute__((packed)) unaligned {
        T value;
    };
    template <class, int... index> struct with {
        TONN_UNCHECKED static void call()
        {
            ((void (*)(int, P...))tonn_state.kernel)(
                0, ((const unaligned<P> *)tonn_state.arguments[index])->value...);
        }
    };
    static constexpr auto tonn_function = __make_integer_seq<with, int, sizeof...(P)>::call;
};

#define TONN_GRID int
#define TONN_ENTER
#define TONN_KERNEL(k, x, y, z)                                                                    \
    extern "C" {                                                                                   \
    TONN_EXPORT void (*TONN_JOIN(tonn_call_, k))() =                                               \
        tonn_caller<decltype(TONN_JOIN(tonn_declare_, k))>::tonn_function;                         \
    }                                                                                              \
    extern "C" TONN_EXPORT void TONN_JOIN(tonn_kernel_, k)
