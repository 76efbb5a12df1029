/* With no option set, the pools take no more than the host can spare. */
#include <time.h>

#include "support/pattern.h"
#include "unified/host.h"

static void leave_cache(tonn_device *device, size_t bytes)
{
    tonn_stream *stream = default_stream(device);
    CHECK_OK(tonn_free(stream, new_buffer(stream, bytes)));
    CHECK_AT_LEAST(stats_of(device).reserved_bytes, bytes);
}

CASE(swap, buffer_that_grows_by_copying_stays_within_what_the_host_can_spare)
{
    for (int sees = 0; sees < 2; sees++) {
        new_host(256 * MIB);
        host.sees_devices = sees;
        tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
        tonn_stream *stream = default_stream(device);
        tonn_buffer old = new_buffer(stream, MIB);
        for (size_t bytes = 4 * MIB; bytes <= 112 * MIB; bytes += 4 * MIB) {
            tonn_buffer larger = new_buffer(stream, bytes);
            CHECK_OK(tonn_free(stream, old));
            old = larger;
        }
        CHECK_AT_MOST(stats_of(device).peak_reserved_bytes, 256 * MIB);
        CHECK_OK(tonn_free(stream, old));
        CHECK_OK(tonn_device_trim(device, 0));
        CHECK_EQ(free_bytes(device), 256 * MIB);
    }
}

CASE(swap, pool_follows_the_host_down_and_up)
{
    new_host(GIB);
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    new_dedicated_buffer(default_stream(device), 128 * MIB);
    set_spare(256 * MIB);
    CHECK_EQ(fill(device, 16 * MIB), 128 * MIB);
    CHECK_SAYS("the host can spare only 0 bytes without swapping, after a host.headroom of 32 MiB; "
               "free memory here or in other programs");
    set_spare(512 * MIB);
    CHECK_EQ(fill(device, 16 * MIB), 256 * MIB);
}

static void check_driver_cache_is_used(uint64_t left_by_an_earlier_run)
{
    new_host(512 * MIB);
    host.driver_caches = true;
    host.driver_bytes = left_by_an_earlier_run;
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    tonn_stream *stream = default_stream(device);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(tonn_free(stream, new_buffer(stream, 400 * MIB)));
        CHECK_OK(tonn_device_trim(device, 0));
    }
    uint64_t bytes = fill(device, 16 * MIB);
    CHECK_AT_LEAST(bytes, 496 * MIB);
    CHECK_AT_MOST(bytes, 512 * MIB + HEADROOM_BYTES);
    CHECK_AT_MOST(host.driver_bytes, 512 * MIB + HEADROOM_BYTES);
}

CASE(swap, driver_cache_counts_as_available)
{
    check_driver_cache_is_used(0);
}

CASE(swap, driver_cache_from_an_earlier_run_counts_as_available)
{
    check_driver_cache_is_used(512 * MIB);
}

