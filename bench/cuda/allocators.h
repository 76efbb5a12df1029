/* The allocators that are measured on CUDA, and the measurements. */
#ifndef BENCH_ALLOCATORS_H
#define BENCH_ALLOCATORS_H

#include "allocator.h"

typedef struct cuda_allocator {
    allocator calls; /* each may take the whole card */
    /* Returns the most that it has held from the driver. Called whenever live bytes reach a new
     * peak. */
    uint64_t (*peak_held_bytes)(void *state);
} cuda_allocator;

/* tonnage through its cuda plugin: on its own stream in both pool modes, and on lent streams. */
extern const cuda_allocator bench_own, bench_own_slabs, bench_steady, bench_lent;
extern const cuda_allocator bench_cuda_malloc, bench_cuda_malloc_async;

/* Times for `seconds`, after up to four times that of warm-up. Prints cells: the mean time of an
 * allocation and its free, and the peak memory of the warm-up. */
void measure_trial(const script *played, const cuda_allocator *driven, double seconds);

/* Needs the stand-in. Prints a warm cycle's allocations, runtime calls and events, and then how
 * many events all frees and all allocations have recorded. */
void measure_calls(const script *played, const allocator *driven);

/* On the stand-in: allocates blocks of log-uniform sizes until one is refused. Prints the calls to
 * the runtime since the process began, the live bytes, and the card's. */
void measure_fill(const allocator *driven, uint64_t least_bytes, uint64_t most_bytes);

#endif
