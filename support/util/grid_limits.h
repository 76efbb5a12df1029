/* The limits on a kernel's grid and parameters. They are the least that CUDA and OpenCL allow, and
 * hold on every backend so that a launch which passes on one passes on the others. */
#ifndef TONN_UTIL_GRID_LIMITS_H
#define TONN_UTIL_GRID_LIMITS_H

#include <stddef.h>
#include <stdint.h>

enum {
    TONN_MOST_GROUP_ITEMS = 1024,
    TONN_MOST_PARAMETERS = 64,
    TONN_MOST_PARAMETER_BYTES = 1024
};

static inline size_t tonn_most_local(size_t axis)
{
    return axis < 2 ? TONN_MOST_GROUP_ITEMS : 64;
}

static inline size_t tonn_most_groups(size_t axis)
{
    return axis ? UINT16_MAX : INT32_MAX;
}

#endif
