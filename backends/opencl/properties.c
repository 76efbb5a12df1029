#include "properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The extensions' queries are defined here, because no release of cl_ext.h has them all. */
enum {
    KHR_UUID = 0x106A,
    KHR_PCI_BUS_INFO = 0x410F,
    NV_COMPUTE_MAJOR = 0x4000,
    NV_COMPUTE_MINOR = 0x4001,
    NV_PCI_BUS = 0x4008,
    NV_PCI_SLOT = 0x4009,
    NV_PCI_DOMAIN = 0x400A,
    AMD_TOPOLOGY = 0x4037,
    AMD_BOARD_NAME = 0x4038,
    AMD_FREE_KIB = 0x4039,
    AMD_GFXIP_MAJOR = 0x404A,
    AMD_GFXIP_MINOR = 0x404B,
    AMD_TOPOLOGY_IS_PCIE = 1
};

/* The answer to AMD_TOPOLOGY. */
typedef struct {
    cl_uint type;
    cl_uchar unused[17];
    cl_uchar bus, device, function;
} amd_topology;

typedef struct {
    cl_device_id id;
    cl_int error; /* of the last query that failed */
    bool out_of_memory;
} reader;

static bool read_value(reader *from, cl_device_info query, void *value, size_t bytes)
{
    cl_int error = clGetDeviceInfo(from->id, query, bytes, value, NULL);
    if (error != CL_SUCCESS)
        from->error = error;
    return error == CL_SUCCESS;
}

#define READ(from, query, variable) read_value(from, query, &(variable), sizeof(variable))

/* NULL on failure; the caller frees it. */
static char *read_string(reader *from, cl_device_info query)
{
    size_t bytes = 0;
    cl_int error = clGetDeviceInfo(from->id, query, 0, NULL, &bytes);
    if (error != CL_SUCCESS) {
        from->error = error;
        return NULL;
    }
    char *text = calloc(bytes + 1, 1);
    from->out_of_memory |= !text;
    if (text && bytes > 0 && !read_value(from, query, text, bytes)) {
        free(text);
        return NULL;
    }
    return text;
}

/* Drops the spaces that some drivers pad with, and leaves `out` alone if nothing else is there. */
static bool read_text(reader *from, cl_device_info query, char *out, size_t capacity)
{
    char *text = read_string(from, query);
    if (!text)
        return false;
    const char *start = text + strspn(text, " ");
    size_t length = strnlen(start, capacity - 1);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    if (length > 0) {
        memcpy(out, start, length);
        out[length] = '\0';
    }
    free(text);
    return true;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)) != NULL; at += length) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

static void locate(tonn_cl_properties *properties, tonn_pci_location at)
{
    properties->location = at;
    tonn_pci_address_set(&properties->info, at);
}

static void read_compute(reader *from, cl_device_info major_query, cl_device_info minor_query,
                         tonn_driver_device_info *info)
{
    cl_uint major = 0;
    cl_uint minor = 0;
    if (READ(from, major_query, major) && READ(from, minor_query, minor)) {
        info->compute_major = major;
        info->compute_minor = minor;
    }
}

static void read_nvidia(reader *from, tonn_cl_properties *out)
{
    tonn_driver_device_info *info = &out->info;
    out->vendor_id = TONN_VENDOR_NVIDIA;
    out->has_vendors_driver = true;
    read_compute(from, NV_COMPUTE_MAJOR, NV_COMPUTE_MINOR, info);
    if (info->compute_major > 0)
        snprintf(info->architecture, sizeof info->architecture, "sm_%u%u",
                 (unsigned)info->compute_major, (unsigned)info->compute_minor);

    cl_uint domain = 0;
    cl_uint bus = 0;
    cl_uint slot = 0; /* the device and the function, packed as on the bus */
    if (READ(from, NV_PCI_BUS, bus) && READ(from, NV_PCI_SLOT, slot)) {
        out->lacks_domain = !READ(from, NV_PCI_DOMAIN, domain); /* as old drivers do */
        locate(out, (tonn_pci_location){domain, bus & 0xFF, slot >> 3, slot & 7});
    }
}

static void read_amd(reader *from, tonn_cl_properties *out)
{
    tonn_driver_device_info *info = &out->info;
    out->vendor_id = TONN_VENDOR_AMD;
    out->has_vendors_driver = out->reports_free_bytes = true;
    out->info.free_is_limit = 1;
    /* CL_DEVICE_NAME is the target, such as "gfx90a:sramecc+:xnack-". The product name has its own
     * query. */
    if (starts_with(info->name, "gfx")) {
        size_t length = strcspn(info->name, ":");
        if (length < sizeof info->architecture)
            memcpy(info->architecture, info->name, length);
    }
    read_text(from, AMD_BOARD_NAME, info->name, sizeof info->name);
    read_compute(from, AMD_GFXIP_MAJOR, AMD_GFXIP_MINOR, info);

    amd_topology at = {0};
    if (READ(from, AMD_TOPOLOGY, at) && at.type == AMD_TOPOLOGY_IS_PCIE) {
        out->lacks_domain = true;
        locate(out, (tonn_pci_location){0, at.bus, at.device, at.function});
    }
}

