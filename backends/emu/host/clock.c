#include "emu/host/clock.h"

#include <errno.h>
#include <time.h>

bool tonn_emu_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0)
        return false;
    bool made = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
                pthread_cond_init(condition, &attributes) == 0;
    pthread_condattr_destroy(&attributes);
    return made;
}

bool tonn_emu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
    const struct timespec deadline = {deadline_ns / TONN_PLUGIN_SECOND_NS,
                                      deadline_ns % TONN_PLUGIN_SECOND_NS};
    return pthread_cond_timedwait(condition, lock, &deadline) != ETIMEDOUT;
}
