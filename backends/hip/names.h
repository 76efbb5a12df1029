/* HIP's spelling of what the code in ../gpu uses. */
#ifndef TONN_HIP_NAMES_H
#define TONN_HIP_NAMES_H

#include <hip/hip_runtime_api.h>

#define GPU(name) hip##name
#define GPU_PREFIX "hip"
#define GPU_TITLE "HIP"
#define GPU_DLPACK_TYPE 10  /* kDLROCM */
#define GPU_FREE_IS_LIMIT 1 /* an APU's is what is left of its carve-out or its GTT */

/* HIP has one API where CUDA has two. */
#define GPU_DRIVER_CALL GPU_CALL
#define GPU_DRIVER_QUIET GPU_QUIET

/* Coherent, since only then does HIP promise that an event shows the host what was written. */
#define GPU_PIN(host, out, bytes)                                                                  \
    GPU_CALL(host, HostMalloc, out, bytes, hipHostMallocPortable | hipHostMallocCoherent)
#define GPU_UNPIN(pointer) GPU_QUIET(HostFree, pointer)

/* Asking after an event looks at the stream that recorded it, which must neither be gone nor be
 * capturing. Nor may a pending event be recorded again. */
#define GPU_EVENTS_STAND_ALONE 0

/* A sync of an event holds a lock until it ends, which a query and a stream's wait need too. */
#define GPU_SYNC_LOCKS_EVENT 1

#define GPU_HAS_USER_OBJECTS (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 503)
#define GPU_CAPTURE_INFO(stream, state, id, graph)                                                 \
    GPU_QUIET(StreamGetCaptureInfo_v2, stream, state, id, graph, NULL, NULL)

typedef int gpu_place;
typedef hipDeviceProp_t gpu_properties;
typedef void *gpu_address;
typedef int gpu_word;
typedef hipMemGenericAllocationHandle_t gpu_page;
typedef hipMemAllocationProp gpu_page_properties;
typedef hipMemAccessDesc gpu_access;

#define GPU_PAGE_PINNED hipMemAllocationTypePinned
#define GPU_ON_DEVICE hipMemLocationTypeDevice
#define GPU_FINEST_PAGE hipMemAllocationGranularityMinimum
#define GPU_READ_WRITE hipMemAccessFlagsProtReadWrite
#define GPU_NO_ACCESS hipMemAccessFlagsProtNone
/* HIP does not promise that one call may set the access, or the bytes, of several mappings. */
#define GPU_ACCESS_SPANS_PAGES 0
#define GPU_WORK_SPANS_PAGES 0
/* ROCm 6.4.0 and 6.4.1 never give back the memory of a released page. */
#define GPU_MAY_KEEP_PAGES 1

#endif
