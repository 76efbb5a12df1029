/* Compares the built-in functions with plain C, on the rows of rows.h. */
#include <math.h>
#include <string.h>

#include "kernels/language/rows.h"
#include "kernels/language/sources.h"
#include "support/pattern.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

#define NAME(call, in_c) #call,
#define IN_C(call, in_c) in_c,

/* Runs a kernel on `count` triples, and returns its output. */
static const void *evaluate(const fixture *f, tonn_program *program, const char *kernel,
                            const void *in, size_t in_bytes, size_t count, size_t out_bytes)
{
    tonn_buffer out = new_buffer(f->stream, out_bytes);
    CHECK_OK(tonn_run(f->stream, program, kernel, GRID(.global = {count}),
                      ARGS(BUFFER(out), BUFFER(new_buffer_of(f->stream, in, in_bytes)))));
    return read_back(f->stream, out, out_bytes);
}

static void check_near(const char *call, const float *in, double actual, double expected,
                       double tolerance)
{
    if (!(actual == expected || (isnan(actual) && isnan(expected)) ||
          (isfinite(expected) && fabs(actual - expected) <= tolerance * fmax(fabs(expected), 0.1))))
        FAIL("%s is %.17g, and should be %.17g, for x = %g, y = %g, z = %g", call, actual, expected,
             in[0], in[1], in[2]);
}

static void check_reals(const fixture *f, tonn_program *program)
{
    static const char *const calls[] = {REAL_ROWS(NAME) QUICK_ROWS(NAME)};
    static const size_t exact_count = COUNT(((const char *[]){REAL_ROWS(NAME)}));
    static const float in[][3] = {{0.3F, 0.7F, 1.9F},  {-0.8F, -0.6F, 3.2F},  {2.5F, 1.25F, 7.5F},
                                  {-3.5F, 0.4F, 1.1F}, {0, -1.2F, 2.7F},      {0.7F, 0.7F, 4},
                                  {NAN, -0.3F, 1.5F},  {INFINITY, 0.9F, 2.2F}};
    const size_t count = COUNT(in), results = count * COUNT(calls);
    const float *floats = evaluate(f, program, "floats", in, sizeof in, count, 4 * results);
    const bool has_doubles =
        tonn_run(f->stream, program, "doubles", GRID(.global = {0}),
                 ARGS(BUFFER((tonn_buffer){0}), BUFFER((tonn_buffer){0}))) == TONN_OK;
    CHECK(has_doubles || strcmp(f->info.backend, "opencl") == 0);
    const double *doubles =
        has_doubles ? evaluate(f, program, "doubles", in, sizeof in, count, 8 * results) : NULL;
    for (size_t i = 0; i < count; i++) {
        const double x = in[i][0], y = in[i][1], z = in[i][2];
        const double expected[] = {REAL_ROWS(IN_C) QUICK_ROWS(IN_C)};
        for (size_t row = 0; row < COUNT(calls); row++) {
            check_near(calls[row], in[i], floats[row * count + i], expected[row],
                       row < exact_count ? 1e-5 : 2e-3);
            if (doubles && row < exact_count)
                check_near(calls[row], in[i], doubles[row * count + i], expected[row], 1e-13);
        }
    }
}

typedef struct type {
    int bits;
    bool is_signed;
} type;

static wide unsigned_bits(type t, wide x)
{
    return x & (((wide)1 << t.bits) - 1);
}

static wide cut(type t, wide x)
{
    x = unsigned_bits(t, x);
    return t.is_signed && x >> (t.bits - 1) ? x - ((wide)1 << t.bits) : x;
}

static wide fit(type t, wide x)
{
    const wide most = ((wide)1 << (t.bits - t.is_signed)) - 1, least = t.is_signed ? -most - 1 : 0;
    return x < least ? least : x > most ? most : x;
}

static wide high_half(type t, wide x, wide y)
{
    return (wide)((unsigned_wide)x * (unsigned_wide)y >> t.bits);
}

/* Only two large ulongs overflow, and their product is far out of range anyway. */
static wide capped_product(wide x, wide y)
{
    return x >> 63 > 0 && y >> 32 > 0 ? x << 32 : y >> 63 > 0 && x >> 32 > 0 ? y << 32 : x * y;
}

static wide leading_zeros(type t, wide x)
{
    int count = t.bits;
    for (x = unsigned_bits(t, x); x; x >>= 1)
        count--;
    return count;
}

static wide ones(type t, wide x)
{
    return __builtin_popcountll((uint64_t)unsigned_bits(t, x));
}

