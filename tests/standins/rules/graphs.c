/* Graphs, their launches and their user objects. */
#include <stdatomic.h>
#include <string.h>

#include "standins/rules/misuse.h"

GPU_CASE(graphs, work_runs_at_each_launch_and_not_before)
{
    gpu_stream stream = app_stream();
    unsigned char *memory = app_memory(KIB);
    begin_capture(stream);
    GPU_OK(GPU(MemsetAsync)(memory, 5, KIB, stream));
    gpu_executable executable = instantiate(end_capture(stream));
    for (int i = 0; i < 2; i++) {
        check_device_bytes(stream, memory, KIB, 0);
        GPU_OK(GPU(GraphLaunch)(executable, stream));
        check_device_bytes(stream, memory, KIB, 5);
        GPU_OK(GPU(MemsetAsync)(memory, 0, KIB, stream));
    }
}

static void copy(gpu_stream stream, void *dst, const void *src)
{
    GPU_OK(GPU(MemcpyAsync)(dst, src, KIB, GPU(MemcpyDeviceToDevice), stream));
}

GPU_CASE(graphs, clone_outlives_its_source_and_reads_what_is_there_at_the_launch)
{
    gpu_stream stream = app_stream(), other = app_stream();
    unsigned char *from = app_memory(KIB), *between = app_memory(KIB), *to = app_memory(KIB);
    begin_capture(stream);
    copy(stream, between, from);
    GPU_OK(MACHINE->launch_copy(stream, to, between, KIB));
    gpu_graph graph = end_capture(stream), clone;
    GPU_OK(GPU(GraphClone)(&clone, graph));
    GPU_OK(GPU(GraphDestroy)(graph));
    gpu_executable executable = instantiate(clone);
    for (unsigned char value = 1; value < 4; value++) {
        GPU_OK(GPU(MemsetAsync)(from, value, KIB, other));
        GPU_OK(GPU(GraphLaunch)(executable, other));
        check_device_bytes(other, to, KIB, value);
    }
}

GPU_CASE(graphs, launch_waits_for_the_executables_last_launch_on_another_stream)
{
    gpu_stream stream = app_stream(), other = app_stream();
    unsigned char *memory = app_memory(KIB);
    begin_capture(stream);
    GPU_OK(GPU(MemsetAsync)(memory, 5, KIB, stream));
    gpu_executable executable = instantiate(end_capture(stream));
    stall *stalled = stall_stream(stream);
    GPU_OK(GPU(GraphLaunch)(executable, stream));
    GPU_OK(GPU(GraphLaunch)(executable, other));
    stall_end_soon(stalled);
    GPU_OK(GPU(StreamSynchronize)(other));
    CHECK(stall_has_ended(stalled));
}

GPU_CASE(graphs, branches_follow_their_dependencies_through_other_branches)
{
    gpu_stream stream = app_stream(), middle = app_stream(), last = app_stream();
    unsigned char *memory = app_memory(3 * KIB);
    begin_capture(stream);
    app_wait(last, stream);
    GPU_OK(GPU(MemsetAsync)(memory, 5, KIB, stream));
    app_wait(middle, stream);
    copy(middle, memory + KIB, memory);
    app_wait(last, middle);
    copy(last, memory + 2 * KIB, memory + KIB);
    app_wait(stream, last);
    GPU_OK(GPU(MemsetAsync)(memory, 6, 2 * KIB, stream));
    GPU_OK(GPU(GraphLaunch)(instantiate(end_capture(stream)), stream));
    check_device_bytes(stream, memory, 2 * KIB, 6);
    check_device_bytes(stream, memory + 2 * KIB, KIB, 5);
}

MISUSE_CASE(graphs, launch_of_branches_that_race_aborts, "parallel branches")
{
    gpu_stream stream = app_stream(), side = app_stream();
    unsigned char *scratch = app_memory(KIB), *result = app_memory(KIB);
    begin_capture(stream);
    GPU_OK(GPU(MemsetAsync)(scratch, 1, KIB, stream));
    app_wait(side, stream);
    copy(stream, result, scratch);
    GPU_OK(GPU(MemsetAsync)(scratch + KIB - 1, 2, 1, side));
    app_wait(stream, side);
    (void)GPU(GraphLaunch)(instantiate(end_capture(stream)), stream);
}

MISUSE_CASE(graphs, launch_over_freed_memory_aborts, "freed or unmapped")
{
    gpu_stream stream = app_stream();
    unsigned char *memory = app_memory(KIB);
    begin_capture(stream);
    GPU_OK(GPU(MemsetAsync)(memory, 5, KIB, stream));
    gpu_executable executable = instantiate(end_capture(stream));
    GPU_OK(GPU(Free)(memory));
    (void)GPU(GraphLaunch)(executable, stream);
}

#if GPU_HAS_USER_OBJECTS
static void set_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}

GPU_CASE(graphs, user_object_outlives_the_graph_its_copies_and_their_launch)
{
    gpu_stream stream = app_stream();
    atomic_bool *destroyed = case_memory(sizeof *destroyed);
    GPU(UserObject_t) object;
    GPU_OK(GPU(UserObjectCreate)(&object, destroyed, set_flag, 1, GPU(UserObjectNoDestructorSync)));
    begin_capture(stream);
    gpu_graph graph = end_capture(stream);
    GPU_OK(GPU(GraphRetainUserObject)(graph, object, 1, GPU(GraphUserObjectMove)));
    gpu_graph clone;
    GPU_OK(GPU(GraphClone)(&clone, graph));
    GPU_OK(GPU(GraphDestroy)(graph));
    gpu_executable executable = instantiate(clone);
    GPU_OK(GPU(GraphDestroy)(clone));
    stall *stalled = stall_stream(stream);
    GPU_OK(GPU(GraphLaunch)(executable, stream));
    GPU_OK(GPU(GraphExecDestroy)(executable));
    CHECK_EQ(MACHINE->usage().user_objects, 1);
    stall_end(stalled);
    for (unsigned naps = 0; !*destroyed;)
        nap(&naps);
    CHECK_EQ(MACHINE->usage().user_objects, 0);
}

typedef struct turn {
    char *log;
    char letter;
} turn;

static void log_turn(void *argument)
{
    const turn *t = argument;
    t->log[strlen(t->log)] = t->letter;
}

GPU_CASE(graphs, parallel_branches_take_turns_against_the_order_of_capture)
{
    gpu_stream stream = app_stream(), side = app_stream();
    char log[8] = "";
    turn turns[] = {{log, 'a'}, {log, 'b'}, {log, 'X'}, {log, 'Y'}};
    begin_capture(stream);
    app_wait(side, stream);
    for (size_t i = 0; i < COUNT(turns); i++)
        GPU_OK(GPU(LaunchHostFunc)(i < 2 ? stream : side, log_turn, &turns[i]));
    app_wait(stream, side);
    GPU_OK(GPU(GraphLaunch)(instantiate(end_capture(stream)), stream));
    GPU_OK(GPU(StreamSynchronize)(stream));
    CHECK(strcmp(log, "XaYb") == 0);
}
#endif
