/* Rewrites the idioms of C that NVRTC refuses or gets wrong. Line numbers stay as they are.
 *
 * - `(T){...}` becomes `tonn_literal<T>{...}`, since NVRTC has no compound literals.
 * - `struct s {...} __attribute__((packed))` gets its attributes after the keyword, since NVRTC
 *   silently ignores them at the end. A macro that starts with an attribute counts as one.
 * - With `signs_char`, `char` becomes `signed char`. NVRTC has no option for that. */
#ifndef TONN_SOURCE_IDIOMS_H
#define TONN_SOURCE_IDIOMS_H

#include <stdbool.h>

/* Returns the new text, from malloc; NULL if memory ran out. */
char *tonn_source_rewrite_idioms(const char *source, bool signs_char);

#endif
