/* The OpenCL calls that follow the script, and otherwise go on to the ICD loader. */
#include "opencl_script.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

enum {
    MOST_ANSWERS = 16
};

typedef struct {
    cl_device_info query;
    size_t bytes;
    char value[128];
} scripted_answer;

opencl_script script;

static scripted_answer answers[MOST_ANSWERS];
static size_t answer_count;
static cl_device_id first_device;

void use_drivers(const char *name)
{
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/%s", ICD_FOLDERS, name);
    setenv("OCL_ICD_VENDORS", folder, 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
}

void answer(cl_device_info query, const void *value, size_t bytes)
{
    cr_assert(answer_count < MOST_ANSWERS && bytes <= sizeof answers[0].value);
    scripted_answer *added = &answers[answer_count++];
    added->query = query;
    added->bytes = bytes;
    memcpy(added->value, value, bytes);
}

static const scripted_answer *latest_answer(cl_device_id device, cl_device_info query)
{
    if (!first_device)
        first_device = device;
    for (size_t i = answer_count; device == first_device && i-- > 0;)
        if (answers[i].query == query)
            return &answers[i];
    return NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary with the headers */

EXPORTED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t capacity,
                                void *value, size_t *bytes)
{
    const scripted_answer *given = latest_answer(device, query);
    if (!given)
        return REAL(clGetDeviceInfo)(device, query, capacity, value, bytes);
    if (given->bytes == 0 || (value && capacity < given->bytes))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, given->value, given->bytes);
    if (bytes)
        *bytes = given->bytes;
    return CL_SUCCESS;
}

EXPORTED cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                                    const cl_device_id *devices,
                                    void (*notify)(const char *, const void *, size_t, void *),
                                    void *user_data, cl_int *error)
{
    if (script.context_error) {
        *error = script.context_error;
        return NULL;
    }
    script.contexts_created++;
    return REAL(clCreateContext)(properties, count, devices, notify, user_data, error);
}

EXPORTED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                               cl_int *error)
{
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, bytes, host, error);
    script.buffers_held += buffer != NULL;
    return buffer;
}

EXPORTED cl_int clReleaseMemObject(cl_mem buffer)
{
    script.buffers_held--;
    return REAL(clReleaseMemObject)(buffer);
}

/* The queue never sees a write that is to fail: only its event tells, which is all that OpenCL
 * promises. */
EXPORTED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     size_t offset, size_t bytes, const void *src,
                                     cl_uint awaited_count, const cl_event *awaited,
                                     cl_event *event)
{
    if (script.write_error)
        return script.write_error;
    if (!script.write_outcome)
        return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, bytes, src,
                                          awaited_count, awaited, event);
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    *event = clCreateUserEvent(context, NULL);
    return clSetUserEventStatus(*event, script.write_outcome);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