static wide rotated(type t, wide x, wide by)
{
    const wide shifted = unsigned_bits(t, x) << (int)(by & (t.bits - 1));
    return shifted | shifted >> t.bits;
}

/* Every triple of these values, cut to each type. */
static void check_integers(const fixture *f, tonn_program *program)
{
    static const char *const calls[] = {INTEGER_ROWS(NAME)};
    static const int64_t values[] = {
        0, 1, -1, 37, -128, 0x7fff, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX, 0x123456789abcdef};
    enum {
        N = COUNT(values),
        TRIPLES = N * N * N,
        TYPES = 8
    };
    int64_t(*in)[3] = case_memory(TRIPLES * sizeof *in);
    for (size_t i = 0; i < TRIPLES; i++)
        memcpy(in[i], (int64_t[]){values[i % N], values[i / N % N], values[i / N / N]}, sizeof *in);
    const int64_t *out = evaluate(f, program, "integers", in, TRIPLES * sizeof *in, TRIPLES,
                                  sizeof *out * TYPES * COUNT(calls) * TRIPLES);
    for (size_t kind = 0; kind < TYPES; kind++) {
        const type t = {8 << kind / 2, kind % 2 == 0};
        for (size_t i = 0; i < TRIPLES; i++) {
            const wide x = cut(t, in[i][0]), y = cut(t, in[i][1]), z = cut(t, in[i][2]);
            const wide expected[] = {INTEGER_ROWS(IN_C)};
            for (size_t row = 0; row < COUNT(calls); row++) {
                const int64_t actual = out[(kind * COUNT(calls) + row) * TRIPLES + i];
                if (cut(t, actual) != cut(t, expected[row]))
                    FAIL("%s is %lld, and should be %lld, for %s%d x = %lld, y = %lld, z = %lld",
                         calls[row], (long long)actual, (long long)cut(t, expected[row]),
                         t.is_signed ? "int" : "uint", t.bits, (long long)x, (long long)y,
                         (long long)z);
            }
        }
    }
}

/* For the bits of infinity, this gives 65536, which is where the next half would be. */
static float half_value(unsigned bits)
{
    return ldexpf((float)(bits < 0x400 ? 2 * bits : 0x400 + bits % 0x400),
                  (int)(bits / 0x400) - 25);
}

/* Every finite half of either sign, and three points between it and the next. */
static void check_halves(const fixture *f, tonn_program *program)
{
    enum {
        INFINITE = 0x7c00,
        EACH_SIGN = 4 * INFINITE,
        POINTS = 2 * EACH_SIGN,
        MODES = 5
    };
    float *in = case_memory(POINTS * sizeof *in);
    for (unsigned i = 0; i < EACH_SIGN; i++) {
        in[i] =
            half_value(i / 4) + (half_value(i / 4 + 1) - half_value(i / 4)) * (float)(i % 4) / 4;
        in[EACH_SIGN + i] = -in[i];
    }
    const size_t stored_bytes = sizeof(uint16_t) * MODES * POINTS;
    tonn_buffer stored = new_buffer(f->stream, stored_bytes);
    tonn_buffer loaded = new_buffer(f->stream, POINTS * sizeof *in);
    CHECK_OK(tonn_run(f->stream, program, "halves", GRID(.global = {POINTS}),
                      ARGS(BUFFER(stored), BUFFER(loaded),
                           BUFFER(new_buffer_of(f->stream, in, POINTS * sizeof *in)))));
    const uint16_t *bits = (const void *)read_back(f->stream, stored, stored_bytes);
    const float *back = (const void *)read_back(f->stream, loaded, POINTS * sizeof *in);
    for (unsigned i = 0; i < POINTS; i++) {
        const bool is_negative = i >= EACH_SIGN;
        const unsigned inner = i % EACH_SIGN / 4, outer = inner + (i % 4 != 0);
        const unsigned nearest = i % 4 + inner % 2 > 2 ? outer : inner;
        const unsigned expected[MODES] = {nearest, nearest, inner, is_negative ? inner : outer,
                                          is_negative ? outer : inner};
        for (unsigned mode = 0; mode < MODES; mode++)
            if (bits[MODES * i + mode] != (expected[mode] | (is_negative ? 0x8000U : 0)))
                FAIL("store %u of %a gives the half 0x%04x", mode, in[i], bits[MODES * i + mode]);
        CHECK(back[i] == copysignf(nearest == INFINITE ? INFINITY : half_value(nearest), in[i]));
    }
}

CASE(language, functions_match_c)
{
    fixture f = open_target("");
    tonn_program *program = must_compile(&f, language_functions);
    check_reals(&f, program);
    check_integers(&f, program);
    check_halves(&f, program);
}
