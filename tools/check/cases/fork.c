/* A forked child that calls the library with its parent's context. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/arenas.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    BYTES = 4096,
    GIVE_UP_S = 10
};

/* Shared by both processes. The child cannot use checks, so it stops at the first call with a wrong
 * result and describes it here. */
typedef struct child_report {
    char call[256]; /* the last call that it began; "" if all were refused */
    char answer[512];
} child_report;

typedef struct inherited {
    fixture f;
    tonn_stream *stream;
    tonn_buffer buffer;
    tonn_event *event;
    void *pinned;
    tonn_arena *arena;
} inherited;

static void expect_closed(child_report *shared, tonn_status status)
{
    if (status == TONN_CLOSED && strstr(tonn_last_error(), "fork"))
        return;
    snprintf(shared->answer, sizeof shared->answer, "%s: %s", tonn_status_name(status),
             tonn_last_error());
    _exit(0);
}

#define TRY(made)                                                                                  \
    (snprintf(shared->call, sizeof shared->call, "%s", #made), expect_closed(shared, made))

static _Noreturn void call_everything(const inherited *old, child_report *shared)
{
    tonn_context *context = old->f.context;
    tonn_device *device = old->f.device;
    tonn_stream *stream = old->stream, *other;
    tonn_buffer buffer;
    tonn_event *event;
    tonn_arena *arena;
    void *pointer;
    char byte = 0;
    bool done;
    alarm(GIVE_UP_S);
    TRY(tonn_alloc(stream, BYTES, &buffer));
    TRY(tonn_alloc_with(stream, BYTES, NULL, &buffer));
    TRY(tonn_write(stream, old->buffer, 0, &byte, 1));
    TRY(tonn_read(stream, &byte, old->buffer, 0, 1));
    TRY(tonn_fill(stream, old->buffer, 0, &byte, 1, 1));
    TRY(tonn_copy(stream, old->buffer, 0, old->buffer, 1, 1));
    TRY(tonn_buffer_use(stream, old->buffer));
    TRY(tonn_buffer_describe(context, old->buffer,
                             &(tonn_buffer_info){.struct_size = sizeof(tonn_buffer_info)}));
    TRY(tonn_buffer_find(context, &byte, &buffer, NULL));
    TRY(tonn_buffer_wrap(device, &byte, 0, 1, &buffer));
    TRY(tonn_buffer_resize(stream, old->buffer, 1));
    TRY(tonn_buffer_send(stream, old->buffer, STDIN_FILENO, 0));
    TRY(tonn_buffer_receive(stream, STDIN_FILENO, 0, &buffer));
    TRY(tonn_arena_create(device, NULL, &arena));
    TRY(tonn_stream_set_arena(stream, old->arena));
    TRY(tonn_arena_describe(old->arena,
                            &(tonn_arena_info){.struct_size = sizeof(tonn_arena_info)}));
    TRY(tonn_arena_offer(old->arena));
    TRY(tonn_arena_pause(old->arena, TONN_PAUSE_DISCARD, 0));
    TRY(tonn_arena_resume(old->arena, 0));
    TRY(tonn_arena_destroy(old->arena));
    TRY(tonn_free(stream, old->buffer));
    TRY(tonn_stream_create(device, &other));
    TRY(tonn_stream_lend(device, &byte, 0, &other));
    TRY(tonn_stream_native(stream, &pointer));
    TRY(tonn_stream_call(stream, free, NULL));
    TRY(tonn_stream_wait(old->f.stream, stream));
    TRY(tonn_stream_wait_event(old->f.stream, old->event));
    TRY(tonn_stream_sync(stream));
    TRY(tonn_stream_destroy(stream));
    TRY(tonn_event_record(stream, &event));
    TRY(tonn_event_query(old->event, &done));
    TRY(tonn_event_sync(old->event));
    TRY(tonn_event_elapsed_ms(old->event, old->event, &(double){0}));
    TRY(tonn_event_destroy(old->event));
    TRY(tonn_host_alloc(device, 1, &pointer));
    TRY(tonn_host_free(device, old->pinned));
    TRY(tonn_device_stream(device, &other));
    TRY(tonn_device_describe(device, &(tonn_device_info){.struct_size = sizeof(tonn_device_info)}));
    TRY(tonn_device_stats(device, &(tonn_stats){.struct_size = sizeof(tonn_stats)}));
    TRY(tonn_device_native(device, &pointer, NULL));
    TRY(tonn_device_lend_context(device, &byte));
    TRY(tonn_device_reset_peaks(device));
    TRY(tonn_device_reserve(device, BYTES));
    TRY(tonn_device_trim(device, 0));
    TRY(tonn_peer_enable(device, device));
    TRY(tonn_close(context));
    shared->call[0] = '\0';
    _exit(0);
}

static void unmap_report(void *shared)
{
    munmap(shared, sizeof(child_report));
}

static void check_child_is_refused(const inherited *old)
{
    child_report *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    case_defer(unmap_report, shared);
    pid_t child = fork();
    if (child == 0)
        call_everything(old, shared);
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        FAIL("the child hung or crashed in %s: signal %d", shared->call, WTERMSIG(status));
    if (shared->call[0])
        FAIL("in the child, %s gave %s", shared->call, shared->answer);
    CHECK_EQ(status, 0);
}

CASE(fork, child_gets_a_clear_error_from_every_call_and_the_parent_is_unharmed)
{
    inherited old = {.f = open_target("")};
    old.stream = new_stream(old.f.device);
    old.buffer = new_painted_buffer(old.stream, BYTES, 1);
    arena_stream asleep = new_arena_stream(old.f.device, NULL);
    tonn_buffer kept = new_painted_buffer(asleep.stream, BYTES, 2);
    CHECK_OK(tonn_arena_pause(old.arena = asleep.arena, TONN_PAUSE_KEEP, FOREVER));
    old.pinned = new_pinned(old.stream, BYTES);
    /* So that the child's allocation would find a block on the fast path. */
    CHECK_OK(tonn_free(old.stream, new_buffer(old.stream, BYTES)));
    /* The thread that runs this work is not in the child, where a wait for it would never end. */
    hold *held = can(old.stream, TONN_CAN_DEFER) ? hold_stream(old.stream) : NULL;
    CHECK_OK(tonn_read_async(old.stream, old.pinned, old.buffer, 0, BYTES));
    old.event = new_event(old.stream);

    check_child_is_refused(&old);
    if (held)
        hold_release(held);
    CHECK_OK(tonn_event_sync(old.event));
    check_pattern(old.pinned, BYTES, 1);
    check_painted(old.stream, old.buffer, BYTES, 1);
    CHECK_OK(tonn_arena_resume(old.arena, 0));
    check_painted(old.stream, kept, BYTES, 2);
    check_usable(old.stream);
}
