/* The floating-point functions, and those that take any kind of number. */
namespace tonn {

/* Each defines a function whose result has the type T. Its arguments x, y and z have the type W,
 * which is float for a half. */
#define TONN_REAL_1(name, Result, ...)                                                             \
    template <class A, class T = real<A>, class W = wide<T>> Result name(A a)                      \
    {                                                                                              \
        W x = a;                                                                                   \
        return Result(__VA_ARGS__);                                                                \
    }
#define TONN_REAL_2(name, Result, ...)                                                             \
    template <class A, class B, class T = real<A, B>, class W = wide<T>> Result name(A a, B b)     \
    {                                                                                              \
        W x = T(a), y = T(b);                                                                      \
        return Result(__VA_ARGS__);                                                                \
    }
#define TONN_REAL_3(name, ...)                                                                     \
    template <class A, class B, class C, class T = real<A, B, C>, class W = wide<T>>               \
    T name(A a, B b, C c)                                                                          \
    {                                                                                              \
        W x = T(a), y = T(b), z = T(c);                                                            \
        return T(__VA_ARGS__);                                                                     \
    }
#define TONN_C(name, ...)                                                                          \
    (sizeof(W) == 8 ? W(TONN_LIBM(name)(__VA_ARGS__)) : W(TONN_LIBM(name##f)(__VA_ARGS__)))
#define TONN_AS_IN_C_1(name) TONN_REAL_1(name, T, TONN_C(name, x))
#define TONN_AS_IN_C_2(name) TONN_REAL_2(name, T, TONN_C(name, x, y))

TONN_AS_IN_C_1(acos) TONN_AS_IN_C_1(acosh) TONN_AS_IN_C_1(asin) TONN_AS_IN_C_1(asinh)
TONN_AS_IN_C_1(atan) TONN_AS_IN_C_1(atanh) TONN_AS_IN_C_1(cbrt) TONN_AS_IN_C_1(ceil)
TONN_AS_IN_C_1(cos) TONN_AS_IN_C_1(cosh) TONN_AS_IN_C_1(erf) TONN_AS_IN_C_1(erfc)
TONN_AS_IN_C_1(exp) TONN_AS_IN_C_1(exp2) TONN_AS_IN_C_1(expm1) TONN_AS_IN_C_1(fabs)
TONN_AS_IN_C_1(floor) TONN_AS_IN_C_1(lgamma) TONN_AS_IN_C_1(log) TONN_AS_IN_C_1(log10)
TONN_AS_IN_C_1(log1p) TONN_AS_IN_C_1(log2) TONN_AS_IN_C_1(logb) TONN_AS_IN_C_1(rint)
TONN_AS_IN_C_1(round) TONN_AS_IN_C_1(sin) TONN_AS_IN_C_1(sinh) TONN_AS_IN_C_1(sqrt)
TONN_AS_IN_C_1(tan) TONN_AS_IN_C_1(tanh) TONN_AS_IN_C_1(tgamma) TONN_AS_IN_C_1(trunc)
TONN_AS_IN_C_2(atan2) TONN_AS_IN_C_2(copysign) TONN_AS_IN_C_2(fdim) TONN_AS_IN_C_2(fmax)
TONN_AS_IN_C_2(fmin) TONN_AS_IN_C_2(fmod) TONN_AS_IN_C_2(hypot) TONN_AS_IN_C_2(pow)
TONN_AS_IN_C_2(remainder)

TONN_REAL_1(isnan, int, x != x)
TONN_REAL_1(isinf, int, fabs(x) == INFINITY)
TONN_REAL_1(isfinite, int, fabs(x) < INFINITY)
TONN_REAL_1(isnormal, int,
            isfinite(x) && fabs(x) >= W(sizeof a == 8 ? DBL_MIN : sizeof a == 4 ? FLT_MIN : 0x1p-14))
TONN_REAL_1(signbit, int, bit_cast<unsigned_of<W>>(x) >> (8 * sizeof x - 1))
TONN_REAL_2(isequal, int, x == y)
TONN_REAL_2(isnotequal, int, x != y)
TONN_REAL_2(isgreater, int, x > y)
TONN_REAL_2(isgreaterequal, int, x >= y)
TONN_REAL_2(isless, int, x < y)
TONN_REAL_2(islessequal, int, x <= y)
TONN_REAL_2(islessgreater, int, x < y || x > y)
TONN_REAL_2(isordered, int, x == x && y == y)
TONN_REAL_2(isunordered, int, x != x || y != y)

/* sin(pi * x) for x in [-1, 1]. The subtraction is exact, so the zeros are too. */
template <class W> W sine_of_half_turns(W x)
{
    return copysign(sin(W(M_PI) * fmin(fabs(x), 1 - fabs(x))), x);
}
TONN_REAL_1(sinpi, T, x == trunc(x) ? x * 0 : sine_of_half_turns(remainder(x, 2)))
TONN_REAL_1(cospi, T, sine_of_half_turns(W(0.5) - fabs(remainder(x, 2))))
TONN_REAL_1(tanpi, T, sinpi(x) / cospi(x))
TONN_REAL_1(acospi, T, acos(x) / W(M_PI))
TONN_REAL_1(asinpi, T, asin(x) / W(M_PI))
TONN_REAL_1(atanpi, T, atan(x) / W(M_PI))
TONN_REAL_2(atan2pi, T, atan2(x, y) / W(M_PI))
TONN_REAL_1(exp10, T, pow(10, x))
TONN_REAL_1(rsqrt, T, sizeof x == 8 ? 1 / sqrt(x) : W(tonn_rsqrt(float(x))))
TONN_REAL_1(ilogb, int, x == 0 ? FP_ILOGB0 : isfinite(x) ? int(logb(x)) : INT_MAX)
TONN_REAL_2(powr, T,
            x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y))
                ? W(NAN)
                : pow(fabs(x), y))
TONN_REAL_2(maxmag, T, fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y))
TONN_REAL_2(minmag, T, fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y))
TONN_REAL_3(fma, sizeof(T) == 2 ? T(double(x) * y + z) : T(TONN_C(fma, x, y, z)))
TONN_REAL_3(mad, x * y + z)

