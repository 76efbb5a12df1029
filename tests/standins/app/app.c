/* Short forms of runtime calls that are expected to succeed. */
#include "standins/app/app.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum {
    PAUSE_NAPS = 30,
    MOST_NAPS = 10000 /* turns a deadlock into a failure with a message */
};

#if !FOR_HIP
void (*driver_call(const char *name))(void)
{
    void *address = NULL;
#if CUDART_VERSION >= 12050
    GPU_OK(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, NULL));
#else
    GPU_OK(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL));
#endif
    CHECK(address != NULL);
    void (*function)(void);
    memcpy(&function, &address, sizeof function);
    return function;
}

CUcontext current_context(void)
{
    CUcontext context;
    GPU_OK(DRIVER(CtxGetCurrent, 4000)(&context));
    return context;
}

CUcontext app_context(int device)
{
    CUcontext context;
    GPU_OK(DRIVER(CtxCreate, 11040)(&context, NULL, 0, 0, device));
    return context;
}
#endif

void restart_machine(void *unused)
{
    (void)unused;
    MACHINE->restart();
}

standin_device machine_device(int device)
{
    standin_device described;
    CHECK(MACHINE->describe(device, &described));
    return described;
}

int current_device(void)
{
    int device;
    GPU_OK(GPU(GetDevice)(&device));
    return device;
}

gpu_stream app_stream(void)
{
    gpu_stream stream;
    GPU_OK(GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)));
    return stream;
}

gpu_event app_event(void)
{
    gpu_event event;
    GPU_OK(GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming)));
    return event;
}

unsigned char *app_memory(size_t bytes)
{
    void *address;
    GPU_OK(GPU(Malloc)(&address, bytes));
    return address;
}

unsigned char *app_pinned(size_t bytes)
{
    void *address;
    GPU_OK(GPU_EITHER(cudaHostAlloc, hipHostMalloc)(&address, bytes, 0));
    return address;
}

#if FOR_HIP
typedef struct host_call {
    void (*function)(void *);
    void *argument;
} host_call;

static void run_call(hipStream_t stream, hipError_t error, void *argument)
{
    (void)stream;
    const host_call *call = argument;
    if (error == hipSuccess)
        call->function(call->argument);
}

gpu_error app_call(gpu_stream stream, void (*function)(void *), void *argument)
{
    host_call *call = case_memory(sizeof *call);
    *call = (host_call){function, argument};
    return hipStreamAddCallback(stream, run_call, call, 0);
}
#else
gpu_error app_call(gpu_stream stream, void (*function)(void *), void *argument)
{
    return cudaLaunchHostFunc(stream, function, argument);
}
#endif

void check_device_bytes(gpu_stream stream, const void *address, size_t bytes, unsigned char value)
{
    void *copy = case_memory(bytes);
    GPU_OK(GPU(MemcpyAsync)(copy, address, bytes, GPU(MemcpyDeviceToHost), stream));
    GPU_OK(GPU(StreamSynchronize)(stream));
    CHECK(all_bytes_are(copy, bytes, value));
}

void begin_capture(gpu_stream stream)
{
    GPU_OK(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
}

gpu_graph end_capture(gpu_stream stream)
{
    gpu_graph graph;
    GPU_OK(GPU(StreamEndCapture)(stream, &graph));
    return graph;
}

gpu_executable instantiate(gpu_graph graph)
{
    gpu_executable executable;
    GPU_OK(GPU(GraphInstantiateWithFlags)(&executable, graph, 0));
    return executable;
}

void app_wait(gpu_stream waiter, gpu_stream other)
{
    gpu_event event = app_event();
    GPU_OK(GPU(EventRecord)(event, other));
    GPU_OK(GPU(StreamWaitEvent)(waiter, event, 0));
    GPU_OK(GPU(EventDestroy)(event));
}

struct stall {
    atomic_int naps_left;
    atomic_bool ended;
};

static void sleep_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void wait_in_stream(void *argument)
{
    stall *s = argument;
    while (s->naps_left-- > 0)
        sleep_briefly();
    s->ended = true;
}

static void end_now(void *argument)
{
    stall *s = argument;
    s->naps_left = 0;
}

stall *stall_stream(gpu_stream stream)
{
    stall *s = case_memory(sizeof *s);
    s->naps_left = MOST_NAPS;
    case_defer(end_now, s);
    GPU_OK(app_call(stream, wait_in_stream, s));
    return s;
}

static void end_after(stall *s, int naps)
{
    if (s->ended)
        FAIL("a call that should only queue work waited for a stalled stream");
    s->naps_left = naps;
}

void stall_end(stall *s)
{
    end_after(s, 0);
}

void stall_end_soon(stall *s)
{
    end_after(s, PAUSE_NAPS);
}

bool stall_has_ended(const stall *s)
{
    return s->ended;
}

void nap(unsigned *count)
{
    if (++*count > MOST_NAPS)
        FAIL("what the case waits for did not happen");
    sleep_briefly();
}
