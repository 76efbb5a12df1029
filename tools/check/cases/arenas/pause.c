/* Pausing an arena and resuming it. */
#include "support/arenas.h"
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

/* One of each size class. Then a dedicated buffer, and one that has grown. */
static const size_t sizes[] = {1001, 50 * KIB, MIB + 1, 3 * MIB, 300 * KIB, 2 * MIB + 9};

enum {
    DEDICATED = 4,
    GROWING = 5
};

/* An arena with painted buffers of every kind, and holes between them. */
typedef struct scene {
    fixture f;
    tonn_arena *arena;
    tonn_stream *stream;
    tonn_buffer buffers[COUNT(sizes)];
    uint64_t live_bytes;
} scene;

static scene open_scene(const char *options)
{
    scene s = {.f = open_target(options)};
    arena_stream made = new_arena_stream(s.f.device, "model");
    s.arena = made.arena;
    s.stream = made.stream;
    for (size_t i = 0; i < DEDICATED; i++) {
        tonn_buffer hole = new_buffer(s.stream, sizes[i]);
        s.buffers[i] = new_buffer(s.stream, sizes[i]);
        CHECK_OK(tonn_free(s.stream, hole));
    }
    s.buffers[DEDICATED] = new_dedicated_buffer(s.stream, sizes[DEDICATED]);
    s.buffers[GROWING] = new_growing_buffer(s.stream, KIB, 16 * MIB);
    CHECK_OK(tonn_buffer_resize(s.stream, s.buffers[GROWING], sizes[GROWING]));
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        paint(s.stream, s.buffers[i], sizes[i], i);
        s.live_bytes += sizes[i];
    }
    return s;
}

/* Defines a case whose body gets `scene s`. */
#define SCENE_CASE(name, options)                                                                  \
    CASE_TAKING(pause, name, false, scene, s, body(open_scene(options)))

/* It reads on a stream that has waited for nothing, as a resume allows. */
static void check_awake_and_whole(const scene *s)
{
    CHECK_EQ(arena_info(s->arena).state, TONN_ARENA_AWAKE);
    CHECK_EQ(arena_info(s->arena).live_bytes, s->live_bytes);
    for (unsigned i = 0; i < COUNT(sizes); i++)
        if (s->buffers[i].id)
            check_painted(s->f.stream, s->buffers[i], sizes[i], i);
    check_usable(s->stream);
}

static void check_awake_and_zero(const scene *s)
{
    for (size_t i = 0; i < COUNT(sizes); i++)
        CHECK(all_bytes_are(read_back(s->f.stream, s->buffers[i], sizes[i]), sizes[i], 0));
    check_usable(s->stream);
}

static void free_one(scene *s, tonn_stream *stream, size_t i)
{
    CHECK_OK(tonn_free(stream, s->buffers[i]));
    s->buffers[i].id = 0;
    s->live_bytes -= sizes[i];
}

SCENE_CASE(paused_arena_counts_for_nothing_and_resumes_with_its_contents, "")
{
    uint64_t allocation_count = stats_of(s.f.device).allocation_count;
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    tonn_arena_info info = arena_info(s.arena);
    CHECK(info.state == TONN_ARENA_PAUSED && info.pause_count == 1);
    CHECK_EQ(info.reserved_bytes, 0);
    CHECK_EQ(info.live_bytes, s.live_bytes);
    CHECK_AT_LEAST(info.host_bytes, s.live_bytes);
    CHECK_AT_MOST(info.host_bytes, s.live_bytes + COUNT(sizes) * s.f.info.alignment_bytes);
    CHECK_EQ(stats_of(s.f.device).reserved_bytes, 0);
    CHECK_EQ(stats_of(s.f.device).live_bytes, 0);

    /* This may get the memory that the arena had. */
    tonn_buffer other = new_painted_buffer(s.f.stream, 4 * MIB, 9);
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    CHECK_EQ(stats_of(s.f.device).live_bytes, s.live_bytes + 4 * MIB);
    CHECK_EQ(stats_of(s.f.device).allocation_count, allocation_count + 1);
    check_awake_and_whole(&s);
    check_painted(s.f.stream, other, 4 * MIB, 9);
}

