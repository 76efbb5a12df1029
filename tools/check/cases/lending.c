/* Lent streams. A tonnage stream, `owner`, plays the application's stream, and its native handle is
 * lent. Work queued through `owner` is therefore work that the lent stream knows nothing of. */
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

#define BYTES (4 * MIB)

typedef struct loan {
    fixture f;
    tonn_stream *owner;
    tonn_stream *lent;
} loan;

/* The budget has room for one buffer of BYTES, so a second must reuse the first one's memory. */
static void for_each_loan(void (*run)(loan))
{
    for (uint32_t flags = 0; flags <= TONN_LEND_STEADY; flags++) {
        case_note("flags %u", flags);
        loan l = {.f = open_target("budget=4MiB")};
        l.owner = new_stream(l.f.device);
        l.lent = lend_stream(l.owner, flags);
        run(l);
        CHECK_OK(tonn_stream_destroy(l.lent));
    }
}

/* Defines a case whose body gets `loan l`, once with TONN_LEND_STEADY and once without. */
#define LOAN_CASE(name) CASE_TAKING(lending, name, false, loan, l, for_each_loan(body))

LOAN_CASE(lent_stream_works_as_any_other)
{
    CHECK(l.lent != l.owner && tonn_stream_device(l.lent) == l.f.device);
    CHECK(native_of(l.lent) == native_of(l.owner));
    tonn_buffer source = new_painted_buffer(l.lent, MIB, 1), copy = new_buffer(l.lent, MIB);
    CHECK_OK(tonn_copy(l.lent, copy, 0, source, 0, MIB));
    CHECK_OK(tonn_fill(l.lent, source, 0, "x", 1, MIB));
    CHECK_OK(tonn_event_sync(new_event(l.lent)));
    check_painted(l.f.stream, copy, MIB, 1);
    CHECK(all_bytes_are(read_back(l.lent, source, MIB), MIB, 'x'));
    CHECK_OK(tonn_free(l.lent, source));
    CHECK_OK(tonn_free(l.lent, copy));
    CHECK_OK(tonn_device_trim(l.f.device, 0));
    CHECK_EQ(stats_of(l.f.device).reserved_bytes, 0);
}

LOAN_CASE(sync_wait_and_event_cover_the_applications_work)
{
    check_usable(l.lent); /* the library now believes that the stream is idle */
    check_ordered_after(l.lent, hold_stream(l.owner));

    hold *held = hold_stream(l.owner);
    CHECK_OK(tonn_stream_wait(l.f.stream, l.lent));
    check_ordered_after(l.f.stream, held);

    held = hold_stream(l.owner);
    CHECK(!is_done(new_event(l.lent)));
    hold_release(held);
}

LOAN_CASE(wait_holds_back_the_applications_later_work)
{
    hold *held = hold_stream(l.f.stream);
    CHECK_OK(tonn_stream_wait(l.lent, l.f.stream));
    check_ordered_after(l.owner, held);
}

static void check_reused_only_after(loan l, hold *held)
{
    hold_release_soon(held);
    new_painted_buffer(l.f.stream, BYTES, 2);
    CHECK(hold_has_ended(held));
}

LOAN_CASE(freed_buffer_is_kept_for_the_applications_work)
{
    tonn_buffer buffer = new_painted_buffer(l.lent, BYTES, 1);
    hold *held = hold_stream(l.owner);
    CHECK_OK(tonn_free(l.lent, buffer));
    check_reused_only_after(l, held);
}

LOAN_CASE(declared_use_keeps_a_buffer_that_is_freed_elsewhere)
{
    tonn_buffer buffer = new_painted_buffer(l.f.stream, BYTES, 1);
    hold *held = hold_stream(l.owner);
    CHECK_OK(tonn_buffer_use(l.lent, buffer));
    CHECK_OK(tonn_free(l.f.stream, buffer));
    check_reused_only_after(l, held);
}

LOAN_CASE(reuse_on_the_lent_stream_does_not_wait)
{
    tonn_buffer buffer = new_painted_buffer(l.lent, BYTES, 1);
    hold *held = hold_stream(l.owner);
    for (size_t i = 0; i < 20; i++) {
        CHECK_OK(tonn_free(l.lent, buffer));
        buffer = new_buffer(l.lent, BYTES);
    }
    hold_release(held);
}

