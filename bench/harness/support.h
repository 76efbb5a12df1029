/* The clock and error handling. Any failure ends the run, since its figures would be useless. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

void die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void must(tonn_status status);
void *zeroed(size_t count, size_t bytes);
double now_ns(void);

/* Lowers `*best`, which starts at 0, to a sample. */
void keep_least(double *best, double sample);

void sort_ascending(double *values, size_t count);

/* glibc skips its locks until a second thread has run. Every GPU application has one, so start
 * one. */
void become_threaded(void);

TONN_END_DECLS

#endif
