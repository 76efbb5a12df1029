/* Emulated devices: what they say of themselves, and their capacity. */
#ifndef TONN_EMU_DEVICE_H
#define TONN_EMU_DEVICE_H

#include "faults.h"
#include "guard.h"
#include "machine.h"
#include "owners.h"
#include "pages.h"
#include "poison.h"
#include "sanitizer.h"
#include "schedule.h"

#include <stdatomic.h>
#include <tonnage/backend.h>

/* used_bytes counts allocations, pages and what the model gives other programs, and never passes
 * the model's total. */
struct tonn_driver_device {
    const tonn_backend_host *host;
    tonn_driver *driver;
    size_t ordinal;
    const tonn_emu_model *model;
    _Atomic uint64_t used_bytes;
    _Atomic uint64_t operation_count; /* counted only if there are faults */
    tonn_emu_page_table pages;
};

struct tonn_driver {
    tonn_emu_machine machine;
    atomic_bool *enabled; /* for each of the machine's routes */
    tonn_emu_owners owners;
    /* Each is null unless the options ask for it. */
    tonn_emu_faults *faults;
    tonn_emu_schedule *schedule;
    tonn_emu_poison *poison;
    tonn_emu_guard *guard;
    tonn_emu_sanitizer sanitizer; /* looked for only with one of the last two */
    tonn_driver_device devices[];
};

tonn_status tonn_emu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count);
void tonn_emu_close(tonn_driver *driver);

tonn_status tonn_emu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out);
tonn_status tonn_emu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out);
tonn_status tonn_emu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out);
void tonn_emu_device_close(tonn_driver_device *device);
void *tonn_emu_device_native(tonn_driver *driver, size_t ordinal);
void *tonn_emu_device_context(tonn_driver_device *device);

/* Takes from the capacity, or fails with TONN_OUT_OF_MEMORY or TONN_DEVICE_LOST. */
tonn_status tonn_emu_charge(tonn_driver_device *device, uint64_t bytes);
void tonn_emu_refund(tonn_driver_device *device, uint64_t bytes);

/* Fails with TONN_OUT_OF_HOST_MEMORY, for want of `what`. */
tonn_status tonn_emu_no_host_memory(const tonn_backend_host *host, const char *what);

#endif
