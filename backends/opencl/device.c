#include "device.h"

#include "driver.h"

#include <stdlib.h>

tonn_status tonn_cl_queue_create(tonn_driver_device *device, cl_command_queue_properties properties,
                                 cl_command_queue *out)
{
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(&device->api);
    *out = clCreateCommandQueue(device->context, device->properties->id, properties, &error);
    return tonn_cl_check(&device->api, "clCreateCommandQueue", tonn_cl_leave(&device->api, error));
}

static tonn_status create_context(tonn_driver_device *device)
{
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)device->properties->platform, 0};
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(&device->api);
    device->context = clCreateContext(properties, 1, &device->properties->id, NULL, NULL, &error);
    tonn_cl_leave(&device->api, error);
    /* This is not a lost device: another process may be using it exclusively. */
    if (error == CL_DEVICE_NOT_AVAILABLE)
        return tonn_cl_fail(&device->api, TONN_UNAVAILABLE, "clCreateContext", error);
    return tonn_cl_check(&device->api, "clCreateContext", error);
}

static tonn_status share_context(tonn_driver_device *device, cl_context context)
{
    const tonn_cl_api *api = &device->api;
    size_t bytes = 0;
    if (TONN_CL_CALL(api, clGetContextInfo, context, CL_CONTEXT_DEVICES, 0, NULL, &bytes) !=
        CL_SUCCESS)
        return api->host->fail(TONN_INVALID_ARGUMENT, "it is not a cl_context");
    cl_device_id *ids = malloc(bytes);
    if (!ids)
        return tonn_cl_no_host_memory(api, "a context's list of devices");
    tonn_status status =
        TONN_CL_CHECK(api, clGetContextInfo, context, CL_CONTEXT_DEVICES, bytes, ids, NULL);
    bool holds_device = false;
    for (size_t i = 0; status == TONN_OK && i < bytes / sizeof(cl_device_id); i++)
        holds_device |= ids[i] == device->properties->id;
    free(ids);
    if (status == TONN_OK)
        status = holds_device
                     ? TONN_CL_CHECK(api, clRetainContext, context)
                     : api->host->fail(TONN_INVALID_ARGUMENT, "the context is of another device");
    if (status == TONN_OK)
        device->context = context;
    return status;
}

static tonn_status create_completed_event(tonn_driver_device *device)
{
    cl_int error = CL_SUCCESS;
    tonn_cl_enter(&device->api);
    device->completed = clCreateUserEvent(device->context, &error);
    if (tonn_cl_leave(&device->api, error) != CL_SUCCESS)
        return tonn_cl_check(&device->api, "clCreateUserEvent", error);
    return TONN_CL_CHECK(&device->api, clSetUserEventStatus, device->completed, CL_COMPLETE);
}

tonn_status tonn_cl_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    return tonn_cl_device_borrow(driver, ordinal, NULL, out);
}

tonn_status tonn_cl_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                  tonn_driver_device **out)
{
    const tonn_cl_properties *properties = &driver->devices[ordinal];
    const tonn_cl_api api = {driver->host, properties->serial};
    tonn_driver_device *device = malloc(sizeof *device);
    if (!device)
        return tonn_cl_no_host_memory(&api, "an open device");
    *device = (tonn_driver_device){
        .api = api, .properties = properties, .service_lock = PTHREAD_MUTEX_INITIALIZER};

    tonn_status status =
        native_context ? share_context(device, native_context) : create_context(device);
    if (status == TONN_OK)
        status = tonn_cl_queue_create(device, 0, &device->service_queue);
    if (status == TONN_OK)
        status = create_completed_event(device);
    if (status != TONN_OK) {
        tonn_cl_device_close(device);
        return status;
    }
    *out = device;
    return TONN_OK;
}

void tonn_cl_device_close(tonn_driver_device *device)
{
    if (device->completed)
        TONN_CL_CALL(&device->api, clReleaseEvent, device->completed);
    if (device->service_queue)
        TONN_CL_CALL(&device->api, clReleaseCommandQueue, device->service_queue);
    if (device->context)
        TONN_CL_CALL(&device->api, clReleaseContext, device->context);
    pthread_mutex_destroy(&device->service_lock);
    free(device);
}

void *tonn_cl_device_native(tonn_driver *driver, size_t ordinal)
{
    return driver->devices[ordinal].id;
}

void *tonn_cl_device_context(tonn_driver_device *device)
{
    return device->context;
}
