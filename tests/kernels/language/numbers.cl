/* Constants, conversions, half, and the functions that rows.h cannot hold. One work-item runs it. */
#define NEAR(a, b) (fabs((a) - (b)) < 1e-6f)

void check_constants(__global int *outcome)
{
    CHECK(CHAR_BIT == 8 && CHAR_MIN == -128 && CHAR_MAX == 127 && UCHAR_MAX == 255);
    CHECK(SCHAR_MIN == -128 && SHRT_MIN == -32768 && SHRT_MAX == 32767 && USHRT_MAX == 65535);
    CHECK(INT_MAX == ~INT_MIN && UINT_MAX == ~0u && LONG_MAX == ~LONG_MIN && ULONG_MAX == ~0ul);
    CHECK(as_uint(FLT_MAX) == 0x7f7fffff && as_uint(FLT_MIN) == 0x800000 && MAXFLOAT == FLT_MAX);
    CHECK(as_uint(1 + FLT_EPSILON) == 0x3f800001 && FLT_MANT_DIG == 24 && FLT_MAX_EXP == 128);
    CHECK(as_uint(INFINITY) == 0x7f800000 && HUGE_VALF == INFINITY && isnan(NAN) && isnan(nan(0u)));
    CHECK(NEAR(M_PI_F, acos(-1.0f)) && M_PI_2_F == M_PI_F / 2 && M_PI_4_F == M_PI_F / 4);
    CHECK(NEAR(M_1_PI_F * M_PI_F, 1) && NEAR(M_2_PI_F * M_PI_F, 2) && NEAR(M_E_F, exp(1.0f)));
    CHECK(NEAR(M_LN2_F, log(2.0f)) && NEAR(M_LOG2E_F * M_LN2_F, 1) && NEAR(M_LN10_F, log(10.0f)));
    CHECK(NEAR(M_LOG10E_F * M_LN10_F, 1) && NEAR(M_2_SQRTPI_F * sqrt(M_PI_F), 2));
    CHECK(NEAR(M_SQRT2_F, sqrt(2.0f)) && M_SQRT1_2_F == M_SQRT2_F / 2);
#ifdef cl_khr_fp64
    CHECK(as_ulong(M_PI) == 0x400921fb54442d18 && as_ulong(DBL_MAX) == 0x7fefffffffffffff);
    CHECK(as_long(DBL_MIN) == 1L << 52 && as_long(1 + DBL_EPSILON) == as_long(1.0) + 1);
#endif
}

void check_conversions(__global int *outcome, int one)
{
    float x = 2.5f * one;
    CHECK(convert_int(x) == 2 && convert_int_rte(x) == 2 && convert_int_rte(x + 1) == 4);
    CHECK(convert_long_rtz(-x) == -2 && convert_short_rtp(x) == 3 && convert_char_rtn(-x) == -3);
    CHECK(convert_uchar_sat(-x) == 0 && convert_uchar_sat_rtp(x * 102.1f) == 255);
    CHECK(convert_int_sat(x * 1e30f) == INT_MAX && convert_long_sat(x * -1e30f) == LONG_MIN);
    CHECK(convert_uint_sat(0x1p32f * one) == UINT_MAX && convert_int_sat(NAN * one) == 0);
    CHECK(convert_char_sat(200 * one) == 127 && convert_char(200 * one) == -56);
    CHECK(convert_ushort_sat(-one) == 0 && convert_int_sat(UINT_MAX * one) == INT_MAX);
    CHECK(convert_ulong_sat(-one) == 0 && convert_short_sat(LONG_MIN * one) == SHRT_MIN);

    int odd = 0x1000001 * one; /* between two floats */
    CHECK(convert_float(odd) == 0x1p24f && convert_float_rtp(odd) == 0x1p24f + 2);
    CHECK(convert_float_rtz(-odd - 2) == -0x1p24f - 2 && convert_float_rtn(-odd) == -0x1p24f - 2);
    CHECK(convert_float_rtz(ULONG_MAX * one) == 0x1.fffffep63f);
#ifdef cl_khr_fp64
    CHECK(convert_float_rtz(1e300 * one) == FLT_MAX && convert_float_rtn(0.1 * one) < 0.1);
    CHECK(convert_double_rtn(LONG_MAX * one) < 0x1p63 && as_double(as_long(0.1 * one)) == 0.1);
#endif
    CHECK(as_int(-0.0f * one) == INT_MIN && as_float(0x40200000 * one) == x);
    CHECK(as_uchar((char)-one) == 255 && as_short((ushort)-one) == -1);
}

void check_functions(__global int *outcome, int one)
{
    CHECK(abs(-one) - 2 > 0 && sizeof(abs((char)one)) == 1);
    CHECK(min(get_global_size(0), (size_t)9) == 1 && max(get_global_id(0), sizeof one) == 4);
    CHECK(upsample((char)-one, (uchar)2) == -254 && upsample((uint)one, 2u) == 0x100000002);
    CHECK(mul24(-3, 5 * one) == -15 && mad24(3u, 5u * one, 1u) == 16 && any(-one) && !all(one));
    CHECK(select(1.0f, 2.0f, one) == 2 && bitselect(1.0f, -2.0f, -0.0f * one) == -1);

    float x = -2.25f * one, other;
    int exponent;
    CHECK(fract(x, &other) == 0.75f && other == -3 && fract(x * 1e-20f, &other) < 1);
    CHECK(modf(x, &other) == -0.25f && other == -2);
    CHECK(frexp(x, &exponent) == -0.5625f && exponent == 2);
    CHECK(NEAR(sincos(x, &other), sin(x)) && NEAR(other, cos(x)));
    CHECK(NEAR(pow(x, 2), 5.0625f) && fmax(x, 0) == 0 && ilogb(x * 0) == FP_ILOGB0);
}

void check_half(__global int *outcome, int one)
{
#ifdef cl_khr_fp16
    half x = 2048 * one, table[2] = {1, 0.5h};
    CHECK(sizeof x == 2 && as_ushort(x) == 0x6800 && as_half((ushort)0x3c00) == 1);
    CHECK(x + 1.0f == 2049 && (half)(x + 1) == x && x * table[one] - 24 == 1000 && -x / 2 < 0);
    x /= 1024;
    x++;
    float wide = x;
    wide *= x;
    CHECK(wide == 9 && (int)x == 3 && (x > 0 ? x : 0) == 3 && !(x <= 2) && x && x != table[0]);
    CHECK(sqrt(x * x) == 3 && fma(x, x, x) == 12 && max(x, table[0]) == 3 && isinf(x * HALF_MAX));
    CHECK(convert_half_rtp(2049 * one) == 2050 && convert_uchar_sat(x * 100) == 255);
    CHECK(nextafter(table[0], x) == table[0] + HALF_EPSILON && !isnormal(HALF_MIN / x));
#endif
}

__kernel void run(__global int *outcome, int one)
{
    check_constants(outcome);
    check_conversions(outcome, one);
    check_functions(outcome, one);
    check_half(outcome, one);
}
