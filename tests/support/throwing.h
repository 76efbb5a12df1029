/* C++ exceptions, for cases that are written in C. */
#ifndef SUPPORT_THROWING_H
#define SUPPORT_THROWING_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void throw_exception(void);
/* Whether that exception came out of `body`. */
bool catches(void (*body)(void *), void *argument);

/* Count the exceptions that were thrown and not yet destroyed, and those in flight on this
 * thread. */
int live_exception_count(void);
int uncaught_exception_count(void);

#ifdef __cplusplus
}
#endif

#endif
