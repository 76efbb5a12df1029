/* The machine to emulate: its devices, and the links between them. */
#ifndef TONN_EMU_MACHINE_MACHINE_H
#define TONN_EMU_MACHINE_MACHINE_H

#include <tonnage/backend.h>

enum {
    TONN_EMU_MOST_DEVICES = 1024,
    /* The defaults, which a profile can change. */
    TONN_EMU_ALIGNMENT_BYTES = 256,
    TONN_EMU_PAGE_BYTES = 2 << 20
};

#define TONN_EMU_MOST_DEVICE_BYTES (UINT64_C(16) << 40)

typedef struct {
    tonn_driver_device_info info; /* page_bytes is 0 if it has only slabs */
    uint64_t used_bytes;          /* by other programs */
} tonn_emu_spec;

typedef struct {
    uint8_t link; /* a tonn_link */
    bool can_access;
} tonn_emu_route;

/* Immutable once loaded. */
typedef struct {
    size_t device_count;
    tonn_emu_spec *specs;
    /* A square matrix by rows, with an unused diagonal. NULL if every pair has access over PCIe. */
    tonn_emu_route *routes;
} tonn_emu_machine;

static inline tonn_emu_route tonn_emu_route_of(const tonn_emu_machine *machine, size_t from,
                                               size_t to)
{
    return machine->routes ? machine->routes[from * machine->device_count + to]
                           : (tonn_emu_route){TONN_LINK_PCIE, true};
}

#endif
