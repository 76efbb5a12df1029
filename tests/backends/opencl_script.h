/* Stands between the OpenCL plugin and a real driver, so that a test can make PoCL answer and fail
 * as the drivers of GPUs do. Criterion gives each test a process, and so a blank script. */
#ifndef TONN_TESTS_BACKENDS_OPENCL_SCRIPT_H
#define TONN_TESTS_BACKENDS_OPENCL_SCRIPT_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdatomic.h>

typedef struct {
    cl_int context_error; /* from clCreateContext */
    cl_int write_error;   /* from clEnqueueWriteBuffer */
    cl_int write_outcome; /* what a write that was accepted ends with */
    atomic_int contexts_created;
    atomic_int buffers_held;
} opencl_script;

extern opencl_script script;

/* Chooses the drivers, before the first OpenCL call: "none", "pocl" (two devices), "oclgrind" or
 * "both". */
void use_drivers(const char *name);

/* The first device gives `value` for `query`; with no bytes, the query fails. */
void answer(cl_device_info query, const void *value, size_t bytes);

#define ANSWER(query, type, ...) answer(query, &(type){__VA_ARGS__}, sizeof(type))
#define ANSWER_TEXT(query, text) answer(query, text, sizeof(text))

#endif
