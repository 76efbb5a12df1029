/* A plain OpenCL program that does what its arguments say. Each is a step of the form
 * "NAME SLOT BYTES", which prints one number: OpenCL's error code, or what was asked for.
 * WITH_TONNAGE adds steps that use the library. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_TONNAGE
#include <tonnage/tonnage.h>
#endif

enum {
    SLOTS = 16,
    ROW_BYTES = 4096,
    THREADS = 4
};

static cl_device_id devices[2];
static cl_context context;
static cl_command_queue queue;
static cl_event gate;
static cl_mem mems[SLOTS];
static void *pointers[SLOTS];
static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
static cl_int error;

typedef long long step(size_t slot, size_t bytes);
#define STEP(name)                                                                                 \
    static long long name(size_t slot __attribute__((unused)), size_t bytes __attribute__((unused)))

static long long open_context(cl_uint count, const cl_device_id *ids)
{
    context = clCreateContext(NULL, count, ids, NULL, NULL, &error);
    queue = clCreateCommandQueueWithProperties(context, ids[0], NULL, &error);
    return error;
}

STEP(on_device)
{
    return open_context(1, &devices[slot]);
}

STEP(on_both)
{
    return open_context(2, devices);
}

STEP(on_parts)
{
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    static cl_device_id parts[1024];
    cl_uint count = 0;
    error = clCreateSubDevices(devices[slot], equally, 1024, parts, &count);
    return error ? error : open_context(count, parts);
}

STEP(info)
{
    cl_ulong values[2] = {0};
    error = clGetDeviceInfo(devices[slot], (cl_uint)bytes, sizeof values, values, NULL);
    return error ? error : (long long)values[0];
}

STEP(buffer)
{
    mems[slot] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    return error;
}

/* As buffer, but 1 if it took less than a quarter of a second. */
STEP(slow_buffer)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    buffer(slot, bytes);
    clock_gettime(CLOCK_MONOTONIC, &end);
    long long took_ms =
        (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;
    return error ? error : took_ms < 250;
}

STEP(with_properties)
{
    mems[slot] = clCreateBufferWithProperties(context, NULL, 0, bytes, NULL, &error);
    return error;
}

STEP(bad_flags)
{
    mems[slot] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, NULL, &error);
    return error;
}

/* Over the slot's SVM, if it has any. */
STEP(on_host)
{
    static _Alignas(4096) char host[1 << 20];
    void *memory = pointers[slot] ? pointers[slot] : host;
    mems[slot] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memory, &error);
    return error;
}

/* This and the next use the buffer of the slot before. */
STEP(sub_buffer)
{
    mems[slot] = clCreateSubBuffer(mems[slot - 1], 0, CL_BUFFER_CREATE_TYPE_REGION,
                                   &(cl_buffer_region){0, bytes}, &error);
    return error;
}

STEP(image_over)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, bytes / 4, .buffer = mems[slot - 1]};
    mems[slot] = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &error);
    return error;
}

STEP(image)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, ROW_BYTES / 4,
                                 .image_height = bytes / ROW_BYTES};
    mems[slot] = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &error);
    return error;
}

STEP(old_image)
{
    mems[slot] = clCreateImage2D(context, CL_MEM_READ_WRITE, &format, ROW_BYTES / 4,
                                 bytes / ROW_BYTES, 0, NULL, &error);
    return error;
}

STEP(retain)
{
    return clRetainMemObject(mems[slot]);
}

STEP(release)
{
    return mems[slot] ? clReleaseMemObject(mems[slot]) : CL_INVALID_MEM_OBJECT;
}

