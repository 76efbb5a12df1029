/* The types and constants of OpenCL C. The files of this folder are one text, in the order that
 * ../../CMakeLists.txt gives; ../cxx.h says what a backend puts in front of it. The namespace hides
 * a vendor's functions of the same names, whose meanings differ. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wkeyword-macro"
#pragma clang diagnostic ignored "-Wmacro-redefined"
#pragma clang diagnostic ignored "-Wuser-defined-literals"
/* NVRTC lacks these extensions. */
#pragma clang diagnostic error "-Wc99-extensions"
#pragma clang diagnostic ignored "-Wc++20-designator"
#pragma clang diagnostic error "-Wreorder-init-list"
#pragma clang diagnostic error "-Wvla"
#pragma clang diagnostic error "-Wgnu-case-range"
#pragma clang diagnostic error "-Wgnu-conditional-omitted-operand"
#pragma clang diagnostic error "-Wgnu-statement-expression"
#pragma clang diagnostic error "-Wzero-length-array"
#endif

#define TONN_PASTE(a, b) a##b
#define TONN_JOIN(a, b) TONN_PASTE(a, b)
#ifdef __clang__
#define TONN_PRAGMA(text) _Pragma(#text)
#define TONN_REFUSE(why) TONN_PRAGMA(GCC error why)
#else
#define TONN_REFUSE(why) static_assert(false, why);
#endif

#define cl_khr_fp16 1
#define cl_khr_fp64 1
#define cl_khr_byte_addressable_store 1
#define cl_khr_global_int32_base_atomics 1
#define cl_khr_global_int32_extended_atomics 1
#define cl_khr_local_int32_base_atomics 1
#define cl_khr_local_int32_extended_atomics 1
#define __ENDIAN_LITTLE__ 1
#define CLK_LOCAL_MEM_FENCE 1u
#define CLK_GLOBAL_MEM_FENCE 2u
#ifndef NULL
#define NULL 0
#endif

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffu
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define HALF_MAX tonn::half(65504.0f)
#define HALF_MIN tonn::half(0x1p-14f)
#define HALF_EPSILON tonn::half(0x1p-10f)
#define FLT_RADIX 2
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_EXP 128
#define FLT_MIN_EXP (-125)
#define FLT_MAX_10_EXP 38
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_EXP 1024
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_10_EXP 308
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define MAXFLOAT FLT_MAX
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#ifdef __clang__
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#else
#define INFINITY __INFINITY__
#define NAN __NAN__
#endif
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
#define M_E_F ((float)M_E)
#define M_LOG2E_F ((float)M_LOG2E)
#define M_LOG10E_F ((float)M_LOG10E)
#define M_LN2_F ((float)M_LN2)
#define M_LN10_F ((float)M_LN10)
#define M_PI_F ((float)M_PI)
#define M_PI_2_F ((float)M_PI_2)
#define M_PI_4_F ((float)M_PI_4)
#define M_1_PI_F ((float)M_1_PI)
#define M_2_PI_F ((float)M_2_PI)
#define M_2_SQRTPI_F ((float)M_2_SQRTPI)
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2_F ((float)M_SQRT1_2)

