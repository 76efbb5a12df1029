/* CUDA's driver API on device 0, reached through the runtime so that nothing links libcuda. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include <cudaTypedefs.h>
#include <stdbool.h>

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(GetErrorName, 6000)                                                                          \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(MemGetAllocationGranularity, 10020)                                                          \
    X(MemAddressReserve, 10020)                                                                    \
    X(MemAddressFree, 10020)                                                                       \
    X(MemCreate, 10020)                                                                            \
    X(MemRelease, 10020)                                                                           \
    X(MemMap, 10020)                                                                               \
    X(MemUnmap, 10020)                                                                             \
    X(MemSetAccess, 10020)                                                                         \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleGetFunction, 2000)                                                                     \
    X(LaunchKernel, 4000)                                                                          \
    /* The stand-in lacks this one, which is then NULL. */                                         \
    X(PointerGetAttribute, 4000)

#define DRIVER_MEMBER(name, version) PFN_cu##name##_v##version name;
extern struct driver_functions {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} cu;

/* Makes the device's context current, and fills `cu`. */
void driver_open(void);

#define DRIVER_MUST(call) driver_check(call, #call)
void driver_check(CUresult result, const char *call);
const char *driver_result_name(CUresult result);

int driver_attribute(CUdevice_attribute attribute);

/* Returns the smallest size of a handle, or 0 if the card has no virtual memory. */
size_t driver_page_bytes(void);
CUresult driver_create(size_t bytes, bool for_rdma, CUmemGenericAllocationHandle *out);
CUresult driver_allow_access(CUdeviceptr address, size_t bytes);

#endif
