/* The calls of the CUDA runtime that HIP lacks or spells in another way. */
#include <stdio.h>
#include <string.h>

#include "standins/api/api.h"
#include "standins/api/cuda_driver.h"
#include "standins/machine/capture.h"
#include "standins/machine/graphs.h"
#include "standins/machine/memory.h"

const vendor_traits vendor = {.name = "CUDA",
                              .version = CUDART_VERSION,
                              .first_pci_bus = 0x3b,
                              .page_bytes = 2 << 20,
                              .has_contexts = true,
                              .detects_fork = true};

const char *cudaGetErrorName(cudaError_t code)
{
    const error_names *words = find_error((int)code);
    return words ? words->cuda_name : "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t code)
{
    const error_names *words = find_error((int)code);
    return words ? words->text : "unrecognized error code";
}

static int describe_device(struct cudaDeviceProp *out, int device)
{
    if (!out)
        return INVALID_VALUE;
    if (!is_device(device))
        return INVALID_DEVICE;
    *out = (struct cudaDeviceProp){.totalGlobalMem = settings.total_bytes[device],
                                   .major = settings.compute / 10,
                                   .minor = settings.compute % 10,
                                   .warpSize = 32,
                                   .memPitch = LONGEST_PITCH,
                                   .textureAlignment = TEXTURE_ALIGNMENT,
                                   .integrated = settings.integrated,
                                   .canMapHostMemory = 1,
                                   .pciBusID = settings.pci_buses[device],
                                   .unifiedAddressing = 1,
                                   .managedMemory = settings.managed,
                                   .concurrentManagedAccess = settings.managed,
                                   .memoryPoolsSupported = 1};
    snprintf(out->name, sizeof out->name, "CUDA stand-in %d", device);
    memcpy(out->uuid.bytes, settings.uuids[device], sizeof out->uuid.bytes);
    return OK;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *out, int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_device(out, device));
}

cudaError_t cudaDeviceGetAttribute(int *out, enum cudaDeviceAttr attribute, int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, device_attribute(out, (int)attribute, device));
}

static int describe_pointer(struct cudaPointerAttributes *out, const void *address)
{
    if (!out)
        return INVALID_VALUE;
    const block *b = memory_at(address);
    if (!b) {
        *out = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered,
                                              .device = cudaInvalidDeviceId};
        return OK;
    }
    *out = (struct cudaPointerAttributes){.type = b->kind == BLOCK_PINNED    ? cudaMemoryTypeHost
                                                  : b->kind == BLOCK_MANAGED ? cudaMemoryTypeManaged
                                                                             : cudaMemoryTypeDevice,
                                          .device = b->device};
    if (memory_route(context_current(), address, 1, false) <= ROUTE_LINK)
        out->devicePointer = (void *)address;
    if (out->type != cudaMemoryTypeDevice)
        out->hostPointer = (void *)address;
    return OK;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *out, const void *address)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, describe_pointer(out, address));
}

/* A graph here has no nodes to name. */
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t s, gpu_capture_status *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **dependencies,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData **edges,
#endif
                                     size_t *dependency_count)
{
    bool wants_nodes = dependencies || dependency_count;
#if CUDART_VERSION >= 13000
    wants_nodes |= edges != NULL;
#endif
    return RUNTIME_CALL(NEEDS_RUNTIME,
                        wants_nodes ? NOT_SUPPORTED
                                    : capture_describe(s, (int *)status, id, (void **)graph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t g, unsigned long long flags)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, flags ? NOT_SUPPORTED : graph_instantiate(g, (void **)out));
}

static int find_entry_point(const char *name, void **out, unsigned version,
                            unsigned long long flags, enum cudaDriverEntryPointQueryResult *result)
{
    if (!name || !out || version > (unsigned)settings.version)
        return INVALID_VALUE;
    if (flags != cudaEnableDefault && flags != cudaEnableLegacyStream)
        return NOT_SUPPORTED;
    *out = driver_entry_point(name, version);
    if (result)
        *result = *out ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return OK;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **out, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *result)
{
    return RUNTIME_CALL(NEEDS_DEVICES, find_entry_point(name, out, version, flags, result));
}
#endif

#if CUDART_VERSION < 13000
cudaError_t cudaGetDriverEntryPoint(const char *name, void **out, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *result)
{
    return RUNTIME_CALL(NEEDS_DEVICES, find_entry_point(name, out, CUDART_VERSION, flags, result));
}
#endif