namespace tonn {

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef uint cl_mem_fence_flags;
/* OpenCL has no long long. Using it here lets a signature tell these types from long. */
typedef unsigned long long size_t, uintptr_t;
typedef long long ptrdiff_t, intptr_t;
struct half;

template <bool is_first, class A, class B> struct choice { typedef A type; };
template <class A, class B> struct choice<false, A, B> { typedef B type; };
template <bool is_first, class A, class B> using either = typename choice<is_first, A, B>::type;

template <bool is_allowed, class T> struct allowed {};
template <class T> struct allowed<true, T> { typedef T type; };
template <bool is_allowed, class T = int> using only_if = typename allowed<is_allowed, T>::type;

template <class T> struct tonn_referred { typedef T type; };
template <class T> struct tonn_referred<T &> { typedef T type; };
template <class T> using tonn_unreferenced = typename tonn_referred<T>::type;
template <class T> using tonn_literal = T; /* see ../idioms.h */

/* C converts a label to the type of its switch, where NVRTC refuses one that does not fit. No
 * operator that a label may hold binds less tightly than ||, except ?:, which still works. */
struct tonn_label {
    unsigned long tonn_bits;
    template <class T> constexpr operator T() const { return T(tonn_bits); }
};
struct tonn_case {
    constexpr tonn_label operator||(unsigned long bits) const { return {bits}; }
};
#define case case tonn_case() ||

template <class A, class B> struct is_same { enum { value = 0 }; };
template <class A> struct is_same<A, A> { enum { value = 1 }; };

/* In the order of C's arithmetic conversions. */
constexpr int NO_NUMBER = 0, INTEGER = 1, HALF = 2, FLOAT = 3, DOUBLE = 4;

/* `type` is the type that C would see, where enumerators and comparisons are ints. `wide` is what
 * it is computed in. */
template <class T> struct number {
    static constexpr int rank = __is_enum(T) ? INTEGER : NO_NUMBER;
    typedef either<__is_enum(T), int, T> type, wide;
    typedef uint unsigned_type;
};
#define TONN_NUMBER(T, its_rank, as, computed_in, bits)                                            \
    template <> struct number<T> {                                                                 \
        static constexpr int rank = its_rank;                                                      \
        typedef as type;                                                                           \
        typedef computed_in wide;                                                                  \
        typedef bits unsigned_type;                                                                \
    };
TONN_NUMBER(bool, INTEGER, int, int, uint)
TONN_NUMBER(char, INTEGER, signed char, int, uchar)
TONN_NUMBER(signed char, INTEGER, signed char, int, uchar)
TONN_NUMBER(uchar, INTEGER, uchar, uint, uchar)
TONN_NUMBER(short, INTEGER, short, int, ushort)
TONN_NUMBER(ushort, INTEGER, ushort, uint, ushort)
TONN_NUMBER(int, INTEGER, int, int, uint)
TONN_NUMBER(uint, INTEGER, uint, uint, uint)
TONN_NUMBER(long, INTEGER, long, long, ulong)
TONN_NUMBER(ulong, INTEGER, ulong, ulong, ulong)
TONN_NUMBER(ptrdiff_t, INTEGER, long, long, ulong)
TONN_NUMBER(size_t, INTEGER, ulong, ulong, ulong)
TONN_NUMBER(half, HALF, half, float, ushort)
TONN_NUMBER(float, FLOAT, float, float, uint)
TONN_NUMBER(double, DOUBLE, double, double, ulong)

template <class T> using plain = typename number<T>::type;
template <class T> using wide = typename number<T>::wide;
template <class T> using unsigned_of = typename number<T>::unsigned_type;
template <class A, class B> using higher = either<(number<A>::rank < number<B>::rank), B, A>;

/* The result types of built-in functions. Each refuses the calls that OpenCL finds ambiguous. */
template <class A, class B, class C> struct same_type {
    typedef plain<A> type;
    static_assert(is_same<type, plain<B>>::value && is_same<type, plain<C>>::value,
                  "the arguments of this function must have the same type; add a cast");
};
template <class A, class B, class C> struct integer_type : same_type<A, B, C> {
    static_assert(number<A>::rank == INTEGER, "this function takes integers");
};
template <class A, class B, class C> struct real_type {
    typedef higher<higher<A, B>, C> type;
    template <class T> using raised = either<number<T>::rank == INTEGER, type, T>;
    static_assert(number<type>::rank > INTEGER, "this function takes a half, float or double");
    static_assert(sizeof(same_type<raised<A>, raised<B>, raised<C>>), "");
};
template <class A, class B = A, class C = A> using same = typename same_type<A, B, C>::type;
template <class A, class B = A, class C = A> using integer = typename integer_type<A, B, C>::type;
template <class A, class B = A, class C = A> using real = typename real_type<A, B, C>::type;

template <class To, class From> To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From), "as_TYPE needs a value of the same size");
    union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

} // namespace tonn
