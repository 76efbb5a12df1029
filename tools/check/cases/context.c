/* Opening and closing, and what a context says about its backends and options. */
#include <string.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

static tonn_option_info option_named(const tonn_context *context, const char *key)
{
    for (size_t i = 0; i < tonn_option_count(); i++) {
        tonn_option_info info = {.struct_size = sizeof info};
        CHECK_OK(tonn_option_describe(context, i, &info));
        if (strcmp(info.key, key) == 0)
            return info;
    }
    FAIL("there is no option %s", key);
}

CASE(context, library_has_the_version_of_its_headers)
{
    CHECK_TEXT(tonn_version(), TONN_VERSION);
}

CASE(context, every_status_has_a_name_of_its_own)
{
    CHECK_TEXT(tonn_status_name(TONN_OK), "TONN_OK");
    CHECK_TEXT(tonn_status_name(TONN_OVER_BUDGET), "TONN_OVER_BUDGET");
    CHECK_TEXT(tonn_status_name(TONN_RACE), "TONN_RACE");
    CHECK(tonn_status_name((tonn_status)-1) != NULL);
    for (tonn_status a = TONN_OK; a <= TONN_PAUSED + 1; a++)
        for (tonn_status b = TONN_OK; b < a; b++)
            CHECK(strcmp(tonn_status_name(a), tonn_status_name(b)) != 0);
}

FIXTURE_CASE(context, backend_of_a_device_is_listed_as_in_use)
{
    size_t matches = 0;
    for (size_t i = 0; i < tonn_backend_count(f.context); i++) {
        tonn_backend_info backend = {.struct_size = sizeof backend};
        CHECK_OK(tonn_backend_describe(f.context, i, &backend));
        CHECK_EQ(backend.available, backend.reason == NULL);
        if (strcmp(backend.name, f.info.backend) == 0) {
            matches++;
            CHECK(backend.available);
            CHECK_CONTAINS(backend.path, case_format("tonnage-%s", backend.name));
        }
    }
    CHECK_EQ(matches, 1);
}

CASE(context, option_reports_its_value_and_origin)
{
    fixture f = open_target("budget=32MiB");
    CHECK_TEXT(option_named(f.context, "budget").value, "32MiB");
    CHECK_TEXT(option_named(f.context, "budget").origin, "program");
    CHECK_TEXT(option_named(f.context, "fallback").origin, "default");
    CHECK_TEXT(option_named(NULL, "backend").value, "auto");
}

CASE(context, overrides_win_over_the_programs_options)
{
    tonn_open_options options = {.struct_size = sizeof options,
                                 .options = isolated_options("budget=32MiB"),
                                 .overrides = "budget=16MiB"};
    tonn_context *context;
    CHECK_OK(tonn_open_with(&options, &context));
    CHECK_EQ(stats_of(tonn_device_at(context, 0)).budget_bytes, 16 * MIB);
    CHECK_TEXT(option_named(context, "budget").origin, "override");
    CHECK_OK(tonn_close(context));
}

CASE(context, close_waits_for_queued_work_and_frees_what_is_left)
{
    fixture other = open_target("");
    NEED(other.device, TONN_CAN_DEFER);
    tonn_context *context;
    CHECK_OK(tonn_open(isolated_options(""), &context));
    tonn_device *device = tonn_device_at(context, 0);
    tonn_stream *stream = new_stream(device);
    tonn_buffer buffer = new_painted_buffer(stream, 64 * KIB, 1);
    new_dedicated_buffer(stream, KIB);
    new_host_memory(device, KIB);
    unsigned char *seen = new_pinned(other.stream, 64 * KIB); /* to outlive the close */

    hold *held = hold_stream(stream);
    CHECK_OK(tonn_read_async(stream, seen, buffer, 0, 64 * KIB));
    new_event(stream);
    hold_release_soon(held);
    CHECK_OK(tonn_close(context));
    CHECK(hold_has_ended(held));
    check_pattern(seen, 64 * KIB, 1);
}

CASE(context, two_contexts_keep_separate_budgets_and_data)
{
    fixture a = open_target("budget=8MiB"), b = open_target("budget=8MiB");
    tonn_buffer in_a = new_painted_buffer(a.stream, 8 * MIB, 1);
    CHECK_EQ(stats_of(b.device).reserved_bytes, 0);
    tonn_buffer in_b = new_painted_buffer(b.stream, 8 * MIB, 2);
    check_painted(a.stream, in_a, 8 * MIB, 1);
    check_painted(b.stream, in_b, 8 * MIB, 2);
}

CASE(context, success_leaves_the_last_error_alone)
{
    fixture f = open_target("budget=8MiB");
    CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 4 * MIB)));
    CHECK_FAILS(tonn_stream_sync(NULL), TONN_INVALID_ARGUMENT);
    const char *before = case_format("%s", tonn_last_error());
    /* This one succeeds only after the pool has met its limit and recovered. */
    new_buffer(f.stream, 8 * MIB);
    CHECK_TEXT(tonn_last_error(), before);
}