SCENE_CASE(discarded_contents_come_back_as_zeros, "")
{
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_DISCARD, FOREVER));
    CHECK(arena_info(s.arena).host_bytes == 0 && arena_info(s.arena).reserved_bytes == 0);
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    check_awake_and_zero(&s);
}

SCENE_CASE(second_pause_or_resume_does_nothing, "")
{
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_OK(tonn_arena_offer(s.arena));
    CHECK_EQ(arena_info(s.arena).state, TONN_ARENA_PAUSED);
    CHECK_EQ(arena_info(s.arena).pause_count, 1);
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(tonn_arena_resume(s.arena, 0));
    CHECK_EQ(stats_of(s.f.device).live_bytes, s.live_bytes);
    check_awake_and_whole(&s);
}

SCENE_CASE(second_pause_can_drop_the_contents, "")
{
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_DISCARD, FOREVER));
    CHECK_EQ(arena_info(s.arena).host_bytes, 0);
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    check_awake_and_zero(&s);
}

FIXTURE_CASE(pause, empty_arena_pauses_and_resumes)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    pause_and_resume(a.arena);
    check_usable(a.stream);
    pause_and_resume(a.arena);
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    check_usable(a.stream);
}

SCENE_CASE(buffers_resume_at_the_same_addresses, "")
{
    NEED(s.f.device, TONN_CAN_KEEP_ADDRESSES);
    void *pointers[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        pointers[i] = buffer_info(s.f.context, s.buffers[i]).pointer;
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    /* These would take any addresses that the arena had let go. */
    for (size_t i = 0; i < COUNT(sizes); i++) {
        new_dedicated_buffer(s.f.stream, sizes[i]);
        new_growing_buffer(s.f.stream, 1, 16 * MIB);
    }
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    for (size_t i = 0; i < COUNT(sizes); i++)
        CHECK(buffer_info(s.f.context, s.buffers[i]).pointer == pointers[i]);
    check_awake_and_whole(&s);
}

SCENE_CASE(pointers_lead_to_their_buffers_after_a_resume, "")
{
    NEED(s.f.device, TONN_CAN_POINT);
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    new_dedicated_buffer(s.f.stream, 4 * MIB);
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *pointer = buffer_info(s.f.context, s.buffers[i]).pointer;
        tonn_buffer found;
        CHECK_OK(tonn_buffer_find(s.f.context, pointer + sizes[i] - 1, &found, NULL));
        CHECK_EQ(found.id, s.buffers[i].id);
    }
}

FIXTURE_CASE(pause, alignment_survives_a_resume_or_is_refused)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    const tonn_alloc_options options = {.struct_size = sizeof options, .alignment = 4 * MIB};
    tonn_buffer buffer;
    if (can(a.stream, TONN_CAN_POINT) && !arena_info(a.arena).keeps_addresses) {
        CHECK_FAILS(tonn_alloc_with(a.stream, KIB, &options, &buffer), TONN_UNSUPPORTED);
        CHECK_SAYS("resume");
        return;
    }
    CHECK_OK(tonn_alloc_with(a.stream, KIB, &options, &buffer));
    paint(a.stream, buffer, KIB, 1);
    for (size_t i = 0; i < 4; i++) {
        CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_KEEP, FOREVER));
        new_dedicated_buffer(f.stream, 5 * MIB);
        CHECK_OK(tonn_arena_resume(a.arena, 0));
        tonn_buffer_info info = buffer_info(f.context, buffer);
        CHECK_EQ((info.pointer ? (uintptr_t)info.pointer : info.offset) % options.alignment, 0);
    }
    check_painted(a.stream, buffer, KIB, 1);
}

