/* The machine to emulate, as the options describe it: its devices, and the ways between them. */
#ifndef TONN_EMU_MACHINE_H
#define TONN_EMU_MACHINE_H

#include <tonnage/backend.h>

enum {
    TONN_EMU_MOST_DEVICES = 1024,
    /* Of a device whose profile does not say otherwise. */
    TONN_EMU_ALIGNMENT_BYTES = 256,
    TONN_EMU_PAGE_BYTES = 2 << 20
};

typedef struct {
    tonn_driver_device_info info; /* page_bytes is 0 if it has only slabs */
    uint64_t used_bytes;          /* by other programs */
} tonn_emu_model;

typedef struct {
    uint8_t link; /* a tonn_link */
    bool can_access;
} tonn_emu_route;

/* Immutable once loaded. */
typedef struct {
    size_t device_count;
    tonn_emu_model *models;
    /* Row by row, with a diagonal that means nothing. NULL if all reach all over PCIe. */
    tonn_emu_route *routes;
} tonn_emu_machine;

/* A failure leaves nothing to free. */
tonn_status tonn_emu_machine_load(const tonn_backend_host *host, tonn_emu_machine *out);
void tonn_emu_machine_free(tonn_emu_machine *machine);

#endif
