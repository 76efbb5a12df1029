/* The OpenCL functions that the layer uses, and the way down to the driver. It does not need
 * cl_icd.h or cl_layer.h, which some SDKs lack. */
#ifndef TONN_LAYER_NEXT_H
#define TONN_LAYER_NEXT_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdbool.h>

/* Each function, with its index in a loader's dispatch table. The layer replaces these, */
#define LAYER_HOOKS(X)                                                                             \
    X(clGetDeviceIDs, 2)                                                                           \
    X(clGetDeviceInfo, 3)                                                                          \
    X(clCreateBuffer, 14)                                                                          \
    X(clCreateImage2D, 15)                                                                         \
    X(clCreateImage3D, 16)                                                                         \
    X(clRetainMemObject, 17)                                                                       \
    X(clReleaseMemObject, 18)                                                                      \
    X(clCreateSubBuffer, 82)                                                                       \
    X(clCreateImage, 96)                                                                           \
    X(clGetExtensionFunctionAddressForPlatform, 107)                                               \
    X(clCreatePipe, 124)                                                                           \
    X(clSVMAlloc, 126)                                                                             \
    X(clSVMFree, 127)                                                                              \
    X(clEnqueueSVMFree, 128)                                                                       \
    X(clCreateBufferWithProperties, 146)                                                           \
    X(clCreateImageWithProperties, 147)

/* and only calls these. */
#define LAYER_CALLS(X)                                                                             \
    X(clGetPlatformIDs, 0)                                                                         \
    X(clGetPlatformInfo, 1)                                                                        \
    X(clGetContextInfo, 8)                                                                         \
    X(clGetMemObjectInfo, 20)                                                                      \
    X(clWaitForEvents, 41)                                                                         \
    X(clGetEventInfo, 42)                                                                          \
    X(clReleaseEvent, 44)                                                                          \
    X(clSetEventCallback, 81)                                                                      \
    X(clSetMemObjectDestructorCallback, 83)                                                        \
    X(clSetUserEventStatus, 85)

enum {
    DISPATCH_ENTRIES = 149 /* in OpenCL 3.0 */
};

typedef void (*dispatch_entry)(void);

/* The next layer's functions, or the loader's own. They do not change once they are set. */
#define DECLARE_POINTER(name, index) __typeof__(name) *(name);
extern struct next_functions {
    LAYER_HOOKS(DECLARE_POINTER)
    LAYER_CALLS(DECLARE_POINTER)
} next;

/* A process may have several loaders, and each calls this. The first one's table serves them all,
 * since a loader finds the driver through the object that it is given. */
void next_set(const dispatch_entry *table);

#define DECLARE_HOOK(name, index) __typeof__(name) hook_##name;
LAYER_HOOKS(DECLARE_HOOK)

#endif
