/* Cache that is unused for pool.decay is released with no call from the program. Only lower bounds
 * on times are checked: a slow machine can make a release late, but never early. */
#include "defaults/defaults.h"
#include "support/hold.h"
#include "support/pattern.h"

#define BYTES (128 * MIB)

/* Long enough for a wrong release to happen. */
static void let_decay_pass(void)
{
    pause_ms(6 * DECAY_MS);
}

/* Nothing syncs, so only decay can release this memory. */
static void leave_cache(tonn_stream *stream, size_t bytes, size_t count)
{
    tonn_buffer *buffers = case_memory(count * sizeof *buffers);
    for (size_t i = 0; i < count; i++)
        buffers[i] = new_buffer(stream, bytes);
    for (size_t i = 0; i < count; i++)
        CHECK_OK(tonn_free(stream, buffers[i]));
}

CASE(decay, unused_cache_of_any_size_goes_back)
{
    for (size_t bytes = 256; bytes <= BYTES; bytes *= 24) {
        case_note("buffers of %zu bytes", bytes);
        fixture f = open_large(QUICK_DECAY);
        leave_cache(f.stream, bytes, bytes < MIB ? 500 : 2);
        await_reserved(f.device, 0);
        check_usable(f.stream);
    }
}

CASE(decay, live_buffers_keep_their_contents)
{
    fixture f = open_large(QUICK_DECAY);
    tonn_buffer kept[8], passing[COUNT(kept)];
    for (unsigned i = 0; i < COUNT(kept); i++) {
        passing[i] = new_buffer(f.stream, 33 * MIB + 256);
        kept[i] = new_painted_buffer(f.stream, (size_t)(3 * MIB) >> 2 * i, i);
    }
    for (size_t i = 0; i < COUNT(kept); i++)
        CHECK_OK(tonn_free(f.stream, passing[i]));
    await_reserved(f.device, 64 * MIB);
    for (unsigned i = 0; i < COUNT(kept); i++)
        check_painted(f.stream, kept[i], (size_t)(3 * MIB) >> 2 * i, i);
}

CASE(decay, frees_behind_work_go_back_after_it_though_nobody_syncs)
{
    fixture f = open_large(QUICK_DECAY);
    tonn_stream *gone = new_stream(f.device), *other = new_stream(f.device);
    tonn_buffer own = new_buffer(f.stream, BYTES), handed = new_buffer(other, BYTES);
    tonn_buffer dedicated = new_dedicated_buffer(f.stream, BYTES), orphan = new_buffer(gone, BYTES);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_stream_wait(gone, f.stream));
    CHECK_OK(tonn_stream_wait(f.stream, other));
    touch(gone, orphan);
    CHECK_OK(tonn_free(gone, orphan));
    CHECK_OK(tonn_stream_destroy(gone));
    const tonn_buffer buffers[] = {own, handed, dedicated};
    for (size_t i = 0; i < COUNT(buffers); i++) {
        touch(f.stream, buffers[i]);
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    }
    let_decay_pass();
    CHECK_AT_LEAST(reserved_bytes(f.device), 4 * BYTES);
    hold_release(held);
    await_reserved(f.device, 0);
}

CASE(decay, dedicated_buffer_freed_behind_work_goes_back_from_an_otherwise_unused_pool)
{
    fixture f = open_large(QUICK_DECAY);
    tonn_buffer buffer = new_dedicated_buffer(f.stream, BYTES);
    hold *held = hold_stream(f.stream);
    touch(f.stream, buffer);
    CHECK_OK(tonn_free(f.stream, buffer));
    hold_release(held);
    await_reserved(f.device, 0);
}

CASE(decay, cache_goes_back_while_the_program_goes_on_with_smaller_buffers)
{
    for (size_t bytes = 4 * KIB; bytes <= 4 * MIB; bytes *= 1024) {
        case_note("going on with %zu bytes", bytes);
        fixture f = open_large(QUICK_DECAY);
        use_scratch(f.stream, 2 * BYTES);
        for (uint64_t end = deadline(); reserved_bytes(f.device) > BYTES / 2;) {
            use_scratch(f.stream, bytes);
            pause_until(end, "the cache to go back");
        }
    }
}

