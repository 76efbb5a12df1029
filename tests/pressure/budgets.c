/* Named budgets, reservations and charges. */
#include <string.h>

#include "pressure/pressure.h"
#include "support/hold.h"
#include "support/plugin_folder.h"

CASE(budgets, refusal_names_the_budget_that_refused)
{
    fixture f = open_target("budget=64M;budget.named=model=32M,model/cache=24M,model/weights=24M");
    tonn_buffer buffer;
    new_buffer_in(f.stream, "model/cache", 20 * MIB);
    CHECK_FAILS(alloc_in(f.stream, "model/cache", 6 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("budget \"model/cache\" holds 20 MiB of 24 MiB; free 2 MiB");
    CHECK_FAILS(alloc_in(f.stream, "Model/Weights", 16 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("budget \"model\" holds 20 MiB of 32 MiB; free 4 MiB");
    new_buffer(f.stream, 40 * MIB);
    CHECK_FAILS(alloc_in(f.stream, "model/weights", 6 * MIB, 0, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("of its budget of 64 MiB");
    CHECK_EQ(budget_info(f.device, "model").refusal_count, 1);
    CHECK_EQ(budget_info(f.device, "model/weights").refusal_count, 0);
    CHECK_EQ(budget_info(f.device, "model/weights").remaining_bytes, 4 * MIB);
}

CASE(budgets, lowered_limit_stops_the_cached_path_and_frees_nothing)
{
    fixture f = open_target("budget.named=outer/inner=1M");
    CHECK_OK(tonn_stream_set_budget(f.stream, "outer/inner"));
    new_buffer(f.stream, KIB);
    for (int i = 0; i < 3; i++)
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, KIB)));
    CHECK_OK(tonn_budget_set(f.device, "outer", 1));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, KIB, &buffer), TONN_OVER_BUDGET);
    tonn_budget_info outer = budget_info(f.device, "outer");
    CHECK(outer.live_bytes == KIB && outer.peak_live_bytes == 2 * KIB);
    CHECK(outer.allocation_count == 4 && outer.remaining_bytes == 0);
    CHECK_OK(tonn_device_reset_peaks(f.device));
    CHECK_EQ(budget_info(f.device, "outer").peak_live_bytes, KIB);
    CHECK_OK(tonn_stream_set_budget(f.stream, NULL));
    new_buffer(f.stream, KIB);
    CHECK_EQ(budget_info(f.device, "outer").live_bytes, KIB);
}

CASE(budgets, buffer_leaves_its_budget_however_it_is_used_and_freed)
{
    fixture f = open_target("budget.named=all=50%");
    tonn_stream *other = new_stream(f.device), *far = default_stream(second_device(&f));
    tonn_stream *freers[] = {f.stream, other, far};
    for (unsigned way = 0; way < 24; way++) {
        tonn_alloc_options options = {.struct_size = sizeof options,
                                      .budget = "all",
                                      .label = way & 1 ? "labelled" : NULL,
                                      .dedicated = way & 2};
        tonn_buffer buffer;
        CHECK_OK(tonn_alloc_with(f.stream, way & 4 ? 5 * MIB : 300, &options, &buffer));
        CHECK_OK(tonn_stream_wait(other, f.stream));
        CHECK_OK(tonn_buffer_use(freers[way / 8 % 2], buffer));
        CHECK_OK(tonn_free(freers[way / 8], buffer));
        CHECK_EQ(budget_info(f.device, "all").live_bytes, 0);
    }
    CHECK_EQ(budget_info(f.device, "all").limit_bytes, f.info.total_bytes / 2);
}

CASE(budgets, only_an_empty_one_can_be_removed)
{
    fixture f = open_target("budget=8M;budget.named=a/b=4M");
    CHECK_OK(tonn_stream_set_budget(f.stream, "a/b"));
    CHECK_OK(reserve(f.device, "a/b", 4 * MIB));
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    CHECK_FAILS(tonn_budget_remove(f.device, "a/b"), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_FAILS(tonn_budget_remove(f.device, "a"), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_budget_remove(f.device, "a/b"));
    new_buffer(f.stream, 8 * MIB);
    tonn_budget_info info = {.struct_size = sizeof info};
    CHECK_EQ(tonn_budget_count(f.device), 1);
    CHECK_OK(tonn_budget_describe_at(f.device, 0, &info));
    CHECK_TEXT(info.name, "a");
    CHECK(info.live_bytes == 0 && info.allocation_count == 1);
    CHECK_FAILS(tonn_budget_describe_at(f.device, 1, &info), TONN_INVALID_ARGUMENT);
}

CASE(budgets, bad_names_are_refused_in_code_and_in_options)
{
    char *longest = case_memory(257);
    memset(longest, 'x', 256);
    const char *bad[] = {"",    "/a", "a/",    "a//b",
                         "a b", "\"", longest, "1/2/3/4/5/6/7/8/9/a/b/c/d/e/f/g/h"};
    fixture f = open_target("");
    for (size_t i = 0; i < COUNT(bad); i++) {
        case_note("\"%s\"", bad[i]);
        CHECK_FAILS(tonn_budget_set(f.device, bad[i], 1), TONN_INVALID_ARGUMENT);
        CHECK_FAILS(reserve(f.device, bad[i], 1), TONN_INVALID_ARGUMENT);
        CHECK_FAILS(tonn_stream_set_budget(f.stream, bad[i]), TONN_INVALID_ARGUMENT);
        check_open_fails(case_format("budget.named=%s=1M", bad[i]), TONN_BAD_CONFIG);
    }
    check_open_fails("budget.named=a", TONN_BAD_CONFIG);
    check_open_fails("budget.named=a=lots", TONN_BAD_CONFIG);
    check_open_fails("budget.named=a=1M,A=2M", TONN_BAD_CONFIG);
    CHECK_FAILS(tonn_budget_set(f.device, NULL, 1), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_budget_set(NULL, "a", 1), TONN_INVALID_ARGUMENT);
    CHECK_EQ(tonn_budget_count(f.device), 0);
    CHECK_OK(tonn_budget_set(f.device, longest + 1, 1));
    CHECK_TEXT(budget_info(f.device, longest + 1).name, longest + 1);
}

CASE(reservations, admitted_job_cannot_be_starved_even_from_the_cache)
{
    fixture f = open_target("budget=64M");
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 64 * MIB)));
    CHECK_OK(reserve(f.device, "job", 24 * MIB));
    tonn_buffer buffer;
    CHECK_FAILS(tonn_alloc(f.stream, 64 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("24 MiB is set aside");
    new_buffer(f.stream, 40 * MIB);
    CHECK_FAILS(tonn_alloc(f.stream, 1, &buffer), TONN_OVER_BUDGET);
    CHECK_OK(tonn_free(f.stream, new_buffer_in(f.stream, "job", 24 * MIB)));
    CHECK_EQ(stats_of(f.device).set_aside_bytes, 24 * MIB);
    CHECK_OK(reserve(f.device, "job", 0));
    new_buffer(f.stream, 24 * MIB);
}

CASE(reservations, failure_on_one_device_changes_none)
{
    fixture f = open_target("budget=64M,32M");
    tonn_device *second = second_device(&f);
    tonn_reservation parts[] = {{f.device, 48 * MIB}, {second, 48 * MIB}};
    CHECK_FAILS(tonn_budget_reserve("jobs/one", parts, 2), TONN_OVER_BUDGET);
    CHECK_SAYS("device 1");
    CHECK_EQ(tonn_budget_count(f.device) + tonn_budget_count(second), 0);
    parts[1].bytes = 32 * MIB;
    CHECK_OK(tonn_budget_reserve("jobs/one", parts, 2));
    parts[0].bytes = MIB;
    parts[1].bytes = 33 * MIB;
    CHECK_FAILS(tonn_budget_reserve("jobs/one", parts, 2), TONN_OVER_BUDGET);
    CHECK_EQ(stats_of(f.device).set_aside_bytes, 48 * MIB);
    parts[1].device = f.device;
    CHECK_FAILS(tonn_budget_reserve("jobs/one", parts, 2), TONN_INVALID_ARGUMENT);
}

CASE(charges, memory_from_elsewhere_takes_the_place_of_cache)
{
    fixture f = open_target("budget=64M;budget.named=library=48M");
    tonn_buffer pending = new_buffer(f.stream, 64 * MIB), buffer;
    hold_release_soon(hold_stream(f.stream));
    CHECK_OK(tonn_free(f.stream, pending));
    CHECK_OK(tonn_budget_charge(f.device, "library", 40 * MIB));
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, 24 * MIB);
    CHECK_FAILS(tonn_alloc(f.stream, 26 * MIB, &buffer), TONN_OVER_BUDGET);
    CHECK_SAYS("40 MiB is charged");
    CHECK_FAILS(tonn_budget_charge(f.device, "library", 10 * MIB), TONN_OVER_BUDGET);
    CHECK_SAYS("budget \"library\"");
    CHECK_FAILS(tonn_budget_refund(f.device, NULL, 1), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_budget_charge(f.device, NULL, UINT64_MAX), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_budget_refund(f.device, "library", 40 * MIB));
    new_buffer(f.stream, 64 * MIB);
}

