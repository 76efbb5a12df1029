#include "text/sizes.h"

#define LARGEST_SIZE ((uint64_t)INT64_MAX)
#define BILLION UINT64_C(1000000000)

typedef struct number {
    tonn_span whole;    /* digits; empty in ".5" */
    tonn_span fraction; /* the digits after the point */
    tonn_span unit;     /* all the rest */
} number;

bool tonn_parse_count(tonn_span text, uint64_t *out)
{
    *out = 0;
    uint64_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.at[i] - '0');
        if (digit > 9 || count > (UINT64_MAX - digit) / 10)
            return false;
        count = count * 10 + digit;
    }
    *out = count;
    return text.length > 0;
}

static const char *split_number(tonn_span text, number *out)
{
    *out = (number){.whole = tonn_leading_digits(text)};
    if (text.length == 0)
        return "is empty";
    if (text.at[0] == '-')
        return "is negative";
    text = tonn_span_from(text, out->whole.length);
    if (text.length > 0 && text.at[0] == '.') {
        out->fraction = tonn_leading_digits(tonn_span_from(text, 1));
        text = tonn_span_from(text, 1 + out->fraction.length);
    }
    out->unit = tonn_span_trim(text);
    return out->whole.length + out->fraction.length ? NULL : "does not start with a number";
}

/* Multiplies the number by `factor` and rounds down. False if the result exceeds `most`. */
static bool scale(const number *value, uint64_t factor, uint64_t most, uint64_t *out)
{
    uint64_t whole = 0;
    if (value->whole.length > 0 && !tonn_parse_count(value->whole, &whole))
        return false;
    /* Going from the last digit to the first, rounding down at each step loses nothing. */
    uint64_t part = 0;
    for (size_t i = value->fraction.length; i-- > 0;)
        part = (part + (uint64_t)(value->fraction.at[i] - '0') * factor) / 10;
    if (whole > (most - part) / factor)
        return false;
    *out = whole * factor + part;
    return true;
}

/* 0 if the unit is unknown. */
static uint64_t bytes_in_unit(tonn_span unit)
{
    if (unit.length == 0 || tonn_span_is(unit, "b") || tonn_span_is(unit, "byte") ||
        tonn_span_is(unit, "bytes"))
        return 1;
    tonn_span ending = tonn_span_from(unit, 1);
    bool is_decimal = tonn_span_is(ending, "b");
    if (!is_decimal && ending.length > 0 && !tonn_span_is(ending, "ib") &&
        !tonn_span_is(ending, "i"))
        return 0;
    uint64_t bytes = 1;
    for (const char *prefix = "kmgt"; *prefix; prefix++) {
        bytes *= is_decimal ? 1000 : 1024;
        if (*prefix == tonn_lower(unit.at[0]))
            return bytes;
    }
    return 0;
}

static const char *size_of(const number *value, uint64_t *bytes)
{
    uint64_t factor = bytes_in_unit(value->unit);
    if (factor == 0)
        return "does not end in a unit such as B, KiB, MiB, GiB, TiB, MB or GB";
    /* Refused, since "0.8" probably means 80% and "1.000" a thousand. */
    if (factor == 1 && value->fraction.length > 0)
        return "has a fraction of a byte, so it lacks a unit such as GiB";
    return scale(value, factor, LARGEST_SIZE, bytes) ? NULL : "is too large: the limit is 8 EiB";
}

const char *tonn_parse_size(tonn_span text, uint64_t *bytes)
{
    *bytes = 0;
    number value;
    const char *reason = split_number(text, &value);
    return reason ? reason : size_of(&value, bytes);
}

const char *tonn_parse_amount(tonn_span text, uint64_t total_bytes, uint64_t *bytes)
{
    *bytes = 0;
    number value;
    const char *reason = split_number(text, &value);
    if (reason)
        return reason;
    if (!tonn_span_is(value.unit, "%"))
        return size_of(&value, bytes);
    uint64_t billionths = 0;
    if (!scale(&value, BILLION / 100, BILLION, &billionths))
        return "is more than 100%";
    *bytes = total_bytes / BILLION * billionths + total_bytes % BILLION * billionths / BILLION;
    return NULL;
}

const char *tonn_parse_duration(tonn_span text, uint64_t *microseconds)
{
    static const struct {
        const char *name;
        uint64_t microseconds;
    } units[] = {{"ms", 1000},      {"s", 1000000},  {"sec", 1000000},
                 {"min", 60000000}, {"m", 60000000}, {"h", UINT64_C(3600000000)}};
    *microseconds = 0;
    number value;
    const char *reason = split_number(text, &value);
    for (size_t i = 0; !reason && i < sizeof units / sizeof *units; i++) {
        if (!tonn_span_is(value.unit, units[i].name))
            continue;
        if (!scale(&value, units[i].microseconds, UINT64_C(3600) * BILLION, microseconds))
            return "is too long: the limit is 1000h";
        return *microseconds < 1000 ? "is too short: the least is 1ms" : NULL;
    }
    if (!reason && value.unit.length > 0 && value.unit.at[0] == ',')
        return "has a comma: write a fraction with a point, and thousands with no separator";
    return reason ? reason : "does not end in a unit such as ms, s, min or h";
}