/* Some ROCm releases keep the memory of unmapped pages until their addresses are freed too. */
FIXTURE_CASE(pause, driver_gets_the_memory_back)
{
    enum {
        TRY_COUNT = 5 /* since another program may allocate at the same moment */
    };
    if (!f.info.free_known || (f.info.unified_memory && f.info.type != TONN_DEVICE_EMULATED))
        case_skip("%s does not report free memory of its own", f.info.name);
    arena_stream a = new_arena_stream(f.device, NULL);
    CHECK_OK(tonn_fill(a.stream, new_buffer(a.stream, 32 * MIB), 0, "x", 1, 32 * MIB));
    for (size_t i = 1;; i++) {
        uint64_t awake_bytes = device_info(f.device).free_bytes;
        CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_DISCARD, FOREVER));
        uint64_t paused_bytes = device_info(f.device).free_bytes;
        if (paused_bytes >= awake_bytes + 24 * MIB)
            return;
        if (i == TRY_COUNT)
            CHECK_AT_LEAST(paused_bytes, awake_bytes + 24 * MIB);
        CHECK_OK(tonn_arena_resume(a.arena, 0));
    }
}

SCENE_CASE(buffers_can_be_freed_while_it_is_paused, "")
{
    /* Each round frees one more, so each kind goes while others stay. */
    for (size_t i = 0; i < COUNT(sizes); i++) {
        case_note("buffer %zu", i);
        CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
        tonn_buffer freed = s.buffers[i];
        free_one(&s, i % 2 ? s.stream : s.f.stream, i);
        CHECK_FAILS(tonn_free(s.stream, freed), TONN_STALE_HANDLE);
        CHECK_EQ(arena_info(s.arena).live_bytes, s.live_bytes);
        CHECK_EQ(stats_of(s.f.device).live_bytes, 0);
        CHECK_OK(tonn_arena_resume(s.arena, 0));
        CHECK_EQ(stats_of(s.f.device).live_bytes, s.live_bytes);
        check_awake_and_whole(&s);
    }
    CHECK_OK(tonn_device_trim(s.f.device, 0));
    CHECK_EQ(stats_of(s.f.device).reserved_bytes, 0);
}

