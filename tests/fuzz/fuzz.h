/* What the fuzzers share. A broken promise aborts, and libFuzzer then keeps the input. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "text/text.h"

/* Each fuzzer defines this. */
void fuzz(tonn_span input);

_Noreturn void fuzz_fail(const char *file, int line, const char *promise);
#define REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #promise))

/* A copy from malloc, with a terminator and not a byte more. */
char *fuzz_string(tonn_span text);

/* A folder of this process's own, which is emptied after each input. */
const char *fuzz_folder(void);
/* Makes or extends a file in it. The path lives until the next call. */
const char *fuzz_append(const char *name, tonn_span bytes);

/* Sums up what was parsed, so that two readings can be compared. */
uint64_t fuzz_mix(uint64_t digest, const void *bytes, size_t length);
#define FUZZ_MIX(digest, value) fuzz_mix(digest, &(value), sizeof(value))

/* Checks a file, and returns the digest of what it holds, or 0 if it was refused. */
typedef uint64_t (*fuzz_reader)(const char *path);
/* A text that is accepted must mean the same with a byte order mark and CR LF. */
void fuzz_text(tonn_span text, fuzz_reader read);

#endif
