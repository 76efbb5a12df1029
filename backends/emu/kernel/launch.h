/* Runs a kernel's work-items on this thread, one at a time. */
#ifndef TONN_EMU_KERNEL_LAUNCH_H
#define TONN_EMU_KERNEL_LAUNCH_H

#include "emu/kernel/checker.h"

/* `checker` has the program and its workspace. `random` decides the order, as in order.h. Stops at
 * the first work-item that goes wrong, and fails with TONN_DRIVER_ERROR. */
tonn_status tonn_emu_launch(const tonn_backend_host *host, tonn_emu_checker *checker,
                            const tonn_driver_run *run, uint64_t *random);

#endif
