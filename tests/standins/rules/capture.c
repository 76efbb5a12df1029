/* Stream capture, and the calls that break it. */
#include "standins/app/app.h"

#define GLOBAL GPU(StreamCaptureModeGlobal)
#define LOCAL GPU(StreamCaptureModeThreadLocal)
#define RELAXED GPU(StreamCaptureModeRelaxed)

static void check_broken(gpu_stream stream)
{
    gpu_graph graph;
    GPU_FAILS(GPU(StreamEndCapture)(stream, &graph), CAPTURE_INVALIDATED);
    CHECK(graph == NULL);
}

typedef struct attempt {
    gpu_capture_mode capture_mode;
    gpu_capture_mode thread_mode;
    bool on_other_thread;
    int code;
} attempt;

static void *allocate_in_mode(void *argument)
{
    attempt *a = argument;
    void *memory;
    (void)GPU(ThreadExchangeStreamCaptureMode)(&a->thread_mode);
    a->code = (int)GPU(Malloc)(&memory, 1);
    (void)GPU(ThreadExchangeStreamCaptureMode)(&a->thread_mode);
    return NULL;
}

GPU_CASE(capture, modes_decide_whose_allocation_breaks_it)
{
    static const attempt attempts[] = {
        {GLOBAL, GLOBAL, false, CAPTURE_UNSUPPORTED},
        {GLOBAL, GLOBAL, true, CAPTURE_UNSUPPORTED},
        {GLOBAL, LOCAL, false, CAPTURE_UNSUPPORTED},
        {GLOBAL, LOCAL, true, OK},
        {LOCAL, GLOBAL, false, CAPTURE_UNSUPPORTED},
        {LOCAL, GLOBAL, true, OK},
        {GLOBAL, RELAXED, false, OK},
        {RELAXED, GLOBAL, false, OK},
    };
    gpu_stream stream = app_stream();
    for (size_t i = 0; i < COUNT(attempts); i++) {
        case_note("attempt %zu", i);
        attempt a = attempts[i];
        GPU_OK(GPU(StreamBeginCapture)(stream, a.capture_mode));
        if (a.on_other_thread)
            run_threads(allocate_in_mode, &a, 0, 1);
        else
            allocate_in_mode(&a);
        CHECK_EQ(a.code, attempts[i].code);
        if (a.code)
            check_broken(stream);
        else
            end_capture(stream);
    }
}

GPU_CASE(capture, some_calls_break_it_in_every_mode)
{
    gpu_stream stream, other = app_stream();
    GPU_OK(GPU(StreamCreate)(&stream));
    gpu_event inside = app_event(), outside = app_event();
    GPU_OK(GPU(EventRecord)(outside, other));

    GPU_OK(GPU(StreamBeginCapture)(stream, RELAXED));
    GPU_FAILS(GPU(StreamSynchronize)(stream), CAPTURE_UNSUPPORTED);
    check_broken(stream);
    GPU_OK(GPU(StreamBeginCapture)(stream, RELAXED));
    GPU_OK(GPU(EventRecord)(inside, stream));
    GPU_FAILS(GPU(EventQuery)(inside), CAPTURED_EVENT);
    check_broken(stream);
    GPU_OK(GPU(StreamBeginCapture)(stream, RELAXED));
    GPU_FAILS(GPU(StreamWaitEvent)(stream, outside, 0), CAPTURE_ISOLATION);
    check_broken(stream);
    GPU_OK(GPU(StreamBeginCapture)(stream, RELAXED));
    GPU_FAILS(GPU(EventRecord)(outside, NULL), CAPTURE_IMPLICIT);
    check_broken(stream);
}

GPU_CASE(capture, stream_that_waits_for_it_joins_and_must_be_waited_for)
{
    gpu_stream stream = app_stream(), side = app_stream();
    gpu_event event = app_event();
    unsigned char *memory = app_memory(1);
    for (int rejoins = 0; rejoins < 2; rejoins++) {
        gpu_graph graph;
        begin_capture(stream);
        GPU_OK(GPU(EventRecord)(event, stream));
        GPU_OK(GPU(StreamWaitEvent)(side, event, 0));
        GPU_OK(GPU(MemsetAsync)(memory, 1, 1, side));
        GPU_OK(GPU(EventRecord)(event, side));
        if (rejoins)
            GPU_OK(GPU(StreamWaitEvent)(stream, event, 0));
        CHECK_EQ(GPU(StreamEndCapture)(stream, &graph), rejoins ? OK : CAPTURE_UNJOINED);
    }
    check_device_bytes(side, memory, 1, 0);
}

GPU_CASE(capture, work_after_the_event_that_joins_a_stream_is_unjoined)
{
    gpu_stream stream = app_stream(), side = app_stream();
    gpu_event event = app_event();
    unsigned char *memory = app_memory(1);
    gpu_graph graph;
    begin_capture(stream);
    app_wait(side, stream);
    GPU_OK(GPU(EventRecord)(event, side));
    GPU_OK(GPU(MemsetAsync)(memory, 1, 1, side));
    GPU_OK(GPU(StreamWaitEvent)(stream, event, 0));
    GPU_FAILS(GPU(StreamEndCapture)(stream, &graph), CAPTURE_UNJOINED);
}
