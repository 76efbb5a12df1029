/* Where Intel's driver puts a buffer, and when it moves the bytes of a read or a write.
 *
 * It moves them inside the enqueue call, whatever is queued before, if the wait list is empty, the
 * context has not mapped the host pointer, and the pointer is new to it. Here every pointer is new,
 * and copies of rows are treated alike.
 *
 * It does the same for a write from memory that it cannot pin, and refuses a read into that. Host
 * memory that the driver allocated for another context is such memory. */
#include "shim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORCE_HOST_MEMORY = 1 << 20,
    MOST_BUFFERS = 4096
};

/* A buffer that the driver allocated on the host, or one that is mapped. */
typedef struct {
    cl_mem buffer; /* NULL if the record is free */
    cl_context context;
    bool is_drivers_own;
    uintptr_t mapping;
    size_t bytes;
} record;

typedef enum {
    QUEUED,
    STAGED,
    CANNOT_PIN
} route;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the records */
static record records[MOST_BUFFERS];
static atomic_size_t card_bytes;

size_t shim_card_bytes(void)
{
    return card_bytes;
}

/* With the lock held. */
static record *record_of(cl_mem buffer)
{
    record *unused = NULL;
    for (record *at = records; at < records + MOST_BUFFERS; at++) {
        if (at->buffer == buffer)
            return at;
        unused = unused || at->buffer ? unused : at;
    }
    if (!unused)
        abort();
    unused->buffer = buffer;
    return unused;
}

static cl_context context_of(cl_command_queue queue)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    return context;
}

static route route_of(cl_command_queue queue, const void *pointer, cl_uint awaited_count)
{
    if (!shim_driver_is("intel"))
        return QUEUED;
    cl_context context = context_of(queue);
    route found = awaited_count ? QUEUED : STAGED;
    pthread_mutex_lock(&lock);
    for (const record *at = records; at < records + MOST_BUFFERS; at++) {
        if ((uintptr_t)pointer - at->mapping >= at->bytes)
            continue;
        if (at->context == context)
            found = QUEUED;
        else if (at->is_drivers_own && found == QUEUED)
            found = CANNOT_PIN;
        break;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void *copy_of(const void *src, size_t bytes)
{
    void *copy = malloc(bytes);
    if (!copy)
        abort();
    return memcpy(copy, src, bytes);
}

static void free_copy(cl_event event, cl_int state, void *copy)
{
    (void)event, (void)state;
    free(copy);
}

static cl_int free_after(cl_command_queue queue, void *copy, cl_int error)
{
    cl_event marker = NULL;
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
    clSetEventCallback(marker, CL_COMPLETE, free_copy, copy);
    clReleaseEvent(marker);
    return error;
}

/* Creates an empty queue, for a read that runs ahead of earlier work. */
static cl_command_queue new_side_queue(cl_command_queue queue)
{
    cl_device_id device = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return clCreateCommandQueue(context_of(queue), device, 0, NULL);
}

static cl_int end_early_read(cl_command_queue queue, cl_command_queue side, cl_event *event,
                             cl_int error)
{
    clReleaseCommandQueue(side);
    return error == CL_SUCCESS ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : error;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary with the headers */

EXPORTED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                               cl_int *error)
{
    if (!shim_driver_is("intel"))
        return REAL(clCreateBuffer)(context, flags, bytes, host, error);
    bool on_host = flags & FORCE_HOST_MEMORY;
    if (on_host && host && ((uintptr_t)host | bytes) % 64 != 0) {
        *error = CL_INVALID_HOST_PTR;
        return NULL;
    }
    flags &= ~(cl_mem_flags)FORCE_HOST_MEMORY;
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, bytes, host, error);
    if (buffer && !on_host)
        card_bytes += bytes;
    if (buffer && on_host && !host) {
        pthread_mutex_lock(&lock);
        record_of(buffer)->is_drivers_own = true;
        pthread_mutex_unlock(&lock);
    }
    return buffer;
}

EXPORTED void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  cl_map_flags flags, size_t offset, size_t bytes,
                                  cl_uint awaited_count, const cl_event *awaited, cl_event *event,
                                  cl_int *error)
{
    void *mapping = REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, bytes,
                                             awaited_count, awaited, event, error);
    cl_context context = context_of(queue);
    pthread_mutex_lock(&lock);
    record *at = record_of(buffer);
    *at = (record){buffer, context, at->is_drivers_own, (uintptr_t)mapping, mapping ? bytes : 0};
    pthread_mutex_unlock(&lock);
    return mapping;
}

