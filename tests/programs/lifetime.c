/* When a program is compiled and unloaded, and what its launches count as. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"
#include "support/hold.h"

typedef struct compiling {
    tonn_program *program;
    tonn_device *device;
    tonn_status status;
    pthread_t thread;
} compiling;

static void *compile(void *argument)
{
    compiling *self = argument;
    self->status = tonn_program_compile(self->program, self->device);
    return NULL;
}

static void end_stall(void *unused)
{
    (void)unused;
    mock.is_stalled = false;
}

static compiling *start_compiling(tonn_program *program, tonn_device *device)
{
    compiling *self = case_memory(sizeof *self);
    *self = (compiling){.program = program, .device = device};
    mock.is_stalled = true;
    case_defer(end_stall, NULL);
    CHECK_EQ(pthread_create(&self->thread, NULL, compile, self), 0);
    return self;
}

static void await_builds(int count)
{
    while (mock.build_count < count)
        usleep(100);
}

static void finish_compiling(compiling *self)
{
    end_stall(NULL);
    CHECK_EQ(pthread_join(self->thread, NULL), 0);
    CHECK_OK(self->status);
}

/* If a build held any lock, this case would hang. */
SCENE_CASE(compiling, happens_once_for_each_device_and_holds_up_nothing)
{
    tonn_program *ready = new_program(&s.f, "", NULL);
    compiling *threads[] = {start_compiling(s.program, s.f.device),
                            start_compiling(s.program, s.f.device),
                            start_compiling(s.program, second_device(&s.f))};
    await_builds(3);
    CHECK_OK(mock_store(s.f.stream, ready, s.to, new_zeroed_buffer(s.f.stream, 4), 7));
    check_words(s.f.stream, s.to, &(uint32_t){7}, 1);
    CHECK_OK(tonn_program_destroy(ready));
    for (size_t i = 0; i < COUNT(threads); i++)
        finish_compiling(threads[i]);
    CHECK_OK(mock_store(s.f.stream, s.program, s.to, s.from, 1));
    CHECK_EQ(mock.build_count, 3);
}

SCENE_CASE(compiling, a_program_may_be_destroyed_meanwhile)
{
    compiling *thread = start_compiling(s.program, s.f.device);
    await_builds(1);
    CHECK_OK(tonn_program_destroy(s.program));
    finish_compiling(thread);
    CHECK_OK(tonn_program_destroy(new_program(&s.f, "", NULL)));
    CHECK_EQ(mock.loaded_count, 0);
}

