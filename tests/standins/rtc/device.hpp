/* What NVRTC and hiprtc give device code, for the CPU. compile.py puts this after kernel.h. */
#define __device__
#define __shared__ static
#define __global__ STANDIN_GLOBAL
#define __launch_bounds__(threads) STANDIN_BOUNDS(threads)

struct dim3 {
    unsigned x, y, z;
};
static dim3 threadIdx, blockIdx, blockDim, gridDim;

static void __syncthreads();
inline void __threadfence()
{
}
inline void __threadfence_block()
{
}

/* Kernels run one at a time, and their threads take turns only at barriers. */
#define STANDIN_ATOMIC(name, result, ...)                                                          \
    template <class T> T atomic##name(T *p, ##__VA_ARGS__, T x)                                    \
    {                                                                                              \
        T old = *p;                                                                                \
        *p = result;                                                                               \
        return old;                                                                                \
    }
STANDIN_ATOMIC(Add, unsigned(old) + x)
STANDIN_ATOMIC(Exch, x)
STANDIN_ATOMIC(Min, x < old ? x : old)
STANDIN_ATOMIC(Max, x > old ? x : old)
STANDIN_ATOMIC(And, old &x)
STANDIN_ATOMIC(Or, old | x)
STANDIN_ATOMIC(Xor, old ^ x)
STANDIN_ATOMIC(CAS, old == expected ? x : old, T expected)

#define STANDIN_1(name)                                                                            \
    extern "C" float name##f(float);                                                               \
    extern "C" double name(double);
#define STANDIN_2(name)                                                                            \
    extern "C" float name##f(float, float);                                                        \
    extern "C" double name(double, double);
STANDIN_1(acos);
STANDIN_1(acosh);
STANDIN_1(asin);
STANDIN_1(asinh);
STANDIN_1(atan);
STANDIN_1(atanh);
STANDIN_1(cbrt);
STANDIN_1(ceil);
STANDIN_1(cos);
STANDIN_1(cosh);
STANDIN_1(erf);
STANDIN_1(erfc);
STANDIN_1(exp);
STANDIN_1(exp2);
STANDIN_1(expm1);
STANDIN_1(fabs);
STANDIN_1(floor);
STANDIN_1(lgamma);
STANDIN_1(log);
STANDIN_1(log10);
STANDIN_1(log1p);
STANDIN_1(log2);
STANDIN_1(logb);
STANDIN_1(rint);
STANDIN_1(round);
STANDIN_1(sin);
STANDIN_1(sinh);
STANDIN_1(sqrt);
STANDIN_1(tan);
STANDIN_1(tanh);
STANDIN_1(tgamma);
STANDIN_1(trunc);
STANDIN_2(atan2);
STANDIN_2(copysign);
STANDIN_2(fdim);
STANDIN_2(fmax);
STANDIN_2(fmin);
STANDIN_2(fmod);
STANDIN_2(hypot);
STANDIN_2(pow);
STANDIN_2(remainder);
extern "C" float fmaf(float, float, float), ldexpf(float, int);
extern "C" double fma(double, double, double), ldexp(double, int);
inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}

#define STANDIN_FAST(name)                                                                         \
    template <class... T> float __##name(T... x)                                                   \
    {                                                                                              \
        return name(x...);                                                                         \
    }
STANDIN_FAST(cosf);
STANDIN_FAST(sinf);
STANDIN_FAST(tanf);
STANDIN_FAST(expf);
STANDIN_FAST(logf);
STANDIN_FAST(log2f);
STANDIN_FAST(log10f);
STANDIN_FAST(powf);

template <class T> constexpr unsigned standin_is_pointer = 0;
template <class T> constexpr unsigned standin_is_pointer<T *> = 1;

template <auto kernel, class = decltype(kernel)> struct standin_entry;
template <auto kernel, class... P> struct standin_entry<kernel, void (*)(P...)> {
    static void call(void *const *arguments)
    {
        struct in_order { /* braces evaluate from left to right */
            in_order(P... values)
            {
                kernel(values...);
            }
        } once{*(P *)*arguments++...};
    }
    static constexpr standin_kernel describe(const char *name, unsigned most_threads)
    {
        return {name, most_threads, sizeof...(P), {{sizeof(P), standin_is_pointer<P>}...}, call};
    }
};
