/* When a pool grows, waits and gives memory back, and what it says when it refuses. */
#include "support/fixture.h"
#include "support/hold.h"

static const char *const modes[] = {"pool.remap=on", "pool.remap=off"};

static fixture open_emu(const char *mode, const char *options)
{
    case_note("%s, %s", mode, options);
    return open_fixture(case_format("backend=emu;%s;%s", mode, options));
}

CASE(policy, uploads_far_ahead_of_the_device_pin_bounded_memory)
{
    fixture f = open_emu(modes[0], "");
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    hold_release_soon(hold_stream(f.stream));
    for (int i = 0; i < 100; i++) {
        void *chunk = new_host_memory(f.device, 8 * MIB);
        CHECK_OK(tonn_write_async(f.stream, buffer, 0, chunk, KIB));
        CHECK_OK(tonn_host_free_async(f.stream, chunk));
        CHECK_AT_MOST(stats_of(f.device).host_reserved_bytes, 56 * MIB);
    }
}

CASE(policy, rising_sizes_leave_a_bounded_cache)
{
    fixture f = open_emu(modes[1], "");
    for (size_t bytes = MIB; bytes <= 100 * MIB; bytes += MIB) {
        CHECK_OK(tonn_host_free(f.device, new_host_memory(f.device, bytes)));
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, bytes)));
    }
    CHECK_AT_MOST(stats_of(f.device).host_reserved_bytes, (2 * 100 + 32) * MIB);
    CHECK_AT_MOST(stats_of(f.device).peak_reserved_bytes, (4 * 100 + 32) * MIB);
}

typedef tonn_buffer maker(tonn_stream *stream, size_t bytes);

static void check_streams_stay_apart(const fixture *f, maker *first, maker *second, size_t bytes)
{
    tonn_stream *other = new_stream(f->device);
    tonn_buffer pending = first(f->stream, 4 * KIB);
    hold *held = hold_stream(f->stream);
    CHECK_OK(tonn_free(f->stream, pending));
    CHECK_OK(tonn_write(other, second(other, bytes), 0, "x", 1));
    hold_release(held);
}

CASE(policy, idle_cache_makes_no_stream_wait_for_another)
{
    for (size_t i = 0; i < COUNT(modes); i++) {
        fixture f = open_emu(modes[i], "pool.reserve=256M;budget=256M");
        check_streams_stay_apart(&f, new_buffer, new_buffer, 4 * KIB);

        f = open_emu(modes[i], "");
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, GIB)));
        CHECK_OK(tonn_device_reset_peaks(f.device));
        check_streams_stay_apart(&f, new_buffer, new_buffer, 4 * KIB);
    }
}

CASE(policy, pending_free_too_small_to_help_is_not_waited_for)
{
    fixture f = open_emu(modes[0], "");
    check_streams_stay_apart(&f, new_dedicated_buffer, new_buffer, 64 * MIB);
    f = open_emu(modes[0], "");
    check_streams_stay_apart(&f, new_dedicated_buffer, new_dedicated_buffer, 64 * MIB);
}

CASE(policy, survivor_does_not_pin_a_much_larger_slab_when_there_is_no_budget)
{
    static const size_t mebibytes[][3] = {{120, 2, 950}, {700, 400, 600}};
    for (size_t i = 0; i < COUNT(mebibytes); i++) {
        fixture f = open_emu(modes[1], "emu.devices=1GiB");
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, mebibytes[i][0] * MIB)));
        new_buffer(f.stream, mebibytes[i][1] * MIB);
        new_buffer(f.stream, mebibytes[i][2] * MIB);
    }
}

/* Replaces random blocks of 256 bytes to 4 MiB, on random streams. Returns the peak live bytes. */
static uint64_t churn(const fixture *f, size_t stream_count)
{
    enum {
        LIVE = 2000
    };
    tonn_stream **streams = case_memory(stream_count * sizeof(tonn_stream *));
    tonn_buffer *buffers = case_memory(LIVE * sizeof *buffers);
    for (size_t i = 0; i < stream_count; i++)
        streams[i] = new_stream(f->device);
    uint64_t state = 1;
    for (size_t step = 0; step < (size_t)10 * LIVE; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        size_t least = (size_t)256 << (state >> 60) % 14, slot = (state >> 45) % LIVE;
        CHECK_OK(tonn_free(streams[(state >> 40) % stream_count], buffers[slot]));
        buffers[slot] =
            new_buffer(streams[(state >> 35) % stream_count], least + (state >> 14) % least);
    }
    return stats_of(f->device).peak_live_bytes;
}

CASE(policy, many_streams_fit_about_as_well_as_one)
{
    for (size_t i = 0; i < COUNT(modes); i++) {
        fixture f = open_emu(modes[i], "");
        unsigned long long budget = churn(&f, 1) * 120 / 100;
        f = open_emu(modes[i], case_format("budget=%llu", budget));
        churn(&f, 8);
    }
}

CASE(policy, refusal_names_rounding_alignment_or_a_pinned_cache)
{
    tonn_buffer buffer;
    fixture f = open_emu(modes[1], "budget=1000");
    CHECK_FAILS(tonn_alloc(f.stream, 1000, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("rounded up to a multiple of 256 bytes");

    f = open_emu(modes[1], "budget=128M");
    tonn_alloc_options aligned = {.struct_size = sizeof aligned, .alignment = GIB};
    CHECK_FAILS(tonn_alloc_with(f.stream, 100 * MIB, &aligned, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("alignment of 1 GiB");

    f = open_emu(modes[1], "budget=128M;pool.reserve=128M");
    new_buffer(f.stream, 256);
    tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
    CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &dedicated, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("a dedicated buffer cannot use the cache");
}

CASE(policy, budget_below_one_page_is_still_pooled)
{
    fixture f = open_emu("pool.remap=auto", "budget=1M");
    for (int i = 0; i < 100; i++)
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 100)));
    CHECK_EQ(stats_of(f.device).driver_call_count, 1);
}

CASE(policy, second_destroy_does_not_reach_the_next_stream_or_event)
{
    fixture f = open_emu(modes[0], "");
    for (int i = 0; i < 300; i++) {
        tonn_event *event = new_event(f.stream);
        tonn_stream *stream = new_stream(f.device);
        CHECK_OK(tonn_event_destroy(event));
        CHECK_OK(tonn_stream_destroy(stream));
        tonn_event *next_event = new_event(f.stream);
        tonn_stream *next_stream = new_stream(f.device);
        CHECK_FAILS(tonn_event_destroy(event), TONN_STALE_HANDLE);
        CHECK_FAILS(tonn_stream_destroy(stream), TONN_STALE_HANDLE);
        CHECK_OK(tonn_event_destroy(next_event));
        CHECK_OK(tonn_stream_destroy(next_stream));
    }
}
