/* The HIP names and behaviour that the code in ../gpu relies on. */
#ifndef TONN_HIP_NAMES_H
#define TONN_HIP_NAMES_H

#include <hip/hip_runtime_api.h>

#define GPU(name) hip##name
#define GPU_PREFIX "hip"
#define GPU_TITLE "HIP"
#define GPU_DLPACK_TYPE 10  /* kDLROCM */
#define GPU_FREE_IS_LIMIT 1 /* an APU reports what is left of its carve-out or GTT */

/* HIP has one API where CUDA has two. */
#define GPU_DRIVER_CALL GPU_CALL
#define GPU_DRIVER_QUIET GPU_QUIET

/* The memory is coherent, because only then does HIP promise that the host sees a write once a
 * later event is done. */
#define GPU_PIN(host, out, bytes)                                                                  \
    GPU_CALL(host, HostMalloc, out, bytes, hipHostMallocPortable | hipHostMallocCoherent)
#define GPU_UNPIN(pointer) GPU_QUIET(HostFree, pointer)

/* Querying an event looks at the stream that recorded it, which must still exist and must not be
 * capturing. Also, a pending event must not be recorded again. */
#define GPU_EVENTS_OUTLIVE_STREAMS 0

/* hipEventSynchronize holds the event's lock for the whole wait, which blocks hipEventQuery and
 * hipStreamWaitEvent. */
#define GPU_SYNC_LOCKS_EVENT 1

#define GPU_HAS_USER_OBJECTS (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 503)
#define GPU_CAPTURE_INFO(stream, state, id, graph)                                                 \
    GPU_QUIET(StreamGetCaptureInfo_v2, stream, state, id, graph, NULL, NULL)

typedef int gpu_context;
typedef hipDeviceProp_t gpu_properties;
typedef void *gpu_address;
typedef int gpu_word;
typedef hipMemGenericAllocationHandle_t gpu_page;
typedef hipMemAllocationProp gpu_page_properties;
typedef hipMemAccessDesc gpu_access;

#define GPU_PAGE_PINNED hipMemAllocationTypePinned
#define GPU_ON_DEVICE hipMemLocationTypeDevice
#define GPU_MINIMUM_GRANULARITY hipMemAllocationGranularityMinimum
#define GPU_READ_WRITE hipMemAccessFlagsProtReadWrite
#define GPU_READ_ONLY hipMemAccessFlagsProtRead
#define GPU_NO_ACCESS hipMemAccessFlagsProtNone
#define GPU_HANDLE_DESCRIPTOR hipMemHandleTypePosixFileDescriptor
/* HIP does not promise that one call may set the access, or the bytes, of several mappings. */
#define GPU_ACCESS_SPANS_PAGES 0
#define GPU_WORK_SPANS_PAGES 0
/* ROCm 6.4.0 and 6.4.1 never give back the memory of a released page. */
#define GPU_MAY_KEEP_PAGES 1

typedef hipModule_t gpu_module;
typedef hipFunction_t gpu_function;

#define GPU_LAUNCH(host, ...) GPU_CALL(host, ModuleLaunchKernel, __VA_ARGS__)
#define GPU_MOST_THREADS HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
/* A launch gives the hardware the work-items of each axis in 32 bits. */
#define GPU_MOST_AXIS_ITEMS UINT32_MAX
#define GPU_HAS_PTX 0
#define GPU_RTC_PREFIX "hiprtc"
#define GPU_RTC_PACKAGES "ROCm's hip-runtime-amd, or your distribution's libhiprtc"

#endif
