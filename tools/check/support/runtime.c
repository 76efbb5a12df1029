/* Finds the vendor's calls, and cleans up after those that a case makes. */
#include "support/runtime.h"

#include <dlfcn.h>
#include <string.h>

enum {
    STREAM_NON_BLOCKING = 1,
    EVENT_DISABLE_TIMING = 2
};

/* A runtime's names start with "cuda" or "hip". CUDA's driver has the same calls under others. */
static const struct {
    size_t offset;
    const char *in_runtime;
    const char *in_driver;
} calls[] = {
    {offsetof(runtime, stream_create), "StreamCreateWithFlags", "cuStreamCreate"},
    {offsetof(runtime, stream_destroy), "StreamDestroy", "cuStreamDestroy_v2"},
    {offsetof(runtime, stream_sync), "StreamSynchronize", "cuStreamSynchronize"},
    {offsetof(runtime, stream_wait_event), "StreamWaitEvent", "cuStreamWaitEvent"},
    {offsetof(runtime, event_create), "EventCreateWithFlags", "cuEventCreate"},
    {offsetof(runtime, event_destroy), "EventDestroy", "cuEventDestroy_v2"},
    {offsetof(runtime, event_record), "EventRecord", "cuEventRecord"},
    {offsetof(runtime, event_query), "EventQuery", "cuEventQuery"},
    {offsetof(runtime, event_sync), "EventSynchronize", "cuEventSynchronize"},
    {offsetof(runtime, exchange_mode), "ThreadExchangeStreamCaptureMode",
     "cuThreadExchangeStreamCaptureMode"},
    {offsetof(runtime, begin_capture), "StreamBeginCapture", "cuStreamBeginCapture_v2"},
    {offsetof(runtime, end_capture), "StreamEndCapture", "cuStreamEndCapture"},
    {offsetof(runtime, instantiate), "GraphInstantiateWithFlags", "cuGraphInstantiateWithFlags"},
    {offsetof(runtime, launch), "GraphLaunch", "cuGraphLaunch"},
    {offsetof(runtime, graph_destroy), "GraphDestroy", "cuGraphDestroy"},
    {offsetof(runtime, executable_destroy), "GraphExecDestroy", "cuGraphExecDestroy"},
};

static void close_library(void *library)
{
    dlclose(library);
}

static void *loaded_library(const char *name)
{
    void *library = name ? dlopen(name, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!library)
        case_skip("the vendor's library was not found in this process");
    case_defer(close_library, library);
    return library;
}

static void find_call(void *library, const char *name, void *out)
{
    void *address = dlsym(library, name);
    if (!address)
        case_skip("the vendor's library has no %s", name);
    memcpy(out, &address, sizeof address);
}

const runtime *find_runtime(const fixture *f)
{
    const char *backend = f->info.backend;
    bool is_cuda = strcmp(backend, "cuda") == 0;
    if (!is_cuda && strcmp(backend, "hip") != 0)
        case_skip("the backend %s captures no graphs", backend);
    void *library = loaded_library(backend_named(f->context, backend).path), *device, *context;
    /* A plugin that has CUDA's runtime linked into it does not export that. */
    bool uses_driver = is_cuda && !dlsym(library, "cudaSetDevice");
    if (uses_driver)
        library = loaded_library("libcuda.so.1");
    runtime *gpu = case_memory(sizeof *gpu);
    for (size_t i = 0; i < COUNT(calls); i++)
        find_call(library,
                  uses_driver ? calls[i].in_driver
                              : case_format("%s%s", backend, calls[i].in_runtime),
                  (char *)gpu + calls[i].offset);

    CHECK_OK(tonn_device_native(f->device, &device, &context));
    if (uses_driver) {
        int (*set_context)(void *);
        find_call(library, "cuCtxSetCurrent", &set_context);
        RUNTIME_OK(set_context(context));
    } else {
        int (*set_device)(int);
        find_call(library, case_format("%sSetDevice", backend), &set_device);
        RUNTIME_OK(set_device((int)(intptr_t)device));
    }
    return gpu;
}

typedef struct owned {
    int (*destroy)(void *);
    void *handle;
} owned;

static void destroy_owned(void *argument)
{
    const owned *object = argument;
    RUNTIME_OK(object->destroy(object->handle));
}

static void *create_owned(int (*create)(void **, unsigned), unsigned flags, int (*destroy)(void *))
{
    owned *object = case_memory(sizeof *object);
    object->destroy = destroy;
    RUNTIME_OK(create(&object->handle, flags));
    case_defer(destroy_owned, object);
    return object->handle;
}

void *runtime_stream(const runtime *gpu)
{
    return create_owned(gpu->stream_create, STREAM_NON_BLOCKING, gpu->stream_destroy);
}

void *runtime_event(const runtime *gpu, void *stream)
{
    void *event = create_owned(gpu->event_create, EVENT_DISABLE_TIMING, gpu->event_destroy);
    RUNTIME_OK(gpu->event_record(event, stream));
    return event;
}

void runtime_wait(const runtime *gpu, void *waiter, void *other)
{
    RUNTIME_OK(gpu->stream_wait_event(waiter, runtime_event(gpu, other), 0));
}

struct capture {
    const runtime *gpu;
    void *stream; /* NULL once it has ended */
    void *executable;
};

static void abandon(void *argument)
{
    capture *made = argument;
    if (made->stream)
        (void)capture_end(made);
    capture_destroy(made);
}

capture *capture_begin(const runtime *gpu, void *stream, capture_mode mode)
{
    capture *made = case_memory(sizeof *made);
    RUNTIME_OK(gpu->begin_capture(stream, (int)mode));
    *made = (capture){gpu, stream, NULL};
    case_defer(abandon, made);
    return made;
}

bool capture_end(capture *made)
{
    void *stream = made->stream, *graph = NULL;
    made->stream = NULL;
    if (made->gpu->end_capture(stream, &graph) != 0)
        return false;
    int code = made->gpu->instantiate(&made->executable, graph, 0);
    RUNTIME_OK(made->gpu->graph_destroy(graph));
    if (code != 0)
        FAIL("the graph could not be instantiated: error %d", code);
    return true;
}

void capture_replay(capture *made, void *stream)
{
    RUNTIME_OK(made->gpu->launch(made->executable, stream));
    RUNTIME_OK(made->gpu->stream_sync(stream));
}

void capture_destroy(capture *made)
{
    void *executable = made->executable;
    made->executable = NULL;
    if (executable)
        RUNTIME_OK(made->gpu->executable_destroy(executable));
}
