/* NVIDIA's tools print a UUID after "GPU-" or "MIG-", and accept any prefix of it. An AMD card has
 * a 64-bit unique id. tonnage makes that the first half of its UUID, and zeros the second, so
 * rocminfo's "GPU-" with 16 digits is a prefix too. AMD's other tools each spell the id their own
 * way. */
#include "config/uuid.h"

#include <stdio.h>
#include <string.h>

#include "text/sizes.h"

enum {
    ID_DIGITS = TONN_UUID_DIGITS / 2,
    FIRST_GROUP_DIGITS = 8,
    SECOND_GROUP_END = 12
};

#define AMD_SMI_MIDDLE "0000100080"
#define ZERO_HALF "0000000000000000"

/* Copies the hex digits and returns their number; 0 if there are too many, or if the text has
 * anything but digits and dashes. */
static size_t read_digits(tonn_span text, char out[TONN_UUID_DIGITS + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] == '-')
            continue;
        if (count == TONN_UUID_DIGITS || tonn_hex_value(text.at[i]) < 0)
            return 0;
        out[count++] = tonn_lower(text.at[i]);
    }
    out[count] = '\0';
    return count;
}

static bool is_prefix(const char *part, const char *whole)
{
    return strncmp(part, whole, strlen(part)) == 0;
}

/* hipDeviceGetUuid gives the id's 16 digits as ASCII, which programs print as a UUID. At least the
 * first group is required, since fewer digits would too often match another card's id. */
static bool starts_hip_uuid(const char *typed, const char *id)
{
    size_t i = 0;
    for (; typed[i]; i++) {
        int code = (unsigned char)id[i / 2], digit = tonn_hex_value(typed[i]);
        bool is_capital = code >= 'a' && digit == 'A' / 16;
        if (i % 2 ? digit != code % 16 : digit != code / 16 && !is_capital)
            return false;
    }
    return i >= FIRST_GROUP_DIGITS;
}

/* amd-smi's is IIppdddd-0000-1000-80II-IIIIIIIIIIII: the id, a partition and the PCI device id. */
static bool starts_amd_smi_uuid(const char *typed, const char *id)
{
    char whole[TONN_UUID_DIGITS + 1];
    snprintf(whole, sizeof whole, "%.2s%.6s" AMD_SMI_MIDDLE "%.14s", id, typed + 2, id + 2);
    return is_prefix(typed, whole);
}

/* amd-smi's first group holds only one byte of the id, so any UUID's first group could pass for it.
 * It counts as amd-smi's only if the zeros follow, or if it has the "ff" of a whole card and no
 * prefix. */
static void recognise_amd_smi(tonn_typed_uuid *uuid, size_t count, bool has_prefix)
{
    const char *rest = uuid->start + FIRST_GROUP_DIGITS;
    if (count < FIRST_GROUP_DIGITS ||
        !(is_prefix(rest, AMD_SMI_MIDDLE) || is_prefix(AMD_SMI_MIDDLE, rest)))
        return;
    bool is_whole_card = is_prefix("ff", uuid->start + 2);
    uuid->is_amd_smi = count >= SECOND_GROUP_END || (is_whole_card && !has_prefix);
    uuid->is_partition = uuid->is_amd_smi && !is_whole_card;
}

/* rocm-smi prints it as a number, without its leading zeros. */
static bool parse_unique_id(tonn_span text, tonn_typed_uuid *out)
{
    char digits[TONN_UUID_DIGITS + 1];
    size_t count = read_digits(text, digits);
    if (count == 0 || count != text.length || count > ID_DIGITS)
        return false;
    memset(out->start, '0', TONN_UUID_DIGITS);
    memcpy(out->start + ID_DIGITS - count, digits, count);
    return true;
}

