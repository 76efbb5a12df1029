/* The monotonic clock. */
#ifndef TONN_COMMON_CLOCK_H
#define TONN_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define TONN_PLUGIN_SECOND_NS INT64_C(1000000000)

static inline int64_t tonn_plugin_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * TONN_PLUGIN_SECOND_NS + now.tv_nsec;
}

#endif
