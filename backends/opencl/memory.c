#include "memory.h"

#include "common/request.h"
#include "device.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    HOST_ALIGNMENT_BYTES = 256,
    INTEL_FORCE_HOST_MEMORY = 1 << 20 /* a cl_mem_flags bit */
};

typedef struct {
    cl_mem buffer;
    char *mapping;
} pinned_block;

/* Drivers say in several ways that there is no room. */
static tonn_status check_allocation(const tonn_driver_device *device, const char *call,
                                    cl_int error)
{
    bool no_room = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
                   (error == CL_OUT_OF_HOST_MEMORY && device->properties->info.unified_memory);
    if (no_room)
        return tonn_cl_fail(&device->api, TONN_OUT_OF_MEMORY, call, error);
    return tonn_cl_check(&device->api, call, error);
}

static tonn_status create_buffer(tonn_driver_device *device, cl_mem_flags flags, uint64_t bytes,
                                 void *host, cl_mem *out)
{
    cl_int error = CL_INVALID_BUFFER_SIZE;
    if (bytes <= PTRDIFF_MAX) {
        tonn_cl_enter(&device->api);
        tonn_cl_mark_calls(true);
        *out = clCreateBuffer(device->context, flags, (size_t)bytes, host, &error);
        tonn_cl_mark_calls(false);
        tonn_cl_leave(&device->api, error);
    }
    if (error == CL_INVALID_BUFFER_SIZE)
        return device->api.host->fail(TONN_OUT_OF_MEMORY,
                                      "clCreateBuffer failed with CL_INVALID_BUFFER_SIZE: the "
                                      "device's largest single allocation is %" PRIu64 " bytes",
                                      device->properties->info.largest_allocation_bytes);
    return check_allocation(device, "clCreateBuffer", error);
}

/* Runs the command that was just put on the service queue, and releases its event. */
static cl_int run_service(tonn_driver_device *device, cl_event command)
{
    cl_int flush_error = TONN_CL_CALL(&device->api, clFlush, device->service_queue);
    cl_int error = tonn_cl_await(&device->api, command);
    TONN_CL_CALL(&device->api, clReleaseEvent, command);
    return error != CL_SUCCESS ? error : flush_error;
}

/* Drivers allocate a buffer at its first use, so this uses it now. It writes because a driver may
 * ignore a migration. It writes only one byte, so that a CPU device's other pages stay
 * untouched. */
static tonn_status commit(tonn_driver_device *device, cl_mem buffer)
{
    static const char zero = 0;
    cl_event written = NULL;
    pthread_mutex_lock(&device->service_lock);
    cl_int error = TONN_CL_CALL(&device->api, clEnqueueWriteBuffer, device->service_queue, buffer,
                                CL_FALSE, 0, sizeof zero, &zero, 0, NULL, &written);
    cl_int run_error = error == CL_SUCCESS ? run_service(device, written) : CL_SUCCESS;
    pthread_mutex_unlock(&device->service_lock);

    /* Each driver chooses its own code for a failed command, so assume that memory ran out. */
    const char *call = "the buffer's first use (clEnqueueWriteBuffer)";
    if (run_error != CL_SUCCESS && run_error != CL_DEVICE_NOT_AVAILABLE)
        return tonn_cl_fail(&device->api, TONN_OUT_OF_MEMORY, call, run_error);
    return check_allocation(device, call, error != CL_SUCCESS ? error : run_error);
}

static tonn_status allocate_on_device(tonn_driver_device *device, uint64_t bytes,
                                      tonn_driver_memory *out)
{
    cl_mem buffer = NULL;
    tonn_status status = create_buffer(device, CL_MEM_READ_WRITE, bytes, NULL, &buffer);
    if (status != TONN_OK)
        return status;
    status = commit(device, buffer);
    if (status != TONN_OK) {
        TONN_CL_CALL(&device->api, clReleaseMemObject, buffer);
        return status;
    }
    *out = (tonn_driver_memory){.handle = buffer};
    return TONN_OK;
}

