/* A stream that is kept busy for half a second at a time, to see which calls wait for it. */
#ifndef BENCH_BUSY_H
#define BENCH_BUSY_H

#include <stdbool.h>

/* Returns what will keep it busy: a kernel, or a host function if no kernel can be loaded. */
const char *busy_open(void);

void busy_start(void);

/* Waits for the work to end. Returns true if it had already ended, so the measured call must have
 * waited for it. */
bool busy_stop(void);

#endif