static int launch_nothing(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

static void check_work_is_refused(const scene *s, tonn_stream *stream, tonn_buffer buffer)
{
    tonn_buffer outside = new_buffer(s->f.stream, KIB);
    unsigned char *host = case_memory(8);
    const tonn_kernel kernel = {s->f.info.backend, launch_nothing};
    const tonn_use uses[] = {{outside, TONN_READS, 0, 0}, {buffer, TONN_READS, 0, 0}};
    const tonn_work work = {sizeof work, NULL, &kernel, 1, uses, COUNT(uses), NULL, 0};
    CHECK_FAILS(tonn_write(stream, buffer, 0, host, 8), TONN_PAUSED);
    CHECK_SAYS("model");
    CHECK_FAILS(tonn_write_async(stream, buffer, 0, host, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_read(stream, host, buffer, 0, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_read_async(stream, host, buffer, 0, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_fill(stream, buffer, 0, host, 1, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_copy(stream, buffer, 0, outside, 0, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_copy(stream, outside, 0, buffer, 0, 8), TONN_PAUSED);
    CHECK_FAILS(tonn_copy_2d(stream, buffer, 0, 16, outside, 0, 16, 8, 2), TONN_PAUSED);
    CHECK_FAILS(tonn_submit(stream, &work), TONN_PAUSED);
    CHECK_FAILS(tonn_buffer_use(stream, buffer), TONN_PAUSED);
    CHECK_OK(tonn_free(s->f.stream, outside));
}

static void check_only_describing_works(const scene *s)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        check_work_is_refused(s, i % 2 ? s->stream : s->f.stream, s->buffers[i]);
        CHECK_EQ(buffer_info(s->f.context, s->buffers[i]).bytes, sizes[i]);
    }
    CHECK_FAILS(tonn_buffer_resize(s->stream, s->buffers[GROWING], 1), TONN_PAUSED);
    CHECK_FAILS(tonn_buffer_resize(s->stream, s->buffers[GROWING], 8 * MIB), TONN_PAUSED);
}

static void check_allocation_is_refused(tonn_stream *stream)
{
    const tonn_alloc_options choices[] = {{.struct_size = sizeof *choices, .dedicated = 1},
                                          {.struct_size = sizeof *choices, .timeout_ms = FOREVER},
                                          {sizeof *choices, .max_bytes = MIB, .may_move = 1}};
    tonn_buffer buffer = {1};
    CHECK_FAILS(tonn_alloc(stream, sizes[0], &buffer), TONN_PAUSED);
    CHECK_EQ(buffer.id, 0);
    for (size_t i = 0; i < COUNT(choices); i++)
        CHECK_FAILS(tonn_alloc_with(stream, KIB, &choices[i], &buffer), TONN_PAUSED);
}

SCENE_CASE(work_and_allocations_are_refused_while_it_is_offered_or_paused, "")
{
    for (size_t is_paused = 0; is_paused < 2; is_paused++) {
        case_note("%s", is_paused ? "paused" : "offered");
        CHECK_OK(is_paused ? tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER)
                           : tonn_arena_offer(s.arena));
        check_only_describing_works(&s);
        check_allocation_is_refused(s.stream);
        tonn_stream *late = new_stream(s.f.device);
        CHECK_OK(tonn_stream_set_arena(late, s.arena));
        check_allocation_is_refused(late);
        CHECK_OK(tonn_stream_set_arena(late, NULL));
        check_usable(late);
    }
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    check_awake_and_whole(&s);
}

SCENE_CASE(buffers_of_an_arena_destroyed_while_paused_can_only_be_freed, "")
{
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_OK(tonn_arena_destroy(s.arena));
    check_usable(s.stream);
    check_only_describing_works(&s);
    for (size_t i = 0; i < COUNT(sizes); i++)
        free_one(&s, s.stream, i);
    check_usable(new_arena_stream(s.f.device, NULL).stream);
    CHECK_OK(tonn_device_trim(s.f.device, 0));
    CHECK_EQ(stats_of(s.f.device).reserved_bytes, 0);
}

SCENE_CASE(pause_that_times_out_leaves_all_as_it_was, "")
{
    hold *held = hold_stream(s.stream);
    uint64_t reserved_bytes = arena_info(s.arena).reserved_bytes;
    CHECK_FAILS(tonn_arena_pause(s.arena, TONN_PAUSE_DISCARD, 1), TONN_TIMEOUT);
    CHECK_SAYS("model");
    CHECK_EQ(arena_info(s.arena).pause_count, 0);
    CHECK_EQ(arena_info(s.arena).reserved_bytes, reserved_bytes);
    hold_release(held);
    check_awake_and_whole(&s);
    pause_and_resume(s.arena);
    check_awake_and_whole(&s);
}

SCENE_CASE(refused_resume_leaves_it_paused_with_its_contents, "budget=32MiB")
{
    CHECK_OK(tonn_arena_pause(s.arena, TONN_PAUSE_KEEP, FOREVER));
    tonn_buffer rival = new_buffer(s.f.stream, 28 * MIB);
    tonn_stats before = stats_of(s.f.device);
    CHECK_FAILS(tonn_arena_resume(s.arena, 0), TONN_OVER_BUDGET);
    CHECK_SAYS("model");
    CHECK_FAILS(tonn_arena_resume(s.arena, 1), TONN_TIMEOUT);
    CHECK_EQ(arena_info(s.arena).state, TONN_ARENA_PAUSED);
    CHECK_EQ(arena_info(s.arena).reserved_bytes, 0);
    CHECK_EQ(stats_of(s.f.device).live_bytes, before.live_bytes);
    CHECK_EQ(stats_of(s.f.device).peak_live_bytes, before.peak_live_bytes);
    /* Its memory stays cached, so the resume has to take it from the pool. */
    CHECK_OK(tonn_free(s.f.stream, rival));
    CHECK_OK(tonn_arena_resume(s.arena, 0));
    check_awake_and_whole(&s);
}

CASE(pause, arena_that_fills_the_budget_can_resume)
{
    fixture f = open_target("budget=8MiB");
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer buffers[4];
    for (unsigned i = 0; i < COUNT(buffers); i++)
        buffers[i] = new_painted_buffer(a.stream, 2 * MIB, i);
    pause_and_resume(a.arena);
    for (unsigned i = 0; i < COUNT(buffers); i++)
        check_painted(a.stream, buffers[i], 2 * MIB, i);
}

/* The work up to the hold's end, or just behind it, fills the buffer with "x". */
static void check_pause_waits(tonn_arena *arena, hold *held, tonn_stream *reader,
                              tonn_buffer buffer)
{
    hold_release_soon(held);
    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK(hold_has_ended(held));
    CHECK_OK(tonn_arena_resume(arena, 0));
    CHECK(all_bytes_are(read_back(reader, buffer, KIB), KIB, 'x'));
}

FIXTURE_CASE(pause, waits_for_a_stream_that_only_used_a_buffer_even_if_that_is_destroyed)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    for (size_t is_destroyed = 0; is_destroyed < 2; is_destroyed++) {
        tonn_buffer buffer = new_painted_buffer(a.stream, KIB, 1);
        tonn_stream *user = new_stream(f.device);
        hold *held = hold_stream(user);
        CHECK_OK(tonn_fill(user, buffer, 0, "x", 1, KIB));
        if (is_destroyed)
            CHECK_OK(tonn_stream_destroy(user));
        check_pause_waits(a.arena, held, f.stream, buffer);
    }
}

FIXTURE_CASE(pause, waits_for_the_work_on_a_freed_buffer)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer buffer = new_painted_buffer(a.stream, MIB, 1);
    unsigned char *seen = new_pinned(f.stream, MIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, MIB));
    CHECK_OK(tonn_free(a.stream, buffer));
    hold_release_soon(held);
    CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_DISCARD, FOREVER));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    check_pattern(seen, MIB, 1);
}

