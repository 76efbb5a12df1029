/* Where options come from, and which source wins. */
#include <stdlib.h>

#include "config/loading.h"

LOADING_SUITE(sources);

static void expect_backend(const tonn_options *options, const char *value, const char *origin)
{
    cr_expect_str_eq(tonn_options_text(options, "backend"), value);
    cr_expect_str_eq(origin_of(options, "backend"), origin);
}

Test(sources, each_later_source_wins_and_is_named_as_the_origin)
{
    expect_backend(load(NULL), "auto", "default");
    expect_backend(load("backend=z;backend=a"), "a", "program");
    const char *origin = repeated(use_config("\nbackend = b\n"), ":2", 1);
    expect_backend(load("backend=a"), "b", origin);
    setenv("TONNAGE_OPTIONS", "backend=c", 1);
    expect_backend(load("backend=a"), "c", "TONNAGE_OPTIONS");
    setenv("TONNAGE_BACKEND", "d", 1);
    expect_backend(load("backend=a"), "d", "TONNAGE_BACKEND");
    expect_backend(load_with("backend=a", "backend=e"), "e", "override");
}

Test(sources, a_source_leaves_other_keys_alone)
{
    setenv("TONNAGE_OPTIONS", "fallback=emu", 1);
    const tonn_options *options = load_with("budget=1GiB", "pool.remap=off");
    cr_expect_str_eq(origin_of(options, "budget"), "program");
    cr_expect_str_eq(origin_of(options, "fallback"), "TONNAGE_OPTIONS");
    cr_expect_str_eq(origin_of(options, "emu.check"), "default");
}

Test(sources, with_the_environment_off_no_variable_is_read)
{
    setenv("TONNAGE_CONFIG", "/no/such/file", 1);
    setenv("TONNAGE_OPTIONS", "nonsense", 1);
    setenv("TONNAGE_BACKEND", "d", 1);
    expect_backend(load("environment=off"), "auto", "default");
    expect_backend(load_with("environment=on", "environment=no"), "auto", "default");
}

Test(sources, an_override_can_turn_the_environment_back_on)
{
    setenv("TONNAGE_BACKEND", "d", 1);
    expect_backend(load_with("environment=off", "environment=on"), "d", "TONNAGE_BACKEND");
}

Test(sources, the_environment_cannot_switch_itself_off)
{
    setenv("TONNAGE_OPTIONS", "environment=off", 1);
    EXPECT_REFUSAL(NULL, "TONNAGE_OPTIONS", "only the program");
}

Test(sources, an_empty_variable_counts_as_unset)
{
    setenv("TONNAGE_CONFIG", "", 1);
    setenv("TONNAGE_OPTIONS", "", 1);
    setenv("TONNAGE_BACKEND", " ", 1);
    expect_backend(load("backend=a"), "a", "program");
}

Test(sources, a_bad_value_names_its_origin_even_if_another_would_win)
{
    setenv("TONNAGE_OPTIONS", "budget=lots", 1);
    tonn_options *options = NULL;
    cr_expect_eq(tonn_options_load(NULL, "budget=1GiB", &options), TONN_BAD_CONFIG);
    EXPECT_WORDS("budget=\"lots\" from TONNAGE_OPTIONS");
}

Test(sources, the_backend_variable_holds_no_other_option)
{
    setenv("TONNAGE_BACKEND", "emu;budget=1GiB", 1);
    EXPECT_REFUSAL(NULL, "TONNAGE_BACKEND");
}

Test(sources, a_string_may_be_spaced_quoted_and_in_any_case)
{
    const tonn_options *options = load(" Budget = '6 GiB' \r\n\n;;FALLBACK=\"Emu\";");
    cr_expect_str_eq(tonn_options_text(options, "budget"), "6 GiB");
    cr_expect_str_eq(tonn_options_text(options, "fallback"), "emu");
}

Test(sources, a_string_that_is_not_pairs_is_refused)
{
    EXPECT_REFUSAL("emu", "\"emu\"", "key=value");
    EXPECT_REFUSAL("backend=emu budget=1GiB", "backend=\"emu budget=1GiB\"");
    EXPECT_REFUSAL("backend=emu,budget=1GiB", "\"budget=1GiB\" is not a name");
}

Test(sources, a_string_may_have_one_mebibyte)
{
    load(repeated("", ";", MIB));
    EXPECT_REFUSAL(repeated("", ";", MIB + 1), "limit of 1 MiB");
}
