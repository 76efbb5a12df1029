#include "loaded_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "config/options.h"
#include "config/table.h"
#include "emu/options.h"
#include "fuzz.h"

static const tonn_device_identity devices[] = {
    {"cuda", "0000:3b:00.0", "01234567-89ab-cdef-0123-456789abcdef", 0, 1, UINT64_C(24) << 30},
    {"emu", NULL, NULL, 1, 0, UINT64_C(16) << 40}};

/* One line that says where the mistake is. Clears it, so that it cannot pass for a later one. */
static void check_refusal(tonn_status status)
{
    const char *message = tonn_last_error();
    REQUIRE(status == TONN_BAD_CONFIG && strstr(message, " from "));
    for (; *message; message++)
        REQUIRE((unsigned char)*message >= ' ');
    tonn_error_set("%s", "");
}

static void check_amounts(const tonn_options *options, const tonn_option_row *row)
{
    uint64_t bytes[TONN_COUNT_OF(devices)];
    tonn_status status =
        tonn_options_amounts(options, row->option.key, devices, TONN_COUNT_OF(devices), bytes);
    if (status != TONN_OK) {
        check_refusal(status);
        return;
    }
    REQUIRE(bytes[0] != TONN_AMOUNT_UNSET || bytes[1] != TONN_AMOUNT_UNSET);
    for (size_t i = 0; row->check != tonn_check_budgets && i < TONN_COUNT_OF(bytes); i++)
        REQUIRE(bytes[i] == TONN_AMOUNT_UNSET || !(bytes[i] & TONN_AMOUNT_HEADROOM));
}

static void check_duration(const tonn_options *options, const tonn_option_row *row)
{
    uint64_t us = tonn_options_duration_us(options, row->option.key);
    REQUIRE(tonn_options_is(options, row->option.key, "off")
                ? us == 0
                : us >= 1000 && us <= UINT64_C(3600000000) * 1000);
}

static void check_value(const tonn_options *options, const tonn_option_row *row, tonn_span text)
{
    /* What is reported as in force can be set again. */
    bool is_word = row->option.words && strstr(row->option.words, text.at);
    REQUIRE(is_word || (row->check && !row->check(text).reason));
    const char *item;
    for (size_t i = 0; (item = tonn_options_item(options, row->option.key, i)); i++) {
        REQUIRE(*item && tonn_span_trim(tonn_span_of(item)).length == strlen(item));
        REQUIRE(row->check != tonn_check_selectors || tonn_selector_is_valid(item));
        REQUIRE(row->check != tonn_check_folders || item[0] == '/');
        REQUIRE(row->check != tonn_check_backends || !strchr(item, '/'));
    }
    REQUIRE(row->check != tonn_check_shared_name || !strchr(text.at, '/'));
    if (row->check == tonn_check_amounts || row->check == tonn_check_budgets)
        check_amounts(options, row);
    if (row->check == tonn_check_duration)
        check_duration(options, row);
}

uint64_t check_options(const char *program, const char *config_path)
{
    unsetenv("TONNAGE_OPTIONS");
    unsetenv("TONNAGE_BACKEND");
    setenv("TONNAGE_CONFIG", config_path ? config_path : "", 1);
    tonn_options *options;
    tonn_status status = tonn_options_load(program, NULL, &options);
    REQUIRE((status == TONN_OK) == (options != NULL));
    for (size_t i = 0; status == TONN_OK && i < TONN_EMU_OPTION_COUNT; i++)
        status = tonn_options_declare(options, tonn_emu_options[i]);
    if (status == TONN_OK)
        status = tonn_options_refuse_pending(options);
    if (status != TONN_OK) {
        tonn_options_free(options);
        check_refusal(status);
        return 0;
    }
    uint64_t digest = 1;
    for (size_t i = 0; i < tonn_options_count(options); i++) {
        tonn_option_info info;
        tonn_options_describe(options, i, &info);
        if (i < tonn_core_option_count && strcmp(info.origin, "default") != 0)
            check_value(options, &tonn_core_options[i], tonn_span_of(info.value));
        digest = fuzz_mix(digest, info.value, strlen(info.value) + 1);
    }
    tonn_options_free(options);
    return digest;
}
