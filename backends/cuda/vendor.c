/* The CUDA side of ../gpu/vendor.h. A device is made current through its context, never with
 * cudaSetDevice: restoring "device 0" that way would create a context on it. */
#include "gpu/vendor.h"

#include "nvml.h"

#include <stdio.h>
#include <string.h>

static tonn_status explain_absence(const tonn_backend_host *host, cudaError_t error)
{
    int driver = 0;
    tonn_status status = tonn_gpu_check(host, "cudaGetDeviceCount", error);
    if (error == cudaErrorInitializationError)
        return host->fail(status,
                          "CUDA does not start (cudaErrorInitializationError: %s); it never does "
                          "in a child forked after its parent used CUDA",
                          cudaGetErrorString(error));
    if (error != cudaErrorInsufficientDriver || !GPU_QUIET(DriverGetVersion, &driver))
        return status;
    if (driver == 0)
        return host->fail(status, "no NVIDIA driver is installed (cudaErrorInsufficientDriver)");
    return host->fail(status,
                      "the NVIDIA driver is for CUDA %d.%d and this plugin needs %d; update it "
                      "(cudaErrorInsufficientDriver)",
                      driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
}

tonn_status tonn_vendor_start(const tonn_backend_host *host, int *device_count)
{
    cudaError_t error = cudaGetDeviceCount(device_count);
    return error == cudaSuccess ? tonn_cuda_fetch_entry_points(host) : explain_absence(host, error);
}

static bool has_attribute(int ordinal, CUdevice_attribute attribute)
{
    CUdevice device = 0;
    int value = 0;
    return GPU_DRIVER_QUIET(DeviceGet, &device, ordinal) &&
           GPU_DRIVER_QUIET(DeviceGetAttribute, &value, attribute, device) && value;
}

bool tonn_vendor_describe(int ordinal, const gpu_properties *properties,
                          tonn_driver_device_info *out)
{
    snprintf(out->vendor, sizeof out->vendor, "NVIDIA");
    snprintf(out->architecture, sizeof out->architecture, "sm_%d%d", properties->major,
             properties->minor);
    memcpy(out->uuid, properties->uuid.bytes, sizeof out->uuid);
    out->compute_major = (uint32_t)properties->major;
    out->compute_minor = (uint32_t)properties->minor;
    return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
}

bool tonn_vendor_offers_rdma(int ordinal)
{
    return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
}

void tonn_vendor_ask_for_rdma(gpu_page_properties *properties)
{
    properties->allocFlags.gpuDirectRDMACapable = 1;
}

bool tonn_vendor_offers_descriptors(int ordinal)
{
    return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
}

void tonn_vendor_ask_for_descriptor(gpu_page_properties *properties)
{
    properties->requestedHandleTypes = GPU_HANDLE_DESCRIPTOR;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): HIP's gives the address itself */
void *tonn_vendor_import_argument(int *descriptor)
{
    return (void *)(intptr_t)*descriptor;
}

bool tonn_vendor_mixes_mapping_sizes(void)
{
    return true;
}

void tonn_vendor_finish_unmap(gpu_address address, size_t bytes)
{
    (void)address;
    (void)bytes;
}

bool tonn_vendor_executables_hold_user_objects(void)
{
    return true;
}

bool tonn_vendor_has_context(int ordinal)
{
    CUdevice device = 0;
    unsigned flags = 0;
    int active = 0;
    return GPU_DRIVER_QUIET(DeviceGet, &device, ordinal) &&
           GPU_DRIVER_QUIET(DevicePrimaryCtxGetState, device, &flags, &active) && active;
}

bool tonn_vendor_free_bytes_without_context(int ordinal, uint64_t *out)
{
    gpu_properties properties;
    return GPU_QUIET(GetDeviceProperties, &properties, ordinal) &&
           tonn_nvml_free_bytes(&properties, out);
}

tonn_link tonn_vendor_link(int from, int to)
{
    gpu_properties ends[2];
    bool has_nvlink = false;
    if (!GPU_QUIET(GetDeviceProperties, &ends[0], from) ||
        !GPU_QUIET(GetDeviceProperties, &ends[1], to) ||
        !tonn_nvml_has_nvlink(&ends[0], &ends[1], &has_nvlink)) {
        /* CUDA itself does not name the link, but PCIe carries no native atomics. */
        int atomics = 0;
        has_nvlink = GPU_QUIET(DeviceGetP2PAttribute, &atomics, cudaDevP2PAttrNativeAtomicSupported,
                               from, to) &&
                     atomics;
    }
    return has_nvlink ? TONN_LINK_NVLINK : TONN_LINK_PCIE;
}

tonn_status tonn_vendor_retain_context(const tonn_backend_host *host, int ordinal, gpu_context *out)
{
    CUdevice device = 0;
    tonn_status status = GPU_DRIVER_CALL(host, DeviceGet, &device, ordinal);
    return status == TONN_OK ? GPU_DRIVER_CALL(host, DevicePrimaryCtxRetain, out, device) : status;
}

void tonn_vendor_release_context(int ordinal)
{
    CUdevice device = 0;
    if (GPU_DRIVER_QUIET(DeviceGet, &device, ordinal))
        (void)GPU_DRIVER_QUIET(DevicePrimaryCtxRelease, device);
}

tonn_status tonn_vendor_borrow_context(const tonn_backend_host *host, int ordinal,
                                       void *native_context, gpu_context *out)
{
    CUdevice wanted = 0, found = 0;
    CUcontext previous = NULL;
    tonn_status status = GPU_DRIVER_CALL(host, DeviceGet, &wanted, ordinal);
    if (status == TONN_OK)
        status = tonn_vendor_enter(host, native_context, &previous);
    if (status != TONN_OK)
        return status;
    status = GPU_DRIVER_CALL(host, CtxGetDevice, &found);
    tonn_vendor_restore(previous);
    if (status == TONN_OK && found != wanted)
        return host->fail(TONN_INVALID_ARGUMENT, "the context is of another device");
    *out = native_context;
    return status;
}

void *tonn_vendor_native_context(gpu_context context)
{
    return context;
}

tonn_status tonn_vendor_enter(const tonn_backend_host *host, gpu_context context,
                              gpu_context *previous)
{
    tonn_status status = GPU_DRIVER_CALL(host, CtxGetCurrent, previous);
    return status == TONN_OK && *previous != context ? GPU_DRIVER_CALL(host, CtxSetCurrent, context)
                                                     : status;
}

void tonn_vendor_restore(gpu_context previous)
{
    (void)GPU_DRIVER_QUIET(CtxSetCurrent, previous);
}

/* This uses the driver API, because the runtime's call works only with primary contexts. */
tonn_status tonn_vendor_set_peer_access(const tonn_backend_host *host, gpu_context peer,
                                        bool wanted, bool *changed)
{
    CUresult result =
        wanted ? tonn_cuda.CtxEnablePeerAccess(peer, 0) : tonn_cuda.CtxDisablePeerAccess(peer);
    *changed = result == CUDA_SUCCESS;
    if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
        result == CUDA_ERROR_PEER_ACCESS_NOT_ENABLED)
        return TONN_OK;
    return tonn_cuda_check(host, wanted ? "cuCtxEnablePeerAccess" : "cuCtxDisablePeerAccess",
                           result);
}

int tonn_vendor_device_at(const void *address)
{
    struct cudaPointerAttributes found = {0};
    bool on_device = GPU_QUIET(PointerGetAttributes, &found, address) &&
                     (found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged);
    return on_device ? found.device : -1;
}

bool tonn_vendor_stream_is_in(cudaStream_t stream, gpu_context context)
{
    CUcontext found = NULL;
    return GPU_DRIVER_QUIET(StreamGetCtx, stream, &found) && found == context;
}

tonn_status tonn_vendor_queue_call(const tonn_backend_host *host, cudaStream_t stream,
                                   tonn_host_function function, void *user_data)
{
    return GPU_CALL(host, LaunchHostFunc, stream, function, user_data);
}

tonn_status tonn_vendor_check_launch(const tonn_backend_host *host, cudaStream_t stream)
{
    (void)host;
    (void)stream;
    return TONN_OK;
}
