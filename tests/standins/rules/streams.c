/* Streams, events and host functions. */
#include <sched.h>
#include <stdatomic.h>

#include "standins/rules/misuse.h"

GPU_CASE(streams, stalled_one_holds_up_only_those_that_wait_for_it)
{
    gpu_stream slow = app_stream(), follower = app_stream(), other = app_stream();
    gpu_event event = app_event();
    unsigned char *memory = app_memory(2);
    stall *stalled = stall_stream(slow);
    GPU_OK(GPU(MemsetAsync)(memory, 1, 2, slow));
    GPU_OK(GPU(EventRecord)(event, slow));
    GPU_OK(GPU(StreamWaitEvent)(follower, event, 0));
    check_device_bytes(other, memory, 2, 0);
    CHECK_EQ(GPU(EventQuery)(event), NOT_READY);
    CHECK_EQ(GPU(GetLastError)(), GPU_EITHER(OK, NOT_READY));
    CHECK_EQ(GPU(StreamQuery)(follower), NOT_READY);
    stall_end_soon(stalled);
    check_device_bytes(follower, memory, 2, 1);
}

GPU_CASE(streams, legacy_one_is_ordered_with_blocking_ones_alone)
{
    gpu_stream blocking, apart = app_stream();
    GPU_OK(GPU(StreamCreate)(&blocking));
    unsigned char *memory = app_memory(1);
    gpu_stream pairs[][2] = {{NULL, blocking}, {blocking, NULL}, {GPU(StreamPerThread), NULL}};
    for (int i = 0; i < (int)COUNT(pairs); i++) {
        stall *stalled = stall_stream(pairs[i][0]);
        GPU_OK(GPU(MemsetAsync)(memory, i + 1, 1, pairs[i][0]));
        check_device_bytes(apart, memory, 1, (unsigned char)i);
        stall_end_soon(stalled);
        check_device_bytes(pairs[i][1], memory, 1, (unsigned char)(i + 1));
    }
}

static void *query_own_stream(void *result)
{
    *(gpu_error *)result = GPU(StreamQuery)(GPU(StreamPerThread));
    return NULL;
}

GPU_CASE(streams, per_thread_handle_is_another_stream_in_each_thread)
{
    stall_stream(GPU(StreamPerThread));
    gpu_error elsewhere;
    run_threads(query_own_stream, &elsewhere, 0, 1);
    GPU_OK(elsewhere);
    CHECK_EQ(GPU(StreamQuery)(GPU(StreamPerThread)), NOT_READY);
}

GPU_CASE(streams, destroyed_one_runs_on_while_its_handle_is_reused)
{
    gpu_stream old = app_stream();
    gpu_event event = app_event();
    stall *stalled = stall_stream(old);
    GPU_OK(GPU(EventRecord)(event, old));
    GPU_OK(GPU(StreamDestroy)(old));
    CHECK(app_stream() == old);
    GPU_OK(GPU(StreamQuery)(old));
    stall_end_soon(stalled);
    GPU_OK(GPU(EventSynchronize)(event));
    CHECK(stall_has_ended(stalled));
}

MISUSE_CASE(streams, dead_handle_aborts, "is no live stream")
{
    gpu_stream stream = app_stream();
    GPU_OK(GPU(StreamDestroy)(stream));
    (void)GPU(EventRecord)(app_event(), stream);
}

MISUSE_CASE(streams, tied_event_of_a_dead_stream_aborts, "has been destroyed")
{
    case_variable("STANDIN_TIED_EVENTS", "1");
    gpu_stream stream = app_stream();
    gpu_event event = app_event();
    GPU_OK(GPU(EventRecord)(event, stream));
    GPU_OK(GPU(StreamDestroy)(stream));
    (void)GPU(EventQuery)(event);
}

GPU_CASE(streams, events_and_kernels_keep_to_their_own_context)
{
    gpu_stream stream = app_stream();
    unsigned char *memory = app_memory(2);
    GPU_OK(GPU(SetDevice)(1));
    GPU_FAILS(GPU(EventRecord)(app_event(), stream), INVALID_HANDLE);
    GPU_FAILS(MACHINE->launch_copy(stream, memory, memory + 1, 1), INVALID_HANDLE);
}

static void call_the_runtime(void *unused)
{
    (void)unused;
    (void)GPU(GetLastError)();
}

MISUSE_CASE(streams, call_from_a_host_function_aborts, "from a host function")
{
    GPU_OK(app_call(NULL, call_the_runtime, NULL));
    GPU_OK(GPU(DeviceSynchronize)());
}

typedef struct meeting {
    atomic_int arrived;
    atomic_bool is_over;
} meeting;

static void attend(void *argument)
{
    meeting *m = argument;
    m->arrived++;
    while (!m->is_over)
        sched_yield();
}

static void adjourn(void *argument)
{
    ((meeting *)argument)->is_over = true;
}

GPU_CASE(streams, host_functions_of_two_streams_overlap)
{
    meeting *m = case_memory(sizeof *m);
    case_defer(adjourn, m);
    GPU_OK(app_call(app_stream(), attend, m));
    GPU_OK(app_call(app_stream(), attend, m));
    for (unsigned naps = 0; m->arrived < 2;)
        nap(&naps);
}

typedef struct turnstile {
    atomic_int inside;
    atomic_bool was_crowded;
} turnstile;

static void pass_slowly(void *argument)
{
    turnstile *t = argument;
    unsigned naps = 0;
    if (t->inside++)
        t->was_crowded = true;
    while (naps < 5)
        nap(&naps);
    t->inside--;
}

GPU_CASE(streams, host_functions_of_a_blocking_driver_take_turns)
{
    case_variable("STANDIN_BLOCKING", "1");
    turnstile *t = case_memory(sizeof *t);
    for (int i = 0; i < 4; i++)
        GPU_OK(app_call(app_stream(), pass_slowly, t));
    GPU_OK(GPU(DeviceSynchronize)());
    CHECK(!t->was_crowded);
}
