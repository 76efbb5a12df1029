/* An emulated device's properties and free memory. */
#ifndef TONN_EMU_DEVICE_DEVICE_H
#define TONN_EMU_DEVICE_DEVICE_H

#include "emu/device/state.h"

tonn_status tonn_emu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out);
tonn_status tonn_emu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);
tonn_status tonn_emu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
void tonn_emu_device_close(tonn_driver_device *device);
void *tonn_emu_device_native(tonn_driver *driver, size_t ordinal);
void *tonn_emu_device_context(tonn_driver_device *device);

/* Counts bytes as used, or fails with TONN_OUT_OF_MEMORY or TONN_DEVICE_LOST. */
tonn_status tonn_emu_charge(tonn_driver_device *device, uint64_t bytes);
void tonn_emu_refund(tonn_driver_device *device, uint64_t bytes);

#endif
