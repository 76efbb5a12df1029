/* The integer functions and the atomics. */
namespace tonn {

#ifdef __clang__
inline int tonn_clz(uint x) { return x ? __builtin_clz(x) : 32; }
inline int tonn_clz(ulong x) { return x ? __builtin_clzl(x) : 64; }
inline int tonn_popcount(uint x) { return __builtin_popcount(x); }
inline int tonn_popcount(ulong x) { return __builtin_popcountl(x); }
inline long tonn_mul_hi(long a, long b) { return __int128(a) * b >> 64; }
inline ulong tonn_mul_hi(ulong a, ulong b) { return (unsigned __int128)a * b >> 64; }
#endif

template <class T> struct limits {
    static constexpr int bits = 8 * sizeof(T);
    static constexpr bool is_signed = T(-1) < 0;
    static constexpr T most = T(ULONG_MAX >> (64 - bits + is_signed));
    static constexpr T least = T(~most);
};
template <class T> using longest = either<limits<T>::is_signed, long, ulong>;
/* The bits of an integer, in a type that is not promoted to int. */
template <class T> wide<unsigned_of<T>> bits_of(T x) { return unsigned_of<T>(x); }

template <class To, class From> To saturate(From x)
{
    if (x < 0)
        return long(x) < long(limits<To>::least) ? To(limits<To>::least) : To(x);
    return ulong(x) > ulong(limits<To>::most) ? To(limits<To>::most) : To(x);
}

/* Each defines a function whose arguments x, y and z have the type T. */
#define TONN_INTEGER_1(name, Result, ...)                                                          \
    template <class A, class T = integer<A>> Result name(A a)                                      \
    {                                                                                              \
        T x = a;                                                                                   \
        __VA_ARGS__;                                                                               \
    }
#define TONN_INTEGER_2(name, Result, ...)                                                          \
    template <class A, class B, class T = integer<A, B>> Result name(A a, B b)                     \
    {                                                                                              \
        T x = a, y = b;                                                                            \
        __VA_ARGS__;                                                                               \
    }
#define TONN_INTEGER_3(name, ...)                                                                  \
    template <class A, class B, class C, class T = integer<A, B, C>> T name(A a, B b, C c)         \
    {                                                                                              \
        T x = a, y = b, z = c;                                                                     \
        __VA_ARGS__;                                                                               \
    }

TONN_INTEGER_1(abs, unsigned_of<T>, return x < 0 ? 0 - bits_of(x) : bits_of(x))
TONN_INTEGER_1(clz, T, return tonn_clz(bits_of(x)) - (sizeof x < 4 ? 32 - limits<T>::bits : 0))
TONN_INTEGER_1(popcount, T, return tonn_popcount(bits_of(x)))
TONN_INTEGER_1(any, int, return x < 0)
TONN_INTEGER_1(all, int, return x < 0)
TONN_INTEGER_2(abs_diff, unsigned_of<T>,
               return x < y ? bits_of(y) - bits_of(x) : bits_of(x) - bits_of(y))
TONN_INTEGER_2(hadd, T, return (x >> 1) + (y >> 1) + (x & y & 1))
TONN_INTEGER_2(rhadd, T, return (x >> 1) + (y >> 1) + ((x | y) & 1))
TONN_INTEGER_2(add_sat, T, T sum = bits_of(x) + bits_of(y);
               return y < 0 ? (sum > x ? T(limits<T>::least) : sum)
                            : (sum < x ? T(limits<T>::most) : sum))
TONN_INTEGER_2(sub_sat, T, T rest = bits_of(x) - bits_of(y);
               return y < 0 ? (rest < x ? T(limits<T>::most) : rest)
                            : (rest > x ? T(limits<T>::least) : rest))
TONN_INTEGER_2(rotate, T, uint mask = limits<T>::bits - 1, by = y & mask;
               return bits_of(x) << by | bits_of(x) >> ((0 - by) & mask))
TONN_INTEGER_2(mul_hi, T, longest<T> p = x, q = y;
               return sizeof x == 8 ? tonn_mul_hi(p, q) : p * q >> limits<T>::bits % 64)
TONN_INTEGER_2(mul24, T, return bits_of(x) * bits_of(y))
TONN_INTEGER_3(mad24, return bits_of(x) * bits_of(y) + bits_of(z))
TONN_INTEGER_3(mad_hi, return bits_of(mul_hi(x, y)) + bits_of(z))

template <class A, class B, class C, class T = integer<A, B, C>> T mad_sat(A a, B b, C c)
{
    longest<T> x = T(a), y = T(b), z = T(c), low = ulong(x) * ulong(y) + ulong(z);
    longest<T> high = tonn_mul_hi(x, y) + (ulong(low) < ulong(z)) - (z < 0);
    if (high == longest<T>(low < 0 ? -1 : 0))
        return saturate<T>(low);
    return high < 0 ? T(limits<T>::least) : T(limits<T>::most);
}

template <class A, class B, class T = integer<A>> auto upsample(A high, B low)
{
    typedef either<sizeof(T) == 1, short, either<sizeof(T) == 2, int, long>> twice;
    return either<limits<T>::is_signed, twice, unsigned_of<twice>>(ulong(high) << limits<T>::bits |
                                                                   unsigned_of<T>(low));
}

#define TONN_ATOMIC(T, prefix, name)                                                               \
    inline T prefix##name(volatile T *p, T x) { return tonn_atomic_##name((T *)p, x); }
#define TONN_ATOMICS(T, prefix)                                                                    \
    TONN_ATOMIC(T, prefix, add)                                                                    \
    TONN_ATOMIC(T, prefix, xchg)                                                                   \
    TONN_ATOMIC(T, prefix, min)                                                                    \
    TONN_ATOMIC(T, prefix, max)                                                                    \
    TONN_ATOMIC(T, prefix, and)                                                                    \
    TONN_ATOMIC(T, prefix, or)                                                                     \
    TONN_ATOMIC(T, prefix, xor)                                                                    \
    inline T prefix##sub(volatile T *p, T x) { return prefix##add(p, T(0u - x)); }                 \
    inline T prefix##inc(volatile T *p) { return prefix##add(p, T(1)); }                           \
    inline T prefix##dec(volatile T *p) { return prefix##add(p, T(-1)); }                          \
    inline T prefix##cmpxchg(volatile T *p, T expected, T x)                                       \
    {                                                                                              \
        return tonn_atomic_cmpxchg((T *)p, expected, x);                                           \
    }
TONN_ATOMICS(int, atomic_)
TONN_ATOMICS(uint, atomic_)
TONN_ATOMICS(int, atom_)
TONN_ATOMICS(uint, atom_)
inline float atomic_xchg(volatile float *p, float x)
{
    return bit_cast<float>(tonn_atomic_xchg((uint *)p, bit_cast<uint>(x)));
}

} // namespace tonn
