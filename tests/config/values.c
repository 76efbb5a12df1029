/* Keys, and what each kind of value accepts. */
#include <stdio.h>

#include "config/loading.h"
#include "loader/option_keys.h"

LOADING_SUITE(values);

static void expect_switch(const char *word, const char *meaning)
{
    char program[64];
    snprintf(program, sizeof program, "emu.check=%s;pool.remap=%s", word, word);
    const tonn_options *options = load(program);
    cr_expect_str_eq(tonn_options_text(options, "emu.check"), meaning, "%s", word);
    cr_expect_str_eq(tonn_options_text(options, "pool.remap"), meaning, "%s", word);
}

Test(values, a_switch_is_not_on_just_because_it_is_set)
{
    static const char *const words[][2] = {{"0", "1"},    {"off", "on"}, {"false", "true"},
                                           {"no", "yes"}, {"OFF", "On"}, {"No", "TRUE"}};
    for (size_t i = 0; i < TONN_COUNT_OF(words); i++) {
        expect_switch(words[i][0], "off");
        expect_switch(words[i][1], "on");
    }
}

Test(values, a_word_that_is_no_choice_is_refused_with_the_choices)
{
    EXPECT_REFUSAL("emu.check=auto", "emu.check=\"auto\"", "on|off");
    EXPECT_REFUSAL("pool.remap=", "empty", "auto|on|off");
    EXPECT_REFUSAL("fallback=yes", "fallback=\"yes\"", "none|emu");
}

Test(values, every_default_passes_its_own_check_unchanged)
{
    for (size_t i = 0; i < tonn_option_count(); i++) {
        tonn_option_info info;
        tonn_option_describe_default(i, &info);
        cr_expect_str_eq(tonn_options_text(load(NULL), info.key), info.value);
        char program[128];
        snprintf(program, sizeof program, "%s=%s", info.key, info.value);
        if (info.value[0])
            cr_expect(tonn_options_is(load(program), info.key, info.value), "%s", program);
    }
    cr_expect_null(tonn_options_text(load(NULL), "no.such.key"));
}

Test(values, backends_come_in_lower_case_and_in_order)
{
    const tonn_options *options = load("backend=CUDA, my_own-2");
    cr_expect_str_eq(tonn_options_item(options, "backend", 0), "cuda");
    cr_expect_str_eq(tonn_options_item(options, "backend", 1), "my_own-2");
    cr_expect_null(tonn_options_item(options, "backend", 2));
    cr_expect(tonn_options_is(load("backend=Auto"), "backend", "auto"));
}

Test(values, a_backend_list_holds_only_distinct_plain_names)
{
    EXPECT_REFUSAL("backend=../emu", "letters, digits");
    EXPECT_REFUSAL("backend=cuda opencl", "letters, digits");
    EXPECT_REFUSAL("backend=emu,EMU", "\"EMU\" is listed twice");
    EXPECT_REFUSAL("backend=auto,emu", "\"auto\" cannot be part of a list");
    EXPECT_REFUSAL("backend=", "empty");
}

Test(values, plugin_folders_are_absolute_and_never_empty)
{
    const tonn_options *options = load("backend.path=:/opt/My Plugins,/b::/c:");
    cr_expect_str_eq(tonn_options_item(options, "backend.path", 0), "/opt/My Plugins");
    cr_expect_str_eq(tonn_options_item(options, "backend.path", 1), "/b");
    cr_expect_str_eq(tonn_options_item(options, "backend.path", 2), "/c");
    cr_expect_null(tonn_options_item(options, "backend.path", 3));
    EXPECT_REFUSAL("backend.path=/a:.", "\".\" is not an absolute path");
    EXPECT_REFUSAL(repeated("backend.path=", "/a", 2048), "longer than a path");
}

Test(values, devices_are_distinct_selectors)
{
    cr_expect_str_eq(tonn_options_item(load("devices=cuda:1, 0"), "devices", 1), "0");
    EXPECT_REFUSAL("devices=0,first", "\"first\" is not a way to name a device");
    EXPECT_REFUSAL("devices=cuda:1,cuda:1", "twice");
    EXPECT_REFUSAL("devices=", "empty");
}

Test(values, emulated_devices_have_limits)
{
    load("emu.devices=1024x16TiB");
    EXPECT_REFUSAL("emu.devices=1024x1G,1G", "more than 1024 devices");
    EXPECT_REFUSAL("emu.devices=18446744073709551615x1G,2x1G", "more than 1024 devices");
    EXPECT_REFUSAL("emu.devices=17592186044417", "16 TiB");
    EXPECT_REFUSAL("emu.devices=0GiB", "no memory");
    EXPECT_REFUSAL("emu.devices=0x8GiB", "count");
    EXPECT_REFUSAL("emu.devices=8x", "lacks a size");
    EXPECT_REFUSAL("emu.devices=50%", "unit");
}

