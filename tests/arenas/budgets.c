/* Named budgets, reservations and charges. */
#include "arenas/arenas.h"
#include "support/plugin_folder.h"

CASE(budgets, a_paused_arena_leaves_its_named_budgets_and_keeps_them_from_removal)
{
    fixture f = open_target("budget.named=all=64M,all/weights=16M");
    model first = load_model(f.device, "all/weights", 12 * MIB, 1);
    tonn_buffer small = new_buffer_in(first.stream, "all", 1000);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_EQ(budget_info(f.device, "all").live_bytes, 0);
    CHECK_FAILS(tonn_budget_remove(f.device, "all/weights"), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("paused");
    CHECK_OK(tonn_free(f.stream, small));
    check_wakes_intact(&first);
    CHECK_EQ(budget_info(f.device, "all").live_bytes, 12 * MIB);

    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_free(first.stream, first.weights));
    CHECK_OK(tonn_budget_remove(f.device, "all/weights"));
}

CASE(budgets, a_resume_that_one_of_its_budgets_refuses_changes_nothing)
{
    fixture f = open_target("budget.named=weights=16M,cache=8M");
    model first = load_model(f.device, "weights", 12 * MIB, 1);
    new_buffer_in(first.stream, "cache", 6 * MIB);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    tonn_buffer intruder = new_buffer_in(f.stream, "cache", 4 * MIB);
    CHECK_FAILS(tonn_arena_resume(first.arena, 0), TONN_OVER_BUDGET);
    CHECK_SAYS("budget \"cache\" holds 4 MiB of 8 MiB; free 2 MiB");
    CHECK_EQ(budget_info(f.device, "weights").live_bytes, 0);
    CHECK_EQ(info_of(&first).reserved_bytes, 0);
    CHECK_OK(tonn_free(f.stream, intruder));
    check_wakes_intact(&first);
    CHECK_EQ(budget_info(f.device, "cache").live_bytes, 6 * MIB);
}

CASE(budgets, a_resume_uses_its_own_reservation_and_respects_the_others)
{
    fixture f = open_target("budget=32M");
    CHECK_OK(tonn_budget_set(f.device, "weights", TONN_NO_LIMIT));
    model first = load_model(f.device, "weights", 20 * MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(reserve(f.device, "other", 16 * MIB));
    CHECK_FAILS(tonn_arena_resume(first.arena, 0), TONN_OVER_BUDGET);
    CHECK_OK(reserve(f.device, "other", 12 * MIB));
    CHECK_OK(reserve(f.device, "weights", 20 * MIB));
    check_wakes_intact(&first);
}

static struct {
    tonn_status (*write)(tonn_driver_stream *stream, const tonn_driver_location *dst,
                         const tonn_driver_location *src, uint64_t bytes);
    const fixture *f; /* until the next write */
    tonn_status allocating, reserving;
} meddler;

/* Does what another thread might, while a resume is copying. */
static tonn_status allocate_and_write(tonn_driver_stream *stream, const tonn_driver_location *dst,
                                      const tonn_driver_location *src, uint64_t bytes)
{
    const fixture *f = meddler.f;
    meddler.f = NULL;
    if (f) {
        meddler.allocating = tonn_alloc(f->stream, 16 * MIB, &(tonn_buffer){0});
        meddler.reserving = reserve(f->device, "late", 16 * MIB);
    }
    return meddler.write(stream, dst, src, bytes);
}

CASE(budgets, the_room_of_a_resume_that_is_copying_is_promised_to_nobody_else)
{
    const char *folder = new_folder();
    shim *card = install_shim(folder, "card");
    meddler.write = card->table.write;
    card->table.write = allocate_and_write;
    fixture f = open_fixture(case_format(
        "backend=card;backend.path=%s;budget=64M;budget.named=kept=32M,late=32M", folder));
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(reserve(f.device, "kept", 32 * MIB));
    meddler.f = &f;
    check_wakes_intact(&first);
    CHECK_EQ(meddler.allocating, TONN_OVER_BUDGET);
    CHECK_EQ(meddler.reserving, TONN_OVER_BUDGET);
    new_buffer_in(f.stream, "kept", 32 * MIB);
    CHECK_EQ(stats_of(f.device).remaining_bytes, 8 * MIB);
}

CASE(budgets, only_an_arena_with_buffers_in_the_full_budget_yields)
{
    fixture f = open_target("budget.named=weights=16M,cache=16M");
    model older = load_model(f.device, "cache", 12 * MIB, 1);
    model newer = load_model(f.device, "weights", 12 * MIB, 2);
    CHECK_OK(tonn_arena_offer(older.arena));
    CHECK_OK(tonn_arena_offer(newer.arena));
    check_plant_error();
    const char *earlier = case_format("%s", tonn_last_error());
    tonn_buffer buffer = new_buffer_in(f.stream, "weights", 8 * MIB);
    CHECK_TEXT(tonn_last_error(), earlier);
    CHECK_EQ(info_of(&older).state, TONN_ARENA_OFFERED);
    CHECK_EQ(info_of(&newer).state, TONN_ARENA_PAUSED);
    CHECK_OK(tonn_free(f.stream, buffer));
    check_wakes_intact(&newer);
}

CASE(budgets, a_resume_in_several_budgets_pauses_only_the_arena_in_its_way)
{
    fixture f = open_target("budget.named=weights=16M,cache=16M");
    model first = load_model(f.device, "weights", 4 * MIB, 1);
    new_buffer_in(first.stream, "cache", 12 * MIB);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    model bystander = load_model(f.device, NULL, 4 * MIB, 2);
    model rival = load_model(f.device, "cache", 12 * MIB, 3);
    CHECK_OK(tonn_arena_offer(bystander.arena));
    CHECK_OK(tonn_arena_offer(rival.arena));
    check_wakes_intact(&first);
    CHECK_EQ(info_of(&bystander).state, TONN_ARENA_OFFERED);
    CHECK_EQ(info_of(&rival).state, TONN_ARENA_PAUSED);
}

CASE(budgets, a_charge_and_a_reservation_get_an_offered_arenas_room)
{
    fixture f = open_target("budget=32M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_offer(first.arena));
    CHECK_OK(tonn_budget_charge(f.device, NULL, 16 * MIB));
    CHECK_OK(tonn_budget_refund(f.device, NULL, 16 * MIB));
    check_wakes_intact(&first);
    CHECK_OK(tonn_arena_offer(first.arena));
    CHECK_OK(reserve(f.device, "cache", 16 * MIB));
    CHECK_OK(reserve(f.device, "cache", 0));
    check_wakes_intact(&first);
    CHECK_EQ(info_of(&first).pause_count, 2);
}

CASE(budgets, a_growing_buffer_counts_in_its_budget_at_its_present_size)
{
    fixture f = open_target("budget.named=cache=16M");
    tonn_buffer buffer = new_growing(f.stream, "cache", 1000);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 6 * MIB + 1));
    CHECK_EQ(budget_info(f.device, "cache").live_bytes, 6 * MIB + 1);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 17 * MIB), TONN_OVER_BUDGET);
    CHECK_SAYS("budget \"cache\"");
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 5));
    CHECK_EQ(budget_info(f.device, "cache").live_bytes, 5);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_EQ(budget_info(f.device, "cache").live_bytes, 0);
}

