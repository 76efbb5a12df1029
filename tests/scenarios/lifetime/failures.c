/* Which calls report a kernel that fails on emulation. Each fixture checks that its close has
 * nothing left to report. */
#include "support/fixture.h"
#include "support/heap_bytes.h"
#include "support/hold.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

#define TWO_DEVICES "backend=emu;emu.devices=2x64MiB"

static int give_code(const tonn_launch *launch)
{
    return *(const int *)launch->arguments;
}

static void submit_code(tonn_stream *stream, int code)
{
    CHECK_OK(tonn_submit(stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                              .kernels = &(tonn_kernel){"emu", give_code},
                                              .kernel_count = 1,
                                              .arguments = &code,
                                              .argument_bytes = sizeof code}));
}

#define CHECK_REPORTS(call, code)                                                                  \
    (CHECK_FAILS(call, TONN_DRIVER_ERROR), CHECK_SAYS(case_format("returned %d", code)))

static void check_reports_once(tonn_stream *stream, int code)
{
    CHECK_REPORTS(tonn_stream_sync(stream), code);
    CHECK_OK(tonn_stream_sync(stream));
    CHECK_OK(tonn_event_sync(new_event(stream)));
}

static tonn_stream *new_waiter(tonn_device *device, tonn_stream *other)
{
    tonn_stream *waiter = new_stream(device);
    CHECK_OK(tonn_stream_wait(waiter, other));
    return waiter;
}

static void reuse_slots(tonn_device *device)
{
    for (int i = 0; i < 24; i++) {
        tonn_stream *stream = new_stream(device);
        CHECK_OK(tonn_stream_sync(stream));
        CHECK_OK(tonn_stream_destroy(stream));
    }
}

CASE(failures, event_after_it_reports_every_time_and_one_before_it_never)
{
    fixture f = open_fixture("backend=emu");
    hold *held = hold_stream(f.stream);
    submit_code(f.stream, 0);
    tonn_event *before = new_event(f.stream);
    submit_code(f.stream, 7);
    tonn_event *after = new_event(f.stream);
    hold_release(held);
    bool done;
    double milliseconds;
    CHECK_REPORTS(tonn_event_sync(after), 7);
    CHECK_OK(tonn_event_sync(before));
    check_reports_once(f.stream, 7);
    CHECK_REPORTS(tonn_event_query(after, &done), 7);
    CHECK(done && is_done(before));
    CHECK_REPORTS(tonn_event_elapsed_ms(before, after, &milliseconds), 7);
}

/* The waits are queued before the kernel runs, or after the library has seen its stream idle. */
static void check_passes_along_waits(const fixture *f, tonn_device *there, bool is_pending)
{
    case_note("%s", is_pending ? "pending" : "finished");
    tonn_stream *source = new_stream(f->device), *by_event = new_stream(there);
    hold *held = is_pending ? hold_stream(source) : NULL;
    tonn_stream *early = new_waiter(there, source);
    submit_code(source, 7);
    tonn_event *event = new_event(source);
    if (!held)
        CHECK_REPORTS(tonn_event_sync(event), 7);
    tonn_stream *middle = new_waiter(there, source), *last = new_waiter(f->device, middle);
    CHECK_OK(tonn_stream_wait_event(by_event, event));
    CHECK_OK(tonn_event_destroy(event));
    CHECK_OK(tonn_stream_destroy(source));
    CHECK_OK(tonn_stream_destroy(middle));
    if (held)
        hold_release(held);
    CHECK_REPORTS(tonn_event_sync(new_event(last)), 7);
    CHECK_SAYS("waited for has failed, on device 0");
    reuse_slots(f->device);
    check_reports_once(last, 7);
    char byte;
    CHECK_REPORTS(tonn_read(by_event, &byte, new_buffer(by_event, 1), 0, 1), 7);
    check_usable(by_event);
    CHECK_OK(tonn_stream_sync(early));
}

CASE(failures, every_stream_that_waited_for_it_reports_it_once)
{
    fixture f = open_fixture(TWO_DEVICES);
    for (int i = 0; i < 4; i++)
        check_passes_along_waits(&f, tonn_device_at(f.context, (size_t)i / 2), i % 2);
}

CASE(failures, it_passes_through_a_gate_and_through_a_wait_that_blocks)
{
    const char *folder = new_folder();
    shim *script = install_shim(folder, "other");
    script->device_count = 2;
    script->devices[1].hidden_capabilities = TONN_CAN_GATE;
    fixture f =
        open_fixture(case_format("backend=emu,other;emu.devices=1GiB;backend.path=%s", folder));
    check_passes_along_waits(&f, tonn_device_at(f.context, 1), true);
    submit_code(f.stream, 8);
    check_reports_once(new_waiter(tonn_device_at(f.context, 2), f.stream), 8);
}