/* Whether the slot holds the driver's own whole buffer: its size, or else -1. */
STEP(whole_size)
{
    cl_mem parent = NULL;
    clGetMemObjectInfo(mems[slot], CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    clGetMemObjectInfo(mems[slot], CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return parent ? -1 : (long long)bytes;
}

STEP(svm)
{
    pointers[slot] = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    return pointers[slot] ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

STEP(svm_free)
{
    clSVMFree(context, pointers[slot]);
    return CL_SUCCESS;
}

/* With BYTES of 1, the wait list is invalid. */
STEP(svm_queue_free)
{
    return clEnqueueSVMFree(queue, 1, &pointers[slot], NULL, NULL, (cl_uint)bytes, NULL, NULL);
}

/* Work that is queued afterwards waits for open_gate. */
STEP(close_gate)
{
    gate = clCreateUserEvent(context, &error);
    return clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
}

STEP(open_gate)
{
    error = clSetUserEventStatus(gate, CL_COMPLETE);
    return error ? error : clFinish(queue);
}

STEP(fill)
{
    return clEnqueueFillBuffer(queue, mems[slot], "x", 1, 0, bytes, 0, NULL, NULL);
}

static void *churn(void *bytes)
{
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < 200 && status == CL_SUCCESS; i++) {
        cl_mem made = clCreateBuffer(context, CL_MEM_READ_WRITE, *(size_t *)bytes, NULL, &status);
        if (made && i % 8 == 0)
            status = clEnqueueFillBuffer(queue, made, "x", 1, 0, 64, 0, NULL, NULL);
        if (made)
            clReleaseMemObject(made);
    }
    return status == CL_SUCCESS ? NULL : bytes;
}

/* The number of threads that were refused. */
STEP(threads)
{
    pthread_t started[THREADS];
    long long refused = 0;
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&started[i], NULL, churn, &bytes);
    for (size_t i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(started[i], &result);
        refused += result != NULL;
    }
    clFinish(queue);
    return refused;
}

/* A child takes the remaining steps. The driver's threads are not in it. */
STEP(in_child)
{
    int status = 0;
    if (fork() == 0)
        return CL_SUCCESS;
    wait(&status);
    exit(status != 0);
}

STEP(await_line)
{
    return getchar() == EOF;
}

STEP(print_layers)
{
    return puts(getenv("OPENCL_LAYERS")) < 0;
}

#ifdef WITH_TONNAGE
static tonn_context *library;

STEP(library_alloc)
{
    tonn_stream *stream;
    tonn_buffer made;
    tonn_status status = library ? TONN_OK : tonn_open("backend=opencl", &library);
    if (status == TONN_OK &&
        (status = tonn_device_stream(tonn_device_at(library, 0), &stream)) == TONN_OK)
        status = tonn_alloc(stream, bytes, &made);
    if (status == TONN_OK && slot)
        status = tonn_free(stream, made);
    return status != TONN_OK;
}

STEP(library_close)
{
    return tonn_close(library);
}
#endif

static step *find_step(const char *name)
{
#define NAMED(function) {#function, function},
    static const struct {
        const char *name;
        step *run;
    } steps[] = {
        /* clang-format off */
        NAMED(on_device) NAMED(on_both) NAMED(on_parts) NAMED(info) NAMED(buffer)
        NAMED(with_properties) NAMED(bad_flags) NAMED(on_host) NAMED(sub_buffer) NAMED(image_over)
        NAMED(image) NAMED(old_image) NAMED(retain) NAMED(release) NAMED(whole_size) NAMED(svm)
        NAMED(svm_free) NAMED(svm_queue_free) NAMED(close_gate) NAMED(open_gate) NAMED(fill)
        NAMED(threads) NAMED(in_child) NAMED(await_line) NAMED(print_layers) NAMED(slow_buffer)
#ifdef WITH_TONNAGE
        NAMED(library_alloc) NAMED(library_close)
#endif
        /* clang-format on */
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (strcmp(steps[i].name, name) == 0)
            return steps[i].run;
    abort();
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL) || on_device(0, 0))
        return 2;
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i] + strcspn(argv[i], " ");
        size_t name_bytes = (size_t)(rest - argv[i]);
        size_t slot = strtoul(rest, &rest, 10), bytes = strtoul(rest, NULL, 10);
        argv[i][name_bytes] = '\0';
        printf("%lld\n", find_step(argv[i])(slot, bytes));
        fflush(stdout);
    }
    return 0;
}
