/* The faults that the options ask for. Each takes effect after a number of operations on its
 * device: the writes, reads, copies, fills and calls that have been queued on its streams. */
#ifndef TONN_EMU_DEVICE_FAULTS_H
#define TONN_EMU_DEVICE_FAULTS_H

#include <tonnage/backend.h>

typedef struct tonn_emu_faults tonn_emu_faults;

/* `*out` is NULL if there are no faults. Release it with free. */
tonn_status tonn_emu_faults_load(const tonn_backend_host *host, tonn_driver *driver,
                                 tonn_emu_faults **out);

void tonn_emu_count_operation(tonn_driver_device *device);

/* Fails with TONN_DEVICE_LOST once the device is lost. */
tonn_status tonn_emu_check_alive(const tonn_driver_device *device);

/* The bytes that emu.take_memory has claimed so far. This may be more than was free. */
uint64_t tonn_emu_taken_bytes(const tonn_driver_device *device);

/* Whether the copies of `from` come out wrong when they touch the memory of `to`. */
bool tonn_emu_link_corrupts(const tonn_driver_device *from, const tonn_driver_device *to);

#endif
