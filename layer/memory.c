/* The calls that create, retain and release memory objects. */
#include "objects.h"
#include "session.h"

static cl_mem fail(cl_int error, cl_int *error_out)
{
    if (error_out)
        *error_out = error;
    return NULL;
}

/* Joins what was counted to what the driver made. Either may be NULL. */
static cl_mem adopt(object *counted, cl_mem made, cl_int *error_out)
{
    if (!made)
        object_destroy(counted);
    if (!made || !counted || object_add_mem(counted, made))
        return made;
    next.clReleaseMemObject(made);
    return fail(CL_OUT_OF_HOST_MEMORY, error_out);
}

/* A driver may keep a copy of host memory on the device, so a buffer counts whatever its flags.
 * The exceptions are SVM, which counts already, and the library's pinned memory, which is outside
 * its budgets. */
static cl_int charge_buffer(cl_context context, cl_mem_flags flags, size_t bytes, const void *host,
                            tonn_site site, object **out)
{
    session_note_call();
    *out = NULL;
    if ((flags & CL_MEM_USE_HOST_PTR && object_is_in_svm(host)) ||
        (caller_is_library && flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)))
        return CL_SUCCESS;
    return object_charge(context, &(memory_request){bytes, NULL, site}, out);
}

cl_mem hook_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                           cl_int *error_out)
{
    object *counted;
    cl_int error = charge_buffer(context, flags, bytes, host, TONN_SITE, &counted);
    if (error != CL_SUCCESS)
        return fail(error, error_out);
    return adopt(counted, next.clCreateBuffer(context, flags, bytes, host, error_out), error_out);
}

cl_mem hook_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                         cl_mem_flags flags, size_t bytes, void *host,
                                         cl_int *error_out)
{
    object *counted;
    cl_int error = charge_buffer(context, flags, bytes, host, TONN_SITE, &counted);
    if (error != CL_SUCCESS)
        return fail(error, error_out);
    cl_mem made =
        next.clCreateBufferWithProperties(context, properties, flags, bytes, host, error_out);
    return adopt(counted, made, error_out);
}

/* Only the driver knows the size of an image or a pipe, so it is counted once it exists. With a
 * parent, it uses that one's memory. */
static cl_mem count_made(cl_context context, cl_mem made, cl_mem parent, const char *kind,
                         tonn_site site, cl_int *error_out)
{
    session_note_call();
    if (!made)
        return NULL;
    object *counted = NULL;
    size_t bytes = 0;
    cl_int error = CL_SUCCESS;
    if (parent)
        error = (counted = object_over(parent)) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    else if (next.clGetMemObjectInfo(made, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) == CL_SUCCESS)
        error = object_charge(context, &(memory_request){bytes, kind, site}, &counted);
    if (error == CL_SUCCESS)
        return adopt(counted, made, error_out);
    next.clReleaseMemObject(made);
    return fail(error == CL_INVALID_BUFFER_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : error,
                error_out);
}

cl_mem hook_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                              const void *region, cl_int *error_out)
{
    cl_mem made = next.clCreateSubBuffer(parent, flags, type, region, error_out);
    return count_made(NULL, made, parent, NULL, NULL, error_out);
}

cl_mem hook_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                          const cl_image_desc *shape, void *host, cl_int *error_out)
{
    cl_mem made = next.clCreateImage(context, flags, format, shape, host, error_out);
    return count_made(context, made, made ? shape->buffer : NULL, "image", TONN_SITE, error_out);
}

cl_mem hook_clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                        cl_mem_flags flags, const cl_image_format *format,
                                        const cl_image_desc *shape, void *host, cl_int *error_out)
{
    cl_mem made = next.clCreateImageWithProperties(context, properties, flags, format, shape, host,
                                                   error_out);
    return count_made(context, made, made ? shape->buffer : NULL, "image", TONN_SITE, error_out);
}

cl_mem hook_clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                            size_t width, size_t height, size_t row_pitch, void *host,
                            cl_int *error_out)
{
    cl_mem made =
        next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, error_out);
    return count_made(context, made, NULL, "image", TONN_SITE, error_out);
}

cl_mem hook_clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                            size_t width, size_t height, size_t depth, size_t row_pitch,
                            size_t slice_pitch, void *host, cl_int *error_out)
{
    cl_mem made = next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                       slice_pitch, host, error_out);
    return count_made(context, made, NULL, "image", TONN_SITE, error_out);
}

cl_mem hook_clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                         cl_uint packet_count, const cl_pipe_properties *properties,
                         cl_int *error_out)
{
    cl_mem made =
        next.clCreatePipe(context, flags, packet_bytes, packet_count, properties, error_out);
    return count_made(context, made, NULL, "pipe", TONN_SITE, error_out);
}

cl_int hook_clRetainMemObject(cl_mem handle)
{
    cl_int error = next.clRetainMemObject(handle);
    if (error == CL_SUCCESS)
        object_retain(handle);
    return error;
}

cl_int hook_clReleaseMemObject(cl_mem handle)
{
    object_release(handle);
    return next.clReleaseMemObject(handle);
}
