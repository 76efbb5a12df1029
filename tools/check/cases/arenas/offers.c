/* Offered arenas, which are paused when a request needs their room. */
#include "support/arenas.h"
#include "support/hold.h"
#include "support/pattern.h"

#define MODEL_BYTES (4 * MIB)

enum {
    MODEL_COUNT = 3
};

/* Three arenas that fill the budget. Each holds one painted buffer. */
typedef struct scene {
    fixture f;
    arena_stream models[MODEL_COUNT];
    tonn_buffer weights[MODEL_COUNT];
} scene;

static scene open_scene(void)
{
    scene s = {.f = open_target("budget=12MiB")};
    need_pages_to_divide(s.f.device, MODEL_BYTES);
    for (unsigned i = 0; i < MODEL_COUNT; i++) {
        s.models[i] = new_arena_stream(s.f.device, NULL);
        s.weights[i] = new_painted_buffer(s.models[i].stream, MODEL_BYTES, i);
    }
    return s;
}

static bool is_unified(const fixture *f)
{
    return f->info.unified_memory || f->info.type == TONN_DEVICE_CPU;
}

static scene open_scene_with_own_memory(void)
{
    scene s = open_scene();
    if (is_unified(&s.f))
        case_skip("%s shares the host's memory, so no arena yields", s.f.info.name);
    return s;
}

/* Defines a case whose body gets `scene s`. */
#define YIELD_CASE(name)                                                                           \
    CASE_TAKING(offers, name, false, scene, s, body(open_scene_with_own_memory()))

/* A letter for each model: awake, offered or paused. */
static const char *states(const scene *s)
{
    char *letters = case_memory(MODEL_COUNT + 1);
    for (size_t i = 0; i < MODEL_COUNT; i++)
        letters[i] = "aop"[arena_info(s->models[i].arena).state];
    return letters;
}

static void offer(const scene *s, size_t i)
{
    CHECK_OK(tonn_arena_offer(s->models[i].arena));
}

static void resume_and_verify(const scene *s, unsigned i)
{
    CHECK_OK(tonn_arena_resume(s->models[i].arena, 0));
    check_painted(s->models[i].stream, s->weights[i], MODEL_BYTES, i);
}

CASE(offers, offered_arena_keeps_its_memory_and_wakes_with_no_driver_call)
{
    scene s = open_scene();
    offer(&s, 1);
    CHECK_OK(tonn_device_trim(s.f.device, 0));
    CHECK_TEXT(states(&s), "aoa");
    tonn_stats offered = stats_of(s.f.device);
    CHECK_EQ(offered.live_bytes, MODEL_COUNT * MODEL_BYTES);
    CHECK_OK(tonn_arena_resume(s.models[1].arena, 0));
    CHECK_EQ(stats_of(s.f.device).driver_call_count, offered.driver_call_count);
    CHECK_EQ(arena_info(s.models[1].arena).pause_count, 0);
    resume_and_verify(&s, 1);
}

CASE(offers, offer_waits_for_the_arenas_work)
{
    scene s = open_scene();
    hold *held = hold_stream(s.f.stream);
    CHECK_OK(tonn_buffer_use(s.f.stream, s.weights[0]));
    hold_release_soon(held);
    offer(&s, 0);
    CHECK(hold_has_ended(held));
}

YIELD_CASE(longest_idle_arena_yields_first_and_only_as_many_as_it_takes)
{
    offer(&s, 1);
    offer(&s, 2);
    offer(&s, 0);
    offer(&s, 1); /* which has been idle all along */
    tonn_buffer first = new_painted_buffer(s.f.stream, MODEL_BYTES, 8);
    CHECK_TEXT(states(&s), "opo");
    CHECK_EQ(arena_info(s.models[1].arena).pause_count, 1);
    CHECK_OK(tonn_free(s.f.stream, first));
    tonn_buffer second = new_painted_buffer(s.f.stream, 2 * MODEL_BYTES, 9);
    CHECK_TEXT(states(&s), "opp");
    CHECK_OK(tonn_free(s.f.stream, second));
    for (unsigned i = MODEL_COUNT; i--;)
        resume_and_verify(&s, i);
    CHECK_EQ(arena_info(s.models[0].arena).pause_count, 0);
}

YIELD_CASE(resume_ends_an_arenas_idle_time)
{
    offer(&s, 0);
    offer(&s, 1);
    resume_and_verify(&s, 0);
    offer(&s, 0);
    new_buffer(s.f.stream, MODEL_BYTES);
    CHECK_TEXT(states(&s), "opa");
}

YIELD_CASE(cached_memory_goes_before_any_arena_yields)
{
    offer(&s, 0);
    CHECK_OK(tonn_free(s.models[1].stream, s.weights[1]));
    new_buffer(s.f.stream, MODEL_BYTES);
    CHECK_TEXT(states(&s), "oaa");
}