/* `owner` plays the application's stream, whose work the lent stream knows nothing of. */
FIXTURE_CASE(pause, waits_for_the_applications_work_on_a_lent_stream)
{
    for (uint32_t flags = 0; flags <= TONN_LEND_STEADY; flags++) {
        case_note("flags %u", flags);
        tonn_arena *arena = new_arena(f.device, NULL);
        tonn_stream *owner = new_stream(f.device), *lent = lend_stream(owner, flags);
        CHECK_OK(tonn_stream_set_arena(lent, arena));
        tonn_buffer buffer = new_buffer(lent, KIB);
        CHECK_OK(tonn_fill(lent, buffer, 0, "x", 1, KIB));
        CHECK_OK(tonn_stream_sync(lent));
        check_pause_waits(arena, hold_stream(owner), f.stream, buffer);
        CHECK_OK(tonn_stream_destroy(lent));
    }
}

FIXTURE_CASE(pause, offer_does_not_wait_for_a_stream_that_never_used_the_arena)
{
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer buffer = new_painted_buffer(a.stream, KIB, 1);
    hold *held = hold_stream_aside(f.stream);
    CHECK_OK(tonn_arena_offer(a.arena));
    CHECK_OK(tonn_arena_resume(a.arena, 0));
    hold_release(held);
    check_painted(a.stream, buffer, KIB, 1);
}

