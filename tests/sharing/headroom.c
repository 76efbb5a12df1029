/* Budgets of what is free, on a scripted driver. */
#include "support/fixture.h"
#include "support/plugin_folder.h"
#include "support/target.h"

static shim *script;
static tonn_backend driver;
static const char *plugins;

static void new_driver(uint64_t total_bytes, uint64_t free_bytes)
{
    plugins = new_folder();
    script = install_shim(plugins, "shim");
    script->total_bytes = total_bytes;
    script->foreign_bytes = total_bytes - free_bytes;
    driver = script->table;
}

static tonn_device *open_with(const char *budget)
{
    return tonn_device_at(
        open_context(case_format("environment=off;%s;backend=shim;backend.path=%s;budget=%s",
                                 target_options(), plugins, budget)),
        0);
}

CASE(headroom, budget_is_what_was_free_less_the_amount_and_then_stays)
{
    static const struct {
        const char *budget;
        uint64_t bytes;
    } budgets[] = {{"free", 96 * MIB}, {"free-32MiB", 64 * MIB}, {"0 = FREE - 25%", 32 * MIB}};
    for (size_t i = 0; i < COUNT(budgets); i++) {
        case_note("%s", budgets[i].budget);
        new_driver(256 * MIB, 96 * MIB);
        tonn_device *device = open_with(budgets[i].budget);
        CHECK_EQ(script->opened_device_count, 0);
        script->foreign_bytes = 0;
        tonn_buffer more;
        new_buffer(default_stream(device), budgets[i].bytes);
        CHECK_FAILS(tonn_alloc(default_stream(device), 1, &more), TONN_OVER_BUDGET);
        CHECK_EQ(stats_of(device).budget_bytes, budgets[i].bytes);
    }
}

CASE(headroom, more_than_is_free_gives_a_budget_of_zero_and_a_clear_refusal)
{
    static const char *const budgets[] = {"free-9223372036854775807", "free-2GiB"};
    for (size_t i = 0; i < COUNT(budgets); i++) {
        new_driver(4 * GIB, GIB);
        tonn_device *device = open_with(budgets[i]);
        tonn_buffer buffer;
        CHECK_EQ(stats_of(device).budget_bytes, 0);
        CHECK_FAILS(tonn_alloc(default_stream(device), 1, &buffer), TONN_OVER_BUDGET);
    }
    CHECK_SAYS("budget of 0 bytes (1 GiB was free, less a headroom of 2 GiB)");
}

static tonn_status report_once_open(tonn_driver *of, size_t ordinal, uint64_t *out)
{
    return script->opened_device_count ? driver.device_free_bytes(of, ordinal, out)
                                       : TONN_UNSUPPORTED;
}

CASE(headroom, driver_that_needs_a_context_is_asked_at_the_first_use)
{
    for (int charges = 0; charges < 2; charges++) {
        new_driver(256 * MIB, 96 * MIB);
        script->table.device_free_bytes = report_once_open;
        tonn_device *device = open_with("free-32MiB");
        CHECK_EQ(stats_of(device).budget_bytes, 224 * MIB);
        CHECK_EQ(script->opened_device_count, 0);
        tonn_buffer buffer;
        CHECK_FAILS(charges ? tonn_budget_charge(device, NULL, 65 * MIB)
                            : tonn_alloc(default_stream(device), 65 * MIB, &buffer),
                    TONN_OVER_BUDGET);
        CHECK_SAYS("budget of 64 MiB (96 MiB was free");
        new_buffer(default_stream(device), 64 * MIB);
    }
}

CASE(headroom, driver_that_never_reports_is_refused_and_not_guessed_at)
{
    new_driver(256 * MIB, 96 * MIB);
    script->table.device_free_bytes = NULL;
    tonn_device *device = open_with("free-32MiB");
    tonn_stream *stream;
    for (int tries = 0; tries < 2; tries++) {
        CHECK_FAILS(tonn_device_stream(device, &stream), TONN_UNSUPPORTED);
        CHECK_SAYS("does not tell free memory");
    }
}
