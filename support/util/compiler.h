/* Compiler hints and bit operations, kept together so that a port changes one file. */
#ifndef TONN_UTIL_COMPILER_H
#define TONN_UTIL_COMPILER_H

#include <stdint.h>

#define TONN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TONN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TONN_INLINE static inline __attribute__((always_inline))
#define TONN_NOINLINE __attribute__((noinline))
/* Stops gcc from computing an address again at each use. */
#define TONN_KEEP_IN_REGISTER(variable) __asm__("" : "+r"(variable))
#define TONN_AT_EXIT __attribute__((destructor)) /* after the program's own handlers */
#define TONN_PRINTF(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))
#define TONN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The return address of a call from the application. Use TONN_SITE only in a public function. */
typedef const void *tonn_site;
#define TONN_SITE ((tonn_site)__builtin_return_address(0))

/* Both need a nonzero argument. */
TONN_INLINE unsigned tonn_lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

TONN_INLINE unsigned tonn_highest_bit(uint64_t bits)
{
    return 63U ^ (unsigned)__builtin_clzll(bits);
}

#endif
