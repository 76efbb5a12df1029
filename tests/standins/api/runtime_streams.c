/* The calls on streams, events and graphs that the two runtimes have in common. */
#include "standins/api/api.h"
#include "standins/machine/capture.h"
#include "standins/machine/events.h"
#include "standins/machine/graphs.h"

gpu_error GPU(StreamCreate)(gpu_stream *out)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, stream_create(0, (void **)out));
}

gpu_error GPU(StreamCreateWithFlags)(gpu_stream *out, unsigned flags)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, stream_create(flags, (void **)out));
}

gpu_error GPU(StreamDestroy)(gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, stream_destroy(s));
}

gpu_error GPU(StreamSynchronize)(gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, stream_sync(s));
}

gpu_error GPU(StreamQuery)(gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, stream_query(s));
}

gpu_error GPU(StreamWaitEvent)(gpu_stream s, gpu_event e, unsigned flags)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, event_make_stream_wait(e, s, flags));
}

gpu_error GPU(EventCreate)(gpu_event *out)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, event_create(0, (void **)out));
}

gpu_error GPU(EventCreateWithFlags)(gpu_event *out, unsigned flags)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, event_create(flags, (void **)out));
}

gpu_error GPU(EventDestroy)(gpu_event e)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, event_destroy(e));
}

gpu_error GPU(EventRecord)(gpu_event e, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, event_record(e, s));
}

gpu_error GPU(EventQuery)(gpu_event e)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, event_query(e));
}

gpu_error GPU(EventSynchronize)(gpu_event e)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, event_sync(e));
}

gpu_error GPU(EventElapsedTime)(float *out, gpu_event start, gpu_event end)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, event_elapsed_ms(start, end, out));
}

gpu_error GPU(StreamBeginCapture)(gpu_stream s, gpu_capture_mode mode)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, capture_begin(s, (int)mode));
}

gpu_error GPU(StreamEndCapture)(gpu_stream s, gpu_graph *out)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, capture_end(s, (void **)out));
}

gpu_error GPU(StreamIsCapturing)(gpu_stream s, gpu_capture_status *status)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, capture_describe(s, (int *)status, NULL, NULL));
}

gpu_error GPU(ThreadExchangeStreamCaptureMode)(gpu_capture_mode *mode)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, capture_exchange_mode((int *)mode));
}

gpu_error GPU(GraphInstantiateWithFlags)(gpu_executable *out, gpu_graph g, unsigned long long flags)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, flags ? NOT_SUPPORTED : graph_instantiate(g, (void **)out));
}

gpu_error GPU(GraphClone)(gpu_graph *out, gpu_graph g)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_clone(g, (void **)out));
}

gpu_error GPU(GraphLaunch)(gpu_executable executable, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_launch(executable, s));
}

gpu_error GPU(GraphDestroy)(gpu_graph g)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_destroy(g));
}

gpu_error GPU(GraphExecDestroy)(gpu_executable executable)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_destroy_executable(executable));
}

/* HIP gained all of these in 5.3. */
#if GPU_HAS_USER_OBJECTS
typedef GPU(UserObject_t) user_object;

gpu_error GPU(LaunchHostFunc)(gpu_stream s, GPU(HostFn_t) function, void *argument)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, stream_call(s, function, argument));
}

gpu_error GPU(UserObjectCreate)(user_object *out, void *argument, GPU(HostFn_t) destroy,
                                unsigned count, unsigned flags)
{
    return RUNTIME_CALL(NEEDS_RUNTIME,
                        user_object_create(destroy, argument, count, flags, (void **)out));
}

gpu_error GPU(UserObjectRelease)(user_object object, unsigned count)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, user_object_release(object, count));
}

gpu_error GPU(GraphRetainUserObject)(gpu_graph g, user_object object, unsigned count,
                                     unsigned flags)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, graph_retain_user_object(g, object, count, flags));
}
#endif
