/* Time, for pauses and timeouts. No check depends on how fast anything is. */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum {
    POLL_TIMEOUT_MS = 30000 /* far longer than a loaded machine keeps a thread from running */
};

static inline int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline void pause_us(size_t us)
{
    nanosleep(&(struct timespec){(time_t)(us / 1000000), (long)(us % 1000000 * 1000)}, NULL);
}

/* For polling: pauses, and returns false after POLL_TIMEOUT_MS. */
static inline bool keep_polling(int64_t since_ms)
{
    pause_us(200);
    return now_ms() - since_ms < POLL_TIMEOUT_MS;
}

#endif
