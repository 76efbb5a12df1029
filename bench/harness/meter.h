/* Wraps the emulator to count memory calls and event calls separately. It also times the emulator,
 * whose cost must be subtracted because RMM's dummy runtime has none. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include "allocator.h"

/* Replaces the backend "emu" with the metered one, in every context that is opened afterwards. */
void meter_install(void);

/* Returns the calls so far, by all threads and contexts. The reserved bytes are not filled in. */
driver_usage meter_calls(void);

/* This thread's wall time in the emulator's calls for memory and for streams; 0 with no meter. */
double meter_driver_ns(void);

#endif
