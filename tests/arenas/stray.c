/* On emulation, a raw pointer to memory that has gone faults. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arenas/arenas.h"

/* The kernel reads the byte, so the test learns of a fault without taking one. */
static bool is_readable(const char *address)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    long written = syscall(SYS_write, ends[1], address, 1);
    CHECK(written == 1 || errno == EFAULT);
    close(ends[0]);
    close(ends[1]);
    return written == 1;
}

CASE(stray, paused_memory_faults)
{
    fixture f = open_target("");
    model first = load_model(f.device, NULL, 3 * MIB, 1);
    const char *large = buffer_info(f.context, first.weights).pointer;
    const char *small = buffer_info(f.context, new_buffer(first.stream, 10)).pointer;
    CHECK(is_readable(large) && is_readable(small));
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK(!is_readable(large) && !is_readable(large + 3 * MIB - 1) && !is_readable(small));
}

CASE(stray, offered_memory_faults_in_the_hostile_modes)
{
    fixture f = open_target("emu.hostile=on");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    model first = load_model(f.device, NULL, 3 * MIB, 1);
    tonn_buffer cache = new_growing(first.stream, NULL, MIB);
    const char *pointers[] = {buffer_info(f.context, first.weights).pointer,
                              buffer_info(f.context, cache).pointer};
    paint(first.stream, cache, MIB, 2);
    for (int is_paused = 0; is_paused < 2; is_paused++) {
        CHECK_OK(tonn_arena_offer(first.arena));
        CHECK(!is_readable(pointers[0] + MIB / 2) && !is_readable(pointers[1] + MIB / 2));
        if (is_paused)
            CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, 0));
        check_wakes_intact(&first);
        check_painted(first.stream, cache, MIB, 2);
    }
}

CASE(stray, what_was_shrunk_away_faults_until_it_is_regrown)
{
    static const char *const modes[] = {"", "emu.hostile=on"};
    for (size_t i = 0; i < COUNT(modes); i++) {
        case_note("%s", modes[i]);
        fixture f = open_target(modes[i]);
        NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
        tonn_buffer buffer = new_growing(f.stream, NULL, 8 * MIB);
        const char *start = buffer_info(f.context, buffer).pointer;
        paint(f.stream, buffer, 1001, 1);
        CHECK_OK(tonn_fill(f.stream, buffer, MIB, "x", 1, 7 * MIB));
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, 1001));
        CHECK_OK(tonn_stream_sync(f.stream));
        CHECK(is_readable(start + 1000));
        CHECK(!is_readable(start + 256 * KIB) && !is_readable(start + 3 * MIB));
        for (size_t bytes = MIB / 2; bytes <= 4 * MIB; bytes *= 2) {
            CHECK_OK(tonn_buffer_resize(f.stream, buffer, bytes));
            CHECK_OK(tonn_fill(f.stream, buffer, 1001, "y", 1, bytes - 1001));
        }
        check_painted(f.stream, buffer, 1001, 1);
    }
}

CASE(stray, what_was_shrunk_away_still_faults_after_a_resume)
{
    fixture f = open_target("");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    model first = load_model(f.device, NULL, MIB, 1);
    tonn_buffer buffer = new_growing(first.stream, NULL, 4 * MIB);
    const char *start = buffer_info(f.context, buffer).pointer;
    paint(first.stream, buffer, 1001, 2);
    CHECK_OK(tonn_buffer_resize(first.stream, buffer, 1001));
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    check_wakes_intact(&first);
    CHECK(is_readable(start + 1000) && !is_readable(start + 256 * KIB));
    CHECK_OK(tonn_buffer_resize(first.stream, buffer, MIB));
    CHECK_OK(tonn_fill(first.stream, buffer, 1001, "y", 1, MIB - 1001));
    check_painted(first.stream, buffer, 1001, 2);
}
