/* Timed waits on the monotonic clock. */
#ifndef TONN_EMU_HOST_CLOCK_H
#define TONN_EMU_HOST_CLOCK_H

#include "common/clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define TONN_EMU_MS_NS INT64_C(1000000)

/* For a condition that tonn_emu_wait_until is used on. */
bool tonn_emu_condition_init(pthread_cond_t *condition);

/* False if the time ran out. */
bool tonn_emu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);

#endif