CASE(swap, driver_memory_of_other_programs_is_not_available)
{
    new_host(GIB);
    host.others_bytes = 768 * MIB;
    shim *card = add_device(INTEGRATED, HOST_BYTES);
    tonn_device *device = tonn_device_at(open_machine(""), 0);
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(default_stream(device), 512 * MIB, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("the host can spare only 256 MiB");
    CHECK_EQ(card->held_bytes, 0);
    CHECK_EQ(fill(device, 16 * MIB), 256 * MIB);
    CHECK_AT_MOST(card->peak_held_bytes, 256 * MIB + HEADROOM_BYTES);
}

CASE(swap, growth_counts_once_though_another_program_frees_as_much)
{
    new_host(GIB);
    host.sees_devices = false;
    host.others_bytes = 512 * MIB;
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    new_dedicated_buffer(default_stream(device), 256 * MIB);
    CHECK_EQ(free_bytes(device), 512 * MIB);
}

CASE(swap, cards_copy_through_a_host_that_has_nothing_to_spare)
{
    new_host(0);
    add_device(DISCRETE, GIB);
    add_device(DISCRETE, GIB);
    tonn_context *context = open_machine("");
    tonn_stream *from = default_stream(tonn_device_at(context, 0));
    tonn_stream *to = default_stream(tonn_device_at(context, 1));
    tonn_buffer source = new_painted_buffer(from, 12 * MIB, 1), copy = new_buffer(to, 12 * MIB);
    CHECK_OK(tonn_stream_wait(to, from));
    CHECK_OK(tonn_copy(to, copy, 0, source, 0, 12 * MIB));
    check_painted(to, copy, 12 * MIB, 1);
}

CASE(swap, reserve_and_managed_memory_are_refused_too)
{
    new_host(128 * MIB);
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    CHECK_FAILS(tonn_device_reserve(device, 256 * MIB), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("the host can spare only");
    CHECK_EQ(stats_of(device).reserved_bytes, 0);

    tonn_alloc_options managed = {.struct_size = sizeof managed, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffer;
    tonn_stream *stream = default_stream(open_device(APU, 2 * HOST_BYTES, ""));
    CHECK_FAILS(tonn_alloc_with(stream, 256 * MIB, &managed, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("the host can spare only 128 MiB");
}

CASE(swap, pinned_memory_of_a_discrete_card_is_limited)
{
    new_host(128 * MIB);
    tonn_device *device = open_device(DISCRETE, GIB, "");
    void *more;
    new_host_memory(device, 96 * MIB);
    CHECK_FAILS(tonn_host_alloc(device, 96 * MIB, &more), TONN_OUT_OF_HOST_MEMORY);
    CHECK_SAYS("the host can spare only");
}

CASE(swap, pinned_and_unified_cache_make_way_for_each_other)
{
    new_host(128 * MIB);
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    leave_cache(device, 96 * MIB);
    CHECK_OK(tonn_host_free(device, new_host_memory(device, 96 * MIB)));
    CHECK_EQ(stats_of(device).reserved_bytes, 0);
    new_buffer(default_stream(device), 96 * MIB);
    CHECK_EQ(stats_of(device).host_reserved_bytes, 0);
}

CASE(swap, devices_share_the_host_and_a_cards_cache_stays)
{
    new_host(256 * MIB);
    add_device(INTEGRATED, GIB);
    add_device(CPU, GIB);
    add_device(DISCRETE, GIB);
    tonn_context *context = open_machine("");
    leave_cache(tonn_device_at(context, 2), 192 * MIB);
    leave_cache(tonn_device_at(context, 1), 192 * MIB);
    new_dedicated_buffer(default_stream(tonn_device_at(context, 0)), 192 * MIB);
    CHECK_EQ(fill(tonn_device_at(context, 1), 16 * MIB), 64 * MIB);
    CHECK_AT_LEAST(stats_of(tonn_device_at(context, 2)).reserved_bytes, 192 * MIB);
}

CASE(swap, contexts_share_the_host_until_they_close)
{
    new_host(256 * MIB);
    host.sees_devices = false;
    add_device(INTEGRATED, GIB);
    add_device(INTEGRATED, GIB);
    tonn_device *device = tonn_device_at(open_machine("devices=0"), 0);
    tonn_context *other;
    CHECK_OK(tonn_open(machine_options("devices=1"), &other));
    new_dedicated_buffer(default_stream(tonn_device_at(other, 0)), 192 * MIB);
    CHECK_EQ(fill(device, 16 * MIB), 64 * MIB);
    CHECK_OK(tonn_close(other));
    CHECK_EQ(fill(device, 16 * MIB), 192 * MIB);
}

static void *take_all(void *stream)
{
    for (tonn_buffer buffer; tonn_alloc(*(tonn_stream **)stream, 4 * MIB, &buffer) == TONN_OK;)
        continue;
    return NULL;
}

CASE(swap, threads_on_several_devices_do_not_each_take_the_same_room)
{
    new_host(512 * MIB);
    shim *scripts[3];
    tonn_stream *streams[COUNT(scripts)];
    for (size_t i = 0; i < COUNT(scripts); i++)
        scripts[i] = add_device(INTEGRATED, GIB);
    tonn_context *context = open_machine("");
    for (size_t i = 0; i < COUNT(scripts); i++)
        streams[i] = default_stream(tonn_device_at(context, i));
    run_threads(take_all, streams, sizeof(tonn_stream *), COUNT(streams));
    uint64_t held = scripts[0]->held_bytes + scripts[1]->held_bytes + scripts[2]->held_bytes;
    CHECK_AT_MOST(held, 512 * MIB);
    CHECK_AT_LEAST(held, 500 * MIB);
}

CASE(swap, memory_counts_once_when_it_is_touched)
{
    new_host(512 * MIB);
    host.sees_devices = false;
    tonn_device *device = open_device(CPU, GIB, "");
    new_dedicated_buffer(default_stream(device), 128 * MIB);
    CHECK_EQ(free_bytes(device), 384 * MIB);
    set_spare(384 * MIB);
    CHECK_EQ(free_bytes(device), 384 * MIB);
    /* The application then frees the array that it was copied from. */
    set_spare(512 * MIB);
    host.resident_bytes = 128 * MIB;
    CHECK_EQ(free_bytes(device), 512 * MIB);
}

CASE(swap, cpu_device_that_is_told_it_is_larger_than_the_host_overcommits)
{
    new_host(256 * MIB);
    host.sees_devices = false;
    tonn_device *device = open_device(CPU, 2 * HOST_BYTES, "");
    CHECK_EQ(free_bytes(device), 256 * MIB);
    CHECK_EQ(fill(device, HOST_BYTES), 2 * HOST_BYTES);
}

CASE(swap, idle_cache_goes_back_unasked_when_the_host_runs_short)
{
    new_host(512 * MIB);
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "pool.decay=40ms");
    tonn_stream *stream = default_stream(device);
    /* A cache this small never decays while the pool is in use. */
    new_buffer(stream, 16 * MIB);
    leave_cache(device, 16 * MIB);
    set_spare(0);
    for (time_t end = time(NULL) + 15; stats_of(device).reserved_bytes >= 32 * MIB;) {
        CHECK(time(NULL) < end);
        tonn_buffer buffer;
        if (tonn_alloc(stream, 16 * MIB, &buffer) == TONN_OK)
            CHECK_OK(tonn_free(stream, buffer));
        nanosleep(&(struct timespec){0, 100000}, NULL);
    }
}

CASE(swap, cached_requests_do_not_read_the_host)
{
    new_host(512 * MIB);
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "");
    uint64_t count = 0;
    for (int round = 0; round < 100; round++) {
        leave_cache(device, 16 * MIB);
        CHECK_OK(tonn_host_free(device, new_host_memory(device, MIB)));
        tonn_buffer buffer;
        CHECK_OK(tonn_alloc_placed(tonn_device_context(device), MIB, NULL, NULL, NULL, &buffer));
        CHECK_OK(tonn_free(default_stream(device), buffer));
        count = round ? count : host.read_count;
    }
    CHECK_EQ(host.read_count, count);
}
