/* Measurements that need a real card. Each runs in its own process and prints cells (cells.h).
 * Those that take `seconds` stop after that long, and report how far they got. */
#ifndef BENCH_MEASUREMENTS_H
#define BENCH_MEASUREMENTS_H

#include "pools.h"

/* Fills the card with handles of one size through the driver itself, and gives them back. */
void measure_handles(uint64_t handle_bytes, bool for_rdma, double seconds);

/* Fills nine tenths of the card from a cold pool, frees it all and trims. */
void measure_growth(const stream_pool *pool, uint64_t block_bytes, double seconds);

/* A small steady loop, one peak of half the card, and the loop again until the peak has gone back.
 * Meanwhile another stream is busy, if `beside_work`. */
void measure_peak(const stream_pool *pool, bool beside_work, double seconds);

/* Plays one lap of a multi-stream script, from a cold pool. Queued work is a small memset. */
void measure_serving(const stream_pool *pool, const script *played, double seconds);

/* Pauses and resumes an arena that holds a model of that size, the best of two times. `options` are
 * as for tonn_open. */
void measure_model_sleep(const char *options, uint64_t bytes, bool keeps);

/* tonn_run beside triad.cu, which nvcc has built into that image. */
void measure_launches(const char *image_path, uint64_t array_bytes, double seconds);

/* A row for each call: whether it waits for a busy stream that does not use its memory. */
void measure_waits(void);

/* A row for each kind of memory: whether GPUDirect RDMA can use it. */
void measure_rdma(void);

#endif
