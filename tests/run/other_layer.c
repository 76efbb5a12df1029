/* A user's own layer. It adds AMD's query of free memory, which always gives 1 GiB. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static const cl_icd_dispatch *next;

static cl_int get_info(cl_device_id device, cl_device_info query, size_t capacity, void *out,
                       size_t *bytes)
{
    static const size_t kib[2] = {1 << 20, 1 << 20};
    if (query != CL_DEVICE_GLOBAL_FREE_MEMORY_AMD)
        return next->clGetDeviceInfo(device, query, capacity, out, bytes);
    memcpy(out, kib, sizeof kib);
    if (bytes)
        *bytes = sizeof kib;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch table = {.clGetDeviceInfo = get_info};
    (void)num_entries;
    next = target_dispatch;
    *num_entries_ret = sizeof table / sizeof(void *);
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