EXPORTED cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapping,
                                        cl_uint awaited_count, const cl_event *awaited,
                                        cl_event *event)
{
    pthread_mutex_lock(&lock);
    *record_of(buffer) = (record){0};
    pthread_mutex_unlock(&lock);
    return REAL(clEnqueueUnmapMemObject)(queue, buffer, mapping, awaited_count, awaited, event);
}

EXPORTED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     size_t offset, size_t bytes, const void *src,
                                     cl_uint awaited_count, const cl_event *awaited,
                                     cl_event *event)
{
    void *copy = route_of(queue, src, awaited_count) == QUEUED ? NULL : copy_of(src, bytes);
    cl_int error = REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, bytes,
                                              copy ? copy : src, awaited_count, awaited, event);
    return copy ? free_after(queue, copy, error) : error;
}

EXPORTED cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                         const size_t *origin, const size_t *host_origin,
                                         const size_t *region, size_t pitch, size_t slice_pitch,
                                         size_t host_pitch, size_t host_slice_pitch,
                                         const void *src, cl_uint awaited_count,
                                         const cl_event *awaited, cl_event *event)
{
    size_t bytes = (host_origin[1] + region[1] - 1) * host_pitch + host_origin[0] + region[0];
    void *copy = route_of(queue, src, awaited_count) == QUEUED ? NULL : copy_of(src, bytes);
    cl_int error = REAL(clEnqueueWriteBufferRect)(
        queue, buffer, blocking, origin, host_origin, region, pitch, slice_pitch, host_pitch,
        host_slice_pitch, copy ? copy : src, awaited_count, awaited, event);
    return copy ? free_after(queue, copy, error) : error;
}

EXPORTED cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    size_t offset, size_t bytes, void *dst, cl_uint awaited_count,
                                    const cl_event *awaited, cl_event *event)
{
    route way = blocking ? QUEUED : route_of(queue, dst, awaited_count);
    if (way == CANNOT_PIN)
        return CL_OUT_OF_RESOURCES;
    if (way == QUEUED)
        return REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, bytes, dst, awaited_count,
                                         awaited, event);
    cl_command_queue side = new_side_queue(queue);
    return end_early_read(
        queue, side, event,
        REAL(clEnqueueReadBuffer)(side, buffer, CL_TRUE, offset, bytes, dst, 0, NULL, NULL));
}

EXPORTED cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                        const size_t *origin, const size_t *host_origin,
                                        const size_t *region, size_t pitch, size_t slice_pitch,
                                        size_t host_pitch, size_t host_slice_pitch, void *dst,
                                        cl_uint awaited_count, const cl_event *awaited,
                                        cl_event *event)
{
    route way = blocking ? QUEUED : route_of(queue, dst, awaited_count);
    if (way == CANNOT_PIN)
        return CL_OUT_OF_RESOURCES;
    cl_command_queue side = way == STAGED ? new_side_queue(queue) : NULL;
    cl_int error = REAL(clEnqueueReadBufferRect)(side ? side : queue, buffer, side || blocking,
                                                 origin, host_origin, region, pitch, slice_pitch,
                                                 host_pitch, host_slice_pitch, dst, awaited_count,
                                                 awaited, side ? NULL : event);
    return side ? end_early_read(queue, side, event, error) : error;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