SCENE_CASE(compiling, is_tried_again_unless_the_source_was_wrong)
{
    mock.build_status = TONN_OUT_OF_MEMORY;
    CHECK_FAILS(tonn_program_compile(s.program, s.f.device), TONN_OUT_OF_MEMORY);
    mock.build_status = TONN_INVALID_ARGUMENT;
    for (int i = 0; i < 2; i++) {
        CHECK_FAILS(mock_store(s.f.stream, s.program, s.to, s.from, 1), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("build 1 failed");
    }
    CHECK_EQ(mock.build_count, 2);
}

SCENE_CASE(compiling, refuses_more_parameters_than_every_backend_takes)
{
    const struct {
        size_t count;
        unsigned bytes;
        tonn_status status;
    } extras[] = {{61, 4, TONN_OK},
                  {62, 4, TONN_INVALID_ARGUMENT},
                  {1, 1024 - 36, TONN_OK},
                  {1, 1024 - 35, TONN_INVALID_ARGUMENT}};
    for (size_t i = 0; i < COUNT(extras); i++) {
        mock.extra_count = extras[i].count;
        mock.extra_bytes = extras[i].bytes;
        CHECK_OK(tonn_program_create(s.f.context, "", NULL, &s.program));
        CHECK_EQ(tonn_program_compile(s.program, s.f.device), extras[i].status);
    }
    CHECK_EQ(mock.loaded_count, 2);
}

SCENE_CASE(unloading, waits_for_the_launches_of_a_destroyed_stream)
{
    tonn_stream *stream = new_stream(s.f.device);
    hold *held = hold_stream(stream);
    CHECK_OK(mock_store(stream, s.program, s.to, s.from, 5));
    CHECK_OK(tonn_stream_wait(s.f.stream, stream));
    CHECK_OK(tonn_stream_destroy(stream));
    CHECK_OK(tonn_program_destroy(s.program));
    CHECK_EQ(mock.loaded_count, 1);
    hold_release(held);
    check_words(s.f.stream, s.to, &(uint32_t){5}, 1);
    CHECK_OK(tonn_program_destroy(new_program(&s.f, "", NULL)));
    CHECK_EQ(mock.loaded_count, 0);
}

SCENE_CASE(unloading, does_not_wait_for_other_streams)
{
    hold *held = hold_stream(new_stream(s.f.device));
    for (int i = 0; i < 200; i++) {
        tonn_program *program = new_program(&s.f, "", NULL);
        CHECK_OK(mock_store(s.f.stream, program, s.to, s.to, 1));
        CHECK_OK(tonn_program_destroy(program));
        CHECK_AT_MOST(mock.loaded_count, 1);
        CHECK_OK(tonn_stream_sync(s.f.stream));
    }
    hold_release(held);
    check_words(s.f.stream, s.to, &(uint32_t){200}, 1);
}

CASE(unloading, happens_at_the_latest_when_the_context_closes)
{
    tonn_context *context = NULL;
    tonn_program *program = NULL;
    CHECK_OK(mock_reset());
    CHECK_OK(tonn_open(MOCK_OPTIONS, &context));
    CHECK_OK(tonn_program_create(context, "", NULL, &program));
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(tonn_program_compile(program, tonn_device_at(context, i)));
    CHECK_EQ(mock.loaded_count, 2);
    CHECK_OK(tonn_close(context));
    CHECK_EQ(mock.loaded_count, 0);
}

SCENE_CASE(launching, pointer_to_const_is_a_read_and_any_other_a_write)
{
    tonn_stream *other = new_stream(s.f.device);
    tonn_buffer own = new_buffer(other, 4);
    CHECK_OK(mock_store(s.f.stream, s.program, s.to, s.from, 1));
    CHECK_OK(mock_store(other, s.program, own, s.from, 1));
    CHECK_FAILS(mock_store(other, s.program, own, s.to, 1), TONN_RACE);
    CHECK_SAYS("tonn_run \"store\"");
    CHECK_FAILS(mock_store(other, s.program, s.from, own, 1), TONN_RACE);
}

SCENE_CASE(launching, reaches_a_peers_buffer_only_once_that_is_enabled)
{
    tonn_device *peer = second_device(&s.f);
    tonn_buffer far = new_buffer_of(default_stream(peer), &(uint32_t){40}, 4);
    CHECK_OK(tonn_stream_wait(s.f.stream, default_stream(peer)));
    CHECK_FAILS(mock_store(s.f.stream, s.program, s.to, far, 2), TONN_RACE);
    CHECK_SAYS("tonn_peer_enable");
    CHECK_OK(tonn_peer_enable(s.f.device, peer));
    CHECK_OK(mock_store(s.f.stream, s.program, s.to, far, 2));
    check_words(s.f.stream, s.to, &(uint32_t){42}, 1);
}

SCENE_CASE(launching, a_failure_reaches_the_sync_with_the_kernels_name)
{
    CHECK_OK(mock_store(s.f.stream, s.program, s.to, (tonn_buffer){0}, 1));
    CHECK_FAILS(tonn_stream_sync(s.f.stream), TONN_DRIVER_ERROR);
    CHECK_SAYS("the kernel store");
    CHECK_SAYS("it read through null");
}

SCENE_CASE(launching, refuses_nulls_and_a_program_of_another_context)
{
    const tonn_grid grid = {.global = {1}};
    CHECK_FAILS(tonn_run(NULL, s.program, "store", &grid, NULL, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_run(s.f.stream, NULL, "store", &grid, NULL, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_run(s.f.stream, s.program, NULL, &grid, NULL, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_run(s.f.stream, s.program, "store", NULL, NULL, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_run(s.f.stream, s.program, "store", &grid, NULL, 3), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_program_compile(s.program, NULL), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_program_destroy(NULL));
    CHECK_FAILS(mock_store(open_fixture(MOCK_OPTIONS).stream, s.program, s.to, s.from, 1),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("another context");
}

SCENE_CASE(launching, is_closed_to_a_forked_child)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(mock_store(s.f.stream, s.program, s.to, s.from, 1) != TONN_CLOSED ||
              tonn_program_destroy(s.program) != TONN_CLOSED);
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}