YIELD_CASE(none_yields_for_a_request_that_would_still_not_fit)
{
    offer(&s, 0);
    offer(&s, 1);
    const size_t sizes[] = {2 * MODEL_BYTES + 1, GIB / 4, PTRDIFF_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        tonn_buffer buffer;
        CHECK(tonn_alloc(s.f.stream, sizes[i], &buffer) != TONN_OK);
        CHECK_TEXT(states(&s), "ooa");
    }
}

/* The awake arena has few live bytes, but they pin its page. */
YIELD_CASE(none_yields_if_the_room_left_would_be_in_other_pools_pages)
{
    if (!s.f.info.page_bytes)
        case_skip("the pool of %s has no pages", s.f.info.name);
    CHECK_OK(tonn_free(s.models[2].stream, s.weights[2]));
    new_buffer(s.models[2].stream, 1);
    offer(&s, 0);
    offer(&s, 1);
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(s.f.stream, 3 * MODEL_BYTES - s.f.info.page_bytes + 1, &buffer),
                TONN_OVER_BUDGET);
    CHECK_TEXT(states(&s), "ooa");
}

/* The offered arena has few live bytes, but it gives back a whole page or slab. */
YIELD_CASE(arena_yields_for_all_the_memory_that_it_pins)
{
    CHECK_OK(tonn_free(s.models[0].stream, s.weights[0]));
    tonn_buffer small = new_painted_buffer(s.models[0].stream, KIB, 7);
    offer(&s, 0);
    tonn_buffer large = new_buffer(s.f.stream, MODEL_BYTES);
    CHECK_TEXT(states(&s), "paa");
    CHECK_OK(tonn_free(s.f.stream, large));
    CHECK_OK(tonn_arena_resume(s.models[0].arena, 0));
    check_painted(s.f.stream, small, KIB, 7);
}

YIELD_CASE(models_take_turns_in_a_budget_that_holds_only_two)
{
    for (size_t i = 0; i < MODEL_COUNT; i++)
        offer(&s, i);
    new_buffer(s.f.stream, MODEL_BYTES);
    static const char *const expected[] = {"apo", "oap", "poa"};
    for (unsigned turn = 0; turn < 2 * MODEL_COUNT; turn++) {
        resume_and_verify(&s, turn % MODEL_COUNT);
        CHECK_TEXT(states(&s), expected[turn % MODEL_COUNT]);
        offer(&s, turn % MODEL_COUNT);
    }
}

YIELD_CASE(resume_makes_all_the_others_yield_if_it_needs_the_whole_budget)
{
    offer(&s, 1);
    offer(&s, 2);
    new_buffer(s.models[0].stream, 2 * MODEL_BYTES);
    offer(&s, 0);
    resume_and_verify(&s, 1);
    resume_and_verify(&s, 2);
    offer(&s, 1);
    offer(&s, 2);
    resume_and_verify(&s, 0);
    CHECK_TEXT(states(&s), "app");
}

YIELD_CASE(every_kind_of_request_makes_an_arena_yield)
{
    for (size_t i = 0; i < MODEL_COUNT; i++)
        offer(&s, i);
    tonn_buffer growing = new_growing_buffer(s.f.stream, 2 * MIB, GIB);
    CHECK_TEXT(states(&s), "poo");
    CHECK_OK(tonn_buffer_resize(s.f.stream, growing, 6 * MIB));
    CHECK_TEXT(states(&s), "ppo");
    new_dedicated_buffer(new_arena_stream(s.f.device, NULL).stream, MODEL_BYTES);
    CHECK_TEXT(states(&s), "ppp");
}

YIELD_CASE(offered_arena_can_be_paused_or_destroyed_by_its_owner)
{
    offer(&s, 0);
    offer(&s, 1);
    CHECK_OK(tonn_arena_destroy(s.models[0].arena));
    CHECK_OK(tonn_arena_pause(s.models[1].arena, TONN_PAUSE_KEEP, 0));
    CHECK_EQ(stats_of(s.f.device).reserved_bytes, 2 * MODEL_BYTES);
    /* Nobody could resume the destroyed one, so it must not yield. */
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(s.f.stream, 2 * MODEL_BYTES, &buffer), TONN_OVER_BUDGET);
    check_painted(s.f.stream, s.weights[0], MODEL_BYTES, 0);
    resume_and_verify(&s, 1);
}

CASE(offers, none_yields_on_unified_memory)
{
    scene s = open_scene();
    if (!is_unified(&s.f))
        case_skip("%s has memory of its own", s.f.info.name);
    offer(&s, 0);
    tonn_buffer buffer;
    tonn_status status = tonn_alloc(s.f.stream, MODEL_BYTES, &buffer);
    if (status == TONN_OK && s.f.info.type == TONN_DEVICE_GPU && !is_private(s.f.device))
        case_skip("%s allocates from memory that the firmware has set aside", s.f.info.name);
    CHECK_EQ(status, TONN_OVER_BUDGET);
    CHECK_TEXT(states(&s), "oaa");
    resume_and_verify(&s, 0);
}