CASE(decay, pinned_cache_goes_back)
{
    fixture f = open_large(QUICK_DECAY);
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    void *idle = new_host_memory(f.device, 16 * MIB), *busy = new_host_memory(f.device, KIB);
    CHECK_OK(tonn_host_free(f.device, idle));
    CHECK_OK(tonn_read_async(f.stream, busy, buffer, 0, KIB));
    CHECK_OK(tonn_host_free_async(f.stream, busy));
    for (uint64_t end = deadline(); stats_of(f.device).host_reserved_bytes;)
        pause_until(end, "the pinned cache to go back");
}

/* Returns how long a buffer's memory stays reserved, counted from before its allocation. */
static uint64_t time_in_cache_ms(const fixture *f)
{
    uint64_t start = clock_ms();
    leave_cache(f->stream, BYTES, 1);
    await_reserved(f->device, 0);
    return clock_ms() - start;
}

CASE(decay, cache_stays_for_the_whole_time_and_longer_once_it_was_regrown)
{
    fixture f = open_large("pool.decay=100ms");
    CHECK_AT_LEAST(time_in_cache_ms(&f), 100);
    CHECK_AT_LEAST(time_in_cache_ms(&f), 200);
}

CASE(decay, loop_that_is_slower_than_it_settles)
{
    enum {
        STEADY_STEPS = 3
    };
    for (uint64_t period_ms = 2 * DECAY_MS; period_ms <= 6 * DECAY_MS; period_ms *= 3) {
        case_note("a step every %d ms", (int)period_ms);
        fixture f = open_large(QUICK_DECAY);
        uint64_t end = deadline(), calls = 0;
        for (unsigned steady = 0; steady < STEADY_STEPS;
             pause_until(end, "steps with no driver call")) {
            use_scratch(f.stream, BYTES);
            use_scratch(f.stream, 4 * KIB);
            CHECK_OK(tonn_stream_sync(f.stream));
            pause_ms(period_ms);
            steady = driver_calls(f.device) == calls ? steady + 1 : 0;
            calls = driver_calls(f.device);
        }
    }
}

static void check_falls_to(const fixture *f, uint64_t floor_bytes)
{
    leave_cache(f->stream, 2 * BYTES, 1);
    leave_cache(f->stream, 4 * KIB, 100);
    /* A slab is released whole or not at all. */
    await_reserved(f->device, f->info.page_bytes ? floor_bytes + 16 * MIB : BYTES);
    let_decay_pass();
    CHECK_AT_LEAST(reserved_bytes(f->device), floor_bytes);
}

CASE(decay, stops_at_the_reserve_option)
{
    fixture f = open_large(QUICK_DECAY ";pool.reserve=96MiB");
    check_falls_to(&f, 96 * MIB);
}

/* If the reserved slab were released during the peak, the pool would have to keep the peak's slab
 * in its place. */
CASE(decay, falls_to_the_reserve_after_a_peak_that_outlasts_the_decay)
{
    fixture f = open_large(QUICK_DECAY ";pool.reserve=96MiB");
    tonn_buffer peak = new_buffer(f.stream, 2 * BYTES);
    let_decay_pass();
    CHECK_OK(tonn_free(f.stream, peak));
    await_reserved(f.device, BYTES);
    CHECK_AT_LEAST(reserved_bytes(f.device), 96 * MIB);
}

CASE(decay, stops_at_the_last_reserve_call)
{
    fixture f = open_large(QUICK_DECAY);
    CHECK_OK(tonn_device_reserve(f.device, 96 * MIB));
    check_falls_to(&f, 96 * MIB);
    CHECK_OK(tonn_device_reserve(f.device, 0));
    await_reserved(f.device, 0);
}

CASE(decay, stops_at_a_reserve_call_that_found_the_memory_cached)
{
    fixture f = open_large(QUICK_DECAY);
    leave_cache(f.stream, 48 * MIB, 5);
    CHECK_OK(tonn_device_reserve(f.device, 96 * MIB));
    check_falls_to(&f, 96 * MIB);
}

CASE(decay, smaller_reserve_call_does_not_undercut_the_option)
{
    fixture f = open_large(QUICK_DECAY ";pool.reserve=96MiB");
    CHECK_OK(tonn_device_reserve(f.device, 8 * MIB));
    check_falls_to(&f, 96 * MIB);
}

CASE(decay, off_keeps_the_cache_until_a_trim)
{
    fixture f = open_large("pool.decay=off");
    use_scratch(f.stream, BYTES);
    CHECK_OK(tonn_stream_sync(f.stream));
    let_decay_pass();
    CHECK_AT_LEAST(reserved_bytes(f.device), BYTES);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(reserved_bytes(f.device), 0);
}