CASE(failures, it_does_not_come_back_to_a_stream_that_has_reported_it)
{
    fixture f = open_fixture(TWO_DEVICES ";emu.corrupt_link=0>1,1>0");
    tonn_stream *far = default_stream(second_device(&f));
    tonn_buffer here = new_buffer(f.stream, KIB), there = new_painted_buffer(far, KIB, 1);
    CHECK_OK(tonn_stream_sync(far));
    submit_code(f.stream, 7);
    tonn_stream *partner = new_waiter(f.device, f.stream);
    CHECK_OK(tonn_copy(f.stream, here, 0, there, 0, KIB));
    check_reports_once(f.stream, 7);
    CHECK_OK(tonn_stream_wait(f.stream, partner));
    CHECK_OK(tonn_copy(f.stream, here, 0, there, 0, KIB));
    CHECK_OK(tonn_event_sync(new_event(f.stream)));
    check_painted(f.stream, here, KIB, 1);
    CHECK_OK(tonn_stream_sync(far));
}

CASE(failures, stream_that_only_reuses_the_memory_does_not_report_it)
{
    fixture f = open_fixture("backend=emu;budget=4MiB");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_buffer(f.stream, 4 * MIB);
    hold *held = hold_stream(f.stream);
    submit_code(f.stream, 7);
    CHECK_OK(tonn_free(f.stream, buffer));
    new_buffer(other, 4 * MIB);
    check_ordered_after(other, held);
    check_reports_once(f.stream, 7);
}

CASE(failures, sync_names_the_first_of_its_own_and_stands_for_them_all)
{
    fixture f = open_fixture("backend=emu");
    tonn_stream *other = new_stream(f.device);
    submit_code(other, 1);
    CHECK_REPORTS(tonn_event_sync(new_event(other)), 1);
    CHECK_OK(tonn_stream_wait(f.stream, other));
    for (int code = 100; code < 200; code++)
        submit_code(f.stream, code);
    check_reports_once(f.stream, 100);
}

CASE(failures, many_take_no_memory_for_each)
{
    fixture f = open_fixture("backend=emu;emu.check=off");
    size_t before = 0;
    for (int round = 0; round < 2000; round++) {
        tonn_stream *request = new_stream(f.device);
        submit_code(request, 7);
        submit_code(f.stream, 8);
        CHECK_OK(tonn_stream_wait(f.stream, request));
        tonn_event *event = new_event(f.stream);
        CHECK_EQ(tonn_event_sync(event), TONN_DRIVER_ERROR);
        CHECK_EQ(tonn_stream_sync(request), TONN_DRIVER_ERROR);
        CHECK_OK(tonn_event_destroy(event));
        CHECK_OK(tonn_stream_destroy(request));
        before = round == 500 ? heap_bytes() : before;
    }
    CHECK_AT_MOST(heap_bytes(), before + 64 * KIB);
    CHECK_EQ(tonn_stream_sync(f.stream), TONN_DRIVER_ERROR);
}

static void leave_open(tonn_device *device)
{
    submit_code(new_stream(device), 7);
}

static void destroy_and_reuse(tonn_device *device)
{
    tonn_stream *stream = new_stream(device);
    submit_code(stream, 7);
    tonn_buffer buffer = new_buffer(stream, KIB);
    CHECK_OK(tonn_free(stream, buffer));
    CHECK_OK(tonn_stream_destroy(stream));
    CHECK_OK(tonn_device_trim(device, 0));
    reuse_slots(device);
}

static void leave_on_a_lent_stream(tonn_device *device)
{
    tonn_stream *lent;
    void *native;
    CHECK_OK(tonn_stream_native(default_stream(device), &native));
    CHECK_OK(tonn_stream_lend(device, native, 0, &lent));
    submit_code(lent, 7);
}

static void hide_behind_another(tonn_device *device)
{
    tonn_stream *source = new_stream(device), *waiter = new_stream(device);
    submit_code(source, 7);
    CHECK_OK(tonn_stream_wait(waiter, source));
    submit_code(waiter, 8);
    check_reports_once(waiter, 8);
}

CASE(failures, close_reports_what_no_call_has)
{
    void (*const ways[])(tonn_device *) = {leave_open, destroy_and_reuse, leave_on_a_lent_stream,
                                           hide_behind_another};
    for (size_t i = 0; i < COUNT(ways); i++) {
        case_note("way %zu", i);
        tonn_context *context;
        CHECK_OK(tonn_open("environment=off;" TWO_DEVICES, &context));
        ways[i](tonn_device_at(context, 1));
        CHECK_REPORTS(tonn_close(context), 7);
        CHECK_SAYS("device 1");
    }
}
