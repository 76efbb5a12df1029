/* The driver's calls, with the signatures that they had in CUDA 12.0. They set no last error. */
#include "standins/api/cuda_driver.h"

#include <limits.h>
#include <string.h>

#include "standins/api/api.h"
#include "standins/machine/modules.h"
#include "standins/machine/pages.h"
#include "standins/machine/streams.h"
#include "standins/machine/transfers.h"

#define DRIVER_CALL(name, needs, work) (CUresult) MACHINE_CALL(name, needs, work)

static CUresult error_name(CUresult code, const char **out)
{
    const error_names *words = find_error((int)code);
    *out = words ? words->driver_name : NULL;
    return words ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult error_string(CUresult code, const char **out)
{
    const error_names *words = find_error((int)code);
    *out = words ? words->text : NULL;
    return words ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_device(CUdevice *out, int ordinal)
{
    return DRIVER_CALL("cuDeviceGet", NEEDS_DEVICES,
                       is_device(ordinal) ? give_int(out, ordinal) : INVALID_DEVICE);
}

int device_attribute(int *out, int attribute, int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
        return give_int(out, settings.page_bytes != 0);
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
        return give_int(out, settings.page_bytes && settings.rdma != RDMA_NO);
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
        return give_int(out, settings.managed);
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        return give_int(out, settings.integrated);
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
        return give_int(out, 1);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return give_int(out, settings.compute / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return give_int(out, settings.compute % 10);
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return give_int(out, TEXTURE_ALIGNMENT);
    default:
        misuse("the stand-in does not know attribute %d", attribute);
    }
}

static CUresult get_attribute(int *out, CUdevice_attribute attribute, CUdevice device)
{
    return DRIVER_CALL("cuDeviceGetAttribute", NEEDS_DEVICES,
                       device_attribute(out, (int)attribute, device));
}

static int give_current(CUcontext *out)
{
    if (out)
        *out = (CUcontext)context_current();
    return out ? OK : INVALID_VALUE;
}

static CUresult get_current(CUcontext *out)
{
    return DRIVER_CALL("cuCtxGetCurrent", NEEDS_DEVICES, give_current(out));
}

static CUresult set_current(CUcontext c)
{
    return DRIVER_CALL("cuCtxSetCurrent", NEEDS_DEVICES, context_set_current(c));
}

static CUresult push_current(CUcontext c)
{
    return DRIVER_CALL("cuCtxPushCurrent", NEEDS_DEVICES, c ? context_push(c) : INVALID_VALUE);
}

static CUresult pop_current(CUcontext *out)
{
    return DRIVER_CALL("cuCtxPopCurrent", NEEDS_DEVICES, context_pop((void **)out));
}

static CUresult get_context_device(CUdevice *out)
{
    return DRIVER_CALL("cuCtxGetDevice", NEEDS_DEVICES,
                       context_current() ? give_int(out, device_current()) : INVALID_CONTEXT);
}

static CUresult create_context(CUcontext *out, CUexecAffinityParam *affinities, int count,
                               unsigned flags, CUdevice device)
{
    return DRIVER_CALL("cuCtxCreate", NEEDS_DEVICES,
                       affinities || count || flags ? NOT_SUPPORTED
                                                    : context_create(device, (void **)out));
}

static CUresult create_plain_context(CUcontext *out, unsigned flags, CUdevice device)
{
    return create_context(out, NULL, 0, flags, device);
}

static CUresult destroy_context(CUcontext c)
{
    return DRIVER_CALL("cuCtxDestroy", NEEDS_DEVICES, context_destroy(c));
}

static CUresult retain_primary(CUcontext *out, CUdevice device)
{
    return DRIVER_CALL("cuDevicePrimaryCtxRetain", NEEDS_DEVICES,
                       context_retain_primary(device, (void **)out));
}

static CUresult release_primary(CUdevice device)
{
    return DRIVER_CALL("cuDevicePrimaryCtxRelease", NEEDS_DEVICES, context_release_primary(device));
}

static int describe_primary(int device, unsigned *flags, int *active)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    return give_int((int *)flags, 0) ? INVALID_VALUE
                                     : give_int(active, context_primary(device)->active);
}

static CUresult get_primary_state(CUdevice device, unsigned *flags, int *active)
{
    return DRIVER_CALL("cuDevicePrimaryCtxGetState", NEEDS_DEVICES,
                       describe_primary(device, flags, active));
}

static CUresult enable_peer(CUcontext peer, unsigned flags)
{
    return DRIVER_CALL("cuCtxEnablePeerAccess", NEEDS_CURRENT | UNSAFE,
                       peer_enable(context_find(peer), flags));
}

static CUresult disable_peer(CUcontext peer)
{
    return DRIVER_CALL("cuCtxDisablePeerAccess", NEEDS_CURRENT | UNSAFE,
                       peer_disable(context_find(peer)));
}

static CUresult get_stream_context(CUstream s, CUcontext *out)
{
    return DRIVER_CALL("cuStreamGetCtx", NEEDS_DEVICES, stream_context(s, (context **)out));
}

static CUresult fill_16(CUdeviceptr dst, unsigned short value, size_t count, CUstream s)
{
    return DRIVER_CALL("cuMemsetD16Async", NEEDS_CURRENT,
                       transfer_fill(s, (void *)dst, value, 2, count));
}

static CUresult fill_32(CUdeviceptr dst, unsigned value, size_t count, CUstream s)
{
    return DRIVER_CALL("cuMemsetD32Async", NEEDS_CURRENT,
                       transfer_fill(s, (void *)dst, value, 4, count));
}

static bool is_device_memory(const CUmemAllocationProp *p)
{
    return p && p->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
           p->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
}

static CUresult get_granularity(size_t *out, const CUmemAllocationProp *p,
                                CUmemAllocationGranularity_flags option)
{
    bool valid = out && is_device_memory(p) && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED;
    return DRIVER_CALL("cuMemGetAllocationGranularity", NEEDS_DEVICES,
                       valid ? pages_granularity(p->location.id, out) : INVALID_VALUE);
}

static CUresult reserve(CUdeviceptr *out, size_t bytes, size_t alignment, CUdeviceptr hint,
                        unsigned long long flags)
{
    (void)hint;
    void *address = NULL;
    CUresult result = DRIVER_CALL("cuMemAddressReserve", NEEDS_DEVICES | UNSAFE,
                                  pages_reserve(bytes, alignment, flags, &address));
    if (result == CUDA_SUCCESS)
        *out = (CUdeviceptr)address;
    return result;
}

static CUresult unreserve(CUdeviceptr address, size_t bytes)
{
    return DRIVER_CALL("cuMemAddressFree", NEEDS_DEVICES | UNSAFE,
                       pages_unreserve((void *)address, bytes));
}

static bool is_descriptor(CUmemAllocationHandleType type)
{
    return type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
}

static CUresult export_handle(void *out, CUmemGenericAllocationHandle handle,
                              CUmemAllocationHandleType type, unsigned long long flags)
{
    return DRIVER_CALL("cuMemExportToShareableHandle", NEEDS_DEVICES | UNSAFE,
                       is_descriptor(type) && !flags ? pages_export((void *)handle, out)
                                                     : INVALID_VALUE);
}

static CUresult import_handle(CUmemGenericAllocationHandle *out, void *descriptor,
                              CUmemAllocationHandleType type)
{
    return DRIVER_CALL("cuMemImportFromShareableHandle", NEEDS_DEVICES | UNSAFE,
                       is_descriptor(type) ? pages_import((int)(intptr_t)descriptor, (void **)out)
                                           : INVALID_VALUE);
}

static CUresult create(CUmemGenericAllocationHandle *out, size_t bytes,
                       const CUmemAllocationProp *p, unsigned long long flags)
{
    void *handle = NULL;
    CUresult result =
        DRIVER_CALL("cuMemCreate", NEEDS_DEVICES | UNSAFE,
                    is_device_memory(p)
                        ? pages_create(p->location.id, bytes, p->allocFlags.gpuDirectRDMACapable,
                                       is_descriptor(p->requestedHandleTypes), flags, &handle)
                        : INVALID_VALUE);
    if (result == CUDA_SUCCESS)
        *out = (CUmemGenericAllocationHandle)handle;
    return result;
}

static CUresult release(CUmemGenericAllocationHandle handle)
{
    return DRIVER_CALL("cuMemRelease", NEEDS_DEVICES | UNSAFE, pages_release((void *)handle));
}

static CUresult map(CUdeviceptr address, size_t bytes, size_t offset,
                    CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    return DRIVER_CALL("cuMemMap", NEEDS_DEVICES | UNSAFE,
                       pages_map((void *)address, bytes, offset, (void *)handle, flags));
}

static CUresult unmap(CUdeviceptr address, size_t bytes)
{
    return DRIVER_CALL("cuMemUnmap", NEEDS_DEVICES | UNSAFE, pages_unmap((void *)address, bytes));
}

static int grant(void *address, size_t bytes, const CUmemAccessDesc *grants, size_t count)
{
    int code = grants && count ? OK : INVALID_VALUE;
    for (size_t i = 0; !code && i < count; i++)
        code = grants[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE
                   ? pages_set_access(address, bytes, grants[i].location.id, grants[i].flags)
                   : INVALID_VALUE;
    return code;
}

static CUresult set_access(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *grants,
                           size_t count)
{
    return DRIVER_CALL("cuMemSetAccess", NEEDS_DEVICES | UNSAFE,
                       grant((void *)address, bytes, grants, count));
}

static CUresult load_module(CUmodule *out, const void *image)
{
    return DRIVER_CALL("cuModuleLoadData", NEEDS_CURRENT | UNSAFE,
                       module_load(image, (void **)out));
}

static CUresult unload_module(CUmodule module)
{
    return DRIVER_CALL("cuModuleUnload", NEEDS_CURRENT | UNSAFE, module_unload(module));
}

static CUresult get_function(CUfunction *out, CUmodule module, const char *name)
{
    return DRIVER_CALL("cuModuleGetFunction", NEEDS_CURRENT | UNSAFE,
                       module_function(module, name, (void **)out));
}

static CUresult get_function_attribute(int *out, CUfunction_attribute attribute, CUfunction f)
{
    return DRIVER_CALL("cuFuncGetAttribute", NEEDS_CURRENT,
                       attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
                           ? function_most_threads(f, out)
                           : NOT_SUPPORTED);
}

static CUresult launch_kernel(CUfunction f, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream s,
                              void **arguments, void **extra)
{
    const unsigned sizes[] = {grid_x, grid_y, grid_z, x, y, z};
    return DRIVER_CALL("cuLaunchKernel", NEEDS_CURRENT,
                       shared_bytes || extra ? NOT_SUPPORTED
                                             : function_launch(f, sizes, s, arguments));
}

typedef struct entry_point {
    const char *name;
    unsigned first_version;
    unsigned end_version; /* from which the name means another signature */
    void (*function)(void);
} entry_point;

/* The conditional has the compiler compare the function with the vendor's type for it. */
#define TYPED(type, function) (void (*)(void))(1 ? (function) : (type)NULL)
#define ROW(...)                                                                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define UNTIL(end, name, version, function)                                                        \
    ROW(#name, version, end, TYPED(PFN_##name##_v##version, function))
#define ENTRY(name, version, function)                                                             \
    ROW(#name, version, UINT_MAX, TYPED(PFN_##name##_v##version, function))

static const entry_point entry_points[] = {
    ENTRY(cuGetErrorName, 6000, error_name),
    ENTRY(cuGetErrorString, 6000, error_string),
    ENTRY(cuDeviceGet, 2000, get_device),
    ENTRY(cuDeviceGetAttribute, 2000, get_attribute),
    ENTRY(cuCtxGetCurrent, 4000, get_current),
    ENTRY(cuCtxSetCurrent, 4000, set_current),
    ENTRY(cuCtxPushCurrent, 4000, push_current),
    ENTRY(cuCtxPopCurrent, 4000, pop_current),
    UNTIL(13000, cuCtxGetDevice, 2000, get_context_device),
    UNTIL(11040, cuCtxCreate, 3020, create_plain_context),
    UNTIL(12050, cuCtxCreate, 11040, create_context),
    ENTRY(cuCtxDestroy, 4000, destroy_context),
    ENTRY(cuDevicePrimaryCtxRetain, 7000, retain_primary),
    ENTRY(cuDevicePrimaryCtxRelease, 11000, release_primary),
    ENTRY(cuDevicePrimaryCtxGetState, 7000, get_primary_state),
    ENTRY(cuCtxEnablePeerAccess, 4000, enable_peer),
    ENTRY(cuCtxDisablePeerAccess, 4000, disable_peer),
    UNTIL(12050, cuStreamGetCtx, 9020, get_stream_context),
    ENTRY(cuMemsetD16Async, 3020, fill_16),
    ENTRY(cuMemsetD32Async, 3020, fill_32),
    ENTRY(cuMemGetAllocationGranularity, 10020, get_granularity),
    ENTRY(cuMemAddressReserve, 10020, reserve),
    ENTRY(cuMemAddressFree, 10020, unreserve),
    ENTRY(cuMemCreate, 10020, create),
    ENTRY(cuMemRelease, 10020, release),
    ENTRY(cuMemExportToShareableHandle, 10020, export_handle),
    ENTRY(cuMemImportFromShareableHandle, 10020, import_handle),
    ENTRY(cuMemMap, 10020, map),
    ENTRY(cuMemUnmap, 10020, unmap),
    ENTRY(cuMemSetAccess, 10020, set_access),
    ENTRY(cuModuleLoadData, 2000, load_module),
    ENTRY(cuModuleUnload, 2000, unload_module),
    ENTRY(cuModuleGetFunction, 2000, get_function),
    ENTRY(cuFuncGetAttribute, 2020, get_function_attribute),
    ENTRY(cuLaunchKernel, 4000, launch_kernel),
};

void *driver_entry_point(const char *name, unsigned version)
{
    void *address = NULL;
    for (size_t i = 0; i < sizeof entry_points / sizeof *entry_points; i++) {
        const entry_point *e = &entry_points[i];
        if (strcmp(e->name, name) == 0 && version >= e->first_version && version < e->end_version)
            memcpy(&address, &e->function, sizeof address);
    }
    return address;
}
