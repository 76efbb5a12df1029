/* Each read_ function returns NULL, or the reason why the value is invalid. */
#include "emu/machine/profile_device.h"

#include "emu/host/backing.h"
#include "text/sizes.h"
#include "util/numbers.h"

#include <stdio.h>
#include <string.h>

#define MOST_UNIT_BYTES (UINT64_C(1) << 30)

typedef enum {
    NAME,
    VENDOR,
    ARCHITECTURE,
    COMPUTE_CAPABILITY,
    PCI_ADDRESS,
    TOTAL,
    USED,
    LARGEST_ALLOCATION,
    ALIGNMENT,
    POOL,
    PAGE,
    UNIFIED_MEMORY,
    PCIE_TO,
    NVLINK_TO,
    XGMI_TO,
    ACCESS_TO,
    KEY_COUNT
} key_number;

static const char *const keys[KEY_COUNT] = {[NAME] = "name",
                                            [VENDOR] = "vendor",
                                            [ARCHITECTURE] = "architecture",
                                            [COMPUTE_CAPABILITY] = "compute_capability",
                                            [PCI_ADDRESS] = "pci_address",
                                            [TOTAL] = "total_bytes",
                                            [USED] = "used_bytes",
                                            [LARGEST_ALLOCATION] = "largest_allocation_bytes",
                                            [ALIGNMENT] = "alignment_bytes",
                                            [POOL] = "pool",
                                            [PAGE] = "page_bytes",
                                            [UNIFIED_MEMORY] = "unified_memory",
                                            [PCIE_TO] = "pcie_to",
                                            [NVLINK_TO] = "nvlink_to",
                                            [XGMI_TO] = "xgmi_to",
                                            [ACCESS_TO] = "access_to"};

/* The value of the \xNN that starts `text`, or 0. */
static int escaped_byte(tonn_span text)
{
    if (text.length < 4 || !tonn_span_skip(&text, "\\x"))
        return 0;
    int high = tonn_hex_value(text.at[0]), low = tonn_hex_value(text.at[1]);
    return high >= 0 && low >= 0 ? high * 16 + low : 0;
}

/* Mail programs and word processors turn straight quotes into these. */
static bool starts_with_curly_quote(tonn_span text)
{
    return text.length >= 3 && memcmp(text.at, "\xE2\x80\x9C", 3) == 0;
}

static tonn_span without_curly_quotes(tonn_span text)
{
    bool has_them = text.length >= 6 && starts_with_curly_quote(text) &&
                    memcmp(text.at + text.length - 3, "\xE2\x80\x9D", 3) == 0;
    return has_them ? (tonn_span){text.at + 3, text.length - 6} : text;
}

static const char *read_text(tonn_span value, char *out, size_t capacity)
{
    value = without_curly_quotes(value);
    if ((value.length > 0 && value.at[0] == '"') || starts_with_curly_quote(value))
        return "has quotes that do not enclose it; use straight ones, and inside them write one as "
               "\\x22";
    for (size_t length = 0; value.length > 0; length++) {
        if (length + 1 == capacity)
            return "is too long: a name has up to 255 bytes, a vendor 127, an architecture 63 and "
                   "a PCI address 15";
        int byte = escaped_byte(value);
        out[length] = (char)(byte ? byte : value.at[0]);
        value = tonn_span_from(value, byte ? 4 : 1);
    }
    return NULL;
}

static const char *read_capability(tonn_span value, tonn_driver_device_info *info)
{
    size_t point = tonn_span_find(value, ".");
    uint64_t major, minor = 0;
    if (!tonn_parse_count((tonn_span){value.at, point}, &major) ||
        (point < value.length && !tonn_parse_count(tonn_span_from(value, point + 1), &minor)) ||
        major > UINT32_MAX || minor > UINT32_MAX)
        return "is not a version such as 8.6";
    info->compute_major = (uint32_t)major;
    info->compute_minor = (uint32_t)minor;
    return NULL;
}

