/* Sizes and switches as people write them. */
#include <locale.h>

#include "support/fixture.h"

static void check_sizes(void)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } rows[] = {{"1GiB", 1 << 30},   {"1GIB", 1 << 30},   {"1gib", 1 << 30},   {"1GB", 1000000000},
                {"1gb", 1000000000}, {"1Gb", 1000000000}, {"0.5GiB", 1 << 29}, {"1 GiB", 1 << 30},
                {"512M", 512 << 20}, {"4096K", 4 << 20},  {"1G", 1 << 30},     {"1.5MB", 1500000},
                {"12.5%", 1 << 29}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("%s", rows[i].text);
        fixture f =
            open_fixture(case_format("backend=emu;emu.devices=4GiB;budget=%s", rows[i].text));
        CHECK_EQ(stats_of(f.device).budget_bytes, rows[i].bytes);
    }
}

CASE(options, sizes_are_bytes_in_any_case_and_binary_unless_they_say_otherwise)
{
    check_sizes();
}

static void restore_locale(void *unused)
{
    (void)unused;
    setlocale(LC_ALL, "C");
}

CASE(options, locale_does_not_change_a_size)
{
    /* This locale has a decimal comma, and its lower case of I is not i. */
    if (!setlocale(LC_ALL, "decimal-comma"))
        FAIL("LOCPATH has no Turkish locale; making it needs localedef and the package locales");
    case_defer(restore_locale, NULL);
    CHECK_TEXT(localeconv()->decimal_point, ",");
    check_sizes();
}

CASE(options, bad_size_is_refused_with_its_key_and_value)
{
    static const char *const keys[] = {"budget", "pool.reserve", "emu.devices"};
    static const char *const values[] = {"-1", "", "101%", "99999999999TiB", "12 parsecs"};
    for (size_t k = 0; k < COUNT(keys); k++) {
        for (size_t v = 0; v < COUNT(values); v++) {
            case_note("%s=%s", keys[k], values[v]);
            check_open_fails(case_format("backend=emu;%s=%s", keys[k], values[v]), TONN_BAD_CONFIG);
            CHECK_SAYS(keys[k]);
            CHECK_SAYS(*values[v] ? values[v] : "\"\"");
        }
    }
}

static void check_switch(const char *word, bool on)
{
    case_note("%s", word);
    fixture f = open_fixture(case_format("backend=emu;pool.remap=%s", word));
    CHECK_EQ(f.info.page_bytes != 0, on);

    case_variable("TONNAGE_OPTIONS", "budget=8M");
    tonn_context *context = open_context(case_format("backend=emu;environment=%s", word));
    CHECK_EQ(stats_of(tonn_device_at(context, 0)).budget_bytes == 8 * MIB, on);
}

CASE(options, switch_that_is_set_is_not_therefore_on)
{
    static const char *const off[] = {"0", "off", "false", "no", "OFF"};
    static const char *const on[] = {"1", "on", "true", "yes", "ON"};
    for (size_t i = 0; i < COUNT(off); i++) {
        check_switch(off[i], false);
        check_switch(on[i], true);
    }
    check_open_fails("backend=emu;pool.remap=of", TONN_BAD_CONFIG);
}
