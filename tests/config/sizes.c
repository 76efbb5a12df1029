/* Sizes as an option reads them. */
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/loading.h"
#include "text/text.h"

LOADING_SUITE(sizes);

static void expect_size(const char *text, uint64_t expected)
{
    char program[128];
    snprintf(program, sizeof program, "budget=%s", text);
    tonn_device_identity device = {.backend = "emu", .total_bytes = 24 * GIB};
    uint64_t bytes = 0;
    cr_assert_eq(tonn_options_amounts(load(program), "budget", &device, 1, &bytes), TONN_OK);
    cr_expect_eq(bytes, expected, "%s gave %" PRIu64, text, bytes);
}

static void expect_units(void)
{
    expect_size("1GiB", GIB);
    expect_size("1GIB", GIB);
    expect_size("1gib", GIB);
    expect_size("1Gi", GIB);
    expect_size("1 GiB", GIB);
    expect_size("1\xC2\xA0GiB", GIB);
    expect_size("1GB", 1000000000);
    expect_size("1gb", 1000000000);
    expect_size("1Gb", 1000000000);
    expect_size("0.5GiB", GIB / 2);
    expect_size("512M", 512 * MIB);
    expect_size("3k", 3072);
    expect_size("3kB", 3000);
    expect_size("2T", 2048 * GIB);
    expect_size("4096", 4096);
    expect_size("4096 bytes", 4096);
    expect_size("0", 0);
}

Test(sizes, units_are_binary_unless_they_end_in_a_plain_b)
{
    expect_units();
}

Test(sizes, the_locale_changes_nothing)
{
    setenv("LOCPATH", LOCALES, 1);
    cr_assert(setlocale(LC_ALL, "decimal-comma"),
              "localedef could not build tr_TR; install the package locales and configure again");
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    expect_units();
    EXPECT_REFUSAL("budget=0,5GiB", "ambiguous");
    cr_expect(tonn_options_is(load("ENVIRONMENT=OFF"), "environment", "off"));
    cr_expect_str_eq(TONN_SIZE(GIB + GIB / 4), "1.25 GiB");
    setlocale(LC_ALL, "C");
}

Test(sizes, fractions_are_exact_and_round_down)
{
    expect_size("4.35GB", 4350000000); /* a double falls just short of this */
    expect_size(".25K", 256);
    expect_size("0.1GiB", 107374182);
    expect_size("0.99999999999999999999999999999TiB", 1024 * GIB - 1);
    expect_size("9223372036854775807", INT64_MAX);
}

Test(sizes, a_percentage_is_of_the_total)
{
    expect_size("50%", 12 * GIB);
    expect_size("12.5 %", 3 * GIB);
    expect_size("100%", 24 * GIB);
    expect_size("0%", 0);
}

Test(sizes, a_bad_size_is_refused_with_key_value_and_cause)
{
    static const char *const cases[][2] = {
        {"-1", "negative"},
        {"", "empty"},
        {"101%", "more than 100%"},
        {"100.01%", "more than 100%"},
        {"99999999999TiB", "too large"},
        {"8388608TiB", "too large"},
        {"9223372036854775808", "too large"},
        {"18446744073709551617", "too large"},
        {"12 parsecs", "unit"},
        {"1Gbit", "unit"},
        {"1e9", "unit"},
        {"0x10", "unit"},
        {"1 000MB", "unit"},
        {"1.2.3GiB", "unit"},
        {"GiB", "number"},
        {".", "number"},
        {"0.8", "fraction of a byte"},
    };
    for (size_t i = 0; i < TONN_COUNT_OF(cases); i++) {
        char program[64];
        char named[64];
        snprintf(program, sizeof program, "budget=%s", cases[i][0]);
        snprintf(named, sizeof named, "budget=\"%s\"", cases[i][0]);
        EXPECT_REFUSAL(program, named, cases[i][1]);
    }
}

Test(sizes, a_comma_that_may_be_part_of_a_number_is_called_ambiguous)
{
    static const char *const programs[] = {
        "budget=1,5GiB",      "budget=1,000MB",        "budget=1,000,000",
        "budget=1024,5MiB",   "budget=12,5%",          "budget=emu:0=1,5GiB",
        "emu.devices=1,5GiB", "emu.devices=2x1,000MB", "pool.reserve=0,5GiB",
    };
    for (size_t i = 0; i < TONN_COUNT_OF(programs); i++)
        EXPECT_REFUSAL(programs[i], "ambiguous");
    load("budget=4096,8192");
    load("budget=0, 5GiB");
    load("budget=0=4096,1=8192");
}