tonn_status tonn_cl_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                 uint64_t bytes)
{
    const tonn_cl_api *api = &device->api;
    cl_mem_object_type type = 0;
    cl_context context = NULL;
    size_t held_bytes = 0;
    tonn_cl_enter(api);
    cl_int error = clGetMemObjectInfo(start->handle, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (error == CL_SUCCESS)
        error =
            clGetMemObjectInfo(start->handle, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    if (error == CL_SUCCESS)
        error =
            clGetMemObjectInfo(start->handle, CL_MEM_SIZE, sizeof held_bytes, &held_bytes, NULL);
    tonn_cl_leave(api, error);

    if (error == CL_INVALID_MEM_OBJECT)
        return tonn_cl_fail(api, TONN_INVALID_ARGUMENT, "clGetMemObjectInfo", error);
    if (error != CL_SUCCESS)
        return tonn_cl_check(api, "clGetMemObjectInfo", error);
    if (type != CL_MEM_OBJECT_BUFFER)
        return api->host->fail(TONN_INVALID_ARGUMENT, "the cl_mem is not a buffer");
    if (context != device->context)
        return api->host->fail(TONN_INVALID_ARGUMENT,
                               "the cl_mem is of another cl_context; create it in the one from "
                               "tonn_device_native");
    if (held_bytes < start->offset + bytes)
        return api->host->fail(TONN_INVALID_ARGUMENT,
                               "the cl_mem holds %zu bytes, and %" PRIu64 " are needed", held_bytes,
                               start->offset + bytes);
    return TONN_OK;
}

static tonn_status map_block(tonn_driver_device *device, pinned_block *block, size_t bytes)
{
    cl_int error = CL_SUCCESS;
    cl_event mapped = NULL;
    pthread_mutex_lock(&device->service_lock);
    tonn_cl_enter(&device->api);
    block->mapping =
        clEnqueueMapBuffer(device->service_queue, block->buffer, CL_FALSE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, &mapped, &error);
    if (tonn_cl_leave(&device->api, error) == CL_SUCCESS)
        error = run_service(device, mapped);
    pthread_mutex_unlock(&device->service_lock);

    if (error == CL_MAP_FAILURE)
        return tonn_cl_fail(&device->api, TONN_OUT_OF_MEMORY, "clEnqueueMapBuffer", error);
    return check_allocation(device, "clEnqueueMapBuffer", error);
}

static void destroy_block(tonn_driver_device *device, pinned_block *block)
{
    if (block->mapping) {
        cl_event unmapped = NULL;
        pthread_mutex_lock(&device->service_lock);
        if (TONN_CL_CALL(&device->api, clEnqueueUnmapMemObject, device->service_queue,
                         block->buffer, block->mapping, 0, NULL, &unmapped) == CL_SUCCESS)
            run_service(device, unmapped);
        pthread_mutex_unlock(&device->service_lock);
    }
    if (block->buffer)
        TONN_CL_CALL(&device->api, clReleaseMemObject, block->buffer);
    free(block);
}

static void CL_CALLBACK free_pages(cl_mem buffer, void *pages)
{
    (void)buffer;
    free(pages);
}

/* On Intel's cards, CL_MEM_ALLOC_HOST_PTR would put the buffer in device memory. The plugin
 * allocates the pages itself, because another context may be unable to pin pages that the driver
 * allocated, and would then copy them too early. */
static tonn_status create_on_own_pages(tonn_driver_device *device, uint64_t bytes, cl_mem *out)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t whole_bytes = bytes + -bytes % page_bytes;
    void *pages = NULL;
    if (bytes > PTRDIFF_MAX / 2 || posix_memalign(&pages, page_bytes, (size_t)whole_bytes) != 0)
        return tonn_cl_no_host_memory(&device->api, "the pages to pin");
    cl_mem buffer = NULL;
    tonn_status status =
        create_buffer(device, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR | INTEL_FORCE_HOST_MEMORY,
                      whole_bytes, pages, &buffer);
    if (status == TONN_OK)
        status = TONN_CL_CHECK(&device->api, clSetMemObjectDestructorCallback, buffer, free_pages,
                               pages);
    if (status == TONN_OK) {
        *out = buffer;
        return TONN_OK;
    }
    if (buffer)
        TONN_CL_CALL(&device->api, clReleaseMemObject, buffer);
    free(pages);
    return status;
}

static tonn_status allocate_pinned(tonn_driver_device *device, uint64_t bytes,
                                   tonn_driver_memory *out)
{
    pinned_block *block = calloc(1, sizeof *block);
    if (!block)
        return tonn_cl_no_host_memory(&device->api, "a record of pinned memory");
    /* A mapping may be less aligned than the contract asks: 128 bytes on PoCL, 16 on Oclgrind. */
    uint64_t padded_bytes = bytes <= PTRDIFF_MAX ? bytes + HOST_ALIGNMENT_BYTES : bytes;
    tonn_status status = device->properties->can_force_host_memory
                             ? create_on_own_pages(device, padded_bytes, &block->buffer)
                             : create_buffer(device, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                             padded_bytes, NULL, &block->buffer);
    if (status == TONN_OK)
        status = map_block(device, block, (size_t)padded_bytes);
    if (status != TONN_OK) {
        destroy_block(device, block);
        return status == TONN_OUT_OF_HOST_MEMORY ? TONN_OUT_OF_MEMORY : status;
    }
    out->handle = block;
    out->address = block->mapping + -(uintptr_t)block->mapping % HOST_ALIGNMENT_BYTES;
    return TONN_OK;
}

tonn_status tonn_cl_memory_alloc(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    tonn_status status = tonn_plugin_check_flags(device->api.host, request, TONN_REQUEST_PINNED);
    if (status != TONN_OK)
        return status;
    return request->flags & TONN_REQUEST_PINNED ? allocate_pinned(device, request->bytes, out)
                                                : allocate_on_device(device, request->bytes, out);
}

void tonn_cl_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                         tonn_driver_memory memory)
{
    if (request->flags & TONN_REQUEST_PINNED)
        destroy_block(device, memory.handle);
    else
        TONN_CL_CALL(&device->api, clReleaseMemObject, memory.handle);
}
