/* Opens a trial's context, and makes and verifies its buffers. */
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint64_t host_waits(void)
{
    return RELAXED_GET(spy.calls[SPY_stream_sync]) + RELAXED_GET(spy.calls[SPY_event_sync]);
}

/* Times out, since the library is allowed to poll and never wait. */
static void wait_for_a_waiter(void *waits_before)
{
    for (int naps = 0; naps < 100 && host_waits() == (uintptr_t)waits_before; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

void hold(const scene *at, tonn_stream *stream)
{
    void *waits_before = (void *)(uintptr_t)host_waits();
    TRY(at->run, tonn_stream_call(stream, wait_for_a_waiter, waits_before));
}

marked make_with(const scene *at, tonn_stream *stream, size_t bytes,
                 const tonn_alloc_options *options)
{
    static unsigned char last_mark;
    marked made = {.bytes = bytes, .mark = ++last_mark};
    TRY_BUFFER(at->run, tonn_alloc_with(stream, bytes, options, &made.buffer), made.buffer);
    TRY(at->run, tonn_fill(stream, made.buffer, 0, &made.mark, 1, MARK_BYTES));
    TRY(at->run, tonn_fill(stream, made.buffer, bytes - MARK_BYTES, &made.mark, 1, MARK_BYTES));
    return made;
}

marked make(const scene *at, tonn_stream *stream, size_t bytes)
{
    return make_with(at, stream, bytes, NULL);
}

void expect_mark(const scene *at, const unsigned char *seen, unsigned char mark)
{
    for (size_t i = 0; i < MARK_BYTES; i++)
        if (seen[i] != mark)
            trial_fail(at->run, "data was damaged: %u stands where %u should", seen[i], mark);
}

void verify(const scene *at, tonn_stream *stream, marked held)
{
    /* Static, because a read whose wait failed may still be queued. */
    static unsigned char head[MARK_BYTES];
    static unsigned char tail[MARK_BYTES];
    TRY(at->run, tonn_read_async(stream, head, held.buffer, 0, MARK_BYTES));
    TRY(at->run, tonn_read(stream, tail, held.buffer, held.bytes - MARK_BYTES, MARK_BYTES));
    expect_mark(at, head, held.mark);
    expect_mark(at, tail, held.mark);
}

void drop(const scene *at, tonn_stream *stream, marked held)
{
    verify(at, stream, held);
    TRY(at->run, tonn_free(stream, held.buffer));
}

void open_scene(scene *at, const char *options)
{
    trial *run = at->run;
    char overrides[4096];
    snprintf(overrides, sizeof overrides, "pool.remap=%s;%s", run->remap ? "on" : "off", options);
    tonn_open_options opening = {.struct_size = sizeof opening,
                                 .options =
                                     "backend=spy;backend.path=" SPY_FOLDER
                                     ";emu.profile=" MACHINE_FILE ";emu.topology=" MACHINE_FILE ";"
                                     "devices=spy:0,spy:1;budget=24MiB;pool.reserve=spy:1=2MiB",
                                 .overrides = overrides};
    unsetenv("TONNAGE_BACKEND");
    /* The checker triples the host's allocations, so one sweep of each source has it. */
    bool checks = !run->remap && run->span == TRIAL_ONCE;
    setenv("TONNAGE_OPTIONS", checks ? "emu.check=on" : "emu.check=off", 1);
    setenv("TONNAGE_CONFIG", CONFIG_FILE, 1);
    /* So that waits between the two devices need a gate. */
    spy.hidden_capabilities = TONN_CAN_SHARE_EVENTS;
    spy.hides_peers = trial_is_staged(run);
    tonn_context *context;
    TRY_POINTER(run, tonn_open_with(&opening, &context), context);
    run->context = context;

    TRY_POINTER(run, tonn_device_find(context, "spy:0", &at->devices[0]), at->devices[0]);
    at->devices[1] = tonn_device_at(context, 1);
    tonn_device_info info = {.struct_size = sizeof info};
    TRY(run, tonn_device_describe(at->devices[0], &info));
    TRY(run, tonn_device_set_active(at->devices[1]));
    TRY_POINTER(run, tonn_device_stream(at->devices[0], &at->first), at->first);
    TRY_POINTER(run, tonn_stream_create(at->devices[0], &at->second), at->second);
    TRY_POINTER(run, tonn_stream_create(at->devices[1], &at->far), at->far);
}

void trim(const scene *at, size_t budget_bytes)
{
    for (size_t i = 0; i < 2; i++) {
        tonn_stats stats = {.struct_size = sizeof stats};
        TRY(at->run, tonn_device_trim(at->devices[i], 0));
        TRY(at->run, tonn_device_stats(at->devices[i], &stats));
        if (stats.live_bytes || stats.reserved_bytes || stats.host_reserved_bytes)
            trial_fail(at->run, "a trim left device %zu with %zu bytes, and %zu on the host", i,
                       (size_t)stats.reserved_bytes, (size_t)stats.host_reserved_bytes);
    }
    drop(at, at->first, make(at, at->first, budget_bytes));
}
