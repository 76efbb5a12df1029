/* The driver API, fetched through the runtime so that the plugin loads where there is no driver. */
#ifndef TONN_CUDA_ENTRY_POINTS_H
#define TONN_CUDA_ENTRY_POINTS_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <tonnage/backend.h>

/* Each function is listed with the version that introduced the signature it has in CUDA 12.0. */
#define TONN_CUDA_ENTRY_POINTS(X)                                                                  \
    X(GetErrorName, 6000)                                                                          \
    X(GetErrorString, 6000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(DevicePrimaryCtxGetState, 7000)                                                              \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxSetCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxEnablePeerAccess, 4000)                                                                   \
    X(CtxDisablePeerAccess, 4000)                                                                  \
    X(StreamGetCtx, 9020)                                                                          \
    X(MemsetD16Async, 3020)                                                                        \
    X(MemsetD32Async, 3020)                                                                        \
    X(MemGetAllocationGranularity, 10020)                                                          \
    X(MemAddressReserve, 10020)                                                                    \
    X(MemAddressFree, 10020)                                                                       \
    X(MemCreate, 10020)                                                                            \
    X(MemRelease, 10020)                                                                           \
    X(MemExportToShareableHandle, 10020)                                                           \
    X(MemImportFromShareableHandle, 10020)                                                         \
    X(MemMap, 10020)                                                                               \
    X(MemUnmap, 10020)                                                                             \
    X(MemSetAccess, 10020)                                                                         \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleUnload, 2000)                                                                          \
    X(ModuleGetFunction, 2000)                                                                     \
    X(FuncGetAttribute, 2020)                                                                      \
    X(LaunchKernel, 4000)

typedef struct tonn_cuda_entry_points {
#define TONN_CUDA_MEMBER(name, version) PFN_cu##name##_v##version name;
    TONN_CUDA_ENTRY_POINTS(TONN_CUDA_MEMBER)
#undef TONN_CUDA_MEMBER
} tonn_cuda_entry_points;

/* Never changes once tonn_cuda_fetch_entry_points has succeeded. */
extern tonn_cuda_entry_points tonn_cuda;

tonn_status tonn_cuda_fetch_entry_points(const tonn_backend_host *host);
tonn_status tonn_cuda_check(const tonn_backend_host *host, const char *call, CUresult result);

#endif
