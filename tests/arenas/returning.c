/* Memory that goes back, and what must stay as it does. */
#include <sys/socket.h>

#include "arenas/arenas.h"
#include "support/hold.h"
#include "support/sockets.h"

/* The top 22 bits of an id are its generation. */
#define LAST_GENERATION (UINT64_MAX << 42)

/* Such a block moves to another slot as it is freed. */
CASE(returning, freeing_a_paused_buffer_whose_id_is_the_last_of_its_slot_spares_the_others)
{
    fixture f = open_target("emu.check=off");
    model first = load_model(f.device, NULL, 4 * MIB, 1);
    tonn_buffer worn = new_buffer(first.stream, 4 * MIB);
    while (worn.id < LAST_GENERATION)
        CHECK(tonn_free(first.stream, worn) == TONN_OK &&
              tonn_alloc(first.stream, 4 * MIB, &worn) == TONN_OK);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_free(first.stream, worn));
    check_wakes_intact(&first);
}

CASE(returning, shrunk_pages_go_back_after_a_pause_has_failed)
{
    fixture f = open_target("arena.host_limit=1M");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    model first = load_model(f.device, NULL, 4 * MIB, 1);
    tonn_buffer buffer = new_growing(first.stream, NULL, 32 * MIB);
    CHECK_OK(tonn_fill(first.stream, buffer, 0, "x", 1, MIB));
    CHECK_OK(tonn_buffer_resize(first.stream, buffer, 2 * MIB));
    CHECK_FAILS(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX),
                TONN_OUT_OF_HOST_MEMORY);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 6 * MIB);
}

static hold *free_emptied_buffer_behind_work(const fixture *f)
{
    NEED(f->device, TONN_CAN_KEEP_ADDRESSES);
    tonn_buffer buffer = new_growing(f->stream, NULL, 32 * MIB);
    hold *held = hold_stream(f->stream);
    CHECK_OK(tonn_fill(f->stream, buffer, 0, "x", 1, MIB));
    CHECK_OK(tonn_buffer_resize(f->stream, buffer, 0));
    CHECK_OK(tonn_free(f->stream, buffer));
    return held;
}

FIXTURE_CASE(returning, a_trim_waits_for_a_buffer_that_was_shrunk_to_nothing_and_freed)
{
    hold_release_soon(free_emptied_buffer_behind_work(&f));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

CASE(returning, an_allocation_on_a_full_device_waits_for_such_a_buffer)
{
    fixture f = open_target("emu.devices=2x64MiB;emu.take_memory=0=24MiB");
    tonn_stream *other = new_stream(f.device);
    hold_release_soon(free_emptied_buffer_behind_work(&f));
    new_buffer(other, 32 * MIB);
}

FIXTURE_CASE(returning, a_trim_waits_for_a_received_buffer_that_was_freed)
{
    tonn_buffer original = new_shareable(f.stream, MIB);
    size_t descriptor_count = open_descriptor_count();
    socket_pair sockets = new_sockets(SOCK_STREAM);
    tonn_buffer received;
    CHECK_OK(tonn_buffer_send(f.stream, original, *sockets.near, 0));
    CHECK_OK(tonn_buffer_receive(f.stream, *sockets.far, LONG_WAIT_MS, &received));
    close_early(sockets.near);
    close_early(sockets.far);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_fill(f.stream, received, 0, "x", 1, MIB));
    CHECK_OK(tonn_free(f.stream, received));
    hold_release_soon(held);
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(open_descriptor_count(), descriptor_count);
}
