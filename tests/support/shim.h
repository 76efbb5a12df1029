/* A plugin that a case scripts: it passes work on to the emu plugin, and reports what the case
 * tells it to. Each installed copy has its own state and serves one context at a time. */
#ifndef SUPPORT_SHIM_H
#define SUPPORT_SHIM_H

#include <stdatomic.h>
#include <tonnage/backend.h>

enum {
    SHIM_MOST_DEVICES = 4
};

/* Zero leaves emu's own value, except that a device is a GPU with no address and no UUID. */
typedef struct shim_device {
    uint32_t type;
    const char *pci_address;
    uint8_t uuid_byte; /* repeated 16 times */
    uint64_t largest_allocation_bytes;
    uint32_t hidden_capabilities;
    uint32_t remap_on_request;
    bool unified_memory;
    bool free_is_limit;
} shim_device;

typedef struct shim {
    /* Set by the case, before it opens a context. */
    tonn_backend table;
    const tonn_backend *entry; /* what the plugin hands the core: at first, `table` */
    const char *absent_reason; /* if set, `open` fails with it */
    size_t device_count;       /* at first 1 */
    uint64_t total_bytes;      /* of each device; at first 1 GiB */
    shim_device devices[SHIM_MOST_DEVICES];

    /* Set by the case at any time: the memory that other programs hold, summed over the devices. */
    _Atomic uint64_t foreign_bytes;

    /* Kept by the plugin, over all its devices. */
    _Atomic uint64_t opened_device_count;
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t peak_held_bytes;
    _Atomic uint64_t largest_request_bytes;
} shim;

/* Exported by the plugin. */
TONN_EXPORT shim *shim_attach(const tonn_backend *emu);

#endif