static void read_extensions(reader *from, tonn_cl_properties *out)
{
    char *extensions = read_string(from, CL_DEVICE_EXTENSIONS);
    if (!extensions)
        return;
    if (has_word(extensions, "cl_nv_device_attribute_query"))
        read_nvidia(from, out);
    if (has_word(extensions, "cl_amd_device_attribute_query"))
        read_amd(from, out);
    out->can_force_host_memory = has_word(extensions, "cl_intel_mem_force_host_memory");
    /* This comes after the vendors' queries, because those may lack the domain. */
    tonn_pci_location at = {0};
    if (has_word(extensions, "cl_khr_pci_bus_info") && READ(from, KHR_PCI_BUS_INFO, at)) {
        out->lacks_domain = false;
        locate(out, at);
    }
    uint8_t uuid[sizeof out->info.uuid] = {0};
    if (has_word(extensions, "cl_khr_device_uuid") && READ(from, KHR_UUID, uuid))
        memcpy(out->info.uuid, uuid, sizeof uuid);
    free(extensions);
}

/* The CPU bit decides, because Oclgrind sets them all and must not be taken for a GPU. */
static tonn_device_type type_of(cl_device_type bits)
{
    if (bits & CL_DEVICE_TYPE_CPU)
        return TONN_DEVICE_CPU;
    return bits & CL_DEVICE_TYPE_GPU ? TONN_DEVICE_GPU : TONN_DEVICE_ACCELERATOR;
}

static bool read_core(reader *from, tonn_driver_device_info *info)
{
    cl_device_type type = 0;
    cl_ulong total_bytes = 0;
    cl_ulong largest_bytes = 0;
    cl_uint alignment_bits = 0;
    if (!READ(from, CL_DEVICE_TYPE, type) || !READ(from, CL_DEVICE_GLOBAL_MEM_SIZE, total_bytes) ||
        !READ(from, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_bytes) ||
        !READ(from, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits))
        return false;
    info->type = type_of(type);
    info->dlpack_type = 4; /* kDLOpenCL */
    info->total_bytes = total_bytes;
    info->largest_allocation_bytes = largest_bytes < total_bytes ? largest_bytes : total_bytes;
    info->alignment_bytes = 1;
    while (info->alignment_bytes * 8 < alignment_bits)
        info->alignment_bytes *= 2;

    cl_bool unified = CL_FALSE; /* a driver for 2.0 or later need not answer */
    info->unified_memory = READ(from, CL_DEVICE_HOST_UNIFIED_MEMORY, unified) && unified;
    read_text(from, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    return true;
}

static void read_driver(reader *from, cl_platform_id platform, tonn_driver_device_info *info)
{
    char name[256] = "";
    char version[64] = "";
    if (clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL) != CL_SUCCESS ||
        !name[0])
        snprintf(name, sizeof name, "OpenCL");
    read_text(from, CL_DRIVER_VERSION, version, sizeof version);
    snprintf(info->driver, sizeof info->driver, "%.63s%s%s", name, version[0] ? " " : "", version);
}

/* Serial drivers are recognised by name. No query reports it, and a test would hang: Oclgrind spins
 * on a user event inside clFlush, and PoCL's single-threaded device (named "basic", later
 * "cpu-minimal") deadlocks when one is set. */
static bool is_serial(const char *name, const char *version)
{
    bool single_threaded = starts_with(name, "basic") || starts_with(name, "cpu-minimal");
    return strstr(version, "Oclgrind") || (single_threaded && strcasestr(version, "pocl"));
}

tonn_status tonn_cl_properties_read(cl_platform_id platform, cl_device_id id,
                                    tonn_cl_properties *out, char reason[TONN_CL_REASON_BYTES])
{
    *out = (tonn_cl_properties){.platform = platform, .id = id, .info.name = "an OpenCL device"};
    tonn_driver_device_info *info = &out->info;
    reader from = {.id = id};
    char version[64] = "";
    cl_bool available = CL_TRUE;

    bool answered = read_text(&from, CL_DEVICE_NAME, info->name, sizeof info->name) &&
                    read_text(&from, CL_DEVICE_VERSION, version, sizeof version) &&
                    read_core(&from, info);
    if (answered) {
        (void)READ(&from, CL_DEVICE_AVAILABLE, available);
        (void)READ(&from, CL_DEVICE_VENDOR_ID, out->vendor_id);
        out->serial = is_serial(info->name, version);
        info->capabilities = out->serial ? 0 : TONN_CAN_DEFER | TONN_CAN_GATE;
        read_driver(&from, platform, info);
        read_extensions(&from, out);
    }

    if (from.out_of_memory)
        return TONN_OUT_OF_HOST_MEMORY;
    if (!answered)
        snprintf(reason, TONN_CL_REASON_BYTES, "clGetDeviceInfo failed with %s (%d) on %s",
                 tonn_cl_error_name(from.error), (int)from.error, info->name);
    else if (starts_with(version, "OpenCL 1.0") || starts_with(version, "OpenCL 1.1"))
        snprintf(reason, TONN_CL_REASON_BYTES, "%s has %s, and 1.2 is needed", info->name, version);
    else if (!available)
        snprintf(reason, TONN_CL_REASON_BYTES, "its driver marks %s as not available", info->name);
    else
        return TONN_OK;
    return TONN_UNAVAILABLE;
}

bool tonn_cl_properties_free_bytes(const tonn_cl_properties *properties, uint64_t *out)
{
    reader from = {.id = properties->id};
    size_t kib[2] = {0}; /* in all, and in one piece */
    if (!properties->reports_free_bytes || !READ(&from, AMD_FREE_KIB, kib))
        return false;
    uint64_t total_bytes = properties->info.total_bytes;
    *out = kib[0] <= total_bytes / 1024 ? (uint64_t)kib[0] * 1024 : total_bytes;
    return true;
}
