/* The calls of HIP that the CUDA runtime lacks or spells in another way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standins/api/api.h"
#include "standins/machine/capture.h"
#include "standins/machine/graphs.h"
#include "standins/machine/modules.h"
#include "standins/machine/pages.h"
#include "standins/machine/transfers.h"

/* HSA's numbers, which HIP passes on. */
enum {
    LINK_PCIE = 2,
    LINK_XGMI = 4
};

const vendor_traits vendor = {.name = "HIP",
                              .version = HIP_VERSION,
                              .first_pci_bus = 0xc1,
                              .page_bytes = 4 << 10,
                              .sync_locks_event = true,
                              .rows_stay_in_mapping = true,
                              .unmaps_one_mapping = true,
                              .access_ignores_address_since = 70000000,
                              .access_ignores_address_until = 71400000,
                              .copies_span_mappings_since = 60200000,
                              .fills_span_mappings_since = 60400000,
                              .captures_launches_since = 50400000,
                              .copies_inherit_since = 60200000};

const char *hipGetErrorName(hipError_t code)
{
    const error_names *words = find_error((int)code);
    return words && words->hip_name ? words->hip_name : "hipErrorUnknown";
}

/* HIP 5.2 gives only the name of an error. */
const char *hipGetErrorString(hipError_t code)
{
    return hipGetErrorName(code);
}

static int describe_device(hipDeviceProp_t *out, int device)
{
    if (!out)
        return INVALID_VALUE;
    if (!is_device(device))
        return INVALID_DEVICE;
    *out = (hipDeviceProp_t){.totalGlobalMem = settings.total_bytes[device],
                             .major = 9,
                             .minor = 0,
                             .warpSize = 64,
                             .memPitch = LONGEST_PITCH,
                             .textureAlignment = 256,
                             .integrated = settings.integrated,
                             .canMapHostMemory = 1,
                             .pciBusID = settings.pci_buses[device],
                             .managedMemory = settings.managed,
                             .concurrentManagedAccess = settings.managed,
                             .gcnArchName = AMD_ARCHITECTURE};
    snprintf(out->name, sizeof out->name, "HIP stand-in %d", device);
    return OK;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *out, int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_device(out, device));
}

static int describe_attribute(int *out, hipDeviceAttribute_t attribute, int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    switch (attribute) {
#if HIP_VERSION_MAJOR >= 6
    case hipDeviceAttributeVirtualMemoryManagementSupported:
        return give_int(out, settings.page_bytes != 0);
#endif
    case hipDeviceAttributeIntegrated:
        return give_int(out, settings.integrated);
    case hipDeviceAttributeManagedMemory:
        return give_int(out, settings.managed);
    default:
        misuse("the stand-in does not know attribute %d", (int)attribute);
    }
}

hipError_t hipDeviceGetAttribute(int *out, hipDeviceAttribute_t attribute, int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_attribute(out, attribute, device));
}

/* It is the text that rocminfo prints after "GPU-". */
static int give_uuid(hipUUID *out, int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    unsigned long long id = 0;
    for (size_t i = 0; i < sizeof id; i++)
        id = id << 8 | settings.uuids[device][i];
    char text[sizeof out->bytes + 1] = "XX";
    if (id)
        snprintf(text, sizeof text, "%016llx", id);
    memcpy(out->bytes, text, sizeof out->bytes);
    return OK;
}

hipError_t hipDeviceGetUuid(hipUUID *out, hipDevice_t device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, out ? give_uuid(out, device) : INVALID_VALUE);
}

static int describe_link(int from, int to, uint32_t *kind, uint32_t *hop_count)
{
    if (!kind || !hop_count || from == to)
        return INVALID_VALUE;
    if (check_pair(from, to))
        return INVALID_DEVICE;
    bool fast = has_pair(settings.fast_links, from, to);
    *kind = fast ? LINK_XGMI : LINK_PCIE;
    *hop_count = fast ? 1 : 2;
    return OK;
}

hipError_t hipExtGetLinkTypeAndHopCount(int from, int to, uint32_t *kind, uint32_t *hop_count)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_link(from, to, kind, hop_count));
}

/* Unlike CUDA, it fails for memory that it does not know, and has no type for managed memory. */
static int describe_pointer(hipPointerAttribute_t *out, const void *address)
{
    const block *b = memory_at(address);
    if (!out || !b)
        return INVALID_VALUE;
    bool on_host = b->kind == BLOCK_PINNED || b->kind == BLOCK_MANAGED;
    *out = (hipPointerAttribute_t){on_host ? hipMemoryTypeHost : hipMemoryTypeDevice,
                                   .device = b->device, .devicePointer = (void *)address,
                                   .hostPointer = on_host ? (void *)address : NULL,
                                   .isManaged = b->kind == BLOCK_MANAGED};
    return OK;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *out, const void *address)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_pointer(out, address));
}

static int find_stream_device(void *handle, int *out)
{
    context *c;
    int code = stream_context(handle, &c);
    return code ? code : give_int(out, c->device);
}

int hipGetStreamDeviceId(hipStream_t s)
{
    int device = -1;
    RUNTIME_CALL(NEEDS_DEVICES, find_stream_device(s, &device));
    return device;
}

typedef struct callback {
    hipStreamCallback_t function;
    hipStream_t stream;
    void *argument;
} callback;

static void run_callback(void *argument, int code)
{
    callback call = *(callback *)argument;
    free(argument);
    call.function(call.stream, (hipError_t)code, call.argument);
}

static int add_callback(const callback *wanted)
{
    callback *call = new_zeroed(sizeof *call);
    *call = *wanted;
    int code = stream_callback(call->stream, run_callback, call);
    if (code)
        free(call);
    return code;
}

