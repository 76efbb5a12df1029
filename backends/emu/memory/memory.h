/* Whole allocations, of device memory and of pinned host memory. */
#ifndef TONN_EMU_MEMORY_MEMORY_H
#define TONN_EMU_MEMORY_MEMORY_H

#include <tonnage/backend.h>

tonn_status tonn_emu_memory_alloc(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request,
                                  tonn_driver_memory *out);
void tonn_emu_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                          tonn_driver_memory memory);
tonn_status tonn_emu_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                  uint64_t bytes);
void tonn_emu_memory_expose(tonn_driver_device *device, void *address, uint64_t bytes);

#endif
