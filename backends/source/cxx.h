/* Turns a user's source into C++, for NVRTC, hiprtc or clang. With clang, compile it with
 * -std=c++17 -fsigned-char -fno-strict-aliasing. The text makes some warnings errors, so do not add
 * -w.
 *
 * A backend's own prelude comes first, includes no header, and defines these at global scope:
 *
 * - TONN_KERNEL(k, X, Y, Z), which starts the extern "C" function TONN_JOIN(tonn_kernel_, k), and
 *   TONN_GRID, TONN_ENTER, TONN_LOCAL and TONN_CONSTANT; see translate.h.
 * - TONN_EXPORT: the attributes that keep a variable in the compiled file, with its symbol.
 * - The work-item functions, which return unsigned long long; barrier, and the three fences.
 * - TONN_LIBM(name), which names a function of C99's math.h, such as sinf or sin. TONN_FAST(name)
 *   does the same for one on floats that may be less exact. Also float tonn_rsqrt(float).
 * - T tonn_atomic_OP(T *, T) for int and unsigned, where OP is add, xchg, min, max, and, or or xor;
 *   and T tonn_atomic_cmpxchg(T *, T expected, T).
 * - Unless the compiler is clang: tonn_clz, tonn_popcount and tonn_mul_hi; see
 * prelude/integers.hpp.
 * - Optionally TONN_CONVERTS_HALF, with tonn_float_to_half and tonn_half_to_float.
 *
 * The user's macros apply wherever the macros above expand, so every name in those is reserved or
 * starts with tonn_. */
#ifndef TONN_SOURCE_CXX_H
#define TONN_SOURCE_CXX_H

/* What the compiled file has in front of a name that is a keyword of C++, such as `new`. */
#define TONN_WORD_PREFIX "tonn_word_"

/* Returns the whole text, from malloc; NULL if memory ran out. */
char *tonn_source_to_cxx(const char *backend_prelude, const char *source);

#endif
