/* NVIDIA's tools print a UUID after "GPU-" or "MIG-", and its start stands for the whole. An AMD
 * card has a unique id of 64 bits, which is the first half of its UUID here, before zeros. So
 * rocminfo's "GPU-" and 16 digits are a start too; AMD's other tools have spellings of their own.
 */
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

int tonn_hex_value(char c)
{
    c = tonn_lower(c);
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    return tonn_is_digit(c) ? c - '0' : -1;
}

static bool take_prefix(tonn_span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || !tonn_span_is((tonn_span){text->at, length}, prefix))
        return false;
    *text = tonn_span_from(*text, length);
    return true;
}

/* Returns how many there are; 0 if the text holds anything but digits and dashes, or too many. */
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

static bool starts(const char *part, const char *whole)
{
    return strncmp(part, whole, strlen(part)) == 0;
}

/* hipDeviceGetUuid gives the id's 16 digits as ASCII, which programs print as a UUID. Less than a
 * first group would too often be the start of another card's id. */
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
    return starts(typed, whole);
}

/* A first group holds just one byte of the id, and any UUID's could pass for it. So it counts only
 * with a sign that it is amd-smi's: the zeros after it, or the "ff" of a whole card and no prefix.
 */
static void recognise_amd_smi(tonn_typed_uuid *uuid, size_t count, bool has_prefix)
{
    const char *rest = uuid->start + FIRST_GROUP_DIGITS;
    if (count < FIRST_GROUP_DIGITS ||
        !(starts(rest, AMD_SMI_MIDDLE) || starts(AMD_SMI_MIDDLE, rest)))
        return;
    bool is_whole_card = starts("ff", uuid->start + 2);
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

/* With no prefix, a few digits are more likely a slip, and a decimal number is an index unless it
 * is as long as a first group or an id. */
static bool stands_alone(tonn_span text, const char *digits, size_t count)
{
    bool is_decimal = strspn(digits, "0123456789") == text.length;
    return count == TONN_UUID_DIGITS ||
           (count >= FIRST_GROUP_DIGITS && text.at[0] != '-' && !(is_decimal && count > ID_DIGITS));
}

bool tonn_uuid_parse(tonn_span text, tonn_typed_uuid *out)
{
    *out = (tonn_typed_uuid){0};
    if (take_prefix(&text, "0x"))
        return parse_unique_id(text, out);
    bool is_instance = take_prefix(&text, "MIG-GPU-");
    if (is_instance && !drop_instance(&text))
        return false;
    bool has_prefix = is_instance || take_prefix(&text, "GPU-") || take_prefix(&text, "MIG-");
    size_t count = read_digits(text, out->start);
    recognise_amd_smi(out, count, has_prefix);
    return count > 0 && (has_prefix || stands_alone(text, out->start, count));
}

bool tonn_uuid_matches(const tonn_typed_uuid *typed, const char *uuid)
{
    char digits[TONN_UUID_DIGITS + 1];
    if (!uuid || read_digits(tonn_span_of(uuid), digits) != TONN_UUID_DIGITS)
        return false;
    bool is_amd = strcmp(digits + ID_DIGITS, ZERO_HALF) == 0;
    return starts(typed->start, digits) ||
           (is_amd && (starts_hip_uuid(typed->start, digits) ||
                       (typed->is_amd_smi && starts_amd_smi_uuid(typed->start, digits))));
}

/* The ASCII of "XX" from hipDeviceGetUuid, or an id of 0 from amd-smi or rocm-smi. */
static bool stands_for_no_id(const tonn_typed_uuid *typed)
{
    const char *start = typed->start;
    size_t count = strlen(start);
    return (count >= FIRST_GROUP_DIGITS && starts(start, "5858000000000000" ZERO_HALF)) ||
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
    if (stands_for_no_id(&typed))
        return "; AMD's tools print that for a card with no unique id, so " TONN_NAME_IT_OTHERWISE;
    if (typed.is_amd_smi)
        return "; amd-smi and HIP may give a partition different ids, so " TONN_NAME_IT_OTHERWISE;
    if (count < FIRST_GROUP_DIGITS && may_be_ascii(typed.start))
        return "; if it is from hipDeviceGetUuid, give at least 8 digits";
    /* A partition's number is small. */
    bool may_be_amd_smi = typed.start[2] < '4' || starts("ff", typed.start + 2);
    return count > 2 && count < SECOND_GROUP_END && may_be_amd_smi
               ? "; if it is from amd-smi, give the whole UUID"
               : "";
}
