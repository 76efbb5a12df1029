/* Makes mapped memory that no work may touch fault, as the unmapped pages do. */
#ifndef TONN_EMU_MEMORY_PROTECTION_H
#define TONN_EMU_MEMORY_PROTECTION_H

#include <tonnage/backend.h>

void tonn_emu_pages_protect(tonn_driver_device *device, const tonn_driver_location *start,
                            uint64_t bytes, bool is_accessible);

#endif
