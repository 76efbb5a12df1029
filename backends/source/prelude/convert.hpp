/* as_TYPE and convert_TYPE. */
namespace tonn {

/* The least power of two that an integer type cannot hold. */
template <class T, class W> constexpr W past_most() { return W(limits<T>::most / 2 + 1) * 2; }

template <class To, bool saturates, rounding mode, class From> To to_integer(From from)
{
    if constexpr (number<From>::rank == INTEGER) {
        return saturates ? saturate<To>(plain<From>(from)) : To(from);
    } else {
        typedef limits<To> range;
        wide<From> x = from;
        x = mode == TO_NEAREST ? rint(x) : mode == UPWARD ? ceil(x) : mode == DOWNWARD ? floor(x) : x;
        if (saturates && !(x > range::least))
            return x != x ? To(0) : To(range::least);
        return saturates && x >= past_most<To, wide<From>>() ? To(range::most) : To(x);
    }
}

/* Rounds to the nearest, and takes a step back if that went the wrong way. */
template <class To, rounding mode, class From> To to_real(From from)
{
    plain<From> x = from;
    To nearest = To(x);
    if (mode == TO_NEAREST)
        return nearest;
    bool is_above, is_below;
    if constexpr (number<From>::rank == INTEGER && sizeof x == 8 && sizeof nearest > 2) {
        is_above = nearest >= past_most<plain<From>, To>() || plain<From>(nearest) > x;
        is_below = !is_above && plain<From>(nearest) < x;
    } else {
        is_above = double(nearest) > double(x);
        is_below = double(nearest) < double(x);
    }
    if (is_above && (mode == DOWNWARD || (mode == TO_ZERO && x > 0)))
        return nextafter(nearest, To(-INFINITY));
    if (is_below && (mode == UPWARD || (mode == TO_ZERO && x < 0)))
        return nextafter(nearest, To(INFINITY));
    return nearest;
}

#define TONN_CONVERT(T, name, mode, function, ...)                                                 \
    template <class From> plain<T> name(From x) { return function<__VA_ARGS__, mode>(x); }
#define TONN_ROUNDINGS(T, name, usual, ...)                                                        \
    TONN_CONVERT(T, name, usual, __VA_ARGS__)                                                      \
    TONN_CONVERT(T, name##_rte, TO_NEAREST, __VA_ARGS__)                                           \
    TONN_CONVERT(T, name##_rtz, TO_ZERO, __VA_ARGS__)                                              \
    TONN_CONVERT(T, name##_rtp, UPWARD, __VA_ARGS__)                                               \
    TONN_CONVERT(T, name##_rtn, DOWNWARD, __VA_ARGS__)
#define TONN_AS(T)                                                                                 \
    template <class From> plain<T> as_##T(From x) { return bit_cast<T>(plain<From>(x)); }
#define TONN_TO_INTEGER(T)                                                                         \
    TONN_AS(T)                                                                                     \
    TONN_ROUNDINGS(T, convert_##T, TO_ZERO, to_integer, plain<T>, false)                           \
    TONN_ROUNDINGS(T, convert_##T##_sat, TO_ZERO, to_integer, plain<T>, true)
#define TONN_TO_REAL(T) TONN_AS(T) TONN_ROUNDINGS(T, convert_##T, TO_NEAREST, to_real, T)

TONN_TO_INTEGER(char) TONN_TO_INTEGER(uchar) TONN_TO_INTEGER(short) TONN_TO_INTEGER(ushort)
TONN_TO_INTEGER(int) TONN_TO_INTEGER(uint) TONN_TO_INTEGER(long) TONN_TO_INTEGER(ulong)
TONN_TO_REAL(half) TONN_TO_REAL(float) TONN_TO_REAL(double)

} // namespace tonn
