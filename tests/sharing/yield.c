/* Which offered arenas are paused for a request in a shared budget. Each context is a holder. */
#include <string.h>
#include <tonnage/sharing.h>

#include "sharing/models.h"
#include "support/plugin_folder.h"

#define CHECK_PAUSED(self) CHECK_EQ(model_state(&(self)), TONN_ARENA_PAUSED)
#define CHECK_OFFERED(self) CHECK_EQ(model_state(&(self)), TONN_ARENA_OFFERED)

CASE(yield, the_longest_idle_go_first_and_only_as_many_as_it_takes)
{
    team t = new_team("64MiB");
    fixture a = join(&t), b = join(&t), asker = join(&t);
    model order[] = {loaded(&b, 16 * MIB), loaded(&asker, 16 * MIB), loaded(&a, 16 * MIB),
                     loaded(&b, 16 * MIB)};
    /* An offer after a resume goes to the back. */
    CHECK_OK(tonn_arena_offer(order[3].arena));
    CHECK_OK(tonn_arena_resume(order[3].arena, 0));
    for (size_t i = 0; i < COUNT(order); i++)
        CHECK_OK(tonn_arena_offer(order[i].arena));

    tonn_buffer small = new_buffer(asker.stream, 16 * MIB);
    CHECK_PAUSED(order[0]);
    CHECK_OFFERED(order[1]);
    tonn_buffer large = new_buffer(asker.stream, 32 * MIB);
    CHECK_PAUSED(order[1]);
    CHECK_PAUSED(order[2]);
    CHECK_OFFERED(order[3]);

    CHECK_OK(tonn_free(asker.stream, small));
    CHECK_OK(tonn_free(asker.stream, large));
    for (size_t i = 0; i < COUNT(order); i++)
        check_wakes_intact(&order[i]);
    CHECK_EQ(held_by_all(&t), 64 * MIB);
}

static tonn_status allocate(const fixture *f)
{
    tonn_buffer buffer;
    return tonn_alloc(f->stream, 32 * MIB, &buffer);
}

static tonn_status allocate_within_a_moment(const fixture *f)
{
    tonn_buffer buffer;
    return alloc_within(f->stream, 32 * MIB, 1, &buffer);
}

static tonn_status grow(const fixture *f)
{
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .max_bytes = 64 * MIB, .may_move = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f->stream, 2 * MIB, &options, &buffer));
    return tonn_buffer_resize(f->stream, buffer, 32 * MIB);
}

static tonn_status charge(const fixture *f)
{
    return tonn_budget_charge(f->device, NULL, 32 * MIB);
}

static tonn_status set_aside(const fixture *f)
{
    return tonn_budget_reserve("job", &(tonn_reservation){f->device, 32 * MIB}, 1);
}

static tonn_status reserve(const fixture *f)
{
    return tonn_device_reserve(f->device, 32 * MIB);
}

CASE(yield, every_kind_of_request_has_an_arena_paused)
{
    static tonn_status (*const kinds[])(const fixture *) = {
        allocate, allocate_within_a_moment, grow, charge, set_aside, reserve};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        case_note("kind %zu", i);
        team t = new_team("64MiB");
        fixture holder = join(&t), asker = join(&t);
        model idle = offered(&holder, 48 * MIB);
        CHECK_OK(kinds[i](&asker));
        CHECK_PAUSED(idle);
        CHECK_EQ(tonn_arena_resume(idle.arena, 0) == TONN_OK, kinds[i] == reserve);
    }
}

/* The rounding of pages and slabs must not make a request fail, or pause more than it takes. */
CASE(yield, arenas_of_many_odd_buffers_take_turns_without_a_timeout)
{
    team t = new_team("64MiB");
    model models[3];
    for (size_t i = 0; i < COUNT(models); i++) {
        fixture f = join(&t);
        models[i] = loaded(&f, 11 * MIB + 4 * KIB);
        for (size_t bytes = 100 + i; bytes < 3 * MIB; bytes += bytes / 3)
            new_buffer(models[i].stream, bytes);
        CHECK_OK(tonn_arena_offer(models[i].arena));
    }
    for (size_t turn = 0; turn < 6; turn++) {
        CHECK_PAUSED(models[turn % 3]);
        check_wakes_intact(&models[turn % 3]);
        CHECK_OFFERED(models[(turn + 2) % 3]);
        CHECK_OK(tonn_arena_offer(models[turn % 3].arena));
    }
}

