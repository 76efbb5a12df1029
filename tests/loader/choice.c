/* Which devices a context lists, and in what order. These cases need a machine on which no real
 * driver is visible. */

#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

#define ADDRESS "0000:3b:00.0"
#define OTHER_ADDRESS "0000:5e:00.0"

static tonn_context *open_in(const char *folder, const char *options)
{
    return open_context(case_format("environment=off;backend.path=%s;%s", folder, options));
}

/* Such as "card:1,emu:0". */
static const char *listing(tonn_context *context)
{
    const char *text = "";
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        tonn_device_info info = device_info(tonn_device_at(context, i));
        CHECK_EQ(info.index, i);
        text = case_format("%s%s%s:%u", text, i ? "," : "", info.backend, info.native_ordinal);
    }
    return text;
}

static shim *install_with(const char *folder, const char *backend, uint64_t flags, size_t count)
{
    shim *plugin = install_shim(folder, backend);
    plugin->table.flags = flags;
    plugin->device_count = count;
    return plugin;
}

CASE(choice, auto_takes_every_real_backend_and_no_emulated_one)
{
    const char *folder = new_folder();
    install_with(folder, "beta", 0, 1);
    install_with(folder, "alpha", 0, 2);
    install_with(folder, "pretend", TONN_BACKEND_EMULATED, 1);
    tonn_context *context = open_in(folder, "");
    CHECK_TEXT(listing(context), "alpha:0,alpha:1,beta:0");
    CHECK(!backend_named(context, "pretend").available && !backend_named(context, "emu").available);
    CHECK_TEXT(listing(open_in(folder, "backend=pretend")), "pretend:0");
}

CASE(choice, named_backends_come_in_the_order_given)
{
    const char *folder = new_folder();
    install_with(folder, "alpha", 0, 2);
    install_with(folder, "beta", 0, 1);
    install_with(folder, "unasked", 0, 1);
    CHECK_TEXT(listing(open_in(folder, "backend=beta,emu,alpha")), "beta:0,emu:0,alpha:0,alpha:1");
}

CASE(choice, one_named_backend_that_is_absent_fails_the_open)
{
    const char *folder = new_folder();
    install_shim(folder, "card")->absent_reason = "no card is plugged in";
    check_open_fails(case_format("backend=emu,card;backend.path=%s", folder), TONN_UNAVAILABLE);
    CHECK_SAYS("no card is plugged in");
}

CASE(choice, auto_lists_a_device_seen_twice_once_through_its_own_api)
{
    static const struct {
        shim_device native, portable;
    } sightings[] = {
        {{.uuid_byte = 7}, {.uuid_byte = 7}},
        {{.pci_address = ADDRESS}, {.pci_address = ADDRESS}},
        {{.pci_address = ADDRESS, .uuid_byte = 7}, {.pci_address = ADDRESS}},
        {{.pci_address = ADDRESS, .uuid_byte = 7}, {.uuid_byte = 7}},
    };
    /* On either side of "native" in the alphabet. */
    static const char *const portable_names[] = {"generic", "portable"};
    static const char *const expected[] = {"generic:1,native:0", "native:0,portable:1"};
    for (size_t i = 0; i < 2 * COUNT(sightings); i++) {
        const char *folder = new_folder(), *name = portable_names[i % 2];
        case_note("sighting %zu through %s", i / 2, name);
        install_with(folder, "native", 0, 1)->devices[0] = sightings[i / 2].native;
        shim *portable = install_with(folder, name, TONN_BACKEND_PORTABLE, 2);
        portable->devices[0] = sightings[i / 2].portable;
        portable->devices[1] = (shim_device){.pci_address = OTHER_ADDRESS, .uuid_byte = 8};
        CHECK_TEXT(listing(open_in(folder, "")), expected[i % 2]);
    }
}

CASE(choice, named_backends_both_list_a_device_that_they_share)
{
    const char *folder = new_folder();
    install_with(folder, "native", 0, 1)->devices[0].uuid_byte = 7;
    install_with(folder, "portable", TONN_BACKEND_PORTABLE, 1)->devices[0].uuid_byte = 7;
    CHECK_TEXT(listing(open_in(folder, "backend=portable,native")), "portable:0,native:0");
}

CASE(choice, devices_with_no_address_and_a_zero_uuid_are_not_taken_for_each_other)
{
    const char *folder = new_folder();
    install_with(folder, "native", 0, 1);
    install_with(folder, "portable", TONN_BACKEND_PORTABLE, 1);
    CHECK_TEXT(listing(open_in(folder, "")), "native:0,portable:0");
}

CASE(choice, partitions_that_share_an_address_in_one_backend_are_all_listed)
{
    for (uint64_t flags = 0; flags <= TONN_BACKEND_PORTABLE; flags += TONN_BACKEND_PORTABLE) {
        const char *folder = new_folder();
        shim *plugin = install_with(folder, "card", flags, 2);
        plugin->devices[0] = (shim_device){.pci_address = ADDRESS, .uuid_byte = 7};
        plugin->devices[1] = plugin->devices[0];
        CHECK_TEXT(listing(open_in(folder, "")), "card:0,card:1");
    }
}

