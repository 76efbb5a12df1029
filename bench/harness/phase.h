/* Times a phase of work by the calling thread's CPU time, which neither a busy machine nor the
 * emulator's threads affect. Each phase prints one line. */
#ifndef BENCH_PHASE_H
#define BENCH_PHASE_H

#include <stddef.h>

void phase_begin(void);

/* Prints nanoseconds for each of `count` operations, and that count. Under callgrind with
 * --collect-atstart=no, it also dumps the thread's instructions under the phase's name. */
void phase_end(const char *name, size_t count);

/* Runs the statement that follows `count` times, with `i` counting, as one phase. */
#define PHASE(name, count)                                                                         \
    for (size_t i = (phase_begin(), 0); i < (count) || (phase_end(name, count), 0); i++)

/* Prints the bytes that the process has from malloc, for each of `count` things. */
void report_heap(const char *name, size_t count);

#endif