static const char *read_size(tonn_span value, uint64_t *bytes)
{
    if (tonn_span_find(value, ",") < value.length)
        return "has a comma, which may be a decimal mark or group thousands; write 1.5GiB or "
               "1000MB";
    return tonn_parse_size(value, bytes);
}

static const char *read_capacity(tonn_span value, uint64_t *bytes)
{
    const char *reason = read_size(value, bytes);
    if (reason)
        return reason;
    return *bytes == 0 || *bytes > TONN_EMU_MOST_DEVICE_BYTES ? "is not from 1 byte to 16 TiB"
                                                              : NULL;
}

static const char *read_unit(tonn_span value, uint64_t least, uint64_t *bytes, const char *range)
{
    const char *reason = read_size(value, bytes);
    if (reason)
        return reason;
    return tonn_is_power_of_two(*bytes) && *bytes >= least && *bytes <= MOST_UNIT_BYTES ? NULL
                                                                                        : range;
}

static const char *read_switch(tonn_span value, uint32_t *out)
{
    *out = tonn_switch_is_on(value);
    return *out || tonn_switch_is_off(value) ? NULL : "is neither yes nor no";
}

/* "0-3, 6". ends[i] becomes one past the last device of the longest range that starts at i, so
 * that ranges which overlap cost no more than their text. */
static const char *read_ranges(tonn_span value, size_t count, size_t *ends)
{
    for (tonn_span item; tonn_span_split(&value, ",", &item);) {
        if (item.length == 0)
            continue;
        size_t dash = tonn_span_find(item, "-");
        tonn_span end = dash < item.length ? tonn_span_from(item, dash + 1) : item;
        uint64_t first, last;
        if (!tonn_parse_count(tonn_span_trim((tonn_span){item.at, dash}), &first) ||
            !tonn_parse_count(tonn_span_trim(end), &last) || first > last)
            return "is not a list of devices such as 0-3, 6";
        if (last >= count)
            return "names a device that the profile does not have";
        ends[first] = (size_t)tonn_max(ends[first], last + 1);
    }
    return NULL;
}

/* Gives the listed devices that link. With TONN_LINK_NONE, gives access to them instead. */
static const char *read_peers(const tonn_emu_section *section, tonn_span value, tonn_link link)
{
    size_t count = section->machine->device_count, ends[TONN_EMU_MOST_DEVICES] = {0};
    tonn_emu_route *row = &section->machine->routes[section->ordinal * count];
    const char *reason = read_ranges(value, count, ends);
    for (size_t to = 0, end = 0; !reason && to < count; to++) {
        end = (size_t)tonn_max(end, ends[to]);
        if (to >= end)
            continue;
        if (link == TONN_LINK_NONE)
            row[to].can_access = true;
        else if (row[to].link == TONN_LINK_NONE || to == section->ordinal)
            row[to].link = (uint8_t)link;
        else
            reason = "names a device to which an earlier line gives another link";
    }
    return reason;
}

static const char *read_value(tonn_emu_section *section, key_number key, tonn_span value)
{
    tonn_emu_spec *spec = &section->machine->specs[section->ordinal];
    tonn_driver_device_info *info = &spec->info;
    switch (key) {
    case NAME:
        return read_text(value, info->name, sizeof info->name);
    case VENDOR:
        return read_text(value, info->vendor, sizeof info->vendor);
    case ARCHITECTURE:
        return read_text(value, info->architecture, sizeof info->architecture);
    case COMPUTE_CAPABILITY:
        return read_capability(value, info);
    case PCI_ADDRESS:
        return read_text(value, info->pci_address, sizeof info->pci_address);
    case TOTAL:
        return read_capacity(value, &info->total_bytes);
    case USED:
        return read_size(value, &spec->used_bytes);
    case LARGEST_ALLOCATION:
        return read_capacity(value, &info->largest_allocation_bytes);
    case ALIGNMENT:
        return read_unit(value, TONN_EMU_ALIGNMENT_BYTES, &info->alignment_bytes,
                         "is not a power of two from 256 bytes to 1 GiB");
    case POOL:
        section->takes_slabs = tonn_span_is(value, "slabs");
        return section->takes_slabs || tonn_span_is(value, "remap") ? NULL
                                                                    : "is neither remap nor slabs";
    case PAGE:
        return read_unit(value, tonn_emu_host_page_bytes(), &info->page_bytes,
                         "is not a power of two from this host's page size to 1 GiB");
    case UNIFIED_MEMORY:
        return read_switch(value, &info->unified_memory);
    case PCIE_TO:
        return read_peers(section, value, TONN_LINK_PCIE);
    case NVLINK_TO:
        return read_peers(section, value, TONN_LINK_NVLINK);
    case XGMI_TO:
        return read_peers(section, value, TONN_LINK_XGMI);
    default:
        return read_peers(section, value, TONN_LINK_NONE);
    }
}

