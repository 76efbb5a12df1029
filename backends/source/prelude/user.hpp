/* The user's source follows. In C, these keywords of C++ are ordinary names. The prefix is
 * TONN_WORD_PREFIX of ../cxx.h. */
#define catch tonn_word_catch
#define char8_t tonn_word_char8_t
#define class tonn_word_class
#define concept tonn_word_concept
#define consteval tonn_word_consteval
#define constinit tonn_word_constinit
#define delete tonn_word_delete
#define explicit tonn_word_explicit
#define export tonn_word_export
#define friend tonn_word_friend
#define mutable tonn_word_mutable
#define new tonn_word_new
#define operator tonn_word_operator
#define protected tonn_word_protected
#define public tonn_word_public
#define requires tonn_word_requires
#define template tonn_word_template
#define this tonn_word_this
#define throw tonn_word_throw
#define try tonn_word_try
#define typeid tonn_word_typeid
#define typename tonn_word_typename
#define using tonn_word_using
#define virtual tonn_word_virtual

/* NVRTC lacks these. */
#define _Bool bool
#define _Static_assert static_assert
#define __typeof__(value) tonn_unreferenced<decltype(value)>

/* NVRTC has macros of these names. */
#undef alloca
#undef assert
#undef offsetof
#undef va_arg
#undef va_copy
#undef va_end
#undef va_start

/* A header that the host shares must take the same branches as on OpenCL. */
#undef __cplusplus
#undef __clang__
#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300

/* In this namespace the user's names hide the vendor's and the prelude's. ../cxx.c closes it. */
namespace tonn::tonn_user {