CASE(choice, auto_takes_cpu_devices_only_when_there_is_no_other)
{
    static const struct {
        uint32_t second_type;
        bool has_native;
        const char *options, *expected;
    } rows[] = {
        {TONN_DEVICE_CPU, false, "", "portable:0,portable:1"},
        {TONN_DEVICE_CPU, false, "fallback=emu", "portable:0,portable:1"},
        {TONN_DEVICE_GPU, false, "", "portable:1"},
        {TONN_DEVICE_ACCELERATOR, false, "", "portable:1"},
        {TONN_DEVICE_CPU, true, "", "native:0"},
        {TONN_DEVICE_GPU, false, "backend=portable", "portable:0,portable:1"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("row %zu", i);
        const char *folder = new_folder();
        shim *portable = install_with(folder, "portable", TONN_BACKEND_PORTABLE, 2);
        portable->devices[0].type = TONN_DEVICE_CPU;
        portable->devices[1].type = rows[i].second_type;
        if (rows[i].has_native)
            install_shim(folder, "native");
        CHECK_TEXT(listing(open_in(folder, rows[i].options)), rows[i].expected);
    }
}

CASE(choice, auto_emulates_only_when_told_to_and_there_is_no_device)
{
    const char *folder = new_folder();
    shim *plugin = install_shim(folder, "card");
    plugin->absent_reason = "no card is plugged in";
    CHECK_TEXT(listing(open_in(folder, "")), "");

    tonn_context *context = open_in(folder, "fallback=emu;emu.devices=2x1GiB");
    CHECK_TEXT(listing(context), "emu:0,emu:1");
    CHECK(backend_named(context, "emu").available);
    check_usable(default_stream(tonn_device_at(context, 1)));

    plugin->absent_reason = NULL;
    CHECK_TEXT(listing(open_in(folder, "fallback=emu")), "card:0");
}

enum {
    LAST_RESORT = TONN_BACKEND_PORTABLE | TONN_BACKEND_LAST_RESORT
};

CASE(choice, auto_takes_a_last_resort_only_without_a_device_or_a_fallback)
{
    static const struct {
        uint32_t other_type; /* 0 for no other backend */
        const char *options, *expected;
    } rows[] = {
        {0, "", "last:1"},
        {0, "fallback=emu", "emu:0"},
        {TONN_DEVICE_GPU, "", "other:0"},
        {TONN_DEVICE_CPU, "", "other:0"},
        {0, "backend=last", "last:0,last:1"},
        {0, "devices=last:0", "last:0"},
        {0, "fallback=emu;devices=last:1,0", "last:1,emu:0"},
        {TONN_DEVICE_CPU, "devices=last:1,0", "last:1,other:0"},
        {TONN_DEVICE_GPU, "backend=other,last", "other:0,last:0,last:1"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("row %zu", i);
        const char *folder = new_folder();
        install_with(folder, "last", LAST_RESORT, 2)->devices[0].type = TONN_DEVICE_CPU;
        if (rows[i].other_type)
            install_shim(folder, "other")->devices[0].type = rows[i].other_type;
        tonn_context *context = open_in(folder, rows[i].options);
        CHECK_TEXT(listing(context), rows[i].expected);
        CHECK(backend_named(context, "last").is_last_resort);
        CHECK(!backend_named(context, "emu").is_last_resort);
    }
}

CASE(choice, auto_never_takes_the_cpu_device_of_a_last_resort)
{
    const char *folder = new_folder();
    install_with(folder, "last", LAST_RESORT, 1)->devices[0].type = TONN_DEVICE_CPU;
    tonn_context *context = open_in(folder, "");
    CHECK_TEXT(listing(context), "");
    CHECK_TEXT(backend_named(context, "last").reason, "backend=auto never takes its CPU devices");
}

/* The file is no plugin, so the reason shows whether the library tried to load it. */
CASE(choice, auto_loads_vulkan_only_when_it_is_needed)
{
    const char *folder = new_folder();
    copy_file(NO_ENTRY_LIBRARY, plugin_path(folder, "vulkan"));
    CHECK(strstr(backend_named(open_in(folder, ""), "vulkan").reason, "does not load"));
    CHECK(strstr(backend_named(open_in(folder, "fallback=emu"), "vulkan").reason, "only when"));
    install_shim(folder, "card");
    CHECK(strstr(backend_named(open_in(folder, ""), "vulkan").reason, "only when"));
}

CASE(choice, last_resort_that_is_loaded_late_has_its_options)
{
    static const tonn_backend_option option = {"vulkan.speed", "fast", "any text",
                                               "How fast.",    NULL,   NULL};
    const char *folder = new_folder();
    tonn_backend *table = &install_with(folder, "vulkan", LAST_RESORT, 1)->table;
    table->options = &option;
    table->option_size = sizeof option;
    table->option_count = 1;
    tonn_context *context = open_in(folder, "");
    tonn_option_info last = {.struct_size = sizeof last};
    CHECK_OK(tonn_option_describe(context, tonn_context_option_count(context) - 1, &last));
    CHECK_TEXT(last.key, "vulkan.speed");
}

CASE(choice, devices_option_keeps_and_orders)
{
    static const char *const rows[][2] = {
        {"card:2,emu:0,card:0", "card:2,emu:0,card:0"},
        {"3,1", "emu:0,card:1"},
        {OTHER_ADDRESS "," ADDRESS, "card:1,card:0"},
        {"GPU-07070707-0707-0707-0707-070707070707,0", "card:2,card:0"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *folder = new_folder();
        shim *plugin = install_with(folder, "card", 0, 3);
        plugin->devices[0].pci_address = ADDRESS;
        plugin->devices[1].pci_address = OTHER_ADDRESS;
        plugin->devices[2].uuid_byte = 7;
        CHECK_TEXT(listing(open_in(folder, case_format("backend=card,emu;devices=%s", rows[i][0]))),
                   rows[i][1]);
    }
}

CASE(choice, budgets_follow_the_order_of_the_devices_kept)
{
    fixture f = open_fixture("backend=emu;emu.devices=1G,2G,4G;devices=2,0;budget=25%,50%");
    CHECK_EQ(stats_of(f.device).budget_bytes, GIB);
    CHECK_EQ(stats_of(second_device(&f)).budget_bytes, GIB / 2);
}

CASE(choice, devices_option_refuses_a_device_that_is_absent_or_named_twice)
{
    check_open_fails("backend=emu;devices=emu:0,emu:1", TONN_UNAVAILABLE);
    CHECK_SAYS("emu:1");
    check_open_fails("backend=emu;devices=emu:0,0", TONN_BAD_CONFIG);
}

/* Two cards whose UUIDs share their first digit. */
static const char *folder_of_similar_cards(void)
{
    const char *folder = new_folder();
    shim *plugin = install_with(folder, "card", 0, 3);
    plugin->devices[0].uuid_byte = 0x7A;
    plugin->devices[2].uuid_byte = 0x7B;
    return folder;
}

CASE(choice, start_of_a_uuid_names_its_device_everywhere)
{
    tonn_context *context =
        open_in(folder_of_similar_cards(), "backend=card;devices=GPU-7b,GPU-7a7;budget=GPU-7A=1M");
    CHECK_TEXT(listing(context), "card:2,card:0");
    tonn_device *device;
    CHECK_OK(tonn_device_find(context, "7a7a7a7a", &device));
    CHECK(device == tonn_device_at(context, 1));
    CHECK_EQ(stats_of(device).budget_bytes, MIB);
}

CASE(choice, start_of_several_uuids_is_refused_with_the_candidates)
{
    static const char candidates[] =
        "card:0 (7a7a7a7a-7a7a-7a7a-7a7a-7a7a7a7a7a7a) or card:2 (7b7b";
    const char *folder = folder_of_similar_cards();
    static const char *const options[] = {"devices=GPU-7", "budget=GPU-7=1M"};
    for (size_t i = 0; i < COUNT(options); i++) {
        check_open_fails(case_format("backend.path=%s;backend=card;%s", folder, options[i]),
                         TONN_BAD_CONFIG);
        CHECK_SAYS(candidates);
    }
    tonn_device *device;
    CHECK_FAILS(tonn_device_find(open_in(folder, "backend=card"), "GPU-7", &device),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS(candidates);
    CHECK(device == NULL);
}

CASE(choice, one_card_under_two_backends_makes_no_uuid_ambiguous)
{
    const char *folder = folder_of_similar_cards();
    install_with(folder, "other", 0, 1)->devices[0].uuid_byte = 0x7B;
    CHECK_TEXT(listing(open_in(folder, "backend=card,other;devices=GPU-7b")), "card:2,other:0");
}

CASE(choice, device_opens_on_first_use_and_not_by_being_listed)
{
    const char *folder = new_folder();
    shim *plugin = install_with(folder, "card", 0, 3);
    tonn_context *context = open_in(folder, "pool.reserve=4M");
    tonn_device *device;
    CHECK_TEXT(listing(context), "card:0,card:1,card:2");
    CHECK_OK(tonn_device_find(context, "card:1", &device));
    CHECK_OK(tonn_device_set_active(device));
    CHECK_EQ(stats_of(device).reserved_bytes, 0);
    CHECK_EQ(plugin->opened_device_count, 0);

    check_usable(default_stream(device));
    check_usable(new_stream(device));
    CHECK_EQ(plugin->opened_device_count, 1);
}