CASE(charges, refused_when_live_buffers_pin_the_room)
{
    fixture f = open_target("budget=8M;pool.reserve=8M");
    new_buffer(f.stream, 1);
    CHECK_FAILS(tonn_budget_charge(f.device, NULL, 7 * MIB), TONN_OVER_BUDGET);
    CHECK_EQ(stats_of(f.device).charged_bytes, 0);
}

static struct {
    tonn_status (*unmap)(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                         size_t count);
    const fixture *f; /* until the first unmapping */
} rival;

/* Does what another thread might, while a charge's trim is in the driver. */
static tonn_status refund_and_allocate(tonn_driver_device *device, tonn_driver_memory range,
                                       uint64_t offset, size_t count)
{
    const fixture *f = rival.f;
    rival.f = NULL;
    if (f) {
        CHECK_OK(tonn_budget_refund(f->device, NULL, 32 * MIB));
        new_buffer(f->stream, 16 * MIB);
    }
    return rival.unmap(device, range, offset, count);
}

CASE(charges, refund_during_their_trim_counts)
{
    const char *folder = new_folder();
    shim *card = install_shim(folder, "card");
    rival.unmap = card->table.pages_unmap;
    card->table.pages_unmap = refund_and_allocate;
    fixture f = open_fixture(case_format("backend=card;backend.path=%s;budget=64M", folder));
    CHECK_OK(tonn_budget_charge(f.device, NULL, 32 * MIB));
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 32 * MIB)));
    rival.f = &f;
    CHECK_OK(tonn_budget_charge(f.device, NULL, 24 * MIB));
    CHECK_EQ(stats_of(f.device).live_bytes, 16 * MIB);
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, 40 * MIB);
}

CASE(reservations, rounding_of_small_buffers_does_not_come_out_of_one)
{
    fixture f = open_target("budget=8M");
    tonn_buffer buffer;
    for (int i = 0; i < 1000; i++)
        new_buffer(f.stream, 1);
    CHECK_FAILS(reserve(f.device, "job", 8 * MIB - 1000), TONN_OVER_BUDGET);
    CHECK_OK(reserve(f.device, "job", 4 * MIB));
    while (tonn_alloc(f.stream, 300, &buffer) == TONN_OK)
        continue;
    CHECK_EQ(stats_of(f.device).live_bytes, 1000 + (4 * MIB - 256 * 1000) / 512 * 300);
    new_buffer_in(f.stream, "job", 4 * MIB);
}

CASE(reservations, link_can_be_proved_though_the_whole_budget_is_set_aside)
{
    fixture f = open_target("budget=8M");
    CHECK_OK(reserve(f.device, "job", 8 * MIB));
    CHECK_OK(tonn_peer_enable(f.device, second_device(&f)));
}
