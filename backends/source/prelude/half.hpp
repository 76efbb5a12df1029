/* half, which only some of the compilers have. Arithmetic is done in float and then rounded, which
 * gives the same result as doing it in half. */
namespace tonn {

enum rounding { TO_NEAREST, TO_ZERO, UPWARD, DOWNWARD };

inline ushort round_to_half(double x, rounding mode)
{
    ulong bits = bit_cast<ulong>(x), fraction = bits & 0xfffffffffffffUL;
    uint sign = bits >> 48 & 0x8000;
    int exponent = int(bits >> 52 & 0x7ff) - 1023;
    bool is_away = mode == (sign ? DOWNWARD : UPWARD);
    if (exponent == 1024)
        return sign | (fraction ? 0x7e00 : 0x7c00);
    if (exponent > 15)
        return sign | (mode == TO_NEAREST || is_away ? 0x7c00 : 0x7bff);
    if (exponent < -25)
        return sign | (is_away && x != 0);
    /* A carry out of the fraction raises the exponent, up to that of infinity. */
    int shift = exponent < -14 ? 28 - exponent : 42;
    fraction |= 1UL << 52;
    uint kept = uint(fraction >> shift) + (exponent < -14 ? 0 : (exponent + 14) << 10);
    ulong rest = fraction & ((1UL << shift) - 1), tie = 1UL << (shift - 1);
    return sign | (kept + (mode == TO_NEAREST ? rest + (kept & 1) > tie : is_away && rest));
}

#ifndef TONN_CONVERTS_HALF
inline ushort tonn_float_to_half(float x) { return round_to_half(x, TO_NEAREST); }
inline float tonn_half_to_float(ushort bits)
{
    uint rest = bits & 0x7fff;
    float size = rest < 0x400 ? rest * 0x1p-24f
                              : bit_cast<float>((rest << 13) + (rest < 0x7c00 ? 112 << 23 : 224 << 23));
    return bits >> 15 ? -size : size;
}
#endif

/* It becomes an integer only by a cast. Otherwise `x > 0 ? x : 0` would be ambiguous. */
struct half {
    ushort tonn_bits;

    half() = default;
    template <class T, only_if<number<T>::rank != NO_NUMBER> = 0>
    half(T x)
        : tonn_bits(number<T>::rank == DOUBLE ? round_to_half(double(x), TO_NEAREST)
                                              : tonn_float_to_half(float(x)))
    {
    }
    template <class T, only_if<(number<T>::rank > HALF)> = 0> operator T() const
    {
        return tonn_half_to_float(tonn_bits);
    }
    template <class T, only_if<number<T>::rank == INTEGER, long> = 0> explicit operator T() const
    {
        return T(tonn_half_to_float(tonn_bits));
    }
    explicit operator bool() const { return tonn_bits & 0x7fff; }
};

inline half operator""h(long double x) { return double(x); }

template <class A, class B>
using with_half = only_if<(number<A>::rank == HALF && number<B>::rank) ||
                              (number<B>::rank == HALF && number<A>::rank),
                          higher<A, B>>;

#define TONN_HALF_ARITHMETIC(op)                                                                   \
    template <class A, class B, class R = with_half<A, B>> R operator op(A a, B b)                 \
    {                                                                                              \
        return R(wide<R>(R(a)) op wide<R>(R(b)));                                                  \
    }                                                                                              \
    template <class A, class B, class = with_half<A, B>> A &operator op##=(A &a, B b)              \
    {                                                                                              \
        return a = A(a op b);                                                                      \
    }
#define TONN_HALF_COMPARISON(op)                                                                   \
    template <class A, class B, class R = with_half<A, B>> bool operator op(A a, B b)              \
    {                                                                                              \
        return wide<R>(R(a)) op wide<R>(R(b));                                                     \
    }
#define TONN_HALF_STEP(op, by)                                                                     \
    inline half &operator op(half &x) { return x += by; }                                          \
    inline half operator op(half &x, int)                                                          \
    {                                                                                              \
        half before = x;                                                                           \
        x += by;                                                                                   \
        return before;                                                                             \
    }
TONN_HALF_ARITHMETIC(+)
TONN_HALF_ARITHMETIC(-)
TONN_HALF_ARITHMETIC(*)
TONN_HALF_ARITHMETIC(/)
TONN_HALF_COMPARISON(==)
TONN_HALF_COMPARISON(!=)
TONN_HALF_COMPARISON(<)
TONN_HALF_COMPARISON(<=)
TONN_HALF_COMPARISON(>)
TONN_HALF_COMPARISON(>=)
TONN_HALF_STEP(++, 1)
TONN_HALF_STEP(--, -1)
inline half operator+(half x) { return x; }
inline half operator-(half x) { return bit_cast<half>(ushort(x.tonn_bits ^ 0x8000)); }

inline float vload_half(size_t index, const half *p) { return p[index]; }
template <class T> void vstore_half(T x, size_t index, half *p) { p[index] = real<T>(x); }
template <class T> void vstore_half_rte(T x, size_t index, half *p) { vstore_half(x, index, p); }
#define TONN_STORE_HALF(name, mode)                                                                \
    template <class T> void name(T x, size_t index, half *p)                                       \
    {                                                                                              \
        p[index].tonn_bits = round_to_half(real<T>(x), mode);                                      \
    }
TONN_STORE_HALF(vstore_half_rtz, TO_ZERO)
TONN_STORE_HALF(vstore_half_rtp, UPWARD)
TONN_STORE_HALF(vstore_half_rtn, DOWNWARD)

} // namespace tonn
