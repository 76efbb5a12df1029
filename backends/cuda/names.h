/* The CUDA names and behaviour that the code in ../gpu relies on. ../hip/names.h explains the
 * switches. */
#ifndef TONN_CUDA_NAMES_H
#define TONN_CUDA_NAMES_H

#include "entry_points.h"

#define GPU(name) cuda##name
#define GPU_PREFIX "cuda"
#define GPU_TITLE "CUDA"
#define GPU_DLPACK_TYPE 2   /* kDLCUDA */
#define GPU_FREE_IS_LIMIT 0 /* an integrated GPU reports the kernel's MemFree */

/* As GPU_CALL and GPU_QUIET, for what CUDA has only in its driver API. */
#define GPU_DRIVER_CALL(host, name, ...)                                                           \
    tonn_cuda_check(host, "cu" #name, tonn_cuda.name(__VA_ARGS__))
#define GPU_DRIVER_QUIET(name, ...) (tonn_cuda.name(__VA_ARGS__) == CUDA_SUCCESS)

/* The memory is portable, so that it counts as pinned for the other devices too. */
#define GPU_PIN(host, out, bytes) GPU_CALL(host, HostAlloc, out, bytes, cudaHostAllocPortable)
#define GPU_UNPIN(pointer) GPU_QUIET(FreeHost, pointer)

#define GPU_EVENTS_OUTLIVE_STREAMS 1
#define GPU_SYNC_LOCKS_EVENT 0

#define GPU_HAS_USER_OBJECTS 1
#if CUDART_VERSION >= 13000
#define GPU_CAPTURE_INFO(stream, state, id, graph)                                                 \
    GPU_QUIET(StreamGetCaptureInfo, stream, state, id, graph, NULL, NULL, NULL)
#else
#define GPU_CAPTURE_INFO(stream, state, id, graph)                                                 \
    GPU_QUIET(StreamGetCaptureInfo, stream, state, id, graph, NULL, NULL)
#endif

typedef CUcontext gpu_context;
typedef struct cudaDeviceProp gpu_properties;
typedef CUdeviceptr gpu_address;
typedef unsigned gpu_word;
typedef CUmemGenericAllocationHandle gpu_page;
typedef CUmemAllocationProp gpu_page_properties;
typedef CUmemAccessDesc gpu_access;

#define GPU_PAGE_PINNED CU_MEM_ALLOCATION_TYPE_PINNED
#define GPU_ON_DEVICE CU_MEM_LOCATION_TYPE_DEVICE
#define GPU_MINIMUM_GRANULARITY CU_MEM_ALLOC_GRANULARITY_MINIMUM
#define GPU_READ_WRITE CU_MEM_ACCESS_FLAGS_PROT_READWRITE
#define GPU_READ_ONLY CU_MEM_ACCESS_FLAGS_PROT_READ
#define GPU_NO_ACCESS CU_MEM_ACCESS_FLAGS_PROT_NONE
#define GPU_HANDLE_DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
#define GPU_ACCESS_SPANS_PAGES 1
#define GPU_WORK_SPANS_PAGES 1
#define GPU_MAY_KEEP_PAGES 0

typedef CUmodule gpu_module;
typedef CUfunction gpu_function;

#define GPU_LAUNCH(host, ...) GPU_DRIVER_CALL(host, LaunchKernel, __VA_ARGS__)
#define GPU_MOST_THREADS CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
#define GPU_MOST_AXIS_ITEMS INT64_MAX
#define GPU_HAS_PTX 1
#define GPU_RTC_PREFIX "nvrtc"
#if CUDART_VERSION >= 13000
#define GPU_RTC_PACKAGES "NVRTC from the CUDA toolkit, or with `pip install nvidia-cuda-nvrtc`"
#else
#define GPU_RTC_PACKAGES "NVRTC from the CUDA toolkit, or with `pip install nvidia-cuda-nvrtc-cu12`"
#endif

#endif
