/* The host memory that paused arenas keep their contents in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arenas/arenas.h"

CASE(host_limit, a_pause_past_it_is_refused_and_loses_nothing)
{
    fixture f = open_target("arena.host_limit=20M");
    model first = load_model(f.device, NULL, 12 * MIB, 1);
    model second = load_model(f.device, NULL, 12 * MIB, 2);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_EQ(info_of(&first).host_bytes, 12 * MIB);
    CHECK_FAILS(tonn_arena_pause(second.arena, TONN_PAUSE_KEEP, UINT64_MAX),
                TONN_OUT_OF_HOST_MEMORY);
    CHECK_SAYS("arena.host_limit is 20 MiB");
    check_painted(second.stream, second.weights, second.bytes, second.seed);
    check_wakes_intact(&first);
    CHECK_EQ(info_of(&first).host_bytes, 0);
    CHECK_OK(tonn_arena_pause(second.arena, TONN_PAUSE_KEEP, UINT64_MAX));
}

CASE(host_limit, discarding_destroying_and_freeing_each_give_it_back)
{
    fixture f = open_target("arena.host_limit=12M");
    for (unsigned way = 0; way < 4; way++) {
        model each = load_model(f.device, NULL, 12 * MIB, way);
        CHECK_OK(tonn_arena_pause(each.arena, TONN_PAUSE_KEEP, UINT64_MAX));
        if (way == 0)
            CHECK_OK(tonn_arena_pause(each.arena, TONN_PAUSE_DISCARD, 0));
        else if (way == 1)
            CHECK_OK(tonn_arena_destroy(each.arena));
        else
            CHECK_OK(tonn_free(each.stream, each.weights));
    }
}

CASE(host_limit, a_free_in_a_paused_arena_gives_its_part_back)
{
    fixture f = open_target("arena.host_limit=20M");
    model first = load_model(f.device, NULL, 4 * MIB, 1);
    tonn_buffer cache = new_buffer(first.stream, 12 * MIB);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_free(first.stream, cache));
    CHECK_EQ(info_of(&first).host_bytes, 4 * MIB);
    model second = load_model(f.device, NULL, 16 * MIB, 2);
    CHECK_OK(tonn_arena_pause(second.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    check_wakes_intact(&first);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    model third = load_model(f.device, NULL, MIB, 3);
    CHECK_FAILS(tonn_arena_pause(third.arena, TONN_PAUSE_KEEP, 0), TONN_OUT_OF_HOST_MEMORY);
}

CASE(host_limit, an_arena_that_it_has_no_room_for_is_passed_over)
{
    fixture f = open_target("budget=40M;arena.host_limit=16M");
    model large = load_model(f.device, NULL, 20 * MIB, 1);
    model small = load_model(f.device, NULL, 12 * MIB, 2);
    CHECK_OK(tonn_arena_offer(large.arena));
    CHECK_OK(tonn_arena_offer(small.arena));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 24 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_EQ(info_of(&small).state, TONN_ARENA_OFFERED);
    new_buffer(f.stream, 16 * MIB);
    CHECK_EQ(info_of(&large).state, TONN_ARENA_OFFERED);
    CHECK_EQ(info_of(&small).state, TONN_ARENA_PAUSED);
}

CASE(host_limit, with_no_option_set_more_than_the_host_has_is_refused_at_once)
{
#ifdef __SANITIZE_THREAD__
    case_skip("ThreadSanitizer leaves a process too few addresses for a buffer of 2 TiB");
#endif
    fixture f = open_target("emu.devices=2x4TiB");
    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(f.device, NULL, &arena));
    CHECK_OK(tonn_stream_set_arena(f.stream, arena));
    new_buffer(f.stream, 2048 * GIB);
    CHECK_FAILS(tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX), TONN_OUT_OF_HOST_MEMORY);
    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_DISCARD, UINT64_MAX));
}

/* The size of the mappings that a forked child would not inherit. */
static uint64_t uninherited_bytes(void)
{
    FILE *maps = fopen("/proc/self/smaps", "re");
    CHECK(maps);
    uint64_t sum = 0, bytes = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        if (strncmp(line, "Size:", 5) == 0)
            bytes = strtoull(line + 5, NULL, 10) * KIB;
        else if (strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " dc"))
            sum += bytes;
    }
    fclose(maps);
    return sum;
}

static bool can_keep_from_children(void)
{
    uint64_t before = uninherited_bytes();
    void *trial = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_shown = madvise(trial, MIB, MADV_DONTFORK) == 0 && uninherited_bytes() > before;
    munmap(trial, MIB);
    return is_shown;
}

FIXTURE_CASE(host_limit, a_forked_child_does_not_keep_the_contents_in_memory)
{
    if (!can_keep_from_children())
        case_skip("this system does not show which mappings a child inherits");
    model first = load_model(f.device, NULL, 12 * MIB, 1);
    uint64_t before = uninherited_bytes();
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_AT_LEAST(uninherited_bytes(), before + 12 * MIB);
}