CASE(budgets, an_empty_growing_buffer_keeps_its_budget_from_removal)
{
    fixture f = open_target("budget.named=cache=16M");
    tonn_buffer buffer = new_growing(f.stream, "cache", 0);
    CHECK_FAILS(tonn_budget_remove(f.device, "cache"), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("empty growing buffer");
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 4 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 0));
    CHECK_FAILS(tonn_budget_remove(f.device, "cache"), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_OK(tonn_budget_remove(f.device, "cache"));
}

CASE(budgets, an_offered_arena_yields_when_the_driver_is_full)
{
    fixture f = open_target("emu.devices=2x64MiB");
    model first = load_model(f.device, NULL, 40 * MIB, 1);
    CHECK_OK(tonn_arena_offer(first.arena));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 65 * MIB, &buffer), TONN_OUT_OF_MEMORY);
    CHECK_EQ(info_of(&first).state, TONN_ARENA_OFFERED);
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 60 * MIB)));
    check_wakes_intact(&first);
}

CASE(budgets, a_refusal_gives_the_reason_why_an_offered_arena_failed_to_pause)
{
    fixture f = open_target("budget=32M;host.headroom=100%");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_offer(first.arena));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 16 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("an offered arena did not yield: cannot pause arena 1");
    CHECK_SAYS("host.headroom");
    check_wakes_intact(&first);
}

CASE(budgets, a_refusal_names_the_offered_arenas_that_could_not_help)
{
    fixture f = open_target("budget=32M;arena.host_limit=1M");
    model first = load_model(f.device, NULL, 24 * MIB, 1);
    CHECK_OK(tonn_arena_offer(first.arena));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 16 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("arena.host_limit");
}

CASE(budgets, a_buffer_that_grows_in_small_steps_seldom_moves_even_near_the_limit)
{
    fixture f = open_target("budget=16M");
    tonn_buffer buffer = new_growing(f.stream, NULL, MIB);
    unsigned move_count = 0;
    for (size_t bytes = MIB; bytes <= 7 * MIB; bytes += 8 * KIB) {
        const void *before = buffer_info(f.context, buffer).pointer;
        CHECK_OK(tonn_buffer_resize(f.stream, buffer, bytes));
        move_count += buffer_info(f.context, buffer).pointer != before;
    }
    CHECK_AT_MOST(move_count, 12);
}

CASE(budgets, a_refused_resume_says_how_much_its_pages_need)
{
    fixture f = open_target("budget=32M");
    NEED(f.device, TONN_CAN_KEEP_ADDRESSES);
    model first = load_model(f.device, NULL, 1000, 1);
    for (int i = 0; i < 9; i++)
        new_growing(first.stream, NULL, 1000);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    new_buffer(f.stream, 16 * MIB);
    CHECK_FAILS(tonn_arena_resume(first.arena, 0), TONN_OVER_BUDGET);
    CHECK_SAYS("which needs 20 MiB");
    CHECK_SAYS("free 4 MiB");
}
