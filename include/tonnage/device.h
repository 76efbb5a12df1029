/* Listing, choosing and describing devices. A device is valid as long as its context. Its driver
 * context is created when it is first used ("opened"); listing or describing it does not do
 * that. */
#ifndef TONNAGE_DEVICE_H
#define TONNAGE_DEVICE_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef enum tonn_device_type {
    TONN_DEVICE_GPU = 1,
    TONN_DEVICE_CPU = 2,
    TONN_DEVICE_ACCELERATOR = 3,
    TONN_DEVICE_EMULATED = 4
} tonn_device_type;

/* Bits of `capabilities`. Later versions may add more. */
enum {
    TONN_CAN_POINT = 1 << 0,  /* buffers have device pointers */
    TONN_CAN_REMAP = 1 << 1,  /* has virtual memory, so pages can be remapped */
    TONN_CAN_MANAGE = 1 << 2, /* supports TONN_MEMORY_MANAGED */
    TONN_CAN_DEFER = 1 << 3,  /* queued work runs asynchronously, unlike on some simulators */
    /* Its streams can wait for a stream of any backend without blocking the host. */
    TONN_CAN_GATE = 1 << 4,
    /* Its streams can wait on the driver's own events from other devices of the same backend. */
    TONN_CAN_SHARE_EVENTS = 1 << 5,
    /* Arenas resume at the same addresses, and buffers grow in place. It needs TONN_CAN_REMAP, and
     * pool.remap=off turns it off. The core sets this one, and not the backend. */
    TONN_CAN_KEEP_ADDRESSES = 1 << 6,
    TONN_CAN_SEND = 1 << 7 /* buffers can be shareable, and be sent to other processes */
};

/* The strings are valid as long as the context. Those that the driver does not report are NULL. */
typedef struct tonn_device_info {
    size_t struct_size;
    const char *name;
    const char *vendor;
    const char *backend;
    const char *architecture; /* "sm_90", "gfx90a" */
    const char *pci_address;  /* "0000:3b:00.0" */
    const char *uuid; /* lower-case hex, 8-4-4-4-12; on HIP, rocminfo's 16 digits and zeros */
    uint64_t total_bytes;
    uint64_t free_bytes; /* what the pool could get now; 0 unless free_known */
    uint64_t largest_allocation_bytes;
    uint64_t alignment_bytes; /* of every buffer; at least 256 */
    uint64_t page_bytes;      /* the size of the pool's pages; 0 if it uses slabs */
    uint32_t index;           /* in the context */
    uint32_t native_ordinal;  /* in its backend: the 1 of "cuda:1" */
    uint32_t type;            /* a tonn_device_type */
    uint32_t capabilities;
    uint32_t compute_major; /* compute capability; 0.0 where there is none */
    uint32_t compute_minor;
    uint32_t free_known;
    uint32_t unified_memory; /* 1 if it shares the host's memory */
    const char *driver;      /* the driver's name and version: "rusticl 22.3.6" */
} tonn_device_info;

/* Devices are in the order of the `devices` option. Without it, they are grouped by backend, in
 * each driver's own order. tonn_device_at returns NULL for an index past the end. */
TONN_API size_t tonn_device_count(const tonn_context *context);
TONN_API tonn_device *tonn_device_at(tonn_context *context, size_t index);

/* Returns NULL for a NULL device. */
TONN_API tonn_context *tonn_device_context(const tonn_device *device);

/* Finds a device by a name such as "cuda:1", a PCI address, an index, or a UUID or its start.
 * Errors: TONN_UNAVAILABLE if no device matches; TONN_INVALID_ARGUMENT if it matches several UUIDs.
 */
TONN_API tonn_status tonn_device_find(tonn_context *context, const char *selector,
                                      tonn_device **out);

/* Finds the device that a backend's own API numbers `ordinal`, such as "cuda" and the result of
 * cudaGetDevice. It is quick enough to call for each allocation. Errors: TONN_UNAVAILABLE. */
TONN_API tonn_status tonn_device_by_ordinal(tonn_context *context, const char *backend, int ordinal,
                                            tonn_device **out);

/* Each call queries the free memory again, from the driver and, for unified memory, the host. */
TONN_API tonn_status tonn_device_describe(tonn_device *device, tonn_device_info *out);

/* Each thread has an active device in each context. It is the first device until the thread sets
 * another, or NULL if there are no devices. It is only for your own use: no call depends on it. */
TONN_API tonn_status tonn_device_set_active(tonn_device *device);
TONN_API tonn_device *tonn_device_active(tonn_context *context);

/* Returns the driver's own handles, which the library still owns. Either output may be NULL.
 * - On OpenCL they are the cl_device_id and the cl_context.
 * - On CUDA and HIP they are the ordinal, cast from an intptr_t, and the CUcontext, which is NULL
 *   on HIP.
 * - On Vulkan they are the VkPhysicalDevice and a pointer to a tonn_vulkan_context.
 *
 * Asking for the context opens the device. If you are going to lend your own context, pass NULL for
 * `native_context` while you look for its device. */
TONN_API tonn_status tonn_device_native(tonn_device *device, void **native_device,
                                        void **native_context);

TONN_END_DECLS

#endif
