/* The calls that allocate and free shared virtual memory. An allocation leaves the table before the
 * driver frees it, since another thread may get its address at once. */
#include <stdlib.h>

#include "objects.h"
#include "session.h"

void *hook_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    session_note_call();
    object *counted;
    if (object_charge(context, &(memory_request){bytes, "SVM", TONN_SITE}, &counted) != CL_SUCCESS)
        return NULL;
    void *pointer = next.clSVMAlloc(context, flags, bytes, alignment);
    if (!pointer)
        object_destroy(counted);
    if (!pointer || !counted || object_add_svm(counted, pointer))
        return pointer;
    next.clSVMFree(context, pointer);
    return NULL;
}

void hook_clSVMFree(cl_context context, void *pointer)
{
    object *counted = context ? object_take_svm(pointer) : NULL;
    next.clSVMFree(context, pointer);
    object_destroy(counted);
}

static void CL_CALLBACK on_freed(cl_event event, cl_int status, void *counted)
{
    (void)event, (void)status;
    object_destroy(counted);
}

static void refund_until(object *counted, cl_event freed)
{
    object_refund(counted);
    if (next.clSetEventCallback(freed, CL_COMPLETE, on_freed, counted) != CL_SUCCESS)
        object_destroy(counted);
}

cl_int hook_clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                             void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void *[],
                                                              void *),
                             void *user_data, cl_uint wait_count, const cl_event *waits,
                             cl_event *event_out)
{
    /* The program's own function frees with clSVMFree, or keeps the memory. */
    if (free_function || !count || !pointers)
        return next.clEnqueueSVMFree(queue, count, pointers, free_function, user_data, wait_count,
                                     waits, event_out);
    object **taken = calloc(count, sizeof(object *));
    if (!taken)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < count; i++)
        taken[i] = object_take_svm(pointers[i]);
    cl_event freed = NULL;
    cl_int error =
        next.clEnqueueSVMFree(queue, count, pointers, NULL, user_data, wait_count, waits, &freed);
    for (cl_uint i = 0; i < count; i++) {
        if (taken[i] && error == CL_SUCCESS)
            refund_until(taken[i], freed);
        else if (taken[i])
            (void)object_add_svm(taken[i], pointers[i]);
    }
    free(taken);
    if (error == CL_SUCCESS && event_out)
        *event_out = freed;
    else if (error == CL_SUCCESS)
        next.clReleaseEvent(freed);
    return error;
}