EACH_PAIR_CASE(pause, waits_for_a_copy_on_another_devices_stream, "", TONN_CAN_DEFER)
{
    arena_stream a = new_arena_stream(tonn_stream_device(p.to), NULL);
    tonn_buffer source = new_buffer(p.from, KIB), target = new_painted_buffer(a.stream, KIB, 1);
    CHECK_OK(tonn_fill(p.from, source, 0, "y", 1, KIB));
    /* The first copy blocks while it enables the link. */
    CHECK_OK(tonn_copy(p.from, target, 0, source, 0, KIB));
    CHECK_OK(tonn_fill(p.from, source, 0, "x", 1, KIB));
    hold *held = hold_stream(p.from);
    hold_release_soon(held);
    CHECK_OK(tonn_copy(p.from, target, 0, source, 0, KIB));
    CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK(hold_has_ended(held));
    CHECK_FAILS(tonn_copy(p.from, target, 0, source, 0, KIB), TONN_PAUSED);
    CHECK_FAILS(tonn_copy(p.from, source, 0, target, 0, KIB), TONN_PAUSED);
    CHECK_OK(tonn_arena_resume(a.arena, 0));
    CHECK(all_bytes_are(read_back(p.to, target, KIB), KIB, 'x'));
}

/* New pages must be given to the peers again. */
EACH_PAIR_CASE(pause, peers_reach_the_buffers_after_a_resume, "", 0)
{
    arena_stream a = new_arena_stream(tonn_stream_device(p.to), NULL);
    tonn_buffer near = new_buffer(p.from, MIB);
    tonn_buffer far[] = {new_buffer(a.stream, MIB), new_dedicated_buffer(a.stream, MIB),
                         new_growing_buffer(a.stream, MIB, 8 * MIB)};
    CHECK_OK(tonn_stream_sync(a.stream));
    for (unsigned i = 0; i < COUNT(far); i++) {
        paint(p.from, near, MIB, i);
        CHECK_OK(tonn_copy(p.from, far[i], 0, near, 0, MIB));
        pause_and_resume(a.arena);
        CHECK_OK(tonn_fill(p.from, near, 0, "x", 1, MIB));
        CHECK_OK(tonn_copy(p.from, near, 0, far[i], 0, MIB));
        check_painted(p.from, near, MIB, i);
    }
    CHECK_OK(tonn_arena_pause(a.arena, TONN_PAUSE_KEEP, FOREVER));
    for (size_t i = 0; i < COUNT(far); i++)
        CHECK_OK(tonn_free(p.from, far[i]));
    CHECK_EQ(arena_info(a.arena).live_bytes, 0);
}

SCENE_CASE(growing_buffer_grows_on_after_a_resume, "")
{
    tonn_buffer buffer = s.buffers[GROWING];
    CHECK_OK(tonn_buffer_resize(s.stream, buffer, 9 * MIB));
    CHECK_OK(tonn_buffer_resize(s.stream, buffer, sizes[GROWING]));
    pause_and_resume(s.arena);
    check_awake_and_whole(&s);
    CHECK_OK(tonn_buffer_resize(s.f.stream, buffer, 12 * MIB));
    CHECK_OK(tonn_fill(s.f.stream, buffer, 11 * MIB, "x", 1, MIB));
    s.live_bytes += 12 * MIB - sizes[GROWING];
    pause_and_resume(s.arena);
    check_awake_and_whole(&s);
}

/* A driver maps and unmaps a physical allocation only whole. These are of 32 MiB, as on the largest
 * devices. ci/hardware measures the time that this saves. */
CASE(pause, pages_that_share_a_physical_allocation_go_and_come_together)
{
    fixture f = open_target("pool.handle_size=32MiB;budget=112MiB");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    arena_stream a = new_arena_stream(f.device, NULL);
    tonn_buffer first = new_buffer(a.stream, 5 * MIB), large = new_buffer(a.stream, 70 * MIB);
    paint(a.stream, large, 70 * MIB, 1);
    CHECK_OK(tonn_free(a.stream, first));
    pause_and_resume(a.arena);
    check_painted(a.stream, large, 70 * MIB, 1);
    CHECK_OK(tonn_free(a.stream, large));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);

    tonn_buffer whole = new_dedicated_buffer(a.stream, 32 * MIB);
    paint(a.stream, whole, 32 * MIB, 2);
    pause_and_resume(a.arena);
    check_painted(a.stream, whole, 32 * MIB, 2);
}
