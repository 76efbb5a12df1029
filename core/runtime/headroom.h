/* Budgets of "what is free, less some". Each is measured once, and then stays as it is. */
#ifndef TONN_RUNTIME_HEADROOM_H
#define TONN_RUNTIME_HEADROOM_H

#include "runtime/objects.h"

/* The bytes that an amount of the option `budget` comes to, as the device is listed. Where the
 * driver cannot tell yet, that is the most they could be, and the device awaits its headroom. */
uint64_t tonn_headroom_resolve(tonn_device *device, uint64_t amount);

/* Lowers the limit of a device that awaits its headroom, once its driver context exists. */
tonn_status tonn_headroom_settle(tonn_device *device);

#endif