LOAN_CASE(ending_a_loan_does_not_wait_and_leaves_the_native_stream_alone)
{
    tonn_stream *second = lend_stream(l.owner, 0);
    CHECK(second != l.lent);
    tonn_buffer buffer = new_painted_buffer(second, BYTES, 1);
    hold *held = hold_stream(l.owner);
    CHECK_OK(tonn_free(second, buffer));
    CHECK_OK(tonn_stream_destroy(second));
    check_reused_only_after(l, held);
    check_ordered_after(l.lent, hold_stream(l.owner));
}

FIXTURE_CASE(lending, steady_stream_reuses_with_no_driver_call)
{
    tonn_stream *lent = lend_stream(new_stream(f.device), TONN_LEND_STEADY);
    CHECK_OK(tonn_free(lent, new_buffer(lent, KIB)));
    uint64_t calls = stats_of(f.device).driver_call_count;
    for (size_t i = 0; i < 100; i++)
        CHECK_OK(tonn_free(lent, new_buffer(lent, KIB)));
    CHECK_EQ(stats_of(f.device).driver_call_count, calls);
    CHECK_OK(tonn_stream_destroy(lent));
}

CASE(lending, native_stream_may_go_before_its_loan_ends)
{
    fixture f = open_target("budget=4MiB");
    for (unsigned round = 0; round < 2; round++) {
        tonn_stream *owner = new_stream(f.device), *lent = lend_stream(owner, 0);
        tonn_buffer buffer = new_painted_buffer(lent, BYTES, round);
        CHECK_OK(tonn_fill(lent, buffer, 0, "x", 1, BYTES));
        CHECK_OK(tonn_free(lent, buffer));
        CHECK_OK(tonn_stream_sync(owner));
        CHECK_OK(tonn_stream_destroy(owner));
        CHECK_OK(tonn_device_trim(f.device, 0));
        CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
        /* The second loan is left to tonn_close. */
        if (round == 0)
            CHECK_OK(tonn_stream_destroy(lent));
    }
    check_usable(f.stream);
}

FIXTURE_CASE(lending, wrong_arguments_are_invalid)
{
    void *native = native_of(f.stream);
    tonn_stream *lent = f.stream;
    CHECK_FAILS(tonn_stream_lend(f.device, native, 1U << 31, &lent), TONN_INVALID_ARGUMENT);
    CHECK(lent == NULL);
    CHECK_FAILS(tonn_stream_lend(NULL, native, 0, &lent), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_stream_lend(f.device, native, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_device_lend_context(NULL, &f), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_device_lend_context(f.device, NULL), TONN_INVALID_ARGUMENT);
    check_usable(f.stream);
}

FIXTURE_CASE(lending, second_context_can_open_in_the_firsts_or_is_told_why_not)
{
    void *native_context;
    CHECK_OK(tonn_device_native(f.device, NULL, &native_context));
    tonn_context *second = open_context(isolated_options(""));
    tonn_device *borrower = tonn_device_at(second, 0);
    /* Any pointer will do for a backend that has no contexts. */
    tonn_status status = tonn_device_lend_context(borrower, native_context ? native_context : &f);
    if (status == TONN_UNSUPPORTED) {
        CHECK_SAYS("context");
        check_usable(default_stream(borrower));
        return;
    }
    CHECK_OK(status);
    void *in_use;
    CHECK_OK(tonn_device_native(borrower, NULL, &in_use));
    CHECK(in_use == native_context);
    CHECK_OK(tonn_device_lend_context(borrower, native_context));

    tonn_buffer own = new_dedicated_buffer(f.stream, KIB), wrapped;
    paint(f.stream, own, KIB, 1);
    CHECK_OK(tonn_buffer_wrap(borrower, buffer_info(f.context, own).memory, 0, KIB, &wrapped));
    check_painted(default_stream(borrower), wrapped, KIB, 1);
}

EACH_PAIR_CASE(lending, lent_streams_copy_wait_and_free_across_devices, "", 0)
{
    pair lent = {lend_stream(p.from, 0), lend_stream(p.to, 0)};
    tonn_buffer source = new_painted_buffer(lent.from, MIB, 1), target = new_buffer(lent.to, MIB);
    CHECK_OK(tonn_stream_wait(lent.from, lent.to));
    CHECK_OK(tonn_copy(lent.from, target, 0, source, 0, MIB));
    CHECK_OK(tonn_stream_wait(lent.to, lent.from));
    CHECK_OK(tonn_free(lent.to, source));
    check_painted(lent.to, target, MIB, 1);
    CHECK_OK(tonn_stream_destroy(lent.from));
    CHECK_OK(tonn_stream_destroy(lent.to));
}
