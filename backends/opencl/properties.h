/* Reads a device's properties, through core queries and the vendors' extensions. */
#ifndef TONN_OPENCL_PROPERTIES_H
#define TONN_OPENCL_PROPERTIES_H

#include "api.h"
#include "common/cards.h"

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    tonn_driver_device_info info;
    tonn_pci_location location; /* if `info` has a PCI address */
    bool lacks_domain;
    cl_uint vendor_id;
    bool has_vendors_driver; /* AMD's or NVIDIA's own driver, as opposed to Mesa */
    bool serial;             /* as in tonn_cl_api */
    bool reports_free_bytes;
    bool can_force_host_memory; /* cl_intel_mem_force_host_memory */
} tonn_cl_properties;

enum {
    TONN_CL_REASON_BYTES = 384
};

/* Returns TONN_OK, TONN_OUT_OF_HOST_MEMORY, or TONN_UNAVAILABLE with `reason` set if the device
 * cannot be used. It does not take the serial lock or call host->fail. */
tonn_status tonn_cl_properties_read(cl_platform_id platform, cl_device_id id,
                                    tonn_cl_properties *out, char reason[TONN_CL_REASON_BYTES]);

/* Returns false if the driver does not report free memory. */
bool tonn_cl_properties_free_bytes(const tonn_cl_properties *properties, uint64_t *out);

#endif
