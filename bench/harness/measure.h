/* The harness's commands. Each prints lines of a name and its figures, separated by tabs. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "allocator.h"

enum {
    ALLOCATOR_LIMIT = 8,
    SAMPLE_NS = 40000000 /* long enough to refill the CPU's caches after the previous allocator */
};

/* Prints each allocator's best and median nanoseconds for an allocation and its free, less the time
 * measured inside the emulator. */
void measure_time(const script *played, const allocator *const *allocators, size_t count,
                  size_t repeats);

/* The peaks of live bytes, of those with the pending frees, and of reserved bytes. Then the last
 * pass's allocations, memory calls, event calls, stream waits, and nanoseconds for each allocation
 * outside the emulator. Then the most growing buffers that were live at once, and the bytes that
 * were copied. */
void measure_footprint(const script *played, const stream_allocator *driven, size_t passes);

/* The number of allocations made while callgrind counted. */
void measure_instructions(const script *played, const allocator *driven);

/* Each arrangement's best nanoseconds of wall time for each allocation of any thread. */
void measure_threads(const char *workload, size_t repeats);

/* Each arrangement's best nanoseconds, driver calls per 1,000 allocations and peak reserved. */
void measure_streams(size_t repeats);

/* For each direction, the best GB/s of a copy, its two legs, and a read followed by a write. */
void measure_copies(size_t repeats);

/* For each layout of an arena's buffers: the live bytes, and the best CPU times as in
 * sleep_times. `options` are as for tonn_open. */
void measure_sleep(const char *options, size_t mebibytes, size_t repeats);

/* Each goal's best milliseconds for a plan of 100,000 layers on 64 devices. */
void measure_plans(size_t repeats);

/* For each kind of work, the best nanoseconds an operation in runs of 10,000 to 1,000,000. */
void measure_checker(size_t repeats);

/* Nanoseconds for each kind of operation, and host bytes, beside `count` buffers, streams or
 * devices. `options` are as for tonn_open. */
void measure_scale(const char *things, size_t count, const char *options);

/* Best nanoseconds for each kind of operation while `count` requests wait. `layout` is "shared" for
 * one stream, "streams" for a stream each, or "budgets" for a stream and a named budget each. */
void measure_waiters(const char *layout, size_t count, size_t repeats);

#endif
