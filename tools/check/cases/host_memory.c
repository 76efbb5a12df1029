/* Pooled pinned host memory. */
#include <string.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

FIXTURE_CASE(host_memory, blocks_are_aligned_apart_and_counted_as_requested)
{
    static const size_t sizes[] = {1, 255, 256, 257, 70000, 3 * MIB + 1, 1};
    void *blocks[COUNT(sizes)];
    size_t total = 0;
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        blocks[i] = new_host_memory(f.device, sizes[i]);
        CHECK_EQ((uintptr_t)blocks[i] % 256, 0);
        pattern_store(blocks[i], sizes[i], i);
        total += sizes[i];
    }
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        CHECK_EQ(stats_of(f.device).host_live_bytes, total);
        check_pattern(blocks[i], sizes[i], i);
        CHECK_OK(tonn_host_free(f.device, blocks[i]));
        total -= sizes[i];
    }
    CHECK_EQ(stats_of(f.device).host_live_bytes, 0);
}

FIXTURE_CASE(host_memory, zero_bytes_give_null_which_is_fine_to_free)
{
    void *memory = &f;
    CHECK_OK(tonn_host_alloc(f.device, 0, &memory));
    CHECK(memory == NULL);
    CHECK_OK(tonn_host_free(f.device, NULL));
    CHECK_EQ(stats_of(f.device).host_reserved_bytes, 0);
}

FIXTURE_CASE(host_memory, carries_transfers_both_ways)
{
    unsigned char *up = new_host_memory(f.device, MIB), *down = new_host_memory(f.device, MIB + 3);
    tonn_buffer buffer = new_buffer(f.stream, MIB);
    pattern_store(up, MIB, 1);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, up, MIB));
    CHECK_OK(tonn_read_async(f.stream, down + 3, buffer, 0, MIB));
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(down + 3, MIB, 1);
}

CASE(host_memory, lies_outside_the_budget)
{
    fixture f = open_target("budget=2MiB");
    new_host_memory(f.device, 8 * MIB);
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
    new_buffer(f.stream, 2 * MIB);
}

FIXTURE_CASE(host_memory, freed_memory_is_cached_and_reused_once_its_transfer_has_run)
{
    tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
    CHECK_OK(tonn_host_free(f.device, new_host_memory(f.device, 4 * MIB)));
    uint64_t cached = stats_of(f.device).host_reserved_bytes;
    CHECK_AT_LEAST(cached, 4 * MIB);
    for (size_t i = 0; i < 100; i++) {
        void *memory = new_host_memory(f.device, 4 * MIB);
        CHECK_OK(tonn_read_async(f.stream, memory, buffer, 0, KIB));
        CHECK_OK(tonn_host_free_async(f.stream, memory));
        CHECK_OK(tonn_stream_sync(f.stream));
    }
    CHECK_EQ(stats_of(f.device).host_reserved_bytes, cached);
}

FIXTURE_CASE(host_memory, is_not_reused_while_a_write_from_it_is_queued)
{
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    unsigned char *source = new_host_memory(f.device, MIB);
    pattern_store(source + 5000, KIB, 1);

    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, source + 5000, KIB));
    CHECK_OK(tonn_host_free_async(f.stream, source));
    hold_release_soon(held);
    for (size_t i = 0; i < 4; i++)
        memset(new_host_memory(f.device, MIB), 0, MIB);
    check_painted(f.stream, buffer, KIB, 1);
}

FIXTURE_CASE(host_memory, is_not_reused_before_the_work_that_its_free_follows)
{
    void *memory = new_host_memory(f.device, MIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_host_free_async(f.stream, memory));
    CHECK_OK(tonn_host_free_async(f.stream, NULL));
    CHECK_FAILS(tonn_host_free_async(f.stream, memory), TONN_STALE_HANDLE);
    hold_release_soon(held);
    CHECK(new_host_memory(f.device, MIB) != memory || hold_has_ended(held));
}

/* The race checker would refuse this free. With it off, the pool must still wait for the reads. */
CASE(host_memory, is_not_reused_until_reads_on_every_stream_have_run)
{
    fixture f = open_target("emu.check=off");
    tonn_stream *quick = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1);
    unsigned char *target = new_host_memory(f.device, MIB);

    hold *held = hold_stream_aside(f.stream);
    CHECK_OK(tonn_read_async(f.stream, target, buffer, 0, KIB));
    CHECK_OK(tonn_read_async(quick, target + KIB, buffer, 0, KIB));
    CHECK_OK(tonn_stream_sync(quick));
    CHECK_OK(tonn_host_free(f.device, target));
    hold_release_soon(held);
    void *next = new_host_memory(f.device, MIB);
    pattern_store(next, MIB, 2);
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(next, MIB, 2);
}

FIXTURE_CASE(host_memory, trim_returns_what_is_idle_and_keeps_what_is_live)
{
    void *kept = new_host_memory(f.device, KIB);
    pattern_store(kept, KIB, 1);
    uint64_t for_kept = stats_of(f.device).host_reserved_bytes;
    CHECK_OK(tonn_host_free(f.device, new_host_memory(f.device, 24 * MIB)));
    CHECK_OK(tonn_device_trim(f.device, SIZE_MAX));
    CHECK_EQ(stats_of(f.device).host_reserved_bytes, for_kept);
    check_pattern(kept, KIB, 1);

    CHECK_OK(tonn_host_free(f.device, kept));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).host_reserved_bytes, 0);
}

FIXTURE_CASE(host_memory, trim_waits_for_a_queued_transfer)
{
    tonn_buffer buffer = new_buffer(f.stream, MIB);
    void *source = new_host_memory(f.device, MIB);
    pattern_store(source, MIB, 1);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, source, MIB));
    CHECK_OK(tonn_host_free_async(f.stream, source));
    hold_release_soon(held);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK(hold_has_ended(held));
    CHECK_EQ(stats_of(f.device).host_reserved_bytes, 0);
    check_painted(f.stream, buffer, MIB, 1);
}