CASE(yield, cached_memory_goes_before_any_arena)
{
    team t = new_team("64MiB");
    fixture holder = join(&t), cacher = join(&t), asker = join(&t);
    model idle = offered(&holder, 16 * MIB);
    CHECK_OK(tonn_free(holder.stream, new_buffer(holder.stream, 16 * MIB)));
    CHECK_OK(tonn_free(cacher.stream, new_buffer(cacher.stream, 16 * MIB)));
    CHECK_OK(tonn_free(asker.stream, new_buffer(asker.stream, 16 * MIB)));
    new_buffer(asker.stream, 48 * MIB);
    CHECK_OFFERED(idle);
}

CASE(yield, none_is_paused_if_all_together_are_not_enough)
{
    team t = new_team("64MiB");
    fixture busy = join(&t), holder = join(&t), asker = join(&t);
    new_buffer(busy.stream, 24 * MIB);
    model other = offered(&holder, 16 * MIB), own = offered(&asker, 24 * MIB);
    /* The first passes the asker's own limit too, and the second does not. */
    tonn_buffer buffer;
    CHECK_EQ(tonn_alloc(asker.stream, 42 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_EQ(alloc_within(asker.stream, 42 * MIB, 20, &buffer), TONN_TIMEOUT);
    CHECK_EQ(tonn_budget_charge(asker.device, NULL, 42 * MIB), TONN_OVER_BUDGET);
    CHECK_EQ(tonn_alloc(holder.stream, 42 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_OFFERED(other);
    CHECK_OFFERED(own);
    new_buffer(asker.stream, 40 * MIB);
    CHECK_PAUSED(other);
    CHECK_PAUSED(own);
}

CASE(yield, own_limits_pause_only_the_arenas_that_count_in_them)
{
    team t = new_team("64MiB");
    fixture holder = join(&t);
    fixture asker = open_fixture(team_with(&t, "budget=40MiB;budget.named=cache=16MiB"));
    model other = offered(&holder, 8 * MIB), outside = offered(&asker, 16 * MIB);
    model inside = loaded(&asker, 0);
    tonn_alloc_options in_cache = {.struct_size = sizeof in_cache, .budget = "cache"};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(inside.stream, 16 * MIB, &in_cache, &buffer));
    CHECK_OK(tonn_arena_offer(inside.arena));

    CHECK_OK(tonn_alloc_with(asker.stream, 8 * MIB, &in_cache, &buffer));
    CHECK_PAUSED(inside);
    CHECK_OFFERED(outside);
    new_buffer(asker.stream, 24 * MIB);
    CHECK_PAUSED(outside);
    CHECK_OFFERED(other);
}

CASE(yield, an_arena_whose_room_a_reservation_would_keep_is_passed_over)
{
    team t = new_team("64MiB");
    fixture holder = join(&t), asker = join(&t);
    CHECK_OK(tonn_budget_reserve("job", &(tonn_reservation){holder.device, 32 * MIB}, 1));
    model reserved = loaded(&holder, 0);
    tonn_alloc_options in_job = {.struct_size = sizeof in_job, .budget = "job"};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(reserved.stream, 32 * MIB, &in_job, &buffer));
    CHECK_OK(tonn_arena_offer(reserved.arena));
    model plain = offered(&holder, 24 * MIB);
    new_buffer(asker.stream, 24 * MIB);
    CHECK_OFFERED(reserved);
    CHECK_PAUSED(plain);
}

CASE(yield, a_holder_with_no_host_memory_for_the_contents_is_passed_over)
{
    team t = new_team("64MiB");
    fixture cramped = open_fixture(team_with(&t, "arena.host_limit=8MiB"));
    fixture roomy = join(&t), asker = join(&t);
    model stuck = offered(&cramped, 32 * MIB), next = offered(&roomy, 32 * MIB);
    tonn_buffer buffer;
    CHECK_EQ(tonn_alloc(asker.stream, 40 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK(strstr(tonn_last_error(), "the others have offered 32 MiB that cannot be paused"));
    CHECK_OFFERED(next);
    new_buffer(asker.stream, 2 * MIB);
    CHECK_OFFERED(stuck);
    CHECK_PAUSED(next);
}

CASE(yield, nothing_is_paused_on_unified_memory)
{
    team t = new_team("64MiB");
    const char *folder = new_folder();
    install_shim(folder, "shim")->devices[0].unified_memory = true;
    const char *options = team_with(&t, case_format("backend=shim;backend.path=%s", folder));
    fixture holder = open_fixture(options), asker = open_fixture(options);
    model idle = offered(&holder, 48 * MIB);
    CHECK_EQ(allocate(&asker), TONN_OVER_BUDGET);
    CHECK(strstr(tonn_last_error(), "pausing frees nothing on unified memory"));
    CHECK_OFFERED(idle);
}

CASE(yield, a_plan_pauses_nothing)
{
    team t = new_team("64MiB");
    fixture holder = join(&t), asker = join(&t);
    model idle = offered(&holder, 48 * MIB);
    tonn_plan *plan;
    CHECK_OK(tonn_plan_create(&plan));
    CHECK_OK(tonn_plan_add_stage(
        plan, &(tonn_stage){sizeof(tonn_stage), asker.device, .capacity_bytes = TONN_NO_LIMIT}));
    CHECK_OK(tonn_plan_add_layer(plan, &(tonn_layer){sizeof(tonn_layer), .bytes = 32 * MIB}));
    tonn_status status = tonn_plan_compute(plan, NULL, NULL);
    CHECK_OK(tonn_plan_destroy(plan));
    CHECK_EQ(status, TONN_OVER_BUDGET);
    CHECK_OFFERED(idle);
}

CASE(yield, a_holder_that_has_closed_leaves_no_offer)
{
    team t = new_team("64MiB");
    tonn_context *context;
    CHECK_OK(tonn_open(t.options, &context));
    offered(&(fixture){.device = tonn_device_at(context, 0)}, 16 * MIB);
    fixture holder = join(&t), asker = join(&t);
    model idle = offered(&holder, 48 * MIB);
    CHECK_OK(tonn_close(context));
    CHECK_OK(allocate(&asker));
    CHECK_PAUSED(idle);
}

static void keep_holder(const tonn_holder_info *holder, void *kept)
{
    if (holder->held_bytes)
        *(tonn_holder_info *)kept = *holder;
}

CASE(yield, a_holder_shows_its_arenas_by_their_state)
{
    team t = new_team("64MiB");
    fixture f = join(&t);
    model gone = loaded(&f, 2 * MIB);
    loaded(&f, 2 * MIB);
    offered(&f, 4 * MIB);
    offered(&f, 6 * MIB);
    model last;
    for (int i = 0; i < 3; i++)
        CHECK_OK(tonn_arena_pause((last = loaded(&f, 8 * MIB)).arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_arena_destroy(gone.arena));
    CHECK_OK(tonn_free(f.stream, last.weights));
    tonn_holder_info info = {0};
    const tonn_open_options options = {.struct_size = sizeof options, .options = t.options};
    CHECK_OK(tonn_holders_visit(&options, keep_holder, &info));
    CHECK_EQ(info.awake_arena_count, 1);
    CHECK_EQ(info.offered_arena_count, 2);
    CHECK_EQ(info.paused_arena_count, 3);
    CHECK_EQ(info.offered_bytes, 10 * MIB);
    CHECK_EQ(info.paused_bytes, 16 * MIB);
}
