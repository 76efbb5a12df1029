/* A plugin's own option keys. The plugin is the shim, loaded from a folder under the name card. */
#include <string.h>

#include "support/fixture.h"
#include "support/plugin_folder.h"

static tonn_status check_cache(const tonn_backend_host *host, const char *value)
{
    uint64_t bytes;
    tonn_status status = host->parse_size(value, &bytes);
    if (status == TONN_OK && bytes % 4096)
        return host->fail(TONN_BAD_CONFIG, "it is not a multiple of 4 KiB");
    return status;
}

static const tonn_backend_option card_options[] = {
    {"card.cache", "1MiB", "a size, or off", "The size of the cache.", "off", check_cache},
    {"card.turbo", "auto", "auto|on|off", "Whether to overclock.", "auto|on|off", NULL},
    {"card.label", NULL, "any text", "What to call the card.", NULL, NULL},
};

static tonn_status (*shim_open)(const tonn_backend_host *, tonn_driver **, size_t *);
static const char *seen_at_open;

static tonn_status open_card(const tonn_backend_host *host, tonn_driver **out, size_t *count)
{
    uint32_t rank;
    const char *origin = host->option_origin(host, "card.cache", &rank);
    seen_at_open =
        case_format("%s from %s (%u), %s, \"%s\"", host->option(host, "card.cache"), origin, rank,
                    host->option(host, "card.turbo"), host->option(host, "card.label"));
    return shim_open(host, out, count);
}

static tonn_backend *install_card(void)
{
    const char *folder = new_folder();
    case_variable("TONNAGE_BACKEND_PATH", folder);
    tonn_backend *table = &install_shim(folder, "card")->table;
    shim_open = table->open;
    table->open = open_card;
    table->options = card_options;
    table->option_size = sizeof *card_options;
    table->option_count = COUNT(card_options);
    return table;
}

static tonn_option_info option_at(const tonn_context *context, size_t index)
{
    tonn_option_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_option_describe(context, index, &info));
    return info;
}

static void check_refused(const char *options, const char *message)
{
    case_note("%s", options);
    check_open_fails(case_format("environment=on;%s", options), TONN_BAD_CONFIG);
    CHECK_SAYS(message);
}

CASE(plugin_options, open_sees_the_defaults_and_then_the_source_that_wins)
{
    install_card();
    open_context("backend=card");
    CHECK_TEXT(seen_at_open, "1MiB from default (0), auto, \"\"");
    case_variable("TONNAGE_OPTIONS", "CARD.cache = '8 KiB'");
    open_context("backend=auto;card.cache=off;card.turbo=Yes;card.label=My Card");
    CHECK_TEXT(seen_at_open, "8 KiB from TONNAGE_OPTIONS (2), on, \"My Card\"");
}

CASE(plugin_options, bad_value_is_refused_with_its_origin_even_if_the_backend_is_unused)
{
    install_card();
    check_refused("backend=emu;card.cache=100;card.cache=off",
                  "cannot use card.cache=\"100\" from the program's options: it is not a multiple "
                  "of 4 KiB (card.cache takes a size, or off)");
    check_refused("backend=card;card.cache=-1", "\"-1\" is negative");
    check_refused("backend=card;card.turbo=max", "none of the choices");
    CHECK(seen_at_open == NULL);
}

CASE(plugin_options, mistyped_key_is_refused_with_the_nearest)
{
    install_card();
    check_refused("backend=emu;card.cahce=off", "did you mean card.cache?");
    check_refused("backend=card;crad.cache=off", "did you mean card.cache?");
    check_refused("backend=card;emu.sede=1", "did you mean emu.seed?");
    check_refused("backend=card;absent.cache=off", "unknown option \"absent.cache\"");
}

CASE(plugin_options, keys_of_a_plugin_that_does_not_load_are_ignored)
{
    install_card()->abi_version = 0;
    open_context("backend=emu;card.cache=100");
    check_open_fails("environment=on;backend=card;card.cache=100", TONN_UNAVAILABLE);
    CHECK_SAYS("ABI");
    check_open_fails("backend=absent;absent.cache=100", TONN_UNAVAILABLE);
}

