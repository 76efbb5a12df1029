#include "next.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#if __has_include(<CL/cl_icd.h>)
#include <CL/cl_icd.h>
#define CHECK_INDEX(name, index)                                                                   \
    _Static_assert(offsetof(struct _cl_icd_dispatch, name) == (index) * sizeof(void *), #name);
LAYER_HOOKS(CHECK_INDEX)
LAYER_CALLS(CHECK_INDEX)
#endif

struct next_functions next;

/* Programs that probe for OpenCL unload the loader, and load it again later. */
static void keep_loaded(dispatch_entry function)
{
    Dl_info file;
    if (dladdr(__extension__(void *) function, &file))
        (void)dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void next_set(const dispatch_entry *table)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_first = !next.clGetPlatformIDs;
#define TAKE(name, index) next.name = (__typeof__(next.name))table[index];
    if (is_first) {
        LAYER_HOOKS(TAKE)
        LAYER_CALLS(TAKE)
    }
    pthread_mutex_unlock(&lock);
    if (is_first)
        keep_loaded(table[0]);
}

/* The files that come from the OpenCL plugin call the rest by their usual names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *out, cl_uint *count)
{
    return next.clGetPlatformIDs(capacity, out, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t capacity,
                         void *out, size_t *bytes)
{
    return next.clGetPlatformInfo(platform, query, capacity, out, bytes);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *out, cl_uint *count)
{
    return next.clGetDeviceIDs(platform, type, capacity, out, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t capacity, void *out,
                       size_t *bytes)
{
    return next.clGetDeviceInfo(device, query, capacity, out, bytes);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetEventInfo(cl_event event, cl_event_info query, size_t capacity, void *out,
                      size_t *bytes)
{
    return next.clGetEventInfo(event, query, capacity, out, bytes);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    return next.clWaitForEvents(count, events);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    return next.clSetUserEventStatus(event, status);
}

cl_int clReleaseEvent(cl_event event)
{
    return next.clReleaseEvent(event);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