TONN_REAL_1(degrees, T, x * W(180 / M_PI))
TONN_REAL_1(radians, T, x * W(M_PI / 180))
TONN_REAL_1(sign, T, x > 0 ? W(1) : x < 0 ? W(-1) : x == 0 ? x : W(0))
TONN_REAL_2(step, T, y < x ? W(0) : W(1))
TONN_REAL_3(mix, x + (y - x) * z)
TONN_REAL_3(smoothstep, (z = fmin(fmax((z - x) / (y - x), 0), 1), z * z * (3 - 2 * z)))

template <class A, class B, class T = real<A, B>> T nextafter(A a, B b)
{
    T x = a, y = b;
    if (isunordered(x, y) || x == y)
        return x == x ? y : x;
    if (x == 0)
        return copysign(bit_cast<T>(unsigned_of<T>(1)), y);
    return bit_cast<T>(unsigned_of<T>(bit_cast<unsigned_of<T>>(x) + ((x < y) == (x > 0) ? 1 : -1)));
}
template <class A, class T = real<A>, class W = wide<T>> T ldexp(A x, int n)
{
    return TONN_C(ldexp, W(x), n);
}
/* A float cannot hold every int, so the sign comes from n itself. */
template <class A, class T = real<A>, class W = wide<T>> T pown(A x, int n)
{
    W size = pow(fabs(W(x)), n);
    return n & 1 ? copysign(size, W(x)) : size;
}
/* One step of Newton's method makes up for the rounding of 1 / n. */
template <class A, class T = real<A>> T rootn(A x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    double size = fabs(double(x)), root = pow(size, 1.0 / n), error = size / pown(root, n) - 1;
    root += isfinite(error) ? root * error / n : 0;
    return n & 1 ? copysign(root, double(x)) : root;
}

template <class A, class T> T sincos(A x, T *cosine)
{
    *cosine = cos(T(x));
    return sin(T(x));
}
template <class A, class T> T modf(A a, T *whole)
{
    T x = a;
    *whole = trunc(x);
    return copysign(isinf(x) ? T(0) : x - trunc(x), x);
}
template <class A, class T> T fract(A a, T *whole)
{
    T x = a;
    *whole = floor(x);
    if (x == 0 || !isfinite(x))
        return isinf(x) ? copysign(T(0), x) : x;
    return fmin(x - floor(x), nextafter(T(1), 0));
}
template <class A, class T = real<A>> T frexp(A x, int *exponent)
{
    int n = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;
    *exponent = n;
    return ldexp(x, -n);
}
inline float nan(uint code) { return bit_cast<float>(code | 0x7fc00000); }
inline double nan(ulong code) { return bit_cast<double>(code | 0x7ff8000000000000); }

#define TONN_QUICK(name, parameters, ...)                                                          \
    inline float native_##name parameters { return __VA_ARGS__; }                                  \
    inline float half_##name parameters { return __VA_ARGS__; }
#define TONN_QUICK_1(name) TONN_QUICK(name, (float x), TONN_FAST(name##f)(x))
TONN_QUICK_1(cos) TONN_QUICK_1(sin) TONN_QUICK_1(tan) TONN_QUICK_1(exp)
TONN_QUICK_1(log) TONN_QUICK_1(log2) TONN_QUICK_1(log10)
TONN_QUICK(exp2, (float x), TONN_LIBM(exp2f)(x))
TONN_QUICK(exp10, (float x), TONN_FAST(expf)(x * M_LN10_F))
TONN_QUICK(powr, (float x, float y), TONN_FAST(powf)(x, y))
TONN_QUICK(divide, (float x, float y), x / y)
TONN_QUICK(recip, (float x), 1 / x)
TONN_QUICK(sqrt, (float x), TONN_LIBM(sqrtf)(x))
TONN_QUICK(rsqrt, (float x), tonn_rsqrt(x))

template <class A, class B, class T = same<A, B>> T min(A a, B b)
{
    if constexpr (number<T>::rank > INTEGER)
        return fmin(a, b);
    else
        return T(b) < T(a) ? T(b) : T(a);
}
template <class A, class B, class T = same<A, B>> T max(A a, B b)
{
    if constexpr (number<T>::rank > INTEGER)
        return fmax(a, b);
    else
        return T(a) < T(b) ? T(b) : T(a);
}
template <class A, class B, class C, class T = same<A, B, C>> T clamp(A x, B least, C most)
{
    return min(max(x, least), most);
}
template <class A, class B, class C, class T = same<A, B>> T select(A a, B b, C is_b)
{
    return integer<C>(is_b) ? T(b) : T(a);
}
template <class A, class B, class C, class T = same<A, B, C>> T bitselect(A a, B b, C c)
{
    typedef unsigned_of<T> U;
    U mask = bit_cast<U>(T(c));
    return bit_cast<T>(U((bit_cast<U>(T(a)) & ~mask) | (bit_cast<U>(T(b)) & mask)));
}

} // namespace tonn
