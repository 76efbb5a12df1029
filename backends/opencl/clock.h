/* The time between markers, from a driver whose clock works. */
#ifndef TONN_OPENCL_CLOCK_H
#define TONN_OPENCL_CLOCK_H

#include "device.h"

/* Both markers must have completed. Fails with TONN_UNSUPPORTED, naming the driver, if the driver's
 * clock does not work. */
tonn_status tonn_cl_clock_elapsed_ms(tonn_driver_device *device, cl_event start, cl_event end,
                                     double *out);

#endif