/* Before R470, a MIG instance is MIG-GPU-UUID/1/2. It has no UUID of its own. */
static bool drop_instance(tonn_span *text)
{
    tonn_span rest = *text, part;
    uint64_t number;
    size_t count = 0;
    tonn_span_split(&rest, "/", text);
    for (; tonn_span_split(&rest, "/", &part); count++)
        if (!tonn_parse_count(part, &number))
            return false;
    return count == 2;
}

/* Without a prefix, a few digits are probably a typo. A decimal number is an index, unless its
 * length is between that of a first group and that of an id. */
static bool is_uuid_without_prefix(tonn_span text, const char *digits, size_t count)
{
    bool is_decimal = strspn(digits, "0123456789") == text.length;
    return count == TONN_UUID_DIGITS ||
           (count >= FIRST_GROUP_DIGITS && text.at[0] != '-' && !(is_decimal && count > ID_DIGITS));
}

bool tonn_uuid_parse(tonn_span text, tonn_typed_uuid *out)
{
    *out = (tonn_typed_uuid){0};
    if (tonn_span_skip(&text, "0x"))
        return parse_unique_id(text, out);
    bool is_instance = tonn_span_skip(&text, "MIG-GPU-");
    if (is_instance && !drop_instance(&text))
        return false;
    bool has_prefix = is_instance || tonn_span_skip(&text, "GPU-") || tonn_span_skip(&text, "MIG-");
    size_t count = read_digits(text, out->start);
    recognise_amd_smi(out, count, has_prefix);
    return count > 0 && (has_prefix || is_uuid_without_prefix(text, out->start, count));
}

bool tonn_uuid_matches(const tonn_typed_uuid *typed, const char *uuid)
{
    char digits[TONN_UUID_DIGITS + 1];
    if (!uuid || read_digits(tonn_span_of(uuid), digits) != TONN_UUID_DIGITS)
        return false;
    bool is_amd = strcmp(digits + ID_DIGITS, ZERO_HALF) == 0;
    return is_prefix(typed->start, digits) ||
           (is_amd && (starts_hip_uuid(typed->start, digits) ||
                       (typed->is_amd_smi && starts_amd_smi_uuid(typed->start, digits))));
}

/* The ASCII of "XX" from hipDeviceGetUuid, or an id of 0 from amd-smi or rocm-smi. */
static bool is_placeholder_id(const tonn_typed_uuid *typed)
{
    const char *start = typed->start;
    size_t count = strlen(start);
    return (count >= FIRST_GROUP_DIGITS && is_prefix(start, "5858000000000000" ZERO_HALF)) ||
           strspn(start, "0") >= ID_DIGITS ||
           (typed->is_amd_smi && starts_amd_smi_uuid(start, ZERO_HALF) &&
            count == TONN_UUID_DIGITS);
}

static bool may_be_ascii(const char *digits)
{
    for (size_t i = 0; digits[i] && digits[i + 1]; i += 2)
        if (tonn_hex_value((char)(tonn_hex_value(digits[i]) * 16 + tonn_hex_value(digits[i + 1]))) <
            0)
            return false;
    return strlen(digits) >= 2;
}

const char *tonn_uuid_advice(tonn_span text)
{
    tonn_typed_uuid typed;
    if (!tonn_uuid_parse(tonn_span_trim(text), &typed))
        return "";
    size_t count = strlen(typed.start);
    if (is_placeholder_id(&typed))
        return "; AMD's tools print that for a card with no unique id, so " TONN_NAME_IT_OTHERWISE;
    if (typed.is_amd_smi)
        return "; amd-smi and HIP may give a partition different ids, so " TONN_NAME_IT_OTHERWISE;
    if (count < FIRST_GROUP_DIGITS && may_be_ascii(typed.start))
        return "; if it is from hipDeviceGetUuid, give at least 8 digits";
    /* A partition's number is small. */
    bool may_be_amd_smi = typed.start[2] < '4' || is_prefix("ff", typed.start + 2);
    return count > 2 && count < SECOND_GROUP_END && may_be_amd_smi
               ? "; if it is from amd-smi, give the whole UUID"
               : "";
}
