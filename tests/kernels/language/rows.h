/* Each row has a call in the kernel language, and the same in plain C. functions.cl evaluates the
 * first, and functions.c the second. Laid out by hand. */
/* clang-format off */

/* In C, x, y and z are doubles, and y < z. */
#define SAME(ROW, call) ROW(call, call)
#define REAL_ROWS(ROW)                                                                             \
    SAME(ROW, acos(x)) SAME(ROW, acosh(z)) SAME(ROW, asin(x)) SAME(ROW, asinh(x))                  \
    SAME(ROW, atan(x)) SAME(ROW, atanh(x)) SAME(ROW, atan2(x, y)) SAME(ROW, cbrt(x))               \
    SAME(ROW, ceil(x)) SAME(ROW, floor(x)) SAME(ROW, rint(x)) SAME(ROW, round(x))                  \
    SAME(ROW, trunc(x)) SAME(ROW, cos(x)) SAME(ROW, cosh(x)) SAME(ROW, sin(x)) SAME(ROW, sinh(x))  \
    SAME(ROW, tan(x)) SAME(ROW, tanh(x)) SAME(ROW, erf(x)) SAME(ROW, erfc(x)) SAME(ROW, exp(x))    \
    SAME(ROW, exp2(x)) SAME(ROW, expm1(x)) SAME(ROW, log(z)) SAME(ROW, log2(z))                    \
    SAME(ROW, log10(z)) SAME(ROW, log1p(z)) SAME(ROW, logb(z)) SAME(ROW, ilogb(z))                 \
    SAME(ROW, lgamma(z)) SAME(ROW, tgamma(z)) SAME(ROW, sqrt(x)) SAME(ROW, pow(z, x))              \
    SAME(ROW, fabs(x)) SAME(ROW, copysign(y, x)) SAME(ROW, fdim(x, y)) SAME(ROW, fmax(x, y))       \
    SAME(ROW, fmin(x, y)) SAME(ROW, fmod(x, y)) SAME(ROW, remainder(x, y)) SAME(ROW, hypot(x, y))  \
    SAME(ROW, fma(x, y, z)) SAME(ROW, ldexp(x, 3))                                                 \
    ROW(sinpi(x), sin(M_PI * x)) ROW(cospi(x), cos(M_PI * x)) ROW(tanpi(y), tan(M_PI * y))         \
    ROW(acospi(x), acos(x) / M_PI) ROW(asinpi(x), asin(x) / M_PI) ROW(atanpi(x), atan(x) / M_PI)   \
    ROW(atan2pi(x, y), atan2(x, y) / M_PI) ROW(exp10(x), pow(10, x)) ROW(rsqrt(z), 1 / sqrt(z))    \
    ROW(powr(x, z), x < 0 ? NAN : pow(x, z)) ROW(pown(x, 3), x * x * x) ROW(rootn(x, 3), cbrt(x))  \
    ROW(maxmag(x, y), fabs(y) > fabs(x) || x != x ? y : x)                                         \
    ROW(minmag(x, y), fabs(y) < fabs(x) || x != x ? y : x)                                         \
    ROW(nextafter(y, z) > y, 1) ROW(nextafter(y, y - 1) < y, 1)                                    \
    ROW(mad(x, y, z), x * y + z) ROW(mix(y, z, y * 0 + 0.25f), y + (z - y) / 4)                    \
    ROW(min(y, z), y) ROW(max(y, z), z) ROW(clamp(x, y, z), fmin(fmax(x, y), z))                   \
    ROW(degrees(x), x * 180 / M_PI) ROW(radians(x), x * M_PI / 180)                                \
    ROW(sign(x), (x > 0) - (x < 0)) ROW(step(y, x), !(x < y))                                      \
    ROW(smoothstep(y, z, y + (z - y) / 4), 0.15625)                                                \
    ROW(isnan(x), x != x) ROW(isinf(x), !!isinf(x)) ROW(isfinite(x), !!isfinite(x))                \
    ROW(isnormal(x), !!isnormal(x)) ROW(signbit(y), y < 0) ROW(isequal(x, y), x == y)              \
    ROW(isnotequal(x, y), x != y) ROW(isgreater(x, y), x > y) ROW(isgreaterequal(x, y), x >= y)    \
    ROW(isless(x, y), x < y) ROW(islessequal(x, y), x <= y)                                        \
    ROW(islessgreater(x, y), x < y || x > y) ROW(isordered(x, y), x == x)                          \
    ROW(isunordered(x, y), x != x)

/* These take only floats, and are less exact. */
#define BOTH(ROW, name, arguments, in_c) ROW(native_##name arguments, in_c) ROW(half_##name arguments, in_c)
#define QUICK_ROWS(ROW)                                                                            \
    BOTH(ROW, cos, (y), cos(y)) BOTH(ROW, sin, (y), sin(y)) BOTH(ROW, tan, (y), tan(y))            \
    BOTH(ROW, exp, (y), exp(y)) BOTH(ROW, exp2, (y), exp2(y)) BOTH(ROW, exp10, (y), pow(10, y))    \
    BOTH(ROW, log, (z), log(z)) BOTH(ROW, log2, (z), log2(z)) BOTH(ROW, log10, (z), log10(z))      \
    BOTH(ROW, powr, (z, y), pow(z, y)) BOTH(ROW, divide, (y, z), y / z)                            \
    BOTH(ROW, recip, (z), 1 / z) BOTH(ROW, sqrt, (z), sqrt(z)) BOTH(ROW, rsqrt, (z), 1 / sqrt(z))

/* In C, x, y and z have 128 bits, and the result is cut to the type `t`. */
#define INTEGER_ROWS(ROW)                                                                          \
    ROW(abs(x), x < 0 ? -x : x) ROW(abs_diff(x, y), x < y ? y - x : x - y)                         \
    ROW(add_sat(x, y), fit(t, x + y)) ROW(sub_sat(x, y), fit(t, x - y))                            \
    ROW(hadd(x, y), (x + y) >> 1) ROW(rhadd(x, y), (x + y + 1) >> 1)                               \
    ROW(min(x, y), x < y ? x : y) ROW(max(x, y), x < y ? y : x)                                    \
    ROW(clamp(x, min(y, z), max(y, z)), (x < y) != (x < z) ? x : (x < y) == (y < z) ? y : z)       \
    ROW(mul_hi(x, y), high_half(t, x, y)) ROW(mad_hi(x, y, z), high_half(t, x, y) + z)             \
    ROW(mad_sat(x, y, z), fit(t, capped_product(x, y) + z))                                        \
    ROW(clz(x), leading_zeros(t, x)) ROW(popcount(x), ones(t, x))                                  \
    ROW(rotate(x, y), rotated(t, x, y)) ROW(select(x, y, z), z ? y : x)                            \
    ROW(bitselect(x, y, z), (x & ~z) | (y & z))
