/* No queued work may touch newly allocated memory. The host may use managed and pinned memory at
 * once, so making a stream wait is not enough to reuse those safely. */
#include <string.h>

#include "defaults/defaults.h"
#include "support/hold.h"

enum {
    ROUNDS = 6
};

/* Which streams take part, besides the one that allocates. */
typedef enum route {
    ONE_STREAM,
    USED_ON_ANOTHER,
    FREED_ON_ANOTHER,
    NEW_STREAM_EACH_ROUND,
    ROUTE_COUNT
} route;

typedef struct scene {
    fixture f;
    tonn_stream *allocator, *user, *freer;
    route way;
    uint32_t *seen; /* pinned; one for each round */
} scene;

/* Holds the stream that uses the memory. An allocation may wait for it, so the hold ends by
 * itself. */
static scene begin(fixture f, route way)
{
    tonn_stream *other = new_stream(f.device);
    scene s = {.f = f,
               .allocator = f.stream,
               .user = way == USED_ON_ANOTHER || way == NEW_STREAM_EACH_ROUND ? other : f.stream,
               .freer = way == ONE_STREAM || way == USED_ON_ANOTHER ? f.stream : other,
               .way = way,
               .seen = (uint32_t *)new_pinned(f.stream, ROUNDS * sizeof(uint32_t))};
    hold_release_soon(hold_stream(s.user));
    return s;
}

static tonn_buffer allocate(scene *s, size_t bytes, buffer_kind kind)
{
    if (s->way == NEW_STREAM_EACH_ROUND)
        s->allocator = new_stream(s->f.device);
    return new_buffer_of(s->allocator, bytes, kind);
}

static void pass_on(const scene *s)
{
    CHECK_OK(tonn_stream_wait(s->user, s->allocator));
}

static void check_each_round_saw_its_own(const scene *s)
{
    CHECK_OK(tonn_stream_sync(s->user));
    for (uint32_t round = 0; round < ROUNDS; round++)
        CHECK_EQ(s->seen[round], round + 1);
}

/* With room to spare, and with room for two buffers, on the device or in a budget. */
static void on_every_route(void (*check)(scene *s, size_t bytes))
{
    static const char *const limits[] = {"no limit", "a small device", "a budget"};
    static const size_t sizes[] = {64 * MIB, 200 * MIB, 4 * MIB};
    for (size_t limit = 0; limit < COUNT(limits); limit++) {
        for (route way = 0; way < ROUTE_COUNT; way++) {
            case_note("%s, route %d", limits[limit], way);
            fixture f = open_large(limit == 2 ? "budget=10MiB" : "");
            if (limit == 1 && device_info(second_device(&f)).total_bytes > GIB)
                continue;
            scene s = begin(limit == 1 ? open_small("") : f, way);
            check(&s, sizes[limit]);
            CHECK_OK(tonn_device_trim(s.f.device, 0));
        }
    }
}

static void host_writes_and_device_reads(scene *s, size_t bytes)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        tonn_buffer buffer = allocate(s, bytes, MANAGED);
        *(uint32_t *)buffer_info(s->f.context, buffer).pointer = round + 1;
        pass_on(s);
        CHECK_OK(tonn_read_async(s->user, &s->seen[round], buffer, 0, sizeof round));
        CHECK_OK(tonn_free(s->freer, buffer));
    }
    check_each_round_saw_its_own(s);
}

CASE(fresh, managed_buffer_is_not_one_that_queued_work_still_reads)
{
    on_every_route(host_writes_and_device_reads);
}

static void host_writes_after_queued_fills(scene *s, size_t bytes)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        tonn_buffer old = allocate(s, bytes, round % 3 == 1 ? DEDICATED : MANAGED);
        pass_on(s);
        touch(s->user, old);
        CHECK_OK(tonn_free(s->freer, old));
    }
    tonn_buffer buffer = allocate(s, bytes, MANAGED);
    tonn_buffer_info info = buffer_info(s->f.context, buffer);
    CHECK_EQ(info.kind, TONN_MEMORY_MANAGED);
    memset(info.pointer, 7, 16);
    CHECK_OK(tonn_stream_sync(s->user));
    CHECK(all_bytes_are(info.pointer, 16, 7));
}

CASE(fresh, managed_buffer_is_not_one_that_queued_work_still_writes)
{
    on_every_route(host_writes_after_queued_fills);
}

static void device_writes_and_reads(scene *s, size_t bytes)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t value = round + 1;
        tonn_buffer buffer = allocate(s, bytes, DEDICATED);
        CHECK_OK(tonn_fill(s->allocator, buffer, 0, &value, sizeof value, sizeof value));
        pass_on(s);
        CHECK_OK(tonn_read_async(s->user, &s->seen[round], buffer, 0, sizeof value));
        CHECK_OK(tonn_free(s->freer, buffer));
    }
    check_each_round_saw_its_own(s);
}

CASE(fresh, dedicated_buffer_is_written_only_after_the_work_on_its_predecessor)
{
    on_every_route(device_writes_and_reads);
}

CASE(fresh, pinned_memory_is_not_any_that_a_queued_transfer_still_reads)
{
    static const size_t sizes[] = {256, MIB, 48 * MIB};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        case_note("%zu bytes, freed on %s stream", sizes[i / 2], i % 2 ? "another" : "its");
        fixture f = open_large("");
        tonn_buffer buffer = new_buffer(f.stream, KIB);
        scene s = begin(f, i % 2 ? FREED_ON_ANOTHER : ONE_STREAM);
        for (uint32_t round = 0; round < ROUNDS; round++) {
            uint32_t *staging = new_host_memory(f.device, sizes[i / 2]);
            *staging = round + 1;
            CHECK_OK(tonn_write_async(s.user, buffer, 0, staging, sizeof round));
            CHECK_OK(tonn_read_async(s.user, &s.seen[round], buffer, 0, sizeof round));
            CHECK_OK(tonn_stream_wait(s.freer, s.user));
            CHECK_OK(tonn_host_free_async(s.freer, staging));
        }
        check_each_round_saw_its_own(&s);
    }
}
