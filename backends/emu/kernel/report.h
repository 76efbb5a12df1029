/* Says what a work-item did wrong. The core puts the kernel's name in front. */
#ifndef TONN_EMU_KERNEL_REPORT_H
#define TONN_EMU_KERNEL_REPORT_H

#include "emu/kernel/checker.h"

/* Where a work-item has stopped: at its end, or at a barrier. */
typedef struct {
    unsigned stop, line;
    unsigned long column;
    unsigned long global_id[3];
} tonn_emu_position;

static inline tonn_emu_position tonn_emu_position_of(const tonn_emu_runtime *runtime)
{
    const unsigned long *id = runtime->global_id;
    return (tonn_emu_position){runtime->stop, runtime->line, runtime->value, {id[0], id[1], id[2]}};
}

/* Both are about the work-item that has just stopped, and return TONN_DRIVER_ERROR. */
tonn_status tonn_emu_report_stop(const tonn_backend_host *host, const tonn_emu_checker *checker);
tonn_status tonn_emu_report_divergence(const tonn_backend_host *host,
                                       const tonn_emu_runtime *runtime, tonn_emu_position other);

#endif
