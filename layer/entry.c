/* What an ICD loader calls, by the extension cl_loader_layers. */
#include <pthread.h>
#include <string.h>
#include <tonnage/types.h>

#include "context.h"
#include "objects.h"
#include "session.h"
#include "util/layer.h"

enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241,
    LAYER_API_VERSION_100 = 100
};

TONN_EXPORT cl_int clGetLayerInfo(cl_uint query, size_t capacity, void *out, size_t *bytes_out);
TONN_EXPORT cl_int clInitLayer(cl_uint count, const dispatch_entry *target, cl_uint *count_out,
                               const dispatch_entry **table_out);
/* ocl-icd 2.3.5, which PyPI's pyopencl carries, silently drops a layer that lacks these two. */
TONN_EXPORT cl_int clInitLayerWithProperties(cl_uint count, const dispatch_entry *target,
                                             cl_uint *count_out, const dispatch_entry **table_out,
                                             const cl_ulong *properties);
TONN_EXPORT cl_int clDeinitLayer(void);

static void mark_library_calls(bool is_library)
{
    caller_is_library = is_library;
}

void *hook_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    if (name && strcmp(name, TONN_LAYER_MARK_FUNCTION) == 0)
        return __extension__(void *) mark_library_calls;
    return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_uint query, size_t capacity, void *out, size_t *bytes_out)
{
    static const cl_uint version = LAYER_API_VERSION_100;
    static const char name[] = "tonnage " TONN_VERSION;
    size_t bytes = query == LAYER_NAME ? sizeof name : sizeof version;
    if ((query != LAYER_API_VERSION && query != LAYER_NAME) || (out && capacity < bytes))
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, query == LAYER_NAME ? (const void *)name : &version, bytes);
    if (bytes_out)
        *bytes_out = bytes;
    return CL_SUCCESS;
}

/* A forked child opens a context of its own, as any other process does. */
static void reset_in_child(void)
{
    context_reset_in_child();
    usage_reset_in_child();
    objects_reset_in_child();
}

static void watch_forks(void)
{
    (void)pthread_atfork(NULL, NULL, reset_in_child);
}

/* The loader passes the empty entries straight on, so launches and transfers cost nothing more. */
cl_int clInitLayer(cl_uint count, const dispatch_entry *target, cl_uint *count_out,
                   const dispatch_entry **table_out)
{
#define ENTRY(name, index) [index] = (dispatch_entry)hook_##name,
    static const dispatch_entry table[DISPATCH_ENTRIES] = {LAYER_HOOKS(ENTRY)};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (count < DISPATCH_ENTRIES || !target || !count_out || !table_out)
        return CL_INVALID_VALUE;
    next_set(target);
    session_start();
    pthread_once(&once, watch_forks);
    *count_out = DISPATCH_ENTRIES;
    *table_out = table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const dispatch_entry *target, cl_uint *count_out,
                                 const dispatch_entry **table_out, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, target, count_out, table_out);
}

/* Another loader may still use the layer, so it ends only with the process. */
cl_int clDeinitLayer(void)
{
    return CL_SUCCESS;
}