Test(values, hostile_modes_are_a_switch_or_distinct_modes)
{
    cr_expect(tonn_options_is(load("emu.hostile=Yes"), "emu.hostile", "on"));
    cr_expect(tonn_options_is(load("emu.hostile=0"), "emu.hostile", "off"));
    load("emu.hostile=guard, Delay");
    EXPECT_REFUSAL("emu.hostile=delay,posion", "\"posion\" is not a hostile mode", "poison");
    EXPECT_REFUSAL("emu.hostile=on,guard", "\"on\" cannot be part of a list");
    EXPECT_REFUSAL("emu.hostile=guard,GUARD", "twice");
    EXPECT_REFUSAL("emu.hostile=", "empty");
    EXPECT_REFUSAL("emu.seed=-1", "whole number");
}

Test(values, faults_name_a_device_and_optionally_a_count_of_operations)
{
    load("emu.lose_device=0, emu:1 @ 100;emu.take_memory=0=2GiB,0 = 5% @50;emu.corrupt_link=0>1,1 "
         "> 0");
    load("emu.lose_device=OFF;emu.take_memory=off;emu.corrupt_link=off");
    EXPECT_REFUSAL("emu.lose_device=1@", "whole number of operations", "1@100");
    EXPECT_REFUSAL("emu.lose_device=cuda:1@5", "emulated device's number");
    EXPECT_REFUSAL("emu.lose_device=1@5,1@9", "\"1@9\" names a device that an earlier");
    EXPECT_REFUSAL("emu.lose_device=1@1,000", "\"000\"", "no commas");
    EXPECT_REFUSAL("emu.lose_device=", "empty");
    EXPECT_REFUSAL("emu.take_memory=2GiB", "needs a device", "0=2GiB");
    EXPECT_REFUSAL("emu.take_memory=0=1,5GiB", "\"5GiB\" needs a device");
    EXPECT_REFUSAL("emu.take_memory=0=101%", "more than 100%");
    EXPECT_REFUSAL("emu.corrupt_link=0", "quote it");
    EXPECT_REFUSAL("emu.corrupt_link=1>1", "itself");
    EXPECT_REFUSAL("emu.corrupt_link=0>1>2", "emulated device's number");
}

Test(values, an_unknown_key_suggests_the_nearest)
{
    EXPECT_REFUSAL("budgte=1GiB", "\"budgte\"", "\"1GiB\"", "did you mean budget?");
    EXPECT_REFUSAL("emu_devices=1GiB", "did you mean emu.devices?");
    EXPECT_REFUSAL("remap=off", "did you mean pool.remap?");
    EXPECT_REFUSAL("colour=red", "the options are backend, ", ", environment");
    EXPECT_REFUSAL("=red", "unknown option \"\"");
}

Test(values, a_file_is_any_path_that_is_not_empty_or_too_long)
{
    cr_expect_str_eq(tonn_options_text(load("emu.topology=My Rig/a,b.txt"), "emu.topology"),
                     "My Rig/a,b.txt");
    EXPECT_REFUSAL("emu.topology=", "is empty");
    EXPECT_REFUSAL(repeated("emu.profile=", "a/", 4096), "longer than a path");
}

Test(values, a_shared_budgets_name_is_safe_in_a_file_name_and_its_folder_absolute)
{
    load("budget.shared=Job_7.a-b;budget.shared_limit=80%;budget.shared_folder=/run/a:b");
    EXPECT_REFUSAL("budget.shared=../team", "a character that a name may not");
    EXPECT_REFUSAL("budget.shared=a b", "a character that a name may not");
    EXPECT_REFUSAL("budget.shared=", "is empty");
    EXPECT_REFUSAL("budget.shared="
                   "0123456789012345678901234567890123456789012345678901234567890123x",
                   "too long");
    EXPECT_REFUSAL("budget.shared_folder=ledgers", "not an absolute path");
}

Test(values, only_the_budget_may_depend_on_free_memory)
{
    load("budget=free, FREE - 10%, free-.5GiB, 1GiB");
    load("budget=cuda:1=free-1GiB");
    EXPECT_REFUSAL("budget=free+1GiB", "as in free-1GiB");
    EXPECT_REFUSAL("budget=free-", "as in free-1GiB");
    EXPECT_REFUSAL("budget=free--1GiB", "as in free-1GiB");
    EXPECT_REFUSAL("budget=free-101%", "more than 100%");
    EXPECT_REFUSAL("pool.reserve=free", "only the option budget");
    EXPECT_REFUSAL("budget.shared_limit=0=free-1GiB", "only the option budget");
}
