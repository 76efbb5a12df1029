/* The progress line. It appears on standard error after a second, and only on a terminal. */
#ifndef TONNAGE_TOOLS_PROGRESS_H
#define TONNAGE_TOOLS_PROGRESS_H

#include <stdint.h>

/* Both read the monotonic clock. */
uint64_t now_ns(void);
uint64_t now_ms(void);

/* The second is counted from the first call. */
__attribute__((format(printf, 1, 2))) void progress_show(const char *format, ...);

/* Erases the line. Call it before printing on standard output; put_message calls it itself. */
void progress_clear(void);

#endif
