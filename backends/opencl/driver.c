/* A platform or device that fails is skipped. Its error is reported only if no device is usable. */
#include "driver.h"

#include "common/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOADER_FOUND_NO_PLATFORM = -1001 /* CL_PLATFORM_NOT_FOUND_KHR */
};

/* The functions that return bool here return false only when the host's memory runs out. */
static bool identify_cards(tonn_cl_properties *devices, size_t count)
{
    tonn_listed_device *listed = calloc(count + 1, sizeof *listed);
    if (!listed)
        return false;
    for (size_t i = 0; i < count; i++)
        listed[i] =
            (tonn_listed_device){&devices[i].info, devices[i].location, devices[i].vendor_id,
                                 devices[i].lacks_domain, devices[i].has_vendors_driver};
    tonn_cards_identify(listed, count);
    free(listed);
    return true;
}

static bool add_devices(tonn_driver *driver, cl_platform_id platform, const cl_device_id *ids,
                        cl_uint count, char *reason)
{
    tonn_cl_properties *devices =
        realloc(driver->devices, (driver->device_count + count) * sizeof *devices);
    if (!devices)
        return false;
    driver->devices = devices;
    size_t first = driver->device_count;
    for (cl_uint i = 0; i < count; i++) {
        tonn_status status =
            tonn_cl_properties_read(platform, ids[i], &devices[driver->device_count], reason);
        if (status == TONN_OUT_OF_HOST_MEMORY)
            return false;
        driver->device_count += status == TONN_OK;
    }
    return identify_cards(devices + first, driver->device_count - first);
}

static void explain_empty_platform(cl_platform_id platform, cl_int error, char *reason)
{
    char name[128] = "";
    if (clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL) != CL_SUCCESS)
        snprintf(name, sizeof name, "unnamed");
    if (error != CL_SUCCESS && error != CL_DEVICE_NOT_FOUND)
        snprintf(reason, TONN_CL_REASON_BYTES,
                 "clGetDeviceIDs failed with %s (%d) on the platform \"%s\"",
                 tonn_cl_error_name(error), (int)error, name);
    else if (!reason[0]) /* keep an earlier error, which is more useful */
        snprintf(reason, TONN_CL_REASON_BYTES, "the platform \"%s\" has none", name);
}

static bool add_platform(tonn_driver *driver, cl_platform_id platform, char *reason)
{
    cl_uint count = 0;
    cl_int error = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (error != CL_SUCCESS || count == 0) {
        explain_empty_platform(platform, error, reason);
        return true;
    }
    cl_device_id *ids = calloc(count, sizeof(cl_device_id));
    if (!ids)
        return false;
    bool had_memory = true;
    error = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL);
    if (error == CL_SUCCESS)
        had_memory = add_devices(driver, platform, ids, count, reason);
    else
        explain_empty_platform(platform, error, reason);
    free(ids);
    return had_memory;
}

static tonn_status add_platforms(tonn_driver *driver, const tonn_cl_api *api)
{
    cl_uint count = 0;
    cl_int error = clGetPlatformIDs(0, NULL, &count);
    if (error == LOADER_FOUND_NO_PLATFORM || (error == CL_SUCCESS && count == 0))
        return api->host->fail(TONN_UNAVAILABLE,
                               "no OpenCL driver is installed; install the GPU vendor's, or PoCL "
                               "for the CPU (the loader reads /etc/OpenCL/vendors or "
                               "OCL_ICD_VENDORS)");
    if (error != CL_SUCCESS)
        return tonn_cl_fail(api, TONN_UNAVAILABLE, "clGetPlatformIDs", error);

    cl_platform_id *platforms = calloc(count, sizeof(cl_platform_id));
    if (!platforms)
        return tonn_cl_no_host_memory(api, "the list of OpenCL platforms");
    char reason[TONN_CL_REASON_BYTES] = "";
    bool had_memory = true;
    error = clGetPlatformIDs(count, platforms, NULL);
    if (error == CL_SUCCESS)
        tonn_cl_find_layer(platforms[0]);
    tonn_cl_mark_calls(true);
    for (cl_uint i = 0; error == CL_SUCCESS && had_memory && i < count; i++)
        had_memory = add_platform(driver, platforms[i], reason);
    tonn_cl_mark_calls(false);
    free(platforms);

    if (error != CL_SUCCESS)
        return tonn_cl_fail(api, TONN_UNAVAILABLE, "clGetPlatformIDs", error);
    if (!had_memory)
        return tonn_cl_no_host_memory(api, "the list of OpenCL devices");
    if (driver->device_count == 0)
        return api->host->fail(TONN_UNAVAILABLE, "no OpenCL device can be used: %s", reason);
    return TONN_OK;
}

tonn_status tonn_cl_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    /* The drivers are not identified yet, and one of them may need the serial lock. */
    const tonn_cl_api api = {host, .serial = true};
    if (tonn_plugin_check_process(host) != TONN_OK)
        return TONN_UNAVAILABLE;
    tonn_driver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return tonn_cl_no_host_memory(&api, "the list of OpenCL devices");
    driver->host = host;

    tonn_cl_enter(&api);
    tonn_status status = add_platforms(driver, &api);
    tonn_cl_leave(&api, CL_SUCCESS);
    if (status != TONN_OK) {
        tonn_cl_close(driver);
        return status;
    }
    tonn_plugin_note_process();
    *out = driver;
    *device_count = driver->device_count;
    return TONN_OK;
}

void tonn_cl_close(tonn_driver *driver)
{
    free(driver->devices);
    free(driver);
}

tonn_status tonn_cl_device_describe(tonn_driver *driver, size_t ordinal,
                                    tonn_driver_device_info *out)
{
    tonn_driver_device_info info = driver->devices[ordinal].info;
    info.struct_size = out->struct_size;
    memcpy(out, &info, info.struct_size < sizeof info ? info.struct_size : sizeof info);
    return TONN_OK;
}

tonn_status tonn_cl_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    tonn_cl_mark_calls(true);
    bool is_known = tonn_cl_properties_free_bytes(&driver->devices[ordinal], out);
    tonn_cl_mark_calls(false);
    if (is_known)
        return TONN_OK;
    return driver->host->fail(TONN_UNSUPPORTED, "this OpenCL driver does not report free memory");
}
