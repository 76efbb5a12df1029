/* The race checker and streams whose native handles the application has. */
#include <string.h>

#include "checks/checks.h"
#include "support/hold.h"
#include "support/pattern.h"

static tonn_stream *lend(tonn_device *device, void *native, uint32_t flags)
{
    tonn_stream *lent;
    CHECK_OK(tonn_stream_lend(device, native, flags, &lent));
    return lent;
}

CASE(lent, a_stream_is_judged_only_with_the_promise)
{
    for (uint32_t steady = 0; steady <= TONN_LEND_STEADY; steady++) {
        fixture f = open_target("check=races;log=off");
        void *native = native_of(new_stream(f.device));
        tonn_stream *lent = lend(f.device, native, steady);
        tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
        CHECK_OK(fill(lent, buffer, 0, KIB));
        CHECK_OK(tonn_stream_sync(lent));
        CHECK_OK(tonn_stream_destroy(lent));

        lent = lend(f.device, native, steady | TONN_LEND_CHECKED);
        CHECK(native_of(lent) == native);
        CHECK_OK(fill(f.stream, buffer, 0, KIB));
        CHECK_FAILS(fill(lent, buffer, 0, KIB), TONN_RACE);
        CHECK_OK(tonn_stream_wait(lent, f.stream));
        CHECK_OK(fill(lent, buffer, 0, KIB));
        CHECK_FAILS(fill(f.stream, buffer, 0, KIB), TONN_RACE);
    }
}

CASE(lent, the_log_says_once_which_streams_are_not_judged)
{
    fixture f = open_target("check=races");
    listener *log = listen_to(f.context);
    void *native = native_of(new_stream(f.device));
    check_only_notice(log, "after tonn_stream_native");
    log = listen_to(f.context);
    lend(f.device, native, 0);
    lend(f.device, native, TONN_LEND_STEADY);
    check_only_notice(log, "a lent stream");
    CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
}

CASE(lent, the_promise_covers_every_handle_on_the_native_stream)
{
    fixture f = open_target("check=races;log=off");
    tonn_stream *owner = new_stream(f.device);
    tonn_stream *promised = lend(f.device, native_of(owner), TONN_LEND_CHECKED);
    tonn_stream *handles[] = {promised, owner, lend(f.device, native_of(owner), 0)};
    tonn_buffer buffer = new_buffer(promised, KIB);
    for (size_t i = 0; i < COUNT(handles); i++) {
        CHECK_OK(fill(handles[i], buffer, 0, KIB));
        CHECK_FAILS(tonn_copy(f.stream, new_buffer(f.stream, KIB), 0, buffer, 0, KIB), TONN_RACE);
        CHECK_OK(tonn_stream_sync(handles[(i + 1) % COUNT(handles)]));
        CHECK_OK(tonn_read(f.stream, case_memory(KIB), buffer, 0, KIB));
    }
}

CASE(lent, a_new_loan_does_not_race_with_the_last)
{
    fixture lender = open_target(""), f = open_target("check=races");
    void *context;
    f.device = second_device(&f);
    lender.device = second_device(&lender);
    if (strcmp(f.info.backend, "opencl") == 0) {
        CHECK_OK(tonn_device_native(lender.device, NULL, &context));
        CHECK_OK(tonn_device_lend_context(f.device, context));
    }
    void *native = native_of(default_stream(lender.device));
    tonn_stream *lent = lend(f.device, native, TONN_LEND_CHECKED);
    tonn_buffer buffer = new_buffer(lent, KIB);
    CHECK_OK(fill(lent, buffer, 0, KIB));
    CHECK_OK(tonn_stream_destroy(lent));
    CHECK_OK(fill(lend(f.device, native, TONN_LEND_CHECKED), buffer, 0, KIB));
}

static void scribble(void *memory)
{
    memset(memory, 7, KIB);
}

CASE(lent, work_on_an_unjudged_stream_may_fill_the_source_of_a_write)
{
    fixture f = open_target("check=races;log=off");
    tonn_stream *lent = lend_stream(new_stream(f.device), 0);
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    unsigned char *source = new_pinned(f.stream, KIB);
    hold *held = hold_stream(lent);
    CHECK_OK(tonn_stream_call(lent, scribble, source));
    CHECK_OK(tonn_stream_wait(f.stream, lent));
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, source, KIB));
    hold_release(held);
    CHECK_OK(tonn_stream_sync(f.stream));
}