static tonn_status refuse_key(const tonn_emu_text *text, tonn_span key)
{
    char word[64], advice[KEY_COUNT * 32];
    snprintf(word, sizeof word, "%.*s", (int)tonn_min(key.length, sizeof word - 1), key.at);
    const char *nearest = tonn_nearest_word(word, keys, KEY_COUNT);
    if (nearest)
        snprintf(advice, sizeof advice, "did you mean %s?", nearest);
    for (size_t i = 0, used = 0; !nearest && i < KEY_COUNT; i++)
        used += (size_t)snprintf(advice + used, sizeof advice - used, "%s%s",
                                 i ? ", " : "the keys are ", keys[i]);
    return TONN_EMU_REFUSE(text, text->line_number, "a device has no key %s; %s", TONN_QUOTE(key),
                           advice);
}

tonn_emu_section tonn_emu_section_start(const tonn_emu_text *text, tonn_emu_machine *machine,
                                        size_t ordinal)
{
    machine->specs[ordinal].info.alignment_bytes = TONN_EMU_ALIGNMENT_BYTES;
    return (tonn_emu_section){text, machine, ordinal, .line_number = text->line_number};
}

tonn_status tonn_emu_section_set(tonn_emu_section *section, tonn_span key, tonn_span value)
{
    const tonn_emu_text *text = section->text;
    key_number number = NAME;
    while (number < KEY_COUNT && !tonn_span_is(key, keys[number]))
        number++;
    if (number == KEY_COUNT)
        return refuse_key(text, key);
    if (section->keys_seen & 1U << number)
        return TONN_EMU_REFUSE(text, text->line_number, "device %zu has %s twice; keep one",
                               section->ordinal, keys[number]);
    section->keys_seen |= 1U << number;
    const char *reason = read_value(section, number, value);
    if (reason)
        return TONN_EMU_REFUSE(text, text->line_number, "%s = %s %s", keys[number],
                               TONN_QUOTE(value), reason);
    return TONN_OK;
}

tonn_status tonn_emu_section_finish(const tonn_emu_section *section)
{
    tonn_emu_spec *spec = &section->machine->specs[section->ordinal];
    tonn_driver_device_info *info = &spec->info;
    if (!info->largest_allocation_bytes)
        info->largest_allocation_bytes = info->total_bytes;
    if (!info->page_bytes && !section->takes_slabs)
        info->page_bytes = TONN_EMU_PAGE_BYTES;
    info->remap_on_request = section->takes_slabs;
    const char *reason = NULL;
    if (!info->total_bytes)
        reason = "lacks total_bytes";
    else if (spec->used_bytes > info->total_bytes)
        reason = "has more used_bytes than total_bytes";
    else if (info->page_bytes && info->page_bytes < info->alignment_bytes)
        reason = "has fewer page_bytes than alignment_bytes";
    /* The pool and the emulator each keep a table of a device's pages. */
    else if (info->page_bytes && info->total_bytes / info->page_bytes > 1 << 25)
        reason = "passes the limit of 33,554,432 pages; raise its page_bytes";
    if (reason)
        return TONN_EMU_REFUSE(section->text, section->line_number, "device %zu %s",
                               section->ordinal, reason);
    return TONN_OK;
}
