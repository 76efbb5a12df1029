/* CUDA's device 0, as the benchmark's own calls to the runtime see it. */
#ifndef BENCH_CARD_H
#define BENCH_CARD_H

#include <cuda_runtime_api.h>

#include "standins/standin.h"

enum {
    EXIT_SKIPPED = 77
};

#define CARD_OPTIONS "environment=off;backend=cuda;"

#define CUDA_MUST(call) card_check(call, #call)
void card_check(cudaError_t error, const char *call);

/* Prints why this card cannot give the figure, and exits with EXIT_SKIPPED. */
void card_skip(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Exits if the runtime is the real one. */
const standin *card_standin(void);

uint64_t card_free_bytes(void);
/* How much a measurement may fill. An integrated GPU shares the host's memory, so half is left
 * free. */
uint64_t card_room_bytes(void);
/* Skips the measurement if there is less. */
void card_need_room(uint64_t bytes);
cudaStream_t card_new_stream(void);

/* Returns cudaMallocAsync's pool. Each sync releases its cache above `keep_bytes`, which CUDA sets
 * to 0 by default. */
cudaMemPool_t card_memory_pool(uint64_t keep_bytes);

/* Prints lines of a key and its value. The versions come first, and are printed even with no
 * card. */
void card_describe(void);

#endif
