/* The output that ci/hardware lays out as a table: lines of a column's heading, a tab and a value.
 * Each is flushed at once, so that a later hang or crash does not lose it. */
#ifndef BENCH_CELLS_H
#define BENCH_CELLS_H

#include <stdint.h>

/* Starts a named row, in a measurement that has several. */
void print_row(const char *name);

void print_cell(const char *heading, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_ms(const char *what, double ns);
void print_mib(const char *what, double bytes);
void print_peaks(uint64_t held_bytes, uint64_t live_bytes);

#endif
