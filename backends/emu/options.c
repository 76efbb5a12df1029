#include "emu/options.h"

#include "emu/device/fault_options.h"
#include "emu/machine/load.h"
#include "text/sizes.h"

#include <limits.h>

static unsigned modes_of(tonn_span item)
{
    if (tonn_span_is(item, "on"))
        return TONN_EMU_DELAY | TONN_EMU_POISON | TONN_EMU_GUARD;
    if (tonn_span_is(item, "delay"))
        return TONN_EMU_DELAY;
    if (tonn_span_is(item, "poison"))
        return TONN_EMU_POISON;
    return tonn_span_is(item, "guard") ? TONN_EMU_GUARD : 0;
}

static unsigned modes_in(const tonn_backend_host *host, const char *key)
{
    const char *text = host->option(host, key);
    unsigned modes = 0;
    for (tonn_span item, rest = tonn_span_of(text ? text : ""); tonn_span_split(&rest, ",", &item);)
        modes |= modes_of(item);
    return modes;
}

unsigned tonn_emu_hostile_modes(const tonn_backend_host *host)
{
    return modes_in(host, "emu.hostile") |
           (modes_in(host, "check") & (TONN_EMU_POISON | TONN_EMU_GUARD));
}

uint64_t tonn_emu_seed(const tonn_backend_host *host)
{
    const char *text = host->option(host, "emu.seed");
    uint64_t seed;
    return text && tonn_parse_count(tonn_span_of(text), &seed) ? seed : 0;
}

static tonn_status report(const tonn_backend_host *host, const char *value, tonn_value_error error)
{
    return error.reason
               ? host->fail(TONN_BAD_CONFIG, "%s %s",
                            tonn_value_error_subject(error, tonn_span_of(value)).text, error.reason)
               : TONN_OK;
}

static tonn_status check_devices(const tonn_backend_host *host, const char *value)
{
    return report(host, value, tonn_emu_check_sizes(tonn_span_of(value)));
}

static tonn_status check_path(const tonn_backend_host *host, const char *value)
{
    if (strlen(value) >= PATH_MAX)
        return host->fail(TONN_BAD_CONFIG, "it is longer than a path can be");
    return *value ? TONN_OK : host->fail(TONN_BAD_CONFIG, "it is empty");
}

static const char *check_mode(tonn_span item)
{
    if (tonn_switch_is_on(item) || tonn_switch_is_off(item))
        return "cannot be part of a list";
    return modes_of(item) ? NULL : "is not a hostile mode";
}

static tonn_status check_hostile(const tonn_backend_host *host, const char *value)
{
    return report(host, value,
                  tonn_check_set(tonn_span_of(value), check_mode, NULL, "is listed twice"));
}

static tonn_status check_seed(const tonn_backend_host *host, const char *value)
{
    return tonn_parse_count(tonn_span_of(value), &(uint64_t){0})
               ? TONN_OK
               : host->fail(TONN_BAD_CONFIG, "it is not a whole number of up to 64 bits");
}

static tonn_status check_lose_device(const tonn_backend_host *host, const char *value)
{
    return report(host, value, tonn_emu_check_lose_device(tonn_span_of(value)));
}

static tonn_status check_take_memory(const tonn_backend_host *host, const char *value)
{
    return report(host, value, tonn_emu_check_take_memory(tonn_span_of(value)));
}

static tonn_status check_corrupt_link(const tonn_backend_host *host, const char *value)
{
    return report(host, value, tonn_emu_check_corrupt_link(tonn_span_of(value)));
}

const tonn_backend_option tonn_emu_options[TONN_EMU_OPTION_COUNT] = {
    {"emu.devices", "16GiB", "sizes such as 24GiB,24GiB,8GiB or 8x80GiB",
     "The memory of each emulated device: at most 1024 devices, of 1 byte to 16 TiB each.", NULL,
     check_devices},
    {"emu.topology", "",
     "a file that holds the output of nvidia-smi topo -m, amd-smi topology or rocm-smi --showtopo",
     "The links between the emulated devices. A single size in emu.devices then applies to all.",
     NULL, check_path},
    {"emu.profile", "", "a file from tonnage info --save",
     "A saved machine to emulate. It replaces an emu.devices from an earlier source.", NULL,
     check_path},
    {"emu.hostile", "off", "off, on, or a list of delay, poison and guard",
     "Reorders streams, fills fresh and freed memory with NaNs, and catches stray writes.",
     "on|off", check_hostile},
    {"emu.seed", "0", "a whole number",
     "Picks the order of delayed streams. With 0, the one that got work last runs first.", NULL,
     check_seed},
    {"emu.lose_device", "off", "off, or entries such as 1@100",
     "Loses an emulated device, from the start or after that many of its operations.", "off",
     check_lose_device},
    {"emu.take_memory", "off", "off, or entries such as 0=2GiB or 1=50%@100",
     "Memory that another program holds, from the start or after that many operations.", "off",
     check_take_memory},
    {"emu.corrupt_link", "off", "off, or entries such as 0>1",
     "The first device is offered access to the second, but its copies deliver wrong bytes.", "off",
     check_corrupt_link},
    {"emu.compiler", "auto", "auto, or the name or path of clang 14 or later",
     "Compiles kernels from source. auto takes clang from PATH, or else the newest clang-N.",
     "auto", check_path},
};
