/* Counters of the calls to the dummy CUDA runtime. */
#ifndef BENCH_IDLE_CUDA_H
#define BENCH_IDLE_CUDA_H

#include "allocator.h"

TONN_BEGIN_DECLS

__attribute__((visibility("default"))) driver_usage idle_cuda_usage(void);

TONN_END_DECLS

#endif
