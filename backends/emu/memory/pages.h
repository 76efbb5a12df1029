/* Virtual memory: address ranges, and the pages that are mapped into them. */
#ifndef TONN_EMU_MEMORY_PAGES_H
#define TONN_EMU_MEMORY_PAGES_H

#include "emu/device/state.h"

void tonn_emu_page_table_init(tonn_emu_page_table *table);
void tonn_emu_page_table_destroy(tonn_emu_page_table *table);

tonn_status tonn_emu_range_reserve(tonn_driver_device *device,
                                   const tonn_driver_memory_request *request,
                                   tonn_driver_memory *out);
void tonn_emu_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes);
tonn_status tonn_emu_pages_create(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, uint64_t *pages);
tonn_status tonn_emu_pages_import(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, int descriptor,
                                  uint64_t *pages);
tonn_status tonn_emu_pages_export(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                  int *descriptor);
void tonn_emu_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages);
tonn_status tonn_emu_pages_map(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count, const uint64_t *pages);
tonn_status tonn_emu_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                 uint64_t offset, size_t count);

#endif