hipError_t hipStreamAddCallback(hipStream_t s, hipStreamCallback_t function, void *argument,
                                unsigned flags)
{
    callback wanted = {function, s, argument};
    return RUNTIME_CALL(NEEDS_RUNTIME, function && !flags ? add_callback(&wanted) : INVALID_VALUE);
}

hipError_t hipStreamGetCaptureInfo(hipStream_t s, hipStreamCaptureStatus *status,
                                   unsigned long long *id)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, capture_describe(s, (int *)status, id, NULL));
}

/* A graph here has no nodes to name. */
hipError_t hipStreamGetCaptureInfo_v2(hipStream_t s, hipStreamCaptureStatus *status,
                                      unsigned long long *id, hipGraph_t *graph,
                                      const hipGraphNode_t **dependencies, size_t *dependency_count)
{
    return RUNTIME_CALL(NEEDS_RUNTIME,
                        dependencies || dependency_count
                            ? NOT_SUPPORTED
                            : capture_describe(s, (int *)status, id, (void **)graph));
}

hipError_t hipGraphInstantiate(hipGraphExec_t *out, hipGraph_t g, hipGraphNode_t *failed_node,
                               char *log, size_t log_bytes)
{
    if (failed_node)
        *failed_node = NULL;
    if (log && log_bytes)
        *log = '\0';
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_instantiate(g, (void **)out));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count, hipStream_t s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, transfer_fill(s, dst, value, 2, count));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, transfer_fill(s, dst, (uint32_t)value, 4, count));
}

static bool is_device_memory(const hipMemAllocationProp *p)
{
    return p && p->type == hipMemAllocationTypePinned &&
           p->location.type == hipMemLocationTypeDevice;
}

hipError_t hipMemGetAllocationGranularity(size_t *out, const hipMemAllocationProp *p,
                                          hipMemAllocationGranularity_flags option)
{
    bool valid = out && is_device_memory(p) && option <= hipMemAllocationGranularityRecommended;
    return RUNTIME_CALL(NEEDS_DEVICES,
                        valid ? pages_granularity(p->location.id, out) : INVALID_VALUE);
}

hipError_t hipMemAddressReserve(void **out, size_t bytes, size_t alignment, void *hint,
                                unsigned long long flags)
{
    (void)hint;
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, pages_reserve(bytes, alignment, flags, out));
}

hipError_t hipMemAddressFree(void *address, size_t bytes)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, pages_unreserve(address, bytes));
}

static bool is_descriptor(hipMemAllocationHandleType type)
{
    return type == hipMemHandleTypePosixFileDescriptor;
}

hipError_t hipMemExportToShareableHandle(void *out, hipMemGenericAllocationHandle_t handle,
                                         hipMemAllocationHandleType type, unsigned long long flags)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE,
                        is_descriptor(type) && !flags ? pages_export(handle, out) : INVALID_VALUE);
}

/* ROCm 7.1 takes the descriptor's value, as CUDA does. Earlier versions take its address. */
static int import_handle(void *given, void **out)
{
    bool is_value = (uintptr_t)given < 1 << 20;
    if (settings.version >= 70100000)
        return is_value ? pages_import((int)(intptr_t)given, out) : INVALID_VALUE;
    if (is_value)
        misuse("this version reads the descriptor through the pointer, %p", given);
    return pages_import(*(const int *)given, out);
}

hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t *out, void *given,
                                           hipMemAllocationHandleType type)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, given && is_descriptor(type)
                                                    ? import_handle(given, (void **)out)
                                                    : INVALID_VALUE);
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *out, size_t bytes,
                        const hipMemAllocationProp *p, unsigned long long flags)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE,
                        is_device_memory(p) ? pages_create(p->location.id, bytes, false,
                                                           is_descriptor(p->requestedHandleType),
                                                           flags, (void **)out)
                                            : INVALID_VALUE);
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, pages_release(handle));
}

hipError_t hipMemMap(void *address, size_t bytes, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, pages_map(address, bytes, offset, handle, flags));
}

hipError_t hipMemUnmap(void *address, size_t bytes)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, pages_unmap(address, bytes));
}

static int grant(void *address, size_t bytes, const hipMemAccessDesc *grants, size_t count)
{
    int code = grants && count ? OK : INVALID_VALUE;
    for (size_t i = 0; !code && i < count; i++)
        code = grants[i].location.type == hipMemLocationTypeDevice
                   ? pages_set_access(address, bytes, grants[i].location.id, grants[i].flags)
                   : INVALID_VALUE;
    return code;
}

hipError_t hipMemSetAccess(void *address, size_t bytes, const hipMemAccessDesc *grants,
                           size_t count)
{
    return RUNTIME_CALL(NEEDS_DEVICES | UNSAFE, grant(address, bytes, grants, count));
}

hipError_t hipModuleLoadData(hipModule_t *out, const void *image)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE, module_load(image, (void **)out));
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE, module_unload(module));
}

hipError_t hipModuleGetFunction(hipFunction_t *out, hipModule_t module, const char *name)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE, module_function(module, name, (void **)out));
}

hipError_t hipFuncGetAttribute(int *out, hipFunction_attribute attribute, hipFunction_t f)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
                                           ? function_most_threads(f, out)
                                           : NOT_SUPPORTED);
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                                 hipStream_t s, void **arguments, void **extra)
{
    const unsigned sizes[] = {grid_x, grid_y, grid_z, x, y, z};
    return RUNTIME_CALL(NEEDS_CONTEXT, shared_bytes || extra
                                           ? NOT_SUPPORTED
                                           : function_launch(f, sizes, s, arguments));
}