CASE(plugin_options, context_lists_them_after_the_options_that_always_exist)
{
    install_card();
    tonn_context *context = open_context("backend=card;card.turbo=0;emu.seed=7");
    size_t count = tonn_option_count();
    CHECK_EQ(tonn_context_option_count(NULL), count);
    CHECK_EQ(tonn_context_option_count(context), count + COUNT(card_options));
    bool has_seed = false;
    for (size_t i = 0; i < count; i++) {
        tonn_option_info initial = option_at(NULL, i), current = option_at(context, i);
        CHECK_TEXT(current.key, initial.key);
        has_seed |= !strcmp(initial.key, "emu.seed") && !strcmp(initial.value, "0") &&
                    !strcmp(current.value, "7");
    }
    CHECK(has_seed);
    tonn_option_info turbo = option_at(context, count + 1);
    CHECK_TEXT(case_format("%s=%s %s: %s", turbo.key, turbo.value, turbo.origin, turbo.help),
               "card.turbo=off program: Whether to overclock.");
    CHECK_FAILS(tonn_option_describe(NULL, count, &turbo), TONN_INVALID_ARGUMENT);
}

CASE(plugin_options, table_from_a_newer_header_is_read_by_its_own_size)
{
    static struct {
        tonn_backend_option option;
        const char *added_later;
    } longer[COUNT(card_options)];
    for (size_t i = 0; i < COUNT(longer); i++)
        longer[i].option = card_options[i];
    tonn_backend *table = install_card();
    table->options = &longer[0].option;
    table->option_size = sizeof *longer;
    open_context("backend=card;card.label=x");
    CHECK_TEXT(seen_at_open, "1MiB from default (0), auto, \"x\"");
}

CASE(plugin_options, table_without_option_size_is_refused)
{
    install_card()->option_size = 0;
    check_open_fails("environment=on;backend=card", TONN_UNAVAILABLE);
    CHECK_SAYS("option_size");
}

CASE(plugin_options, profile_replaces_only_the_sizes_of_an_earlier_source)
{
    check_refused("backend=emu;emu.profile=rig.ini;emu.devices=8GiB",
                  "the profile gives the devices");
    case_variable("TONNAGE_OPTIONS", "emu.devices=8GiB");
    check_refused("backend=emu;emu.profile=rig.ini", "emu.devices from TONNAGE_OPTIONS");
    case_variable("TONNAGE_OPTIONS", "emu.profile=/absent/rig.ini");
    check_refused("backend=emu;emu.devices=8GiB", "rig.ini: cannot read it");
}

CASE(plugin_options, emulated_devices_repeat_their_sizes)
{
    static const uint64_t sizes[] = {24 * GIB, 8 * GIB, 8 * GIB, 1000000000, 1000000000};
    tonn_context *context = open_context("backend=emu;emu.devices=24GiB, 2x8GiB,2 X 1GB");
    CHECK_EQ(tonn_device_count(context), COUNT(sizes));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        tonn_device_info info = {.struct_size = sizeof info};
        CHECK_OK(tonn_device_describe(tonn_device_at(context, i), &info));
        CHECK_EQ(info.total_bytes, sizes[i]);
    }
}

static void ignore_holder(const tonn_holder_info *holder, void *user_data)
{
    (void)holder;
    (void)user_data;
}

CASE(plugin_options, listing_holders_checks_the_keys_too)
{
    const char *folder = case_format("budget.shared_folder=%s", new_folder());
    tonn_open_options options = {sizeof options, .options = folder, .overrides = "emu.seed=1"};
    CHECK_OK(tonn_holders_visit(&options, ignore_holder, NULL));
    options.overrides = "budgte.shared=team";
    CHECK_FAILS(tonn_holders_visit(&options, ignore_holder, NULL), TONN_BAD_CONFIG);
    CHECK_SAYS("did you mean budget.shared?");
}
